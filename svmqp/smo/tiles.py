"""Compiled loops that evaluate, gather and sum kernel values, in the precision of their data.

A kernel value is link(x·z + offset_x + offset_z), or link(‖x − z‖²). A panel holds as many training rows as
a vector has lanes, transposed: each line of it is one feature of all those rows. One instruction then works
on many kernel values.

The arguments are ordinary tuples, because a call into numba takes far longer with named ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmqp.base.inputs import FloatArray
from svmqp.base.jit import compile_loop
from svmqp.compat.numba import NO_REFERENCE_COUNTING
from svmqp.smo.simd import exp2, fill_vector, get_lane_count, load_vector, store_vector

type IndexArray = NDArray[np.intp]
type RealArray = NDArray[Any]  # float32 or float64
type CsrArrays = tuple[IndexArray, NDArray[np.uint32], RealArray]  # indptr, indices and data

# (scale, degree, uses_distance). The link maps v to (scale·v)^degree, or to 2^(scale·v) for `EXPONENTIAL`.
# With uses_distance, v is ‖x − z‖².
type Link = tuple[float, int, bool]
type KernelData = tuple[RealArray, RealArray, Link]  # the dense training rows, their offsets, and the link
# (weights, sums, out, out_starts). With weights, sums += weights @ K. With an empty array of weights, row k
# of K is written to out[out_starts[k]:].
type TileOutput = tuple[FloatArray, FloatArray, RealArray, IndexArray]

EXPONENTIAL = -1  # a value of the link's degree
BATCH_ROWS = 32  # this many values are summed in the data's precision before they are added to a float64 sum

# These loops allocate nothing, and reference counting of their slices would take half of their time.
_compile_tile_loop = compile_loop(**NO_REFERENCE_COUNTING, fastmath={"contract"})
_compile_inlined = compile_loop(**NO_REFERENCE_COUNTING, forceinline=True)


@_compile_tile_loop
def evaluate_dense(
    kernel_data: KernelData, rows: IndexArray, columns: IndexArray, output: TileOutput, scratch: RealArray
) -> None:
    """Send K[rows, columns] to `output`. `scratch` holds BATCH_ROWS + d + 1 vectors."""
    X, offsets, link = kernel_data
    uses_distance = link[2]
    lane_count = get_lane_count(X)
    d = X.shape[1]
    last_index = len(rows) - 1
    values = scratch
    panel = scratch[BATCH_ROWS * lane_count :]
    for column_start in range(0, len(columns), lane_count):
        panel_columns = columns[column_start : column_start + lane_count]
        pack_panels(X, offsets, panel_columns, panel)
        for batch_start in range(0, len(rows), BATCH_ROWS):
            batch_stop = min(batch_start + BATCH_ROWS, len(rows))
            # Four rows share each load from the panel. At the end, the last row is repeated.
            for k in range(batch_start, batch_stop, 4):
                row0 = rows[k]
                row1 = rows[min(k + 1, last_index)]
                row2 = rows[min(k + 2, last_index)]
                row3 = rows[min(k + 3, last_index)]
                column_offsets = load_vector(panel, d * lane_count)
                sum0 = column_offsets + offsets[row0]
                sum1 = column_offsets + offsets[row1]
                sum2 = column_offsets + offsets[row2]
                sum3 = column_offsets + offsets[row3]
                x0 = X[row0]
                x1 = X[row1]
                x2 = X[row2]
                x3 = X[row3]
                if uses_distance:
                    for feature in range(d):
                        line = load_vector(panel, feature * lane_count)
                        difference0 = line - x0[feature]
                        difference1 = line - x1[feature]
                        sum0 = sum0 + difference0 * difference0
                        sum1 = sum1 + difference1 * difference1
                        difference2 = line - x2[feature]
                        difference3 = line - x3[feature]
                        sum2 = sum2 + difference2 * difference2
                        sum3 = sum3 + difference3 * difference3
                else:
                    for feature in range(d):
                        line = load_vector(panel, feature * lane_count)
                        sum0 = sum0 + line * x0[feature]
                        sum1 = sum1 + line * x1[feature]
                        sum2 = sum2 + line * x2[feature]
                        sum3 = sum3 + line * x3[feature]
                start = (k - batch_start) * lane_count
                store_vector(values, start, sum0)
                store_vector(values, start + lane_count, sum1)
                store_vector(values, start + 2 * lane_count, sum2)
                store_vector(values, start + 3 * lane_count, sum3)
            _write_batch(values, link, batch_start, batch_stop, column_start, len(panel_columns), output)


@_compile_tile_loop
def evaluate_sparse(
    kernel_data: tuple[CsrArrays, RealArray, Link],
    rows: IndexArray,
    columns: IndexArray,
    output: TileOutput,
    scratch: RealArray,
    feature_scratch: NDArray[np.uint32],
) -> None:
    """Send K[rows, columns] to `output`, for training rows in CSR format.

    A panel has a line of zeros, a line of offsets, and a line for each feature that its rows use.
    `feature_scratch` has two rows of d zeros: for the start of each feature's line, where 0 selects the
    zeros, and for the list of the features that have a line.
    """
    (indptr, indices, data), offsets, link = kernel_data
    lane_count = get_lane_count(data)
    zeros = fill_vector(data, 0)
    line_starts = feature_scratch[0]
    panel_features = feature_scratch[1]
    values = scratch
    panel = scratch[BATCH_ROWS * lane_count :]
    store_vector(panel, 0, zeros)
    store_vector(panel, lane_count, zeros)
    for column_start in range(0, len(columns), lane_count):
        panel_columns = columns[column_start : column_start + lane_count]
        feature_count = 0
        for lane, column in enumerate(panel_columns):
            panel[lane_count + lane] = offsets[column]
            for entry in range(np.uint64(indptr[column]), np.uint64(indptr[column + 1])):
                if line_starts[indices[entry]] == 0:
                    panel_features[feature_count] = indices[entry]
                    line_starts[indices[entry]] = (feature_count + 2) * lane_count
                    store_vector(panel, (feature_count + 2) * lane_count, zeros)
                    feature_count += 1
                panel[line_starts[indices[entry]] + np.uint32(lane)] = data[entry]
        for batch_start in range(0, len(rows), BATCH_ROWS):
            batch_stop = min(batch_start + BATCH_ROWS, len(rows))
            for k in range(batch_start, batch_stop):
                total = load_vector(panel, lane_count) + offsets[rows[k]]
                for entry in range(np.uint64(indptr[rows[k]]), np.uint64(indptr[rows[k] + 1])):
                    total = total + load_vector(panel, line_starts[indices[entry]]) * data[entry]
                store_vector(values, (k - batch_start) * lane_count, total)
            _write_batch(values, link, batch_start, batch_stop, column_start, len(panel_columns), output)
        for k in range(feature_count):
            line_starts[panel_features[k]] = 0


@_compile_tile_loop
def pack_panels(X: RealArray, offsets: RealArray, rows: IndexArray, panels: RealArray) -> None:
    """Write `rows` to consecutive panels, each with a last line of offsets. The last row pads the lanes."""
    lane_count = get_lane_count(X)
    d = X.shape[1]
    for k in range(-(-len(rows) // lane_count) * lane_count):
        row = rows[min(k, len(rows) - 1)]
        start = k // lane_count * lane_count * (d + 1) + k % lane_count
        x = X[row]
        for feature in range(d):
            panels[np.uint64(start + feature * lane_count)] = x[feature]
        panels[start + d * lane_count] = offsets[row]


@_compile_tile_loop
def evaluate_row(x: RealArray, offset: float, link: Link, panels: RealArray, out: RealArray) -> None:
    """Write the kernel value of `x` with each row of `panels` to `out`."""
    uses_distance = link[2]
    lane_count = get_lane_count(panels)
    d = len(x)
    for column_start in range(0, len(out), lane_count):
        panel_start = column_start * (d + 1)
        total = load_vector(panels, panel_start + d * lane_count) + offset
        for feature in range(d):
            line = load_vector(panels, panel_start + feature * lane_count)
            if uses_distance:
                total = total + (line - x[feature]) * (line - x[feature])
            else:
                total = total + line * x[feature]
        store_vector(out, column_start, _apply_link(total, link, out))


@_compile_inlined
def _apply_link(vector: Any, link: Link, like: RealArray) -> Any:
    scale, degree, _ = link
    vector = vector * scale
    if degree == EXPONENTIAL:
        return exp2(vector)
    power = fill_vector(like, 1)
    for _ in range(degree):
        power = power * vector
    return power


@_compile_inlined
def _write_batch(
    values: RealArray,
    link: Link,
    batch_start: int,
    batch_stop: int,
    column_start: int,
    column_count: int,
    output: TileOutput,
) -> None:
    """Apply `link` to `values`, one vector for each row of the batch, and send the results to `output`."""
    weights, sums, out, out_starts = output
    lane_count = get_lane_count(values)
    total = fill_vector(values, 0)
    for k in range(batch_start, batch_stop):
        vector = _apply_link(load_vector(values, (k - batch_start) * lane_count), link, values)
        if len(weights):
            total = total + vector * weights[k]
        elif column_count == lane_count:
            store_vector(out, out_starts[k] + column_start, vector)
        else:
            store_vector(values, 0, vector)
            for lane in range(column_count):
                out[np.uint64(out_starts[k] + column_start + lane)] = values[lane]
    if len(weights):
        store_vector(values, 0, total)
        for lane in range(column_count):
            sums[np.uint64(column_start + lane)] += values[lane]


@_compile_tile_loop
def gather_entries(table: RealArray, rows: IndexArray, columns: IndexArray, out: RealArray) -> None:
    """Set out[:, :len(columns)] = table[rows][:, columns], skipping each negative entry of `rows`."""
    for i in range(len(rows)):
        if rows[i] < 0:
            continue
        row = table[rows[i]]
        for j in range(len(columns)):
            out[i, j] = row[np.uint64(columns[j])]


@_compile_tile_loop
def accumulate_rows(table: RealArray, rows: IndexArray, weights: FloatArray, out: FloatArray) -> None:
    """Add weights @ table[rows] to `out`."""
    for i in range(len(rows)):
        row = table[rows[i]]
        weight = weights[i]
        for j in range(len(out)):
            out[j] += weight * row[j]


@compile_loop()
def subtract_to_csr(X: FloatArray, center: FloatArray) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return the CSR arrays (indptr, indices, data) of X − center."""
    indptr = np.zeros(len(X) + 1, np.intp)
    for row, x in enumerate(X):
        nonzero_count = 0
        for feature in range(len(x)):
            nonzero_count += x[feature] != center[feature]
        indptr[row + 1] = indptr[row] + nonzero_count
    # To avoid a branch, every entry is written and a zero is then overwritten. That needs one extra slot.
    indices = np.empty(indptr[-1] + 1, np.intp)
    data = np.empty(indptr[-1] + 1)
    entry = np.uint64(0)
    for x in X:
        for feature in range(len(x)):
            indices[entry] = feature
            data[entry] = x[feature] - center[feature]
            entry += np.uint64(x[feature] != center[feature])
    return indptr, indices[:-1], data[:-1]

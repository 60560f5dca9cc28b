"""The edits that simplify a call: fewer options in use, fewer rows and columns, and shorter numbers."""

import itertools
import math
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, is_sparse, to_dense
from svmqp.suite.call_edits import (
    CallEdit,
    Indices,
    make_features_edit,
    make_fit_options_edit,
    make_problem_edit,
    select_columns,
    select_rows,
)
from svmqp.suite.cases import SolverCall
from svmqp.suite.generation.random_source import round_significant
from svmqp.suite.tags import COMMON_TAGS, compute_tags, extract_used_columns
from svmqp.suite.transforms import scale_features

# A pass yields the candidate edits of one kind for a call, the most drastic first.
type SimplificationPass = Callable[[SolverCall], Iterator[CallEdit]]

# About this many chunks are deleted at each chunk length, so a failure that needs many rows costs few calls.
_CHUNKS_PER_LENGTH = 12
_SUBSETS_PER_SIZE = 12
_MAX_SUBSET_SIZE = 4
_MAX_EDITED_ENTRIES = 24  # the entries of a larger array are not simplified one by one
_MAX_MEASURED_ENTRIES = 4 * _MAX_EDITED_ENTRIES
_MAX_DENSE_ENTRIES = 20_000
_MAX_ROWS_FOR_CHUNK_DELETION = 400  # on more rows, calls are too slow for anything but bisection
_MIN_RELATIVE_EIGENVALUE = 1e-9


class SizeAxis(StrEnum):
    """A size of a call that bisection can reduce. The values are keys of a failure's stored "starts_at"."""

    ROWS = "rows"
    FEATURES = "features"
    PREDICTIONS = "predictions"


class Complexity(NamedTuple):
    """Shrinking accepts only an edit that lowers this tuple lexicographically, and so terminates."""

    row_count: int
    tag_and_option_count: int
    column_count: int
    used_column_count: int
    batch_size: int
    number_complexity: float


def compute_complexity(call: SolverCall) -> Complexity:
    problem = call.problem
    X = extract_used_columns(problem)
    kernel_parameters = [
        value for value in problem.kernel.to_dict().values() if isinstance(value, int | float)
    ]
    entries = np.concatenate([X.ravel(), problem.y, problem.weights])[:_MAX_MEASURED_ENTRIES]
    numbers = [*problem.parameters.values(), *kernel_parameters, *entries.tolist(), problem.bias_scale]
    return Complexity(
        row_count=problem.n,
        tag_and_option_count=len(set(compute_tags(call)) - COMMON_TAGS) + len(call.fit_options.to_dict()),
        column_count=problem.d,
        used_column_count=X.shape[1],
        batch_size=call.fit_options.batch_size or 0,
        number_complexity=sum(map(_compute_number_complexity, numbers)),
    )


def get_sizes(call: SolverCall) -> dict[SizeAxis, int]:
    """Return the size of `call` along each axis, or 0 where `slice_call` cannot reduce it."""
    problem = call.problem
    return {
        SizeAxis.ROWS: problem.n,
        SizeAxis.FEATURES: problem.d if problem.stored_gram is None else 0,
        SizeAxis.PREDICTIONS: call.fit_options.batch_size or 0,
    }


def slice_call(axis: SizeAxis, indices: range, call: SolverCall) -> SolverCall:
    """Return `call` with only `indices` along `axis`."""
    match axis:
        case SizeAxis.ROWS:
            return select_rows(np.array(indices), call)
        case SizeAxis.FEATURES:
            return select_columns(np.array(indices), call)
        case SizeAxis.PREDICTIONS:
            return make_fit_options_edit(batch_size=len(indices))(call)


def iter_chunk_deletions(item_count: int) -> Iterator[list[int]]:
    """Yield what remains of range(item_count) after deleting one contiguous chunk, longest chunks first."""
    chunk_length = item_count // 2
    while chunk_length:
        starts = range(0, item_count, chunk_length)
        for start in starts[:: max(1, len(starts) // _CHUNKS_PER_LENGTH)]:
            yield [*range(start), *range(start + chunk_length, item_count)]
        chunk_length //= 2


def iter_small_subset_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Keep two to four rows. Most faults need no more, but deleting rows one by one may not reach them."""
    n = call.problem.n
    rng = np.random.default_rng(0)
    for size in range(2, min(_MAX_SUBSET_SIZE + 1, n - 1)):
        subsets: list[Indices]
        if math.comb(n, size) <= _SUBSETS_PER_SIZE:
            subsets = [list(rows) for rows in itertools.combinations(range(n), size)]
        else:
            subsets = [np.sort(rng.choice(n, size, replace=False)) for _ in range(_SUBSETS_PER_SIZE)]
        for rows in subsets:
            yield partial(select_rows, rows)


def iter_row_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Keep one row of each class, drop one class, or delete a chunk of rows."""
    if call.fit_options.classes is not None:
        classes = np.array(call.fit_options.classes)
        labels, first_rows = np.unique(classes, return_index=True)
        yield partial(select_rows, np.sort(first_rows))
        for label in labels:
            yield partial(select_rows, np.flatnonzero(classes != label))
    if call.problem.n <= _MAX_ROWS_FOR_CHUNK_DELETION:
        for rows in iter_chunk_deletions(call.problem.n):
            if len(rows) > 1:
                yield partial(select_rows, rows)


def iter_option_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Reset one option to its default. Each option that the failure does not need rules out a cause."""
    problem = call.problem
    yield make_fit_options_edit(points=None)
    yield make_fit_options_edit(seed=None)
    yield make_fit_options_edit(life_cycle=None)
    yield make_fit_options_edit(batch_size=None)
    yield make_fit_options_edit(class_weights=False)
    yield make_problem_edit(weights=None)
    yield make_problem_edit(weights=np.where(problem.weights > 0, problem.weights, 1.0))
    if problem.n * problem.d <= _MAX_DENSE_ENTRIES:
        yield make_problem_edit(X=to_dense(problem.X))
    if problem.is_classification:
        yield make_problem_edit(y=problem.y)  # ±1 in place of the user's labels
    yield make_problem_edit(loss="linear")
    yield make_problem_edit(bias="free")
    if problem.is_hard:
        yield make_problem_edit(C=1000.0)
    is_precomputed = isinstance(problem.kernel, kernels.Precomputed)
    yield make_problem_edit(kernel="linear", X=_factorize_gram(problem.X) if is_precomputed else problem.X)


def iter_column_edits(call: SolverCall) -> Iterator[CallEdit]:
    problem = call.problem
    X = problem.X
    if is_sparse(X):
        used_columns = np.union1d(X.indices, [0])
        if len(used_columns) < problem.d:
            yield from _iter_sparse_column_edits(call, used_columns)
            return
    if problem.stored_gram is None:
        for columns in iter_chunk_deletions(problem.d):
            yield partial(select_columns, columns)


def iter_parameter_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Rescale the features to about 1, or shorten one parameter of the problem or its kernel."""
    problem = call.problem
    feature_scale = 10.0 ** round(math.log10(np.abs(extract_used_columns(problem)).max() or 1.0))
    if feature_scale != 1 and problem.stored_gram is None:
        yield lambda other: other.with_problem(scale_features(other.problem, 1 / feature_scale))
    for name, value in {**problem.parameters, "bias_scale": problem.bias_scale}.items():
        for candidate in _list_simpler_numbers(value):
            yield make_problem_edit(**{name: candidate})
    kernel_document = problem.kernel.to_dict()
    for degree in range(1, kernel_document.get("degree", 0)):
        yield make_problem_edit(kernel={**kernel_document, "degree": degree})
    for name in ("gamma", "coef0"):
        value = kernel_document.get(name, 0)
        for candidate in _list_simpler_numbers(value):
            # A negative value could make a valid kernel indefinite.
            if candidate >= 0 or value < 0:
                yield make_problem_edit(kernel={**kernel_document, name: candidate})


def iter_array_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Replace X with a simple pattern, or round a whole array."""
    for name, array in _get_editable_arrays(call).items():
        if name == "X":
            yield from _iter_feature_pattern_edits(call, array)
        leading_decimal = -math.floor(math.log10(np.abs(array).max() or 1.0))
        for decimals in dict.fromkeys((leading_decimal, 0, leading_decimal + 1, leading_decimal + 2)):
            yield _make_array_edit(name, array.round(decimals))


def iter_entry_edits(call: SolverCall) -> Iterator[CallEdit]:
    """Shorten one entry of a small array."""
    for name, array in _get_editable_arrays(call).items():
        is_gram = name == "X" and call.problem.stored_gram is not None
        if is_gram or array.size > _MAX_EDITED_ENTRIES:
            continue
        for index, value in np.ndenumerate(array):
            for candidate in _list_simpler_numbers(float(value)):
                edited = array.copy()
                edited[index] = candidate
                yield _make_array_edit(name, edited)


def _iter_sparse_column_edits(call: SolverCall, used_columns: np.ndarray) -> Iterator[CallEdit]:
    yield partial(select_columns, used_columns)
    # If dropping the empty columns hides the fault, it depends on the column indices. So the remaining
    # edits empty some columns and keep all indices.
    X = call.problem.X
    for kept_indices in iter_chunk_deletions(len(used_columns)):
        edited = X.copy()
        edited.data *= np.isin(X.indices, used_columns[kept_indices])
        edited.eliminate_zeros()
        yield make_problem_edit(X=edited)


def _iter_feature_pattern_edits(call: SolverCall, X: FloatArray) -> Iterator[CallEdit]:
    row_indices = np.arange(len(X), dtype=float)
    if call.problem.stored_gram is not None:
        yield make_problem_edit(X=np.eye(len(X)))
        yield make_problem_edit(X=np.outer(row_indices, row_indices))
    else:
        yield _make_array_edit("X", (X - X[0]).round())
        yield _make_array_edit("X", row_indices[:, None])


def _get_editable_arrays(call: SolverCall) -> dict[str, FloatArray]:
    problem = call.problem
    arrays = {}
    if problem.n * problem.d <= _MAX_DENSE_ENTRIES:
        arrays["X"] = to_dense(problem.X)
    if problem.is_regression:
        arrays["y"] = problem.y
    arrays["weights"] = problem.weights
    return arrays


def _make_array_edit(name: str, array: FloatArray) -> CallEdit:
    array = array + 0.0  # turns the −0.0 that rounding produces into 0.0
    if name == "X":
        return make_features_edit(array)
    return make_problem_edit(**{name: array})


def _factorize_gram(gram: FloatArray) -> FloatArray:
    """Return rows whose linear kernel is `gram`."""
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    is_significant = eigenvalues >= _MIN_RELATIVE_EIGENVALUE * eigenvalues.max()
    return eigenvectors[:, is_significant] * np.sqrt(np.abs(eigenvalues[is_significant]))


def _compute_number_complexity(value: float) -> float:
    """Return how hard `value` is to read: its digits, plus terms for its exponent and for a minus sign."""
    if value == 0 or math.isinf(value):
        return 0.0
    mantissa = f"{abs(value):.15e}".partition("e")[0]
    digit_count = len(mantissa.rstrip("0")) - 1  # without the decimal point
    sign_penalty = 0.01 if value < 0 else 0.0
    return digit_count + abs(math.log10(abs(value))) / 2 + sign_penalty


def _list_simpler_numbers(value: float) -> list[float]:
    if value == 0 or math.isinf(value):
        return []
    power_of_ten = math.copysign(10.0 ** round(math.log10(abs(value))), value)
    roundings = (round_significant(value, 1), float(round(value)), round_significant(value, 2))
    candidates = dict.fromkeys((0.0, 1.0, -1.0, power_of_ten, 0.5, *roundings))
    complexity = _compute_number_complexity(value)
    return [candidate for candidate in candidates if _compute_number_complexity(candidate) < complexity]

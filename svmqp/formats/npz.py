"""NumPy's .npz archives. Nothing is ever unpickled."""

import io
import math
import tokenize
import warnings
import zipfile
import zlib

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import Matrix, format_value
from svmqp.formats.dataset import Dataset
from svmqp.formats.files import enforce_decompression_limit

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")  # the second identifies an empty archive
_SAVE_ADVICE = "save it with numpy.savez(path, X=X, y=y)"
_FEATURE_NAMES = ("x", "x_train", "x_test", "features", "data", "arr_0")
_TARGET_NAMES = ("y", "y_train", "y_test", "target", "targets", "label", "labels", "arr_1")
_WEIGHT_NAMES = ("weights", "weight", "sample_weight", "sample_weights")
_SPARSE_KEYS = ("format", "shape", "data", "indices", "indptr", "row", "col", "_is_array")
_MAX_LISTED_ARRAYS = 12
# What zipfile and numpy raise for a damaged archive or array header.
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    SyntaxError,
    TypeError,
    OverflowError,
)


class _ArraySelector:
    """Removes the array for each role from an archive's arrays, and notes which one it chose."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        self.name_listing = ", ".join(map(format_value, list(arrays)[:_MAX_LISTED_ARRAYS])) or "nothing"
        self.notes: list[str] = []

    def pop_array(
        self, name: str | int | None, default_names: tuple[str, ...], role: str
    ) -> np.ndarray | None:
        """Return the array `name`, or without a name the one with a default name. Letter case is ignored."""
        if name in self.arrays:
            matches = [str(name)]
        else:
            accepted_names = default_names if name is None else (str(name).lower(),)
            matches = [key for key in self.arrays if key.lower() in accepted_names]
        if len(matches) > 1:
            raise InputError(f"both {matches[0]!r} and {matches[1]!r} could be {role}; keep one, or name it")
        if not matches:
            if name is not None:
                raise InputError(
                    f"has no array {format_value(name)} for {role}; it holds {self.name_listing}"
                )
            return None
        self.notes.append(f"array {matches[0]!r} is {role}")
        return self.arrays.pop(matches[0])


def parse_npz(
    content: bytes,
    target: str | int | None = None,
    weights: str | int | None = None,
    *,
    labelled: bool,
    default_target: str | None = None,
) -> Dataset:
    """Return the data set. `default_target` names the target's array only if the archive has it."""
    arrays = read_arrays(content)
    if {"x_train", "x_test"} <= {name.lower() for name in arrays}:
        raise InputError(f"holds both a training and a test set; for each of them, {_SAVE_ADVICE}")
    if default_target in arrays:
        target = default_target
    selector = _ArraySelector(arrays)
    y = selector.pop_array(target, _TARGET_NAMES, "the target")
    row_weights = selector.pop_array(weights, _WEIGHT_NAMES, "the weights")
    X = _pop_sparse_matrix(arrays)
    if X is None:
        X = selector.pop_array(None, _FEATURE_NAMES, "the features")
    if X is None:
        raise InputError(f"has no array X; it holds {selector.name_listing}; {_SAVE_ADVICE}")
    if y is None and labelled:
        raise InputError(f"has no array y; it holds {selector.name_listing}; {_SAVE_ADVICE}")

    X = inputs.validate_matrix("X", X)
    if y is not None:
        y = _validate_targets(y, X.shape[0])
    if row_weights is not None:
        row_weights = inputs.validate_vector("weights", row_weights, length=X.shape[0])
    unused_notes = [f"array {format_value(name)} is not used" for name in list(arrays)[:_MAX_LISTED_ARRAYS]]
    return Dataset(
        format="npz",
        X=X,
        y=y,
        weights=row_weights,
        target_name=None if target is None else str(target),
        notes=(*selector.notes, *unused_notes),
    )


def _validate_targets(y: np.ndarray, row_count: int) -> np.ndarray:
    if y.dtype.kind not in "US":
        return inputs.validate_vector("y", y, length=row_count)
    if y.shape not in ((row_count,), (row_count, 1)):
        raise InputError(f"y has shape {y.shape}, but X has {row_count} rows; give one label for each")
    if y.dtype.kind == "S":
        y = np.strings.decode(y, "utf-8", "backslashreplace")
    return y.reshape(-1)


def read_arrays(content: bytes) -> dict[str, np.ndarray]:
    """Return every array of an archive, after checking that its declared sizes are true and within limits."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if any(not member.filename.endswith(".npy") for member in members):
                if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                    raise InputError("is a spreadsheet workbook; save the sheet as CSV UTF-8")
                raise InputError("is a zip archive; unpack it, and give the file inside")
            enforce_decompression_limit(len(content), sum(member.file_size for member in members))
            return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members}
    except InputError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"is damaged or truncated ({error}); save it again") from None


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    name = format_value(member.filename.removesuffix(".npy"))
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile decompresses the other methods without any bound on the size.
        raise InputError(f"array {name} is not compressed as numpy does it; {_SAVE_ADVICE}")
    with archive.open(member) as stream, warnings.catch_warnings(action="ignore"):
        if np.lib.format.read_magic(stream) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
        if dtype.hasobject:
            raise InputError(
                f"array {name} holds Python objects, which are never unpickled; save numbers, labels as "
                "y.astype(str), and a sparse X as its data, indices, indptr and shape"
            )
        limits.enforce_limit(f"entries of array {name}", math.prod(shape), limits.MAX_DENSE_ENTRIES)
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise InputError(f"array {name} is shorter than its shape {shape} needs; save it again")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)


def _pop_sparse_matrix(arrays: dict[str, np.ndarray]) -> Matrix | None:
    """Remove and return a matrix in the layout of `scipy.sparse.save_npz`, whose keys may start with "X_"."""
    for prefix in ("", "X_", "x_"):
        if f"{prefix}indptr" in arrays or f"{prefix}row" in arrays:
            components = {key: arrays.pop(prefix + key) for key in _SPARSE_KEYS if prefix + key in arrays}
            return _build_sparse_matrix(components)
    return None


def _build_sparse_matrix(components: dict[str, np.ndarray]) -> Matrix:
    from scipy import sparse

    is_coo = "row" in components
    index_keys = ("row", "col") if is_coo else ("indices", "indptr")
    has_integer_parts = all(
        key in components and components[key].dtype.kind in "iu" for key in ("shape", *index_keys)
    )
    if "data" not in components or not has_integer_parts:
        raise InputError(f"a sparse X needs data, and integers in shape, {' and '.join(index_keys)}")
    try:
        row_count, feature_count = map(int, components["shape"])
        limits.enforce_limit("rows of X", row_count, limits.MAX_ROWS)
        limits.enforce_limit("features of X", feature_count, limits.MAX_FEATURES)
        shape = (row_count, feature_count)
        data = inputs.validate_vector("X", components["data"])
        index_arrays = tuple(components[key] for key in index_keys)
        if is_coo:
            return sparse.coo_array((data, index_arrays), shape=shape)
        if "format" in components and components["format"].astype(str).item() == "csc":
            return sparse.csc_array((data, *index_arrays), shape=shape)
        return sparse.csr_array((data, *index_arrays), shape=shape)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"X is not a valid sparse matrix: {error}") from None

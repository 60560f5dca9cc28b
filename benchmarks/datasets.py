"""The data sets: scikit-learn's, and public ones under $SVMQP_SHARED/data.

Without that directory, generated data of the same shape replaces each public set. A name may end in a form:
NAME is standardised, NAME/raw is unchanged, and NAME/sparse is unchanged and stored as CSR.
"""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import scale

from svmqp import Problem, formats
from svmqp.base.inputs import FloatArray, Matrix

DEFAULT_MAX_ROWS = 10_000
SPARSE_TEXT_SET = "reuters_acq/sparse"
# The solvers' heuristics were tuned on these sets.
TUNED_SETS = (
    "svmguide1",
    "svmguide1/raw",
    "magic",
    "magic/raw",
    "mnist5k",
    "a9a",
    "a9a/sparse",
    "abalone",
    "abalone/raw",
    "calhousing",
    "digits/raw",
    "breast_cancer",
)
HELD_OUT_SETS = (
    "phoneme",
    "pendigits",
    "pendigits/raw",
    "wine_white",
    "wine_white/raw",
    "casp",
    "diabetes",
    "hastie/raw",
    "friedman3",
    "classification120/raw",
)


class DatasetShape(NamedTuple):
    """The arguments of `generate_data` that imitate a public set."""

    row_count: int
    feature_count: int
    density: float
    class_count: int


_PUBLIC_SHAPES = {
    "svmguide1": DatasetShape(3089, 4, density=1, class_count=2),
    "magic": DatasetShape(19020, 10, density=1, class_count=2),
    "mnist5k": DatasetShape(5000, 779, density=0.19, class_count=10),
    "a9a": DatasetShape(32561, 123, density=0.11, class_count=2),
    "abalone": DatasetShape(4177, 8, density=1, class_count=0),
    "calhousing": DatasetShape(20640, 8, density=1, class_count=0),
    "phoneme": DatasetShape(5404, 5, density=1, class_count=2),
    "pendigits": DatasetShape(7494, 16, density=1, class_count=10),
    "reuters_acq": DatasetShape(2000, 9947, density=0.005, class_count=2),
    "wine_white": DatasetShape(4898, 11, density=1, class_count=0),
    "casp": DatasetShape(45730, 9, density=1, class_count=0),
}
# Every other public set is stored as bench/NAME.libsvm.xz.
_IRREGULAR_PATHS = {"pendigits": "models/libsvm_java317/pendigits.xz"}
_make_classification = partial(datasets.make_classification, random_state=0)
_SKLEARN_LOADERS = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "breast_cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "diabetes": partial(datasets.load_diabetes, return_X_y=True),
    "hastie": partial(datasets.make_hastie_10_2, 6000, random_state=0),
    "friedman3": partial(datasets.make_friedman3, 4000, noise=0.1, random_state=0),
    "classification57": partial(_make_classification, 1500, 57, n_informative=15),
    "classification120": partial(_make_classification, 6000, 120, n_informative=20, flip_y=0.05),
    "classes26": partial(_make_classification, 12_000, 16, n_informative=12, n_classes=26, class_sep=2),
}
_REGRESSION_SETS = ("abalone", "calhousing", "wine_white", "casp", "diabetes", "friedman3")


class BenchmarkData(NamedTuple):
    """A loaded data set. `gamma` is the value of scikit-learn's gamma="scale" for `X`."""

    X: Matrix
    y: FloatArray
    gamma: float
    is_regression: bool

    def build_problem(self, **options: Any) -> Problem:
        if self.is_regression:
            return Problem.svr(self.X, self.y, **options)
        return Problem.svc(self.X, self.y, **options)


def find_public_directory() -> Path | None:
    """Return $SVMQP_SHARED/data if it holds the public sets."""
    shared_directory = os.environ.get("SVMQP_SHARED")
    if not shared_directory or not Path(shared_directory, "data", "bench").is_dir():
        return None
    return Path(shared_directory, "data")


def load_dataset(name: str, max_rows: int | None = DEFAULT_MAX_ROWS, *, binary: bool = True) -> BenchmarkData:
    """Return the first `max_rows` rows of a shuffled data set, or all rows if `max_rows` is None.

    If `binary` is true, a multiclass set becomes the odd classes against the even classes.
    """
    base_name, _, form = name.partition("/")
    X, y = _load_shuffled(base_name)
    X = _convert_features(X[:max_rows], form)
    y = y[:max_rows]
    is_regression = base_name in _REGRESSION_SETS
    if is_regression and not form:
        y = scale(y)
    if not is_regression and binary and len(np.unique(y)) > 2:
        y = y % 2
    return BenchmarkData(X, y, compute_scale_gamma(X), is_regression)


def compute_scale_gamma(X: Matrix) -> float:
    """Return scikit-learn's gamma="scale": 1 / (number of features × variance of all entries)."""
    if sparse.issparse(X):
        variance = X.multiply(X).mean() - X.mean() ** 2
    else:
        variance = X.var()
    return float(1 / (X.shape[1] * variance))


def generate_data(
    row_count: int, feature_count: int, density: float = 1, class_count: int = 2
) -> tuple[FloatArray, np.ndarray]:
    """Return normal features, and labels that are a noisy nonlinear function of them.

    `density` is the fraction of nonzero entries. The classes have equal sizes, and `class_count=0` gives
    regression targets.
    """
    rng = np.random.default_rng(0)
    shape = (row_count, feature_count)
    X = rng.normal(size=shape) * (rng.random(shape) < density)
    linear_term = scale(X @ rng.normal(size=feature_count))
    phase = scale(X @ rng.normal(size=feature_count))
    targets = linear_term + 0.5 * np.sin(2 * phase) + 0.2 * rng.normal(size=row_count)
    if class_count == 0:
        return X, targets
    ranks = targets.argsort().argsort()
    return X, ranks * class_count // row_count


def _convert_features(X: sparse.csr_array, form: str) -> Matrix:
    match form:
        case "sparse":
            # scikit-learn's SVMs accept only 32-bit indices.
            return sparse.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
        case "raw":
            return X.toarray()
        case "":
            return scale(X.toarray())
    raise ValueError(f"form must be 'raw', 'sparse' or empty, not {form!r}")


@cache
def _load_shuffled(name: str) -> tuple[sparse.csr_array, FloatArray]:
    X, y = _load_original(name)
    order = np.random.default_rng(0).permutation(len(y))
    return sparse.csr_array(X)[order], np.asarray(y, float)[order]


def _load_original(name: str) -> tuple[Matrix, np.ndarray]:
    if name in _SKLEARN_LOADERS:
        return _SKLEARN_LOADERS[name]()
    public_directory = find_public_directory()
    if public_directory is None:
        return generate_data(*_PUBLIC_SHAPES[name])
    data = formats.read_data(public_directory / _IRREGULAR_PATHS.get(name, f"bench/{name}.libsvm.xz"))
    return data.X, data.y

"""Unscaled problems whose optimum is 0 or whose Gram matrix has low rank."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning

import svmqp
from benchmarks import datasets
from benchmarks.tables import SectionTables, format_duration, format_table
from benchmarks.timing import time_call
from svmqp.base.inputs import Matrix

# Without a limit, scikit-learn does not finish some of these fits.
_SKLEARN_MAX_ITERATIONS = 200_000


class DegenerateBenchmark(NamedTuple):
    label: str
    class_name: str
    parameters: dict[str, Any]
    X: Matrix
    y: np.ndarray | None


def measure_degenerate_problems() -> SectionTables:
    rows = [_measure_row(benchmark) for benchmark in _build_benchmarks()]
    return SectionTables(format_table(["", "`fit`", "`predict`", "verifying scikit-learn's fit"], rows))


def _build_benchmarks() -> list[DegenerateBenchmark]:
    magic = datasets.load_dataset("magic/raw", 1000)
    casp = datasets.load_dataset("casp/raw", 3000)
    rng = np.random.default_rng(0)
    normal_X = rng.normal(size=(2000, 5))
    lattice_X = rng.integers(3, size=(2000, 3)).astype(float)
    random_labels = rng.integers(2, size=2000)
    imbalanced_X = rng.normal(size=(3003, 5))
    imbalanced_labels = np.arange(3003) < 3
    cubic = {"kernel": "poly"}
    linear = {"kernel": "linear", "C": 1e4}
    return [
        DegenerateBenchmark("cubic one-class, 2,000 normal rows", "OneClassSVM", cubic, normal_X, None),
        DegenerateBenchmark(
            "cubic ν-SVC, ν=0.1, magic 1,000", "NuSVC", cubic | {"nu": 0.1}, magic.X, magic.y
        ),
        DegenerateBenchmark("cubic ν-SVC, 2,000 random labels", "NuSVC", cubic, lattice_X, random_labels),
        DegenerateBenchmark(
            "linear SVC, C=10⁴, 3 against 3,000", "SVC", linear, imbalanced_X, imbalanced_labels
        ),
        DegenerateBenchmark("linear SVR, C=10⁴, casp 3,000", "SVR", linear, casp.X, casp.y),
    ]


def _measure_row(benchmark: DegenerateBenchmark) -> list[str]:
    label, class_name, parameters, X, y = benchmark
    sklearn_model = getattr(svm, class_name)(max_iter=_SKLEARN_MAX_ITERATIONS, **parameters)
    model = getattr(svmqp, class_name)(**parameters)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        sklearn_model.fit(X, y)
        fit_seconds = time_call(partial(model.fit, X, y)).seconds
    verify_seconds, report = time_call(partial(svmqp.verify_model, sklearn_model, X, y))
    predict_seconds = time_call(partial(model.predict, X)).seconds
    return [
        label,
        f"{format_duration(fit_seconds)}, {model.status_}",
        format_duration(predict_seconds),
        f"{format_duration(verify_seconds)}, {report.status}",
    ]

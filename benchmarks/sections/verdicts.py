"""The cost of verification, relative to a reference operation on the same data."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn import svm
from sklearn.model_selection import GridSearchCV

import svmqp
from benchmarks import datasets
from benchmarks.tables import SectionTables, format_duration, format_table
from benchmarks.timing import time_call

_SKLEARN_CACHE_MEGABYTES = 2000


class VerificationBenchmark(NamedTuple):
    """`call` is the operation of svmqp, and `reference_call` the one that its time is divided by."""

    label: str
    call: Callable[[], svmqp.Report | svmqp.Optimum]
    reference_label: str
    reference_call: Callable[[], object]


def measure_verification() -> SectionTables:
    data = datasets.load_dataset("magic", max_rows=None)
    builders = (
        _build_model_benchmark,
        _build_test_rows_benchmark,
        _build_watch_benchmark,
        _build_crosscheck_benchmark,
        _build_precomputed_benchmark,
    )
    benchmarks = [build_benchmark(data) for build_benchmark in builders]
    return SectionTables(format_table(["", "time", "against", "quotient"], map(_measure_row, benchmarks)))


def _measure_row(benchmark: VerificationBenchmark) -> list[str]:
    seconds, result = time_call(benchmark.call)
    reference_seconds = time_call(benchmark.reference_call).seconds
    time_cell = format_duration(seconds)
    if result.status not in ("pass", "optimal"):
        time_cell += f", {result.status}"
    return [
        benchmark.label,
        time_cell,
        f"{benchmark.reference_label}, {format_duration(reference_seconds)}",
        f"{seconds / reference_seconds:.2f}",
    ]


def _build_model_benchmark(data: datasets.BenchmarkData) -> VerificationBenchmark:
    model = svm.SVC(cache_size=_SKLEARN_CACHE_MEGABYTES).fit(data.X, data.y)
    return VerificationBenchmark(
        label="`verify_model`, magic 19,020",
        call=partial(svmqp.verify_model, model, data.X, data.y),
        reference_label="its `decision_function`",
        reference_call=partial(model.decision_function, data.X),
    )


def _build_test_rows_benchmark(data: datasets.BenchmarkData) -> VerificationBenchmark:
    training_count = 12_000
    X = data.X[:training_count]
    y = data.y[:training_count]
    model = svm.SVC(cache_size=_SKLEARN_CACHE_MEGABYTES).fit(X, y)
    return VerificationBenchmark(
        label="likewise, 7,020 as test rows",
        call=partial(svmqp.verify_model, model, X, y, X_test=data.X[training_count:]),
        reference_label="likewise",
        reference_call=partial(model.decision_function, data.X),
    )


def _build_watch_benchmark(data: datasets.BenchmarkData) -> VerificationBenchmark:
    # Three values of C on five folds, and the refit, are 16 fits.
    run_search = partial(GridSearchCV(svm.SVC(), {"C": [0.1, 1, 10]}).fit, data.X[:2000], data.y[:2000])

    def run_watched_search() -> svmqp.Report:
        with svmqp.watch() as audit:
            run_search()
        return audit.report

    return VerificationBenchmark("`watch`, 16 fits", run_watched_search, "unwatched", run_search)


def _build_crosscheck_benchmark(data: datasets.BenchmarkData) -> VerificationBenchmark:
    kernel = svmqp.kernels.RBF(data.gamma)

    def build_problem(row_count: int = 500) -> svmqp.Problem:
        return svmqp.Problem.svc(data.X[:row_count], data.y[:row_count], kernel=kernel)

    def solve_without_verification() -> None:
        svmqp.qp.solve_primal(build_problem())
        svmqp.qp.solve_dual(build_problem())
        svmqp.smo.solve(build_problem(), tol=1e-9)

    # The first call imports cvxpy, which must not be timed.
    svmqp.crosscheck(build_problem(row_count=30))
    return VerificationBenchmark(
        label="`crosscheck`, magic 500",
        call=lambda: svmqp.crosscheck(build_problem()),
        reference_label="three bare solves",
        reference_call=solve_without_verification,
    )


def _build_precomputed_benchmark(data: datasets.BenchmarkData) -> VerificationBenchmark:
    row_count = 3000
    X = data.X[:row_count]
    y = data.y[:row_count]
    gram = svmqp.kernels.RBF(data.gamma).compute_block(X, X)
    return VerificationBenchmark(
        label="`solve`, precomputed 3,000",
        call=lambda: svmqp.solve(svmqp.Problem.svc(gram, y, kernel="precomputed")),
        reference_label="one Cholesky",
        reference_call=partial(linalg.cholesky, gram + np.eye(row_count), check_finite=False),
    )

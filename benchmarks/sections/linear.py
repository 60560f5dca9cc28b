"""Linear fits with a penalised bias: the proved solve against LIBLINEAR."""

import re
from itertools import product

import svmqp
from benchmarks import datasets, peers
from benchmarks.comparisons import FitComparison, FitTiming, build_comparison_tables, verify_peer_model
from benchmarks.tables import SectionTables, format_row
from benchmarks.timing import time_call
from benchmarks.workloads import Workload, make_fit_workload

_PROVED_COLUMN = "proved"
_DATASET_NAMES = (
    "svmguide1",
    "magic",
    "a9a/sparse",
    "abalone",
    "calhousing",
    "breast_cancer",
    datasets.SPARSE_TEXT_SET,
    "phoneme",
    "pendigits",
    "wine_white",
    "casp",
    "diabetes",
)
# scikit-learn's name for each of svmqp's losses.
_CLASSIFICATION_LOSSES = {"linear": "hinge", "squared": "squared_hinge"}
_REGRESSION_LOSSES = {"linear": "epsilon_insensitive", "squared": "squared_epsilon_insensitive"}
_PEER_PARAMETERS = {"tol": 1e-4, "max_iter": 10**8, "random_state": 0}
# The default of Problem.svr. LinearSVR's default is 0.
_EPSILON = 0.1


def measure_linear_fits(row_pattern: re.Pattern[str]) -> SectionTables:
    comparisons = []
    for dataset_name, loss in product(_DATASET_NAMES, ("linear", "squared")):
        if row_pattern.search(f"{dataset_name} {loss}"):
            comparison = _compare_fits(dataset_name, loss)
            print(format_row(comparison.format_cells()), flush=True)
            comparisons.append(comparison)
    return build_comparison_tables(comparisons, [_PROVED_COLUMN])


def _compare_fits(dataset_name: str, loss: str) -> FitComparison:
    data = datasets.load_dataset(dataset_name)
    peer_timing = peers.time_fastest_peer([peers.LIBLINEAR], _make_peer_workload(data, loss), data.X, data.y)
    peer_status = verify_peer_model(peer_timing, data)
    seconds, optimum = time_call(lambda: svmqp.solve(data.build_problem(loss=loss, bias="penalised")))
    return FitComparison(
        group=f"{loss} loss",
        dataset_name=dataset_name,
        setting=f"{loss} loss",
        peer_timing=peer_timing,
        peer_status=peer_status,
        timings={_PROVED_COLUMN: FitTiming(seconds, is_verified=optimum.status == "optimal")},
    )


def _make_peer_workload(data: datasets.BenchmarkData, loss: str) -> Workload:
    if data.is_regression:
        return make_fit_workload(
            "LinearSVR", loss=_REGRESSION_LOSSES[loss], epsilon=_EPSILON, **_PEER_PARAMETERS
        )
    return make_fit_workload("LinearSVC", loss=_CLASSIFICATION_LOSSES[loss], **_PEER_PARAMETERS)

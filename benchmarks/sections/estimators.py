"""svmqp's estimators at their default parameters, against the faster of LIBSVM and oneDAL."""

import re
from typing import NamedTuple

import svmqp
from benchmarks import datasets, peers
from benchmarks.tables import SectionTables, format_duration, format_speedup, format_table
from benchmarks.timing import time_call
from benchmarks.workloads import Workload, make_fit_workload, prepare_decision_function, prepare_grid_search


class EstimatorBenchmark(NamedTuple):
    label: str
    dataset_name: str
    workload: Workload
    max_rows: int | None = None
    peer_libraries: tuple[peers.Peer, ...] = peers.KERNEL_PEERS


_BENCHMARKS = (
    EstimatorBenchmark("`SVC`, 26 classes, 12,000 × 16", "classes26", make_fit_workload("SVC")),
    EstimatorBenchmark("`SVC`, mnist5k", "mnist5k/raw", make_fit_workload("SVC")),
    EstimatorBenchmark("`SVC`, digits", "digits/raw", make_fit_workload("SVC")),
    EstimatorBenchmark("`SVC`, iris", "iris/raw", make_fit_workload("SVC")),
    EstimatorBenchmark("`NuSVC`, phoneme", "phoneme", make_fit_workload("NuSVC")),
    EstimatorBenchmark("`NuSVR`, wine_white", "wine_white", make_fit_workload("NuSVR")),
    # oneDAL has no one-class SVM.
    EstimatorBenchmark(
        "`OneClassSVM`, phoneme", "phoneme", make_fit_workload("OneClassSVM"), peer_libraries=(peers.LIBSVM,)
    ),
    EstimatorBenchmark(
        "`decision_function`, magic 12,000", "magic", prepare_decision_function, max_rows=12_000
    ),
    EstimatorBenchmark("`GridSearchCV`, 1,500 × 57", "classification57/raw", prepare_grid_search),
)


def measure_estimators(row_pattern: re.Pattern[str]) -> SectionTables:
    rows = [_measure_row(benchmark) for benchmark in _BENCHMARKS if row_pattern.search(benchmark.label)]
    return SectionTables(format_table(["", "svmqp", "faster peer", "ratio"], rows))


def _measure_row(benchmark: EstimatorBenchmark) -> list[str]:
    data = datasets.load_dataset(benchmark.dataset_name, benchmark.max_rows, binary=False)
    peer_timing = peers.time_fastest_peer(benchmark.peer_libraries, benchmark.workload, data.X, data.y)
    seconds, result = time_call(benchmark.workload(svmqp, data.X, data.y))
    speedup_cell = format_speedup(peer_timing.seconds / seconds, is_lower_bound=peer_timing.timed_out)
    # The result of decision_function is an array, which has no status.
    if getattr(result, "status_", "optimal") != "optimal":
        speedup_cell += ", not proved"
    return [benchmark.label, format_duration(seconds), peer_timing.format_cell(), speedup_cell]

"""A comparison of svmqp's fit with the fastest peer's, and the tables of many such comparisons."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from scipy import sparse

import svmqp
from benchmarks import datasets
from benchmarks.peers import PeerTiming
from benchmarks.tables import SectionTables, format_duration, format_speedup, format_table


class FitTiming(NamedTuple):
    """The time of one of svmqp's methods, and whether its solution passed verification."""

    seconds: float
    is_verified: bool


@dataclass(frozen=True)
class FitComparison:
    """One data set with one setting: a row of benchmarks/cases.md.

    Attributes
    ----------
    group : str
        The rows of the summary table that this comparison counts towards.
    peer_status : str
        The result of verifying the peer's model, or "" if every peer timed out.
    timings : mapping of str to FitTiming
        The timing of each of svmqp's methods, by column name.
    """

    group: str
    dataset_name: str
    setting: str
    peer_timing: PeerTiming
    peer_status: str
    timings: Mapping[str, FitTiming]

    def compute_speedup(self, method: str) -> float:
        return self.peer_timing.seconds / self.timings[method].seconds

    def format_speedup(self, method: str) -> str:
        return format_speedup(self.compute_speedup(method), is_lower_bound=self.peer_timing.timed_out)

    def format_cells(self) -> list[str]:
        cells = [self.dataset_name, self.setting]
        for method, timing in self.timings.items():
            cell = f"{format_duration(timing.seconds)} ({self.format_speedup(method)})"
            if not timing.is_verified:
                cell += ", not verified"
            cells.append(cell)
        return [*cells, self.peer_timing.format_cell(), self.peer_status]


def verify_peer_model(peer_timing: PeerTiming, data: datasets.BenchmarkData) -> str:
    """Return the status of the peer's fitted model, or "" if every peer timed out."""
    if peer_timing.timed_out:
        return ""
    model = peer_timing.result
    support_vectors = getattr(model, "support_vectors_", None)
    if sparse.issparse(support_vectors):
        # oneDAL drops trailing columns that hold only zeros.
        support_vectors.resize(support_vectors.shape[0], data.X.shape[1])
    return str(svmqp.verify_model(model, data.X, data.y, diagnose=False).status)


def build_comparison_tables(comparisons: Sequence[FitComparison], methods: Sequence[str]) -> SectionTables:
    """Return a summary with one row for each group and method, and the table of all comparisons."""
    groups = dict.fromkeys(comparison.group for comparison in comparisons)
    summary_rows = []
    for group, method in product(groups, methods):
        tuned, held_out = _split_held_out(item for item in comparisons if item.group == group)
        summary_rows.append(
            [f"{group}, {method}", _summarize_speedups(tuned, method), _summarize_speedups(held_out, method)]
        )
    case_header = ["data", "setting", *methods, "faster peer", "its verdict"]
    return SectionTables(
        summary=format_table(["", "tuned sets", "held-out sets"], summary_rows),
        cases=format_table(case_header, (comparison.format_cells() for comparison in comparisons)),
    )


def _split_held_out(comparisons: Iterable[FitComparison]) -> tuple[list[FitComparison], list[FitComparison]]:
    """Return the comparisons on the tuned sets, and those on the held-out sets."""
    tuned = []
    held_out = []
    for comparison in comparisons:
        if comparison.dataset_name in datasets.HELD_OUT_SETS:
            held_out.append(comparison)
        else:
            tuned.append(comparison)
    return tuned, held_out


def _summarize_speedups(comparisons: Sequence[FitComparison], method: str) -> str:
    """Return a cell with the geometric mean and the minimum of the speedups of `method`."""
    if not comparisons:
        return ""
    mean = statistics.geometric_mean(comparison.compute_speedup(method) for comparison in comparisons)
    has_timeout = any(comparison.peer_timing.timed_out for comparison in comparisons)
    worst = min(comparisons, key=lambda comparison: comparison.compute_speedup(method))
    cell = f"{format_speedup(mean, is_lower_bound=has_timeout)}; worst {worst.format_speedup(method)}"
    unverified_count = sum(not comparison.timings[method].is_verified for comparison in comparisons)
    if unverified_count:
        cell += f"; {unverified_count} not verified"
    return cell

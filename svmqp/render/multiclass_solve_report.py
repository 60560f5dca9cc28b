"""The report of `svmqp solve` on more than two classes, with one part for each pair."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from svmqp.core import Problem, Report
from svmqp.core.multiclass import BinarySubproblem, MulticlassSplit
from svmqp.render.aggregation import aggregate_reports
from svmqp.render.messages.multiclass_solve import format_multiclass_summary, format_pair_subject
from svmqp.render.solve_report import build_solve_report

if TYPE_CHECKING:
    from svmqp.reference.optimum import Optimum


class PairSolveReport(NamedTuple):
    """The report of one pair of classes, with the status of its `Optimum`."""

    optimum_status: str
    report: Report


def build_pair_report(subproblem: BinarySubproblem, optimum: Optimum) -> PairSolveReport:
    # The details are left out, because their plots would keep every pair's copy of X in memory.
    report = dataclasses.replace(
        build_solve_report(optimum), subject=format_pair_subject(subproblem.name), details_factory=dict
    )
    return PairSolveReport(str(optimum.status), report)


def build_multiclass_solve_report(split: MulticlassSplit, pairs: Sequence[PairSolveReport]) -> Report:
    """Return the report of all `pairs`, which are those of `split` that have weight in both classes."""
    unproved_pairs = [pair for pair in pairs if pair.optimum_status != "optimal"]
    worst_pair = min(unproved_pairs or pairs, key=lambda pair: pair.report.status.rank)
    zero_weight_labels = [split.training.get_class_name(index) for index in sorted(split.zero_weight_classes)]
    data_summary = _build_data_problem(split).to_summary_dict()
    data_entries = {key: data_summary[key] for key in ("rows", "weighted", "data_hash")}
    return aggregate_reports(
        "solve",
        [pair.report for pair in pairs],
        summary=format_multiclass_summary(
            len(pairs), len(unproved_pairs), worst_pair.report, zero_weight_labels
        ),
        problem={**(worst_pair.report.problem or {}), **data_entries},
        figures={"optimum_status": worst_pair.optimum_status},
        provenance={"data_hash": data_summary["data_hash"]},
    )


def _build_data_problem(split: MulticlassSplit) -> Problem:
    """Return a problem that holds the rows of all classes. Only a regression accepts such targets."""
    return Problem.svr(split.training.X, split.training.class_indices, weights=split.compute_row_weights())

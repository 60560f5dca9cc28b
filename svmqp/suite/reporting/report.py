"""Serialize the result of a run as a `Report`."""

from collections import Counter, defaultdict
from typing import Any

from svmqp.core import Cause, Report
from svmqp.core.results.base import CheckResult
from svmqp.core.results.suite.call import ResultCategory
from svmqp.core.results.suite.run import serialize_counts
from svmqp.render.messages.findings import build_finding
from svmqp.render.messages.suite.call import format_skip_reason
from svmqp.render.messages.suite.run import format_run_summary
from svmqp.render.provenance import collect_provenance
from svmqp.suite.execution.statistics import ResultKey, RunStatistics, SkipKey
from svmqp.suite.properties import PROPERTIES
from svmqp.suite.reporting.run_result import SolverRunResult

_LIMIT_CAUSES = [cause for cause in Cause if cause.is_numerical_limit]


def build_solver_report(result: SolverRunResult) -> Report:
    checks: list[CheckResult] = list(result.properties)
    if result.stale_known_failures is not None:
        checks.append(result.stale_known_failures)
    failures = [record.summary for record in result.failures]
    details = {
        "families": _serialize_counts_by_problem_type(result.result_counts),
        "skips": _serialize_skips(result.skip_counts),
        "limits": _serialize_limits(result.statistics),
        "conventions": sorted(result.statistics.conventions),
        "failures": [record.to_dict() for record in result.failures],
    }
    versions = {**collect_provenance()["versions"], **result.capabilities.versions}
    return Report(
        "solver",
        result.status,
        format_run_summary(result.status, result.metrics, failures, result.stale_known_failures),
        tuple(map(build_finding, checks)),
        subject=result.solver_name,
        figures=result.metrics.to_figures(),
        provenance={**result.provenance, "versions": versions},
        details_factory=details.copy,
    )


def _serialize_counts_by_problem_type(result_counts: Counter[ResultKey]) -> list[dict[str, Any]]:
    counts_by_type: dict[str, dict[str, Counter[ResultCategory]]] = defaultdict(lambda: defaultdict(Counter))
    for key, count in result_counts.items():
        type_label = f"{key.problem_type.formulation}, {key.problem_type.kernel}"
        counts_by_type[type_label][key.property_id][key.category] += count
    return [
        {
            "family": type_label,
            "properties": {name: serialize_counts(counts[name]) for name in PROPERTIES if name in counts},
        }
        for type_label, counts in sorted(counts_by_type.items())
    ]


def _serialize_skips(skip_counts: Counter[SkipKey]) -> list[dict[str, Any]]:
    # Reasons that differ only in values which their text omits share one entry.
    counts_by_text: Counter[tuple[str, ResultCategory, str]] = Counter()
    for key, count in skip_counts.items():
        counts_by_text[key.property_id, key.category, format_skip_reason(key.reason)] += count
    return [
        {
            "property": property_id,
            "reason": text,
            "count": count,
            "undecided": category == ResultCategory.UNDECIDED,
        }
        for (property_id, category, text), count in sorted(counts_by_text.items())
    ]


def _serialize_limits(statistics: RunStatistics) -> list[dict[str, Any]]:
    """Return the number of problems and of numerical limits at each scale, or [] if no limit occurred."""
    limit_counts = statistics.numerical_limit_counts_by_scale
    if not limit_counts:
        return []
    return [
        {
            "axis": scale_bin.axis,
            "scale": f"1e{scale_bin.exponent}",
            "problems": problem_count,
            **{cause.value: limit_counts[scale_bin, cause] for cause in _LIMIT_CAUSES},
        }
        for scale_bin, problem_count in sorted(statistics.call_counts_by_scale.items())
    ]

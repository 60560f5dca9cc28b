"""The figures of one answer or of one solve, as the facts that are listed beside the verdict."""

from svmqp.render import comparison_tables, problem_description
from svmqp.render.blocks import Fact, list_fact_lines
from svmqp.render.numbers import (
    format_exact,
    format_fraction,
    format_interval,
    format_number,
    format_upper_bound,
    is_finite,
)
from svmqp.render.records import Record

_SOLVE_PARAMETER_LABELS = {"margin": "margin", "rho": "ρ", "epsilon": "ε"}


def list_source_facts(record: Record) -> list[Fact]:
    """Return how each data file was read."""
    return list_fact_lines("data read as", record["provenance"].get("read_as") or (), "and")


def list_answer_facts(record: Record) -> list[Fact]:
    figures = {key: value for key, value in record["figures"].items() if value is not None}
    facts = []
    if record["problem"]:
        facts.append(Fact("problem", problem_description.describe_problem(record["problem"])))
    if "scheme" in figures:
        facts.append(Fact("multiclass", f"{figures['scheme']}, {len(record['parts'])} binary problems"))
    if record["kind"] == "check" and "optimum_status" in figures:
        facts.append(Fact("status", str(figures["optimum_status"])))
    facts += _list_objective_facts(figures)
    facts += _list_value_error_facts(figures)
    if "support_vectors" in figures:
        support_description = format_number(figures["support_vectors"])
        if "at_bound" in figures:
            support_description += f" ({format_number(figures['at_bound'])} at their bound)"
        facts.append(Fact("support vectors", support_description))
    if record["kind"] == "solve":
        facts += _list_solve_facts(figures)
    if duality := figures.get("duality"):
        facts.append(
            Fact("strong duality", comparison_tables.describe_duality_gap(duality["gap"], duality["dual"]))
        )
    if "tol" in figures:
        tolerance = f"tol {format_number(figures['tol'])}, {figures.get('precision')}"
        facts.append(Fact("judged at", tolerance, "what the solver promised"))
    return facts


def _list_objective_facts(figures: Record) -> list[Fact]:
    facts = []
    if "objective" in figures:
        objective = format_number(figures["objective"], 12)
        facts.append(Fact("objective", objective, "what training minimises, at this answer"))
    if optimum := describe_optimum(figures):
        facts.append(Fact("optimum", optimum, "the least objective that any answer can have"))
    if "exact" in figures:
        facts.append(Fact("exactly", str(figures["exact"])))
    if "relative_gap" in figures:
        gap = f"at most {format_upper_bound(figures['relative_gap'])}"
        facts.append(Fact("relative gap", gap, "the bracket's width, as a share"))
    if is_finite(figures.get("excess")):
        excess = f"at most {format_upper_bound(figures['excess'])} above the optimum"
        if is_finite(figures.get("relative_excess")):
            excess += f" ({format_fraction(figures['relative_excess'])} of it)"
        facts.append(Fact("excess", excess))
    return facts


def _list_value_error_facts(figures: Record) -> list[Fact]:
    facts = []
    for label, row_set, error, relative_error in (
        ("decision values", "training", figures.get("value_error"), figures.get("relative_error")),
        ("test values", "test", figures.get("test_value_error"), figures.get("test_relative_error")),
    ):
        if not is_finite(error):
            continue
        bound = f"within {format_upper_bound(error)} of an optimum's"
        if is_finite(relative_error):
            limit = format_number(figures.get("within"))
            bound += f" (relative error {format_upper_bound(relative_error)}; the limit is {limit})"
        facts.append(Fact(label, bound, f"a proved worst case over the {row_set} rows"))
    return facts


def _list_solve_facts(figures: Record) -> list[Fact]:
    facts = []
    if "bias" in figures:
        bias = format_number(figures["bias"], 6)
        lower, upper = figures.get("bias_interval") or (None, None)
        if lower is not None:
            bias += f"; every optimal bias is in {format_interval(lower, upper, 6)}"
        facts.append(Fact("bias", bias))
    for key, label in _SOLVE_PARAMETER_LABELS.items():
        if key in figures:
            facts.append(Fact(label, format_number(figures[key], 6)))
    if "training_errors" in figures:
        facts.append(Fact("training errors", format_number(figures["training_errors"])))
    if "stages" in figures:
        facts.append(Fact("stages", ", ".join(figures["stages"])))
    if figures.get("route"):
        facts.append(Fact("before refining", figures["route"]["note"]))
    return facts


def describe_optimum(figures: Record) -> str:
    """Return what is proved about the optimal objective; an empty string if there is nothing to say."""
    lower = figures.get("lower")
    upper = figures.get("upper")
    status = figures.get("optimum_status")
    if status == "infeasible":
        return "none: the problem is proved infeasible"
    if status == "stationary":
        return "unknown: the kernel is indefinite, so the problem is not convex"
    if not (is_finite(lower) or is_finite(upper)):
        if status in (None, "optimal", "degenerate"):
            return ""
        return "not proved"
    if figures.get("lower_digits"):
        return f"proved in [{figures['lower_digits']}, {figures['upper_digits']}]"
    if lower == upper:
        return f"{format_exact(lower)}, proved"
    bracket = f"proved in {format_interval(lower, upper)}"
    if format_number(lower, 9) == format_number(upper, 9):
        return f"{format_number(lower, 9)}, {bracket}"
    return bracket

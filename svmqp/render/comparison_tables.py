"""Several answers side by side: the models of a comparison, or the solvers of a crosscheck."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from svmqp.render.blocks import Cell, Table, build_table
from svmqp.render.finding_sections import build_badge
from svmqp.render.numbers import format_count, format_number, format_upper_bound, is_finite
from svmqp.render.records import Record

# For each key of a crosscheck's `routes`: the label of its row, and the formatter of its values.
_CROSSCHECK_ROWS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "said": ("the solver says", format_number),
    "objective": ("objective", partial(format_number, digits=10)),
    "gap": ("gap to the optimum", format_upper_bound),
    "violation": ("largest KKT violation", format_upper_bound),
    "balance": ("out of balance by", format_upper_bound),
    "box": ("outside the box by", format_upper_bound),
    "norm": ("‖w‖", partial(format_number, digits=7)),
    "bias": ("b", partial(format_number, digits=7)),
    "support_vectors": ("support vectors", format_number),
    "steps": ("steps", format_number),
    "distance": ("largest difference in f", format_upper_bound),
}
_RELATIVE_ROUNDING_GAP = 1e-9


def build_comparison_table(figures: Record) -> Table | None:
    """Return the table of a crosscheck or of a comparison; None for any other report."""
    if figures.get("routes"):
        return _build_crosscheck_table(figures["routes"])
    return _build_model_table(figures.get("models") or ())


def _build_crosscheck_table(answers: Sequence[Record]) -> Table:
    rows: list[list[Cell]] = [["verdict", *map(build_badge, answers)]]
    for key, (label, format_cell) in _CROSSCHECK_ROWS.items():
        values = [answer.get(key) for answer in answers]
        if any(value is not None for value in values):
            rows.append([label, *map(format_cell, values)])
    return Table(["", *(answer["name"] for answer in answers)], rows)


def _build_model_table(models: Sequence[Record]) -> Table | None:
    rows = [
        [
            model["name"],
            build_badge(model),
            format_number(model.get("objective"), 9),
            format_upper_bound(model.get("excess")),
            format_upper_bound(model.get("value_error")),
            format_number(model.get("support_vectors")),
        ]
        for model in models
    ]
    return build_table(["model", "verdict", "objective", "excess ≤", "f error ≤", "vectors"], rows)


def describe_duality_gap(gap: Any, dual_objective: Any) -> str:
    """`gap` is the primal program's own objective minus `dual_objective`."""
    if not is_finite(gap):
        return "the primal's objective is nowhere near the dual's"
    if gap == 0:
        return "the primal's objective equals the dual's"
    if gap > 0:
        return f"the primal's objective is {format_number(gap, 2)} above the dual's"
    description = f"the primal's objective is {format_number(-gap, 2)} below the dual's"
    if -gap < _RELATIVE_ROUNDING_GAP * abs(dual_objective):
        description += " (rounding)"
    return description


def describe_differences(figures: Record) -> list[str]:
    """Return a paragraph for each pair of answers that differ."""
    paragraphs = []
    for difference in figures.get("differences") or ():
        paragraph = difference["why"]
        if differing_label_count := difference.get("labels"):
            paragraph += f" They predict {format_count(differing_label_count, 'row')} differently."
        paragraphs.append(paragraph)
    return paragraphs

"""The plot of each answer's objective against the proved bracket of the optimum."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmqp.render.blocks import LegendEntry, Plot, Plots
from svmqp.render.escaping import escape_control_characters, truncate_text
from svmqp.render.numbers import format_fraction, format_interval, format_upper_bound, is_finite
from svmqp.render.plots.primitives import MAX_PLOTTED_VALUE, draw_dots, set_power_of_ten_ticks
from svmqp.render.records import Record
from svmqp.render.svg import COLOURS

_MIN_PLOTTED_EXCESS = 1e-16
_MAX_NAME_LENGTH = 24
_CAPTION = "Further left is better. A solver stops at a tolerance, so a right answer need not reach the band."


class _Marker(NamedTuple):
    label: str
    status: str
    exponent: float  # log10 of the objective's excess over the lower bound


def build_objective_plot(lower: Any, upper: Any, answers: Sequence[Record]) -> Plots | None:
    """Each answer has the keys name, status and objective. Return None if there is nothing finite to plot."""
    answers = [answer for answer in answers if is_finite(answer.get("objective"))]
    if not (answers and is_finite(lower) and is_finite(upper)):
        return None
    if lower > 0 or upper < 0:
        scale = max(abs(lower), abs(upper))
        unit_label = "as a share of the optimum"
        format_excess = format_fraction
    else:  # the optimum may be 0
        scale = 1
        unit_label = "in the objective's units"
        format_excess = format_upper_bound

    def compute_excess(value: float) -> float:
        return min(max((value - lower) / scale, _MIN_PLOTTED_EXCESS), MAX_PLOTTED_VALUE)

    markers = []
    for answer in answers:
        excess = compute_excess(answer["objective"])
        name = truncate_text(escape_control_characters(answer["name"]), _MAX_NAME_LENGTH)
        distance_label = (
            "below the bound" if answer["objective"] < lower else f"{format_excess(excess)} above"
        )
        markers.append(_Marker(f"{name}: {distance_label}", answer["status"], math.log10(excess)))
    draw = partial(_draw_objectives, math.log10(compute_excess(upper)), markers, unit_label)
    plot = Plot("The objective against the proved optimum", draw, height=1.0 + 0.42 * len(markers))
    bracket_entry = LegendEntry(
        "pass", "▮", f"the optimum is proved to lie in this band, {format_interval(lower, upper)}"
    )
    return Plots([plot], [bracket_entry], _CAPTION)


def _draw_objectives(bracket_exponent: float, markers: list[_Marker], unit_label: str, axes: Any) -> None:
    exponents = [bracket_exponent, *(marker.exponent for marker in markers)]
    left = min(math.floor(min(exponents)) - 1, -9)
    right = max(math.ceil(max(exponents)) + 0.5, 0.5)
    axes.axvspan(left, bracket_exponent, color=COLOURS["pass"], alpha=0.3, linewidth=0)
    for index, marker in enumerate(markers):
        colour = "fail" if marker.status == "fail" else "ink"
        axes.plot([left, marker.exponent], [-index, -index], color=COLOURS["line"], linewidth=1)
        draw_dots(axes, np.array([marker.exponent]), np.array([-index], dtype=float), colour, 7)
        axes.text(
            marker.exponent,
            0.25 - index,
            marker.label,
            color=COLOURS[colour],
            horizontalalignment=_choose_alignment((marker.exponent - left) / (right - left)),
            in_layout=False,
        )
    axes.set(xlim=(left, right), ylim=(0.6 - len(markers), 0.85), yticks=[])
    axes.set_xlabel(f"above the lower bound, {unit_label}")
    axes.spines["left"].set_visible(False)
    set_power_of_ten_ticks(axes.xaxis)


def _choose_alignment(relative_position: float) -> str:
    """Keep a label inside the axes. `relative_position` runs from 0 at the left edge to 1 at the right."""
    if relative_position < 0.35:
        return "left"
    if relative_position > 0.65:
        return "right"
    return "center"

"""The plots of each row's multiplier and KKT violation against its margin, from `details["rows"]`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.render.blocks import LegendEntry, Plot, Plots
from svmqp.render.escaping import escape_control_characters
from svmqp.render.numbers import format_number, is_finite
from svmqp.render.plots.primitives import (
    TRAINING_ROW_LEGEND,
    VIOLATOR_LEGEND,
    draw_dots,
    set_power_of_ten_ticks,
    to_plot_array,
)
from svmqp.render.records import Record
from svmqp.render.svg import COLOURS

_MIN_MARGIN_RANGE = 1e-9  # if a smaller range filled the plot, rounding errors would look like a fault
_CAPTION = (
    "A row's multiplier is its pull on the model. At an optimum it is 0 unless the row reaches its "
    "constraint, and every row lies on the grey line: these are the optimality (KKT) conditions."
)


def build_kkt_plots(kkt_table: Record | None, figures: Record) -> Plots | None:
    if (
        not kkt_table
        or kkt_table.get("multiplier") is None
        or not np.isfinite(to_plot_array(kkt_table["margin"])).any()
    ):
        return None
    plots = [Plot("Multiplier against margin", partial(draw_multipliers, kkt_table))]
    # Reports of release 0.1 have a second limit, "ceiling".
    limits = [figures[key] for key in ("allowed", "ceiling") if is_finite(figures.get(key))]
    violation_limit = min(limits, default=0)
    if _should_plot_violations(kkt_table, violation_limit):
        plots.append(
            Plot(
                "How far each row misses its condition", partial(_draw_violations, kkt_table, violation_limit)
            )
        )

    legend = [TRAINING_ROW_LEGEND, LegendEntry("muted", "─", "where the rows of an optimum lie")]
    if any(kkt_table["violator"]):
        legend.append(VIOLATOR_LEGEND)
    caption = _CAPTION
    if kkt_table.get("thinned"):
        row_count = kkt_table["total"]
        caption += f" Of {format_number(row_count)} rows, those that would hide behind another are not drawn."
    return Plots(plots, legend, caption)


def _should_plot_violations(kkt_table: Record, violation_limit: float) -> bool:
    violations = to_plot_array(kkt_table.get("violation") or [])
    if not (violation_limit > 0 and (violations > 0).any()):
        return False
    # If rows exceed the limit and none is marked, the answer passed by its gap, and the limit is irrelevant.
    return any(kkt_table["violator"]) or not (violations > violation_limit).any()


def draw_multipliers(kkt_table: Record, axes: Any) -> None:
    if optimal_curve := kkt_table.get("ideal"):
        axes.plot(
            to_plot_array(optimal_curve["x"]),
            to_plot_array(optimal_curve["y"]),
            color=COLOURS["muted"],
            linewidth=1,
        )
    _draw_rows(
        axes,
        to_plot_array(kkt_table["margin"]),
        to_plot_array(kkt_table["multiplier"]),
        kkt_table["violator"],
    )
    axes.set(
        xlabel=escape_control_characters(kkt_table.get("x_label", "margin")),
        ylabel=escape_control_characters(kkt_table.get("y_label", "multiplier")),
    )


def _draw_violations(kkt_table: Record, violation_limit: float, axes: Any) -> None:
    # A violation of 0 has no logarithm, so such rows are drawn along the bottom.
    limit_exponent = math.log10(violation_limit)
    min_exponent = math.floor(limit_exponent) - 3
    exponents = np.log10(np.maximum(to_plot_array(kkt_table["violation"]), 10.0**min_exponent))
    _draw_rows(axes, to_plot_array(kkt_table["margin"]), exponents, kkt_table["violator"])
    axes.axhline(limit_exponent, color=COLOURS["ink"], linewidth=1, linestyle="--")
    axes.text(
        1,
        limit_exponent + 0.08,
        f"allowed: {format_number(violation_limit)}",
        transform=axes.get_yaxis_transform(),
        horizontalalignment="right",
    )
    axes.set(xlabel=escape_control_characters(kkt_table.get("x_label", "margin")), ylabel="KKT violation")
    axes.set_ylim(min_exponent - 0.2, max(limit_exponent + 1, np.nanmax(exponents) + 0.3))
    set_power_of_ten_ticks(axes.yaxis, min_exponent)


def _draw_rows(axes: Any, x: FloatArray, y: FloatArray, violators: Sequence[bool]) -> None:
    is_violator = np.array(violators, dtype=bool)
    if not is_violator.any() and np.nanmax(x) - np.nanmin(x) < _MIN_MARGIN_RANGE:
        axes.update_datalim([(np.nanmin(x) - 1, 0), (np.nanmax(x) + 1, 0)], updatey=False)
    dot_size = 6 if len(x) <= 50 else 3.5
    draw_dots(axes, x[~is_violator], y[~is_violator], "plus", dot_size)
    axes.plot(x[is_violator], y[is_violator], "x", color=COLOURS["fail"], ms=5, mew=1.1)

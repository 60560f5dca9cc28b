"""The plots of each answer's boundary or tube, for one or two features, from `details["picture"]`."""

from functools import partial
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.render.blocks import LegendEntry, Plot, Plots
from svmqp.render.numbers import format_number
from svmqp.render.plots.primitives import (
    MAX_PLOTTED_VALUE,
    TRAINING_ROW_LEGEND,
    VIOLATOR_LEGEND,
    draw_dots,
    to_plot_array,
)
from svmqp.render.records import Record
from svmqp.render.svg import COLOURS

_REGRESSION_CONTOUR_COUNT = 6
# The titles of the built-in panels. Any other panel name comes from the user, and is shown unchanged.
_PANEL_TITLES = {"the answer": "The answer", "the optimum": "The optimum"}


def build_boundary_plots(picture: Record | None) -> Plots | None:
    """Return a plot for each panel, which holds one answer's decision values on a grid."""
    if not picture or not picture.get("panels"):
        return None
    plots = [
        Plot(_PANEL_TITLES.get(panel["name"], panel["name"]), partial(_draw_panel, picture, panel_index))
        for panel_index, panel in enumerate(picture["panels"])
    ]
    return Plots(plots, _build_legend(picture))


def _build_legend(picture: Record) -> list[LegendEntry]:
    if picture["features"] == 1:
        function_entry = LegendEntry("ink", "─", "f")
    elif picture["task"] == "regression":
        function_entry = LegendEntry("ink", "─", "level lines of f")
    else:
        function_entry = LegendEntry("ink", "─", "the boundary, f = 0")

    if picture["task"] == "classification":
        legend = [
            LegendEntry("plus", "●", "class +1 (the larger label)"),
            LegendEntry("minus", "■", "class −1"),
            function_entry,
            LegendEntry("muted", "┄", "the margins, f = ±1"),
        ]
    else:
        legend = [TRAINING_ROW_LEGEND, function_entry]
    if picture["task"] == "regression" and picture["features"] == 1:
        legend.append(LegendEntry("muted", "┄", "the tube"))
    if any(picture["points"].get("support") or ()):
        legend.append(LegendEntry("ink", "○", "a support vector"))
    if any(picture["points"].get("violator") or ()):
        legend.append(VIOLATOR_LEGEND)
    return legend


def draw_all_answers(picture: Record, axes: Any) -> None:
    """Draw the first panel in full, and over it the boundary or the curve of each other panel."""
    first_panel, *other_panels = picture["panels"]
    _draw_panel(picture, 0, axes)
    if not other_panels:
        return
    axes.plot([], [], color=COLOURS["ink"], label=first_panel["name"])  # only for the legend
    x = to_plot_array(picture["x"])
    for style_index, panel in enumerate(other_panels, start=2):
        values = to_plot_array(panel["values"])
        colour = f"C{style_index}"
        dashes = (style_index, (2, 4))
        if picture["features"] == 2:
            levels = _REGRESSION_CONTOUR_COUNT if picture["task"] == "regression" else [0]
            axes.contour(x, to_plot_array(picture["y"]), values, levels, colors=colour, linestyles=[dashes])
            axes.plot([], [], color=colour, linestyle=dashes, label=panel["name"])
        else:
            axes.plot(x, values, color=colour, linestyle=dashes, label=panel["name"])
    axes.legend()


def _draw_panel(picture: Record, panel_index: int, axes: Any) -> None:
    if picture["features"] == 2:
        _draw_contours(picture, panel_index, axes)
    else:
        _draw_curve(picture, panel_index, axes)


def _draw_contours(picture: Record, panel_index: int, axes: Any) -> None:
    panel = picture["panels"][panel_index]
    x = to_plot_array(picture["x"])
    y = to_plot_array(picture["y"])
    values = to_plot_array(panel["values"])
    if np.isfinite(x).all() and np.isfinite(y).all() and np.isfinite(values).any():
        if picture["task"] == "regression":
            contours = axes.contour(
                x, y, values, _REGRESSION_CONTOUR_COUNT, colors=COLOURS["ink"], linewidths=0.8, linestyles="-"
            )
            axes.clabel(contours, fontsize=8, fmt=lambda level: format_number(float(level)))
        else:
            region_limits = [-10 * MAX_PLOTTED_VALUE, 0, 10 * MAX_PLOTTED_VALUE]
            axes.contourf(x, y, values, region_limits, colors=[COLOURS["minus"], COLOURS["plus"]], alpha=0.1)
            axes.contour(x, y, values, [0], colors=COLOURS["ink"], linewidths=1.5)
            if margins := sorted({level for level in panel["levels"] if level}):
                axes.contour(x, y, values, margins, colors=COLOURS["muted"], linewidths=1, linestyles="--")
    X = to_plot_array(picture["points"]["X"])
    _draw_training_rows(axes, picture, panel_index, X[:, 0], X[:, 1])
    axes.set(xlabel="feature 0", ylabel="feature 1")


def _draw_curve(picture: Record, panel_index: int, axes: Any) -> None:
    panel = picture["panels"][panel_index]
    x = to_plot_array(picture["x"])
    values = to_plot_array(panel["values"])
    for level in to_plot_array(panel["levels"]):
        edge = values + level if picture["task"] == "regression" else np.full_like(x, level)
        axes.plot(x, edge, color=COLOURS["muted"], linewidth=1, linestyle="--" if level else ":")
    axes.plot(x, values, color=COLOURS["ink"], linewidth=1.5)

    heights = to_plot_array(picture["points"]["y"])
    y_label = "y and f"
    if picture["task"] == "one-class":
        heights = np.zeros_like(heights)
        y_label = "f"
    _draw_training_rows(axes, picture, panel_index, to_plot_array(picture["points"]["X"])[:, 0], heights)
    # All panels share one scale; otherwise a shifted answer would look the same as the optimum.
    for other_panel in picture["panels"]:
        axes.update_datalim(np.column_stack([x, to_plot_array(other_panel["values"])]))
    axes.autoscale_view()
    axes.set(xlabel="feature 0", ylabel=y_label)


def _draw_training_rows(axes: Any, picture: Record, panel_index: int, x: FloatArray, y: FloatArray) -> None:
    dot_size = _choose_dot_size(len(x))
    is_negative = (to_plot_array(picture["points"]["y"]) < 0) & (picture["task"] == "classification")
    draw_dots(axes, x[~is_negative], y[~is_negative], "plus", dot_size)
    draw_dots(axes, x[is_negative], y[is_negative], "minus", dot_size * 0.9, cap_style="projecting")

    # The first panel's support vectors and violators are stored with the points.
    row_flags = picture["panels"][panel_index]
    if panel_index == 0:
        row_flags = {**picture["points"], **row_flags}
    support = np.flatnonzero(row_flags.get("support") or [])
    axes.plot(x[support], y[support], "o", color=COLOURS["ink"], fillstyle="none", ms=dot_size + 4, mew=0.6)
    violators = np.flatnonzero(row_flags.get("violator") or [])
    axes.plot(x[violators], y[violators], "x", color=COLOURS["fail"], ms=dot_size + 2, mew=1.3)


def _choose_dot_size(point_count: int) -> float:
    if point_count <= 20:
        return 7.0
    if point_count <= 200:
        return 4.5
    return 3.2

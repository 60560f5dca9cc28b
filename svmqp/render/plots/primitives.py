"""Drawing operations that all plots share."""

from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.render.blocks import LegendEntry
from svmqp.render.svg import COLOURS

MAX_PLOTTED_VALUE = 1e150  # beyond it, matplotlib's own arithmetic overflows
TRAINING_ROW_LEGEND = LegendEntry("plus", "●", "a training row")
VIOLATOR_LEGEND = LegendEntry("fail", "×", "misses its optimality condition")


def to_plot_array(values: Any) -> FloatArray:
    """Return the values as floats. Those that cannot be plotted become NaN, which matplotlib skips."""
    array = np.array(values, dtype=float)
    return np.where(np.abs(array) <= MAX_PLOTTED_VALUE, array, np.nan)


def draw_dots(
    axes: Any, x: FloatArray, y: FloatArray, colour_name: str, size: float, cap_style: str = "round"
) -> None:
    """Draw points as one path of zero-length strokes, which takes a fifth of the bytes of SVG markers."""
    breaks = np.full_like(x, np.nan)
    x_path = np.column_stack([x, x, breaks]).ravel()
    y_path = np.column_stack([y, y, breaks]).ravel()
    axes.plot(x_path, y_path, color=COLOURS[colour_name], linewidth=size, solid_capstyle=cap_style, alpha=0.8)


def set_power_of_ten_ticks(axis: Any, min_exponent: int | None = None) -> None:
    """Label a linear axis of exponents as powers of ten. Values below `min_exponent` are drawn at it.

    A logarithmic axis would load matplotlib's slow parser of mathematical text.
    """

    def format_tick(exponent: float, _position: int) -> str:
        label = "1" if exponent == 0 else f"1e{exponent:.0f}"
        if exponent == min_exponent:
            return f"≤ {label}"
        return label

    axis.get_major_locator().set_params(integer=True, nbins=6, steps=[1, 2, 3, 5, 10])
    axis.set_major_formatter(format_tick)

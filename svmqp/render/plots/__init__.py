"""The plots of a report, drawn from the numbers in its record."""

from svmqp.render.plots.boundaries import build_boundary_plots, draw_all_answers
from svmqp.render.plots.kkt import build_kkt_plots, draw_multipliers
from svmqp.render.plots.objective import build_objective_plot

__all__ = [
    "build_boundary_plots",
    "build_kkt_plots",
    "build_objective_plot",
    "draw_all_answers",
    "draw_multipliers",
]

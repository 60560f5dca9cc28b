"""The study of how C, γ and ε change the margin, the tube and the support vectors."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from sklearn import datasets

import svmqp
from reports import browser, studies
from reports.studies import FiguresDocument, Measurement
from svmqp import Problem, kernels
from svmqp.base.file_output import write_atomic
from svmqp.render.blocks import Block, Page, Plots, Section, Table, Text
from svmqp.render.html import render_html
from svmqp.render.markdown import render_markdown
from svmqp.render.numbers import format_exact, format_number
from svmqp.render.plot_data import compute_picture
from svmqp.render.plots import build_boundary_plots
from svmqp.render.problem_description import describe_problem

# The problem at each value of one parameter.
type Sweep = dict[float, Problem]

DIRECTORY = Path(__file__).parent
IMAGE_MARKDOWN = "![Three optima for each of C, γ and ε](optima.png)"
_TITLE = "The parameters"
_EXPLANATIONS = {
    "C": (
        "C is the penalty on each unit of margin violation. A small C gives a wide margin with many rows "
        "inside it, each a support vector at its bound. As C grows, the margin narrows and has fewer "
        "support vectors."
    ),
    "γ": (
        "γ sets how fast the RBF kernel decays with the distance between two rows. A small γ gives a "
        "boundary that is almost straight. A large γ encloses each row in a region of its own, so that "
        "nearly all rows are support vectors. Each γ has its own feature space, so these margins cannot be "
        "compared with each other."
    ),
    "ε": (
        "ε is half the width of the tube, inside which an error has no loss. Only rows on or outside the "
        "tube are support vectors, so a wider tube has fewer of them, and a flatter curve."
    ),
}
# These keys of a measurement identify its problem. Each of the others is a column of the table.
_IDENTIFYING_KEYS = ("parameter", "value", "problem")
# A row with a smaller slack is on the tube, up to rounding.
_MIN_SLACK_OUTSIDE_TUBE = 1e-6


def write_study() -> None:
    figures = studies.write_figures(DIRECTORY, measure_problems())
    plots = {symbol: _build_plots(symbol, sweep) for symbol, sweep in _build_sweeps().items()}
    write_atomic(DIRECTORY / "index.html", render_html(build_page(figures, plots)))
    write_atomic(DIRECTORY / "README.md", render_readme(figures))
    gallery = Page(_TITLE, "", "Nine proved optima", list(plots.values()))
    browser.write_screenshot(render_html(gallery), DIRECTORY / "optima.png", width=1000, height=960)


def measure_problems() -> list[Measurement]:
    return [
        {"parameter": symbol, "value": value, **_measure_optimum(problem)}
        for symbol, sweep in _build_sweeps().items()
        for value, problem in sweep.items()
    ]


def render_readme(figures: FiguresDocument) -> str:
    """Return the page as Markdown. That format has no plots, so a screenshot precedes the first section."""
    return render_markdown(build_page(figures)).replace("\n### ", f"\n{IMAGE_MARKDOWN}\n\n### ", count=1)


def build_page(figures: FiguresDocument, plots: Mapping[str, Plots] | None = None) -> Page:
    sections = []
    for symbol, explanation in _EXPLANATIONS.items():
        measurements = [entry for entry in figures["measured"] if entry["parameter"] == symbol]
        blocks: list[Block] = [Text(explanation)]
        if plots is not None:
            blocks.append(plots[symbol])
        blocks.append(_build_table(symbol, measurements))
        blocks.append(Text(describe_problem(measurements[0]["problem"]) + ".", lead="The first problem:"))
        sections.append(Section(f"As {symbol} grows", blocks))
    sections.append(studies.build_provenance_section(DIRECTORY.name, figures))
    summary = "How C, γ and ε change the margin, the tube and the support vectors of a proved optimum."
    return Page(_TITLE, "", summary, sections)


def _build_sweeps() -> dict[str, Sweep]:
    """Return the sweep of each parameter, by its symbol."""
    blobs_X, blobs_y = datasets.make_blobs(
        60, centers=[[-1, -0.6], [1, 0.6]], cluster_std=0.7, random_state=3
    )
    blobs_X = blobs_X.round(studies.DATA_DECIMALS)
    moons_X, moons_y = studies.generate_moons()
    sine_X = np.linspace(0, 6, 50)[:, None]
    sine_y = studies.sample_noisy_sine(sine_X)
    sine_X = sine_X.round(studies.DATA_DECIMALS)
    return {
        "C": {C: Problem.svc(blobs_X, blobs_y, C=C) for C in (0.03, 1.0, 100.0)},
        "γ": {
            gamma: Problem.svc(moons_X, moons_y, C=10, kernel=kernels.RBF(gamma))
            for gamma in (0.05, 1.0, 50.0)
        },
        "ε": {
            epsilon: Problem.svr(sine_X, sine_y, C=3, epsilon=epsilon, kernel=kernels.RBF(0.5))
            for epsilon in (0.05, 0.3, 0.8)
        },
    }


def _measure_optimum(problem: Problem) -> Measurement:
    optimum = svmqp.solve(problem)
    if problem.is_classification:
        size = {"margin 2/‖w‖": optimum.margin}
        # A slack above 1 puts a row on the wrong side of the decision boundary.
        errors = {"training errors": int((optimum.slacks > 1).sum())}
    else:
        size = {"‖w‖": optimum.norm}
        errors = {"outside the tube": int((optimum.slacks > _MIN_SLACK_OUTSIDE_TUBE).sum())}
    return {
        "problem": problem.to_summary_dict(),
        "status": optimum.status,
        "optimum": optimum.upper,
        **size,
        "support vectors": len(optimum.support),
        "at their bound": int((optimum.roles == "bound").sum()),
        **errors,
    }


def _build_table(symbol: str, measurements: list[Measurement]) -> Table:
    columns = [key for key in measurements[0] if key not in _IDENTIFYING_KEYS]
    rows = [
        [format_exact(measurement["value"]), *(format_number(measurement[key], 5) for key in columns)]
        for measurement in measurements
    ]
    return Table([symbol, *columns], rows)


def _build_plots(symbol: str, sweep: Sweep) -> Plots:
    """Return the decision boundary or the tube of each optimum, with one legend for all."""
    plots_by_value = []
    for value, problem in sweep.items():
        title = f"{symbol} = {format_exact(value)}"
        picture = compute_picture(problem, {title: svmqp.solve(problem).solution})
        plots_by_value.append(build_boundary_plots(picture))
    return Plots([plot for plots in plots_by_value for plot in plots.plots], plots_by_value[0].legend)

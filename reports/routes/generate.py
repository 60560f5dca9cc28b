"""The study of `svmqp.crosscheck` on textbook and real problems.

In crosscheck's figures, a route is one of its three methods: the primal QP, the dual QP or SMO.
"""

from pathlib import Path

import svmqp
from reports import studies
from reports.routes import problems
from reports.studies import FiguresDocument, Measurement
from svmqp import Optimum, Problem, Report, formats
from svmqp.base.file_output import write_atomic
from svmqp.render.blocks import Cell, Page, Section, Table, Text
from svmqp.render.finding_sections import build_badge
from svmqp.render.markdown import render_markdown
from svmqp.render.numbers import MISSING_VALUE, format_number
from svmqp.render.problem_description import describe_problem

DIRECTORY = Path(__file__).parent
_METHOD_NAMES = ("primal", "dual", "SMO")
# These figures of each method are stored.
_METHOD_KEYS = ("status", "cause", "objective", "norm")
# The heading of each figure that the page shows for each method.
_SOLUTION_HEADINGS = {"objective": "objective", "norm": "‖w‖"}
# A certificate contains X, so only a small problem's is committed.
_MAX_CERTIFIED_ENTRIES = 2_500


def write_study() -> None:
    figures = studies.write_figures(DIRECTORY, measure_problems(DIRECTORY))
    write_atomic(DIRECTORY / "README.md", render_readme(figures))


def measure_problems(output_directory: Path | None = None) -> list[Measurement]:
    """Return the figures of each problem. Write certificates and full reports to `output_directory`."""
    textbook_problems = problems.build_textbook_problems()
    plotted_problems = problems.build_plotted_problems()
    measurements = []
    for name, problem in (textbook_problems | plotted_problems | problems.build_real_problems()).items():
        report = svmqp.crosscheck(problem)
        optimum = svmqp.solve(problem)
        measurement = _serialize_crosscheck(name, problem, report)
        if name in textbook_problems and optimum.solution is not None:
            measurement["exact"] = _serialize_exact_optimum(optimum)
        measurements.append(measurement)
        if output_directory is None:
            continue
        if measurement["certified"]:
            formats.write_json(output_directory / _get_certificate_name(name), optimum.certificate())
        if name in plotted_problems:
            report.write(output_directory / f"{name}.html")
            report.write(output_directory / f"{name}.md")
    return measurements


def render_readme(figures: FiguresDocument) -> str:
    return render_markdown(build_page(figures))


def build_page(figures: FiguresDocument) -> Page:
    measurements = figures["measured"]
    pass_count = sum(map(_has_only_passes, measurements))
    status = "pass" if pass_count == len(measurements) else "fail"
    summary = (
        f"On {pass_count} of {len(measurements)} problems, the unrefined answers of the primal QP, the dual "
        "QP and SMO are all proved correct."
    )
    sections = [
        _build_verdict_section(measurements),
        _build_solution_section(measurements),
        _build_exact_section(measurements),
        _build_problem_section(measurements),
        studies.build_provenance_section(DIRECTORY.name, figures),
    ]
    return Page("The three routes", status, summary, sections)


def _serialize_crosscheck(name: str, problem: Problem, report: Report) -> Measurement:
    return {
        "name": name,
        "problem": problem.to_summary_dict(),
        "certified": problem.X.size <= _MAX_CERTIFIED_ENTRIES,
        "optimum": report.figures["upper"],
        "routes": [{key: method.get(key) for key in _METHOD_KEYS} for method in report.figures["routes"]],
    }


def _serialize_exact_optimum(optimum: Optimum) -> dict[str, str | list[str]]:
    exact = optimum.exact
    return {
        "objective": str(exact.objective),
        "coef": [str(value) for value in exact.coef],
        "bias": str(exact.bias),
    }


def _get_certificate_name(problem_name: str) -> str:
    return f"{problem_name}.certificate.json"


def _has_only_passes(measurement: Measurement) -> bool:
    return all(method["status"] == "pass" for method in measurement["routes"])


def _build_verdict_section(measurements: list[Measurement]) -> Section:
    plotted_names = " and ".join(problems.build_plotted_problems())
    explanation = Text(
        "Each row is one call of svmqp.crosscheck. OSQP solves the primal and the dual, and each of the "
        f"three answers is verified before any refinement. The full reports for {plotted_names} are in this "
        "directory, as .md and .html."
    )
    header = ["name", *_METHOD_NAMES, "proved optimum", "certificate"]
    rows = [_build_verdict_row(measurement) for measurement in measurements]
    return Section("Verdicts", [explanation, Table(header, rows)])


def _build_verdict_row(measurement: Measurement) -> list[Cell]:
    optimum_cell = "none: infeasible"
    if measurement["optimum"] is not None:
        optimum_cell = format_number(measurement["optimum"], 8)
    certificate_cell = MISSING_VALUE
    if measurement["certified"]:
        certificate_cell = _get_certificate_name(measurement["name"])
    return [measurement["name"], *map(build_badge, measurement["routes"]), optimum_cell, certificate_cell]


def _build_solution_section(measurements: list[Measurement]) -> Section:
    columns = [f"{name}: {heading}" for heading in _SOLUTION_HEADINGS.values() for name in _METHOD_NAMES]
    rows = []
    for measurement in measurements:
        if measurement["optimum"] is not None:
            values = [method[key] for key in _SOLUTION_HEADINGS for method in measurement["routes"]]
            rows.append([measurement["name"], *(format_number(value, 7) for value in values)])
    return Section("Each route's answer", [Table(["name", *columns], rows)])


def _build_exact_section(measurements: list[Measurement]) -> Section:
    rows = []
    for measurement in measurements:
        if "exact" in measurement:
            exact = measurement["exact"]
            rows.append([measurement["name"], exact["objective"], ", ".join(exact["coef"]), exact["bias"]])
    return Section("Exact optima", [Table(["name", "objective", "coef", "bias"], rows)])


def _build_problem_section(measurements: list[Measurement]) -> Section:
    rows = [[measurement["name"], describe_problem(measurement["problem"])] for measurement in measurements]
    sources = Text(
        "The three and five points are from chapter 7 of Li Hang's Statistical Learning Methods. "
        "The moons and the wave are generated. "
        "The real data is what scikit-learn ships, standardised and rounded to 4 decimals: "
        "two of the species of iris, one or two of the cultivars of wine, "
        "and the first 100 rows of diabetes."
    )
    return Section("The problems", [Table(["name", "problem"], rows), sources])

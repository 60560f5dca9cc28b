import dataclasses
import re

import numpy as np
import pytest
from markupsafe import escape

import svmqp
from svmqp import Problem, Solution, kernels, render
from svmqp.core import Cause, Finding, Report, Status
from svmqp.render import records
from svmqp.render.solve_report import build_solve_report


def find_plot_titles(page):
    return re.findall(r'aria-label="([^"]*)"', page)


def test_failing_page_orders_verdict_before_evidence(failing_report, problem):
    page = render.text(failing_report, "html")
    body = page[page.index("<body>") :]
    expected_order = [
        "FAIL",
        escape(failing_report.summary),
        "Likely cause",
        "The rows that carry the gap",
        "subject to",
        problem.data_hash,
    ]
    offsets = [body.index(text) for text in expected_order]
    assert offsets == sorted(offsets)
    assert {"The answer", "The optimum", "Multiplier against margin"} < set(find_plot_titles(page))
    names = re.findall(r' id="([^"]*)"', page)
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("formulation", "feature_count"), [("epsilon-svr", 1), ("nu-svr", 2), ("one-class", 2), ("nu-svc", 1)]
)
def test_boundary_plot_exists_for_each_task(formulation, feature_count):
    X = np.random.default_rng(1).normal(size=(12, feature_count))
    y = X[:, 0] > np.median(X) if formulation == "nu-svc" else np.sin(X[:, 0])
    report = build_solve_report(svmqp.solve(Problem(formulation, X, y, kernel=kernels.RBF())))
    only_picture = dataclasses.replace(report, details_factory=lambda: {"picture": report.details["picture"]})
    assert "The optimum" in find_plot_titles(render.text(only_picture, "html"))


def test_infeasible_report_claims_no_bounds():
    report = build_solve_report(svmqp.solve(Problem.svc([[0], [0]], [0, 1], C="inf")))
    for name in ("terminal", "markdown", "html"):
        assert "proved infeasible" in render.text(report, name)
        assert "proved in [" not in render.text(report, name)


def test_large_report_stays_below_size_limit():
    X = np.random.default_rng(0).normal(size=(45_000, 2))
    problem = Problem.svc(X, X[:, 0] + X[:, 1] ** 2 > 1)
    fractions = np.random.default_rng(1).uniform(size=problem.n)
    report = svmqp.verify(problem, Solution(coef=fractions * problem.y), diagnose=False)
    assert len(report.details["rows"]["row"]) > 500
    for name in ("html", "json"):
        # A comparison or a multiclass model shows several such pages in one.
        assert len(render.text(report, name).encode()) < 2_000_000 / (records.MAX_DETAILED_PARTS + 1)


@pytest.fixture
def large_solver_report():
    """The report of a solver with fifty failures, each of which printed a megabyte."""
    failure = {
        "property": "optimal",
        "cause": "crash",
        "message": "It crashed. " * 500,
        "stderr": "x" * 10**6,
    }
    failure["replay"] = "svmqp replay " + "long/" * 30 + "case.json module:name"
    finding = Finding("optimal", Status.FAIL, "It crashed.", Cause.CRASH)
    return Report(
        "solver", Status.FAIL, "Bad.", (finding,), details_factory=lambda: {"failures": [failure] * 50}
    )


def test_markdown_fits_github_issue_limit(large_solver_report):
    text = render.text(large_solver_report, "markdown")
    assert len(text) < 65_536
    assert "left out for length" in text
    assert "To make this report again" in text


def test_terminal_text_fits_one_screen(passing_report, failing_report, large_solver_report, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for report in (passing_report, failing_report):
        lines = str(report).splitlines()
        assert lines[0].startswith(report.status.upper())
        assert len(lines) <= 23
        assert all(len(line) <= 80 for line in lines if "svmqp replay" not in line)
    assert str(large_solver_report).count(large_solver_report.details["failures"][0]["replay"]) == 12
    assert "And 38 more" in str(large_solver_report)
    assert "Likely cause" in str(failing_report)


def test_terminal_colour_marks_only_headline(failing_report):
    assert render.render_terminal_text(failing_report, colour=True) == str(failing_report).replace(
        "FAIL", "\x1b[1;31mFAIL\x1b[0m", 1
    )


def test_html_fragment_styles_are_scoped(passing_report):
    fragment = dataclasses.replace(passing_report, details_factory=dict)._repr_html_()
    assert "<html" not in fragment
    assert escape(passing_report.summary) in fragment
    style = re.search(r"<style>(.*?)</style>", fragment, re.DOTALL)[1]
    assert all(rule.strip().startswith((".svmqp", "@media")) for rule in re.findall(r"([^{}]+)\{", style))


def test_report_repr_includes_summary(failing_report):
    assert repr(failing_report) == f"<Report fail: {failing_report.summary!r}>"


def test_solver_page_lists_case_families_limits_and_skips():
    problem = {
        "formulation": "c-svc",
        "C": 1.0,
        "kernel": {"name": "linear"},
        "X": [[0.0], [2.0]],
        "y": [-1, 1],
    }
    failure = {"property": "optimal", "also": ["row-order"], "cause": "wrong", "message": "Off.", "rows": 2}
    failure |= {"problem": problem, "answer": {"w": [1.0], "bias": 0.0}, "replay": "svmqp replay a.json m:f"}
    failure["optimum"] = {"lower": 0.5, "upper": 0.5, "solution": {"coef": [-0.5, 0.5], "bias": -1.0}}
    scales = [("1e0", 0), ("1e1", 0), ("1e2", 3), ("1e3", 4)]
    details = {
        "failures": [failure],
        "families": [{"family": "c-svc, rbf", "properties": {"optimal": {"passed": 9, "failed": 2}}}],
        "limits": [
            {"axis": "C", "scale": scale, "problems": 4, "precision": limit_count}
            for scale, limit_count in scales
        ],
        "skips": [{"property": name, "reason": "not declared", "count": 1} for name in ("w", "values")],
    }
    findings = [Finding(name, Status.FAIL, "Failed.", Cause.WRONG) for name in ("optimal", "row-order")]
    findings.append(Finding("w", Status.SKIPPED, "Not checked."))
    report = Report("solver", Status.FAIL, "Bad.", tuple(findings), details_factory=lambda: details)
    text = render.text(report, "markdown")
    for expected in (
        "**its answer:** w = \\[1\\], bias = 0\n- **an optimum:** coef = \\[-0.5, 0.5\\], bias = -1",
        "svmqp replay a.json m:f",
        "2 checked, 1 not checked",
        "| c-svc, rbf | **✗2** |",
        "| C | 1e0 to 1e1 | 0 of 8 |  |\n|  | 1e2 | 3 of 4 | 3 precision |\n|  | 1e3 | 4 of 4 |",
        "w, values: not declared",
    ):
        assert expected in text
    assert text.count("\n#### ") == 1


@pytest.mark.parametrize("format", ["terminal", "markdown", "html"])
def test_page_lists_changed_labels_and_scores_first(problem, format):
    X_test = np.random.default_rng(1).normal(size=(1500, 2))
    answer = svmqp.solve(problem).solution
    answer = answer.replace(bias=answer.bias + 1)
    report = svmqp.verify(problem, answer, X_test=X_test, y_test=X_test[:, 0] > 0)
    figures = report.figures
    text = render.text(report, format).replace("&#39;", "'")
    assert figures["test_changed"] > 50
    expected_order = [
        f"{figures['test_changed']} of 1,500 test labels differ",
        f"{figures['test_changed']} of 1,500 test rows",
        f"{figures['test_score']:.2%}, and the optimum's is {figures['optimum_test_score']:.2%}",
        "C-SVC",
    ]
    offsets = [text.index(phrase) for phrase in expected_order]
    assert offsets == sorted(offsets)
    if format != "terminal":
        section_text = text[text.index("The rows that change") : text.index("The figures")]
        cells = re.findall(r"<tr><td>(\d+)<|^\| (\d+) ", section_text, re.MULTILINE)
        assert [int("".join(cell)) for cell in cells][:50] == [
            row["row"] for row in report.details["changed"] if row["set"] == "test"
        ]


@pytest.mark.parametrize("format", ["terminal", "markdown", "html"])
@pytest.mark.parametrize(("y", "headline"), [([0, 1, 1], "OPTIMAL"), ([0, 1, 0], "INFEASIBLE")])
def test_solve_report_headline_is_proved_status(format, y, headline):
    text = render.text(build_solve_report(svmqp.solve(Problem.svc([[0], [1], [2]], y, C="inf"))), format)
    assert headline in text
    assert "PASS" not in text


def test_solve_report_names_stage_that_found_optimum(problem, monkeypatch):
    assert "the dual QP's own answer" in str(build_solve_report(svmqp.solve(problem, "dual")))
    monkeypatch.setattr("svmqp.qp.solve_dual", lambda *_, **__: Solution(coef=np.zeros(problem.n)))
    assert "did the work instead" in build_solve_report(svmqp.solve(problem, "dual")).summary


@pytest.mark.parametrize("format", ["terminal", "markdown", "html", "junit", "json"])
def test_source_description_appears_in_each_format(passing_report, format):
    lines = ["a.csv: the last column is the target", "b.csv: no header"]
    text = render.text(
        dataclasses.replace(passing_report, provenance={"read_as": lines}, details_factory=dict), format
    )
    assert all(line in text for line in lines)

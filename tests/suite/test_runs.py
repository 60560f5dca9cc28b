"""What `verify_solver` reports, and how a run stops."""

import contextlib
import os
import shlex
import subprocess
from functools import partial

import psutil
import pytest

import svmqp
from svmqp import InputError, Solution
from svmqp.base.progress import use_progress_callback
from svmqp.harness import start_solver
from svmqp.suite import PROPERTIES, driver, replay
from svmqp.suite.execution.statistics import RunStatistics
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.shared_clock import SharedClock
from tests.support.simple_smo import SimpleSMO


def run_faulty_solver():
    return svmqp.verify_solver(FAULTY_SOLVERS["RhoForBias"].make_solver(), 3, examples=10)


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.fixture(scope="module")
def failed_report(working_directory):
    with contextlib.chdir(working_directory):
        return run_faulty_solver()


def test_same_seed_gives_same_report(failed_report):
    assert run_faulty_solver().to_dict() == failed_report.to_dict()


def test_report_has_one_finding_per_property(failed_report):
    assert [finding.id for finding in failed_report.findings] == list(PROPERTIES)


def test_run_without_save_writes_no_file(failed_report, working_directory):
    assert os.listdir(working_directory) == []


@pytest.mark.parametrize("extension", ["html", "md", "json", "xml"])
def test_written_report_names_solver(extension, failed_report, tmp_path):
    path = tmp_path / f"report.{extension}"

    failed_report.write(path)

    assert "RhoForBias" in path.read_text(encoding="utf-8")


def solve_unless_large_C(problem):
    if problem.C > 1000:
        return Solution(coef=0 * problem.y, converged=False)
    return SimpleSMO().solve(problem)


@pytest.mark.slow
def test_numerical_limits_pass_and_are_counted_by_scale():
    report = svmqp.verify_solver(solve_unless_large_C, examples=60)

    C_rows = [row for row in report.details["limits"] if row["axis"] == "C"]
    assert report.status == "pass"
    assert min(float(row["scale"]) for row in C_rows if row["unconverged"]) >= 1000


@pytest.mark.slow
def test_numerical_limit_in_strict_run_fails_and_replays():
    failure = svmqp.verify_solver(solve_unless_large_C, examples=60, strict=True).details["failures"][0]

    assert failure["cause"] == "unconverged"
    assert replay(failure["case"], solve_unless_large_C).status == "fail"


def test_run_without_applicable_case_is_undecided():
    report = svmqp.verify_solver(SimpleSMO.make_solver(), properties="wider-tube")

    assert report.status == "undecided"
    assert report.details["skips"][0]["property"] == "wider-tube"


def test_hang_fails_with_timeout_and_leaves_no_process():
    initial_children = set(psutil.Process().children(recursive=True))

    solver = FAULTY_SOLVERS["CyclesOnZeroCurvature"].make_solver()
    failure = svmqp.verify_solver(solver, timeout=1, fail_fast=True).details["failures"][0]

    assert failure["property"] == "answers"
    assert failure["cause"] == "timeout"
    assert set(psutil.Process().children(recursive=True)) <= initial_children


@pytest.mark.parametrize(
    ("solver_class", "expected_status"), [(SimpleSMO, "undecided"), (FAULTY_SOLVERS["SignsFlipped"], "fail")]
)
def test_keyboard_interrupt_returns_partial_report(solver_class, expected_status, monkeypatch):
    record_call = RunStatistics.record_call

    def record_call_and_interrupt(statistics, *arguments):
        record_call(statistics, *arguments)
        if statistics.case_count == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(RunStatistics, "record_call", record_call_and_interrupt)

    report = svmqp.verify_solver(solver_class.make_solver())

    assert report.status == expected_status
    assert report.figures["stopped"] == "interrupted"
    assert 6 <= report.figures["problems"] < 30


def test_progress_of_run_counts_only_cases():
    updates = []

    with use_progress_callback(updates.append):
        svmqp.verify_solver(SimpleSMO.make_solver(), examples=5)

    assert [(update.task, update.completed) for update in updates] == [("cases", n) for n in range(1, 6)]


def test_time_budget_stops_run():
    # With a time budget the number of cases is unlimited, so the budget is reached on any machine.
    report = svmqp.verify_solver(SimpleSMO.make_solver(), time_budget=0.3)

    assert report.figures["stopped"] == "time budget"


def test_reported_command_is_quoted_for_shell():
    argv = [
        "svmqp",
        "test",
        "svmqp.smo:solve",
        "--seed",
        "4",
        "--examples",
        "2",
        "--known",
        "poly=it's $(odd)",
    ]
    join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join

    report = svmqp.verify_solver("svmqp.smo:solve", 4, examples=2, known={"poly": "it's $(odd)"})

    assert report.provenance["command"] == join_arguments(argv)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("seed", -1),
        ("examples", 0),
        ("jobs", 0),
        ("timeout", 0),
        ("time_budget", float("nan")),
        ("properties", ["optimum"]),
        ("properties", []),
        ("known", ["optimal"]),
        ("known", {"optimal": " "}),
        ("known", {"optimal:gauss": "why"}),
        pytest.param("save", __file__, id="save-file"),
    ],
)
def test_invalid_option_raises_with_option_name(name, value):
    with pytest.raises(InputError, match=name):
        svmqp.verify_solver(SimpleSMO.make_solver(), **{name: value})


@pytest.mark.slow
def test_timeout_on_large_problem_omits_larger_problems(tmp_path, monkeypatch):
    clock = SharedClock(tmp_path)
    monkeypatch.setattr(driver, "start_solver", partial(start_solver, clock=clock))
    timeout = 1000  # in simulated seconds

    @svmqp.solver(kernels=["linear"])
    def solve_small_problems(problem):
        if problem.n > 600:
            clock.advance_and_wait(10 * timeout)
        return svmqp.smo.solve(problem)

    report = svmqp.verify_solver(solve_small_problems, properties="planted", timeout=timeout)

    assert report.status == "pass"
    assert report.figures["spared"] == [2053]
    assert "too slow for 1 problem of 2,053 rows or more" in report.summary


def test_solver_without_stopping_rule_passes_with_gap_quantiles():
    @svmqp.solver(stopping="none")
    def solve_with_smaller_C(problem):
        return SimpleSMO().solve(problem.replace(C=problem.C * 0.9))

    report = svmqp.verify_solver(solve_with_smaller_C, examples=20)

    gaps = report.figures["gaps"]
    assert 0 <= gaps["median"] <= gaps["nine_in_ten"] <= gaps["worst"]
    assert gaps["worst"] > 1e-4
    assert report.status == "pass"
    assert "promises no accuracy" in report.summary


def make_values_solver(solver_class):
    def solve_to_values(problem):
        answer = solver_class().solve(problem)
        if not isinstance(answer, Solution):
            coef, bias = answer
            answer = Solution(coef=coef, bias=bias)
        return {"values": problem.gram() @ answer.coef + answer.bias}

    return solve_to_values


def test_correct_values_only_solver_passes():
    assert svmqp.verify_solver(make_values_solver(SimpleSMO), examples=25).status == "pass"


def test_faulty_values_only_solver_fails_and_shows_values():
    report = svmqp.verify_solver(make_values_solver(FAULTY_SOLVERS["RhoForBias"]), examples=25)

    assert report.status == "fail"
    assert "values = [" in str(report)

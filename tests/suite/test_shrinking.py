"""Failures are grouped by cause, and each group is shrunk to a case that reproduces it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import svmqp
from svmqp import Problem
from svmqp.suite import replay
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.simple_smo import SimpleSMO

TWO_FAULT_OPTIONS = {"examples": 150, "max_rows": 6, "properties": "optimal"}


class TwoFaultSMO(FAULTY_SOLVERS["SkipsZeroCurvature"]):
    """It stops after one step, and it also mishandles equal rows."""

    capabilities = {"kernels": ["linear"]}  # noqa: RUF012
    max_steps = 1


def get_status(report, property_id):
    return next(finding.status for finding in report.findings if finding.id == property_id)


def list_key_tokens(failures):
    """Return every token that occurs in the known-failure key of one of `failures`."""
    return {token for failure in failures for token in failure["kind"].split(":")}


@pytest.fixture(scope="module")
def scaled_C_solver():
    return FAULTY_SOLVERS["COffByOnePercent"].make_solver()


@pytest.fixture(scope="module")
def scaled_C_report(scaled_C_solver, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("run") / "new" / "cases"
    return svmqp.verify_solver(scaled_C_solver, examples=30, save=output_directory)


@pytest.fixture(scope="module")
def scaled_C_failure(scaled_C_report):
    return scaled_C_report.details["failures"][0]


def test_faulty_solver_fails_with_property_and_cause(scaled_C_report, scaled_C_failure):
    assert scaled_C_report.status == "fail"
    assert scaled_C_failure["property"] == "optimal"
    assert scaled_C_failure["cause"] == "wrong"


def test_similar_failures_are_counted_and_shrunk_to_two_rows(scaled_C_failure):
    assert scaled_C_failure["rows"] == 2
    assert scaled_C_failure["count"] > 1


def test_shrunk_failure_diagnosis_gives_effective_C(scaled_C_failure):
    assert scaled_C_failure["problem"]["C"] == 1
    assert "C = 0.99" in scaled_C_failure["diagnosis"][0]


def test_saved_problem_rejects_answer_and_accepts_optimum(scaled_C_failure):
    problem = Problem.from_dict(json.loads(Path(scaled_C_failure["path"]).read_text()))

    assert svmqp.verify(problem, scaled_C_failure["answer"]).status == "fail"
    assert svmqp.verify(problem, scaled_C_failure["optimum"]["solution"]).status == "pass"


def test_saved_case_passes_with_correct_solver(scaled_C_failure):
    assert replay(scaled_C_failure["path"], SimpleSMO.make_solver()).status == "pass"


def test_snippet_reproduces_failure(scaled_C_solver, scaled_C_failure, capsys):
    exec(scaled_C_failure["snippet"], {"solver": scaled_C_solver})

    assert capsys.readouterr().out.startswith("FAIL")


@pytest.fixture(scope="module")
def two_fault_failures():
    return svmqp.verify_solver(TwoFaultSMO.make_solver(), **TWO_FAULT_OPTIONS).details["failures"]


@pytest.mark.slow
def test_groups_are_sorted_by_descending_count(two_fault_failures):
    counts = [failure["count"] for failure in two_fault_failures]

    assert counts == sorted(counts, reverse=True)


@pytest.mark.slow
def test_shrinking_keeps_rows_distinct_and_predictions_wrong(two_fault_failures):
    failure = two_fault_failures[0]
    X = failure["problem"]["X"]

    assert len(np.unique(X, axis=0)) == len(X)
    assert failure["model"]["figures"]["near"] is False


@pytest.mark.slow
def test_fault_requiring_equal_rows_gets_separate_group(two_fault_failures):
    assert "equal-rows" in list_key_tokens(two_fault_failures)


@pytest.mark.slow
def test_printed_key_as_known_failure_hides_only_one_cause(two_fault_failures):
    key = two_fault_failures[0]["kind"]

    report = svmqp.verify_solver(TwoFaultSMO.make_solver(), known={key: "one step"}, **TWO_FAULT_OPTIONS)

    new_failures = [failure for failure in report.details["failures"] if not failure["known"]]
    assert key not in [failure["kind"] for failure in new_failures]
    assert "equal-rows" in list_key_tokens(new_failures)


def test_two_faults_of_one_property_get_separate_groups():
    @svmqp.solver(features=["weights"])
    def solve_with_two_faults(problem):
        if problem.kernel.name == "rbf":
            problem = problem.replace(kernel=svmqp.kernels.RBF(2 * problem.kernel.gamma))
        return SimpleSMO().solve(problem.replace(weights=problem.weights + (problem.weights == 0)))

    report = svmqp.verify_solver(solve_with_two_faults, examples=150, properties=["optimal", "constraints"])

    assert {"rbf", "zero-weights"} <= list_key_tokens(report.details["failures"])


def test_fault_requiring_linear_kernel_has_linear_in_key():
    @svmqp.solver(kernels=["linear", "poly"])
    def solve_with_halved_linear_C(problem):
        if problem.kernel.name == "linear":
            problem = problem.replace(C=problem.C / 2)
        return SimpleSMO().solve(problem)

    report = svmqp.verify_solver(solve_with_halved_linear_C, examples=10, max_rows=4)

    assert "linear" in list_key_tokens(report.details["failures"][:1])


def test_fault_requiring_non_unit_C_is_not_shrunk_into_other_fault():
    @svmqp.solver(kernels=["linear"])
    def solve_with_rescaled_coef(problem):
        answer = SimpleSMO().solve(problem)
        # Free multipliers are scaled by C, and those at the bound by one half.
        factors = np.where(abs(answer.coef) < problem.C, min(problem.C, 2), 0.5)
        return answer.coef * factors, answer.bias

    report = svmqp.verify_solver(solve_with_rescaled_coef, examples=60, max_rows=2, properties="optimal")

    assert {"c-not-1", "only"} <= list_key_tokens(report.details["failures"])


@svmqp.solver(kernels=["linear"])
def solve_first_400_rows(problem):
    coef = svmqp.smo.solve(problem.select_rows(slice(400))).coef
    return np.pad(coef, (0, problem.n - len(coef))), svmqp.smo.solve(problem).bias


def test_size_dependent_fault_fails_planted_family():
    assert svmqp.verify_solver(solve_first_400_rows, properties="planted", max_rows=600).status == "fail"


def test_size_dependent_fault_is_bisected_to_threshold():
    report = svmqp.verify_solver(
        solve_first_400_rows, properties=["optimal", "constraints"], max_rows=600, fail_fast=True
    )

    failure = report.details["failures"][0]
    assert failure["starts_at"] == {"rows": 401}
    assert "starts at 401 rows" in failure["message"]


def make_second_call_faulty_solver():
    """Return a solver that is correct on the first problem of each pair, and wrong on the second."""
    pending_kernels = []

    def solve_problem(problem):
        answer = SimpleSMO().solve(problem)
        if pending_kernels == [problem.kernel.name]:
            pending_kernels.clear()
            return answer.replace(coef=0 * answer.coef, bias=5.0)
        pending_kernels[:] = [problem.kernel.name]
        return answer

    return solve_problem


@pytest.mark.parametrize(
    "family", ["row-order", "label-flip", "translation", "feature-scale", "support-rows"]
)
def test_family_failure_replays_with_both_problems(family):
    solver = make_second_call_faulty_solver()

    failure = svmqp.verify_solver(solver, properties=family, fail_fast=True).details["failures"][0]

    assert failure["property"] == family
    assert failure["case"]["law"] == family
    assert failure["related"][-1]["role"] == "transformed"
    assert get_status(replay(failure["case"], solver), family) == "fail"


@pytest.fixture(scope="module")
def stateful_solver():
    return FAULTY_SOLVERS["KernelCacheKeyedByRows"].make_solver()


@pytest.fixture(scope="module")
def stateful_report(stateful_solver):
    return svmqp.verify_solver(stateful_solver, fail_fast=True)


@pytest.mark.slow
def test_stateful_fault_is_reported_under_no_state(stateful_report):
    (failure,) = stateful_report.details["failures"]

    assert failure["property"] == "no-state"
    assert failure["calls_before"] == 1
    assert get_status(stateful_report, "optimal") == "pass"


@pytest.mark.slow
def test_stateful_fault_replays_only_with_earlier_calls(stateful_solver, stateful_report):
    (failure,) = stateful_report.details["failures"]

    assert replay(json.loads(json.dumps(failure["case"])), stateful_solver).status == "fail"
    assert replay(failure["problem"], stateful_solver).status == "pass"


def test_random_fault_replays_with_repeated_attempts():
    def solve_with_random_bias(problem):
        answer = SimpleSMO().solve(problem)
        return answer.replace(bias=answer.bias + 5 * (os.urandom(1)[0] < 128))

    failure = svmqp.verify_solver(solve_with_random_bias, fail_fast=True).details["failures"][0]

    assert replay(failure["case"], solve_with_random_bias).status == "fail"


@pytest.mark.slow
def test_intermittent_fault_after_earlier_calls_replays_with_repeated_attempts(tmp_path):
    call_log = tmp_path / "calls"  # its size counts the calls across restarts
    call_log.touch()
    calls_since_restart = []

    def solve_with_intermittent_bias(problem):
        with call_log.open("a") as log_file:
            log_file.write(".")
        is_faulty = bool(calls_since_restart) and call_log.stat().st_size % 7 != 0
        calls_since_restart.append(problem)
        answer = SimpleSMO().solve(problem)
        return answer.replace(bias=answer.bias + 5 * is_faulty)

    report = svmqp.verify_solver(solve_with_intermittent_bias, fail_fast=True)
    case = report.details["failures"][0]["case"]

    assert case.get("attempts", 1) > 1
    assert replay(case, solve_with_intermittent_bias).status == "fail"

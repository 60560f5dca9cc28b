"""The table of refinement stages, its deadline, and its typed stop reasons."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, kernels
from svmqp.base import limits
from svmqp.base.deadline import Deadline
from svmqp.base.progress import use_progress_callback
from svmqp.core.results.reference import Stage, StageRecord, StopReason
from svmqp.reference.refinement import cost_limits, stages
from svmqp.reference.refinement.stages import RefinementStage, resume_refinement
from svmqp.render.messages.reference import format_stop_reason
from tests.support.waiting import ManualClock

rng = np.random.default_rng(0)
X = rng.normal(size=(20, 2))
PROBLEM = Problem.svc(X, X[:, 0] + rng.normal(size=20) > 0, kernel=kernels.RBF(0.5))
TINY_GAP = 1e-30  # only multiprecision crossover reaches this


@pytest.fixture(scope="module")
def optimum():
    return svmqp.solve(PROBLEM)


def refine_to_tiny_gap(optimum, deadline):
    return resume_refinement(optimum.bounds, optimum.smo_tol, TINY_GAP, deadline)


def test_stage_labels_match_released_strings():
    assert [StageRecord(stage, 256).label for stage in Stage] == [
        "smo",
        "primal",
        "dual",
        "start",
        "exact witness",
        "constant fit",
        "refinement in w",
        "refinement in w with exact residuals",
        "interior point in w",
        "exact solve",
        "crossover",
        "crossover in double-double",
        "crossover at 256 bits",
        "proof",
        "proof in double-double",
        "proof in two floats",
        "proof at 256 bits",
        "exact proof",
    ]


def test_run_stages_skips_inapplicable_stage_and_ends_at_stop_reason(monkeypatch, optimum):
    calls = []

    def stop_refinement(state):
        calls.append("stopping")
        state.stop_reason = StopReason.PROBLEM_TOO_LARGE

    table = (
        RefinementStage(lambda _: False, lambda _: calls.append("inapplicable")),
        RefinementStage(lambda _: True, lambda _: calls.append("applicable")),
        RefinementStage(lambda _: True, stop_refinement),
        RefinementStage(lambda _: True, lambda _: calls.append("late")),
    )
    monkeypatch.setattr(stages, "REFINEMENT_STAGES", table)

    state = refine_to_tiny_gap(optimum, Deadline())

    assert calls == ["applicable", "stopping"]
    assert state.stop_reason is StopReason.PROBLEM_TOO_LARGE


def test_refinement_expired_deadline_runs_no_stage(optimum):
    clock = ManualClock()
    deadline = Deadline(10, clock)
    clock.advance(11)

    state = refine_to_tiny_gap(optimum, deadline)

    assert state.stop_reason is StopReason.TIME_LIMIT
    assert state.stage_records == [StageRecord(Stage.START)]
    assert state.best_bounds is optimum.bounds


@pytest.mark.parametrize(("elapsed_seconds", "expected_limit"), [(1, 45), (100, 100)])
def test_refinement_without_time_limit_gets_default_or_elapsed_time(optimum, elapsed_seconds, expected_limit):
    clock = ManualClock()
    deadline = Deadline(None, clock)
    clock.advance(elapsed_seconds)

    state = refine_to_tiny_gap(optimum, deadline)

    assert state.status == "optimal"
    assert state.deadline.remaining_seconds == expected_limit


def test_refinement_insufficient_remaining_time_skips_multiprecision(optimum):
    state = refine_to_tiny_gap(optimum, Deadline(1e-9, ManualClock()))

    assert state.stop_reason is StopReason.TIME_LIMIT_TOO_SHORT
    assert Stage.MULTIPRECISION_CROSSOVER not in [record.stage for record in state.stage_records]


@pytest.mark.parametrize(
    ("module", "limit_name", "expected_reason"),
    [
        (limits, "MAX_PRECISE_ENTRIES", StopReason.PROBLEM_TOO_LARGE),
        (cost_limits, "MAX_FREE_VARIABLES_MULTIPRECISION", StopReason.PROBLEM_TOO_LARGE),
        (cost_limits, "MAX_CHECK_SECONDS", StopReason.PROBLEM_TOO_LARGE),
        (limits, "MAX_PRECISION_BITS", StopReason.PRECISION_LIMIT),
    ],
)
def test_solve_multiprecision_limit_exceeded_is_unproved(monkeypatch, module, limit_name, expected_reason):
    monkeypatch.setattr(module, limit_name, 0)

    result = svmqp.solve(PROBLEM, gap=TINY_GAP)

    assert result.status == "unproved"
    assert result.stop_reason is expected_reason
    assert result.reason == format_stop_reason(expected_reason)


def test_refinement_small_problem_reports_only_multiprecision_stages(optimum):
    reports = []

    with use_progress_callback(reports.append):
        refine_to_tiny_gap(optimum, Deadline())

    assert [report.task for report in reports] == ["crossover at 384 bits", "proof at 384 bits"]


def test_format_stop_reason_each_reason_has_distinct_text():
    assert len({format_stop_reason(reason) for reason in StopReason}) == len(StopReason)


def test_format_stop_reason_with_time_limit_names_value():
    assert "time_limit=300 s" in format_stop_reason(StopReason.TIME_LIMIT, time_limit=300.0)

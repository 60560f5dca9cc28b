"""`solve` with a `start`, and with a first solver that returns a wrong answer."""

import numpy as np
import pytest
from pytest import approx

import svmqp
from svmqp import Problem, Solution, kernels, qp
from svmqp.smo import driver as smo_driver

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
LABELS = np.where(X[:, 0] + 0.5 * rng.normal(size=200) > 0, 1, -1)
RBF_PROBLEM = Problem.svc(X, LABELS, kernel=kernels.RBF(0.5))
SMALL_PROBLEM = RBF_PROBLEM.select_rows(slice(40))
BAD_STARTS = [
    Solution(coef=1e9 * X[:, 1]),
    Solution(coef=1e300 * LABELS),
    Solution(coef=np.full(200, np.nan)),
    Solution(coef=np.full(200, np.inf)),
    Solution(values=X[:, 2]),
]
BAD_LINEAR_STARTS = [Solution(w=[1e9, np.nan, 3]), Solution(w=[1, 2, 3])]


@pytest.mark.parametrize("loss", ["linear", "squared"])
@pytest.mark.parametrize(
    ("kernel", "starts"),
    [(kernels.Linear(), BAD_STARTS + BAD_LINEAR_STARTS), (kernels.RBF(0.5), BAD_STARTS)],
    ids=["linear", "rbf"],
)
def test_solve_bad_start_takes_at_most_twice_cold_start_steps(kernel, starts, loss):
    problem = Problem.svc(X, LABELS, C=100, kernel=kernel, loss=loss)
    cold = svmqp.solve(problem)

    for start in starts:
        optimum = svmqp.solve(problem, start=start)

        assert optimum.status == "optimal"
        assert optimum.lower == approx(cold.lower, rel=1e-9)
        assert optimum.iterations <= 2 * cold.iterations


def test_solve_larger_gap_takes_fewer_steps():
    assert svmqp.solve(RBF_PROBLEM, gap=1e-4).iterations < svmqp.solve(RBF_PROBLEM).iterations


def test_solve_start_optimum_within_gap_runs_no_stage(monkeypatch):
    start = svmqp.solve(RBF_PROBLEM, gap=1e-4)
    monkeypatch.setattr(smo_driver, "solve_within_budget", None)

    assert svmqp.solve(RBF_PROBLEM, gap=1e-3, start=start).stages == ("start",)


def test_solve_start_optimum_with_smaller_gap_refines_without_smo(monkeypatch):
    start = svmqp.solve(RBF_PROBLEM, gap=1e-4)
    monkeypatch.setattr(smo_driver, "solve_within_budget", None)

    optimum = svmqp.solve(RBF_PROBLEM, gap=1e-20, start=start)

    assert optimum.status == "optimal"
    assert start.lower <= optimum.lower <= optimum.upper <= start.upper


def test_solve_start_from_nearby_c_saves_steps():
    problem = RBF_PROBLEM.replace(C=1.1)
    cold = svmqp.solve(problem)

    warm = svmqp.solve(problem, start=svmqp.solve(RBF_PROBLEM))

    assert warm.lower == approx(cold.lower, rel=1e-9)
    assert warm.iterations < cold.iterations


@pytest.mark.parametrize(
    ("problem", "coef"),
    [
        (Problem.svc([[1], [-1]], [1, -1], C=np.inf), [0.5, -50]),
        (Problem.svc([[1], [1], [-1]], [1, 1, -1], C=0.5), [1.0, -0.5, -0.5]),
    ],
    ids=["too large", "outside the box"],
)
def test_solve_wrong_smo_answer_with_tight_bracket_is_refined(monkeypatch, problem, coef):
    # The proof repairs or rescales these answers to an optimal bracket, but they are not optimal themselves.
    monkeypatch.setattr(smo_driver, "solve_within_budget", lambda *_: Solution(coef=coef, converged=True))

    optimum = svmqp.solve(problem)

    assert optimum.status == "optimal"
    assert optimum.w == approx([1])
    assert np.all(optimum.coef * problem.y >= 0)
    assert optimum.alpha.sum() == approx(1)


@pytest.mark.parametrize("method", ["primal", "dual"])
def test_route_accurate_qp_answer_has_no_note(method):
    optimum = svmqp.solve(SMALL_PROBLEM, method)

    assert optimum.route.did_the_work
    assert optimum.route.value_error < 1e-4
    assert "note" not in repr(optimum)


@pytest.mark.parametrize("method", ["primal", "dual"])
def test_route_wrong_qp_answer_names_finishing_stage(monkeypatch, method):
    monkeypatch.setattr(qp, f"solve_{method}", lambda *_, **__: Solution(coef=np.zeros(SMALL_PROBLEM.n)))

    optimum = svmqp.solve(SMALL_PROBLEM, method)

    assert optimum.status == "optimal"
    assert not optimum.route.did_the_work
    assert optimum.route.gap == approx(1)
    assert optimum.route.finished_by == "crossover"
    assert optimum.route.value_error > 0.5
    assert "crossover did the work instead" in repr(optimum)

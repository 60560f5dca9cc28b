"""A pass proves that the decision values are near those of one optimum."""

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp import Problem, Solution, proof, smo, verify
from svmqp.proof.interval import Interval
from svmqp.verification.proximity import null_space
from svmqp.verification.proximity.optimal_set import compute_offset_ranges
from tests.support.answers import (
    FOUR_POINTS,
    NO_STOPPING_RULE,
    PROBLEM_SETTINGS,
    get_diagnoses,
    get_failures,
    make_problem,
    solve_reference,
    solve_reference_weights,
)

# Every bias in [−1, 0.75] is optimal, with w = 0.25.
BIAS_INTERVAL_PROBLEM = Problem.svc([[0], [1]], [-1, 1], C=0.25)
# The optimal edges of the margin lie anywhere in [0, 1] and in [3, 4].
EDGE_INTERVAL_PROBLEM = Problem.nu_svc([[0], [1], [3], [4]], [-1, -1, 1, 1], nu=0.5)
NULL_SPACE_DIRECTION = np.array([0, 0, 1, 0])


@pytest.mark.parametrize(
    ("tol", "within", "expected_status"), [(100, 0.05, "fail"), (0.1, 0.061, "pass"), (0.1, 0.059, "fail")]
)
def test_error_limit_depends_on_within_not_tol(tol, within, expected_status):
    answer = Solution(coef=[0, -0.5, 0.5, 0], bias=-2.06)

    assert verify(FOUR_POINTS, answer, tol=tol, within=within).status == expected_status


def test_distant_row_neither_tightens_nor_loosens_limit():
    problem = Problem.svc([[-1], [1], [1e6]], [-1, 1, 1], C=10)

    assert verify(problem, Solution(w=[1.01]), promise=NO_STOPPING_RULE)
    assert not verify(problem, Solution(w=[1], bias=0.1), promise=NO_STOPPING_RULE)


@pytest.mark.parametrize("outlier", [999, -1e9])
def test_target_outlier_does_not_change_unit(outlier):
    x = np.linspace(-1, 1, 21)
    is_outlier = x == x[10]
    problem = Problem.svr(x[:, None], np.where(is_outlier, outlier, 4e-4 * x), epsilon=0)
    negated_optimum = svmqp.solve(problem.replace(y=np.where(is_outlier, outlier, -4e-4 * x)))

    assert verify(problem, negated_optimum.solution).status == "fail"
    assert verify(problem, Solution(w=[-4e-4])).status == "fail"
    assert verify(problem, Solution(w=[4e-4]))


@pytest.fixture(params=["free", "penalised", "none"])
def bias_mode(request):
    return request.param


@pytest.fixture(params=[0, 5])
def rank_deficient_problem(request, bias_mode):
    """Its third feature is 0, and its fourth is constant."""
    constant = request.param
    X = [[3, 3, 0, constant], [4, 3, 0, constant], [-1, -1, 0, constant]]
    return Problem.svc(X, [1, 1, -1], C=1e6, bias=bias_mode)


def add_null_space_component(problem, norm):
    optimum = solve_reference_weights(problem)
    return optimum.replace(w=optimum.w + norm * NULL_SPACE_DIRECTION)


def test_rank_deficient_optimum_passes(rank_deficient_problem):
    assert verify(rank_deficient_problem, solve_reference_weights(rank_deficient_problem))


def test_null_space_component_is_wrong(rank_deficient_problem):
    report = verify(rank_deficient_problem, add_null_space_component(rank_deficient_problem, 70))

    assert get_failures(report) == {"optimality": "wrong"}
    assert report.figures["near"] is False
    assert report.figures["value_error"] < 1e-3
    assert "orthogonal to the training data" in report.findings[0].message
    assert not get_diagnoses(report)


def test_null_space_component_prevents_bias_diagnosis(rank_deficient_problem):
    answer = add_null_space_component(rank_deficient_problem, 70)

    assert not get_diagnoses(verify(rank_deficient_problem, answer.replace(bias=answer.bias + 1)))


def test_small_null_space_component_fails_without_stopping_rule(rank_deficient_problem):
    answer = add_null_space_component(rank_deficient_problem, 0.1)

    assert not verify(rank_deficient_problem, answer, promise=NO_STOPPING_RULE)


def test_null_space_iterative_projection_agrees_with_svd(rank_deficient_problem, monkeypatch):
    answer = add_null_space_component(rank_deficient_problem, 70)
    optimum = svmqp.solve(rank_deficient_problem)
    expected_bounds = null_space.bound_null_space_norm(answer.w, optimum, 1.0, 0.05)
    monkeypatch.setattr(null_space, "_MAX_SVD_ENTRIES", 0)

    assert null_space.bound_null_space_norm(answer.w, optimum, 1.0, 0.05) == pytest.approx(expected_bounds)


@pytest.mark.parametrize("max_iter", [8, 30])
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_value_error_bounds_true_error(kind, max_iter):
    problem = make_problem(kind, weighted=True)
    answer = smo.solve(problem, tol=1e-9, max_iter=max_iter)
    errors = answer.decision_function(problem) - solve_reference(problem).decision_function(problem)
    true_error = np.abs(errors)[problem.weights > 0].max()

    tight_bound = verify(problem, answer, tol=9, diagnose=True).figures["value_error"]
    loose_bound = verify(problem, answer, tol=9, diagnose=False).figures["value_error"]

    assert true_error <= tight_bound
    assert tight_bound <= true_error + 1e-3
    assert true_error <= loose_bound


@pytest.mark.parametrize("convert_matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_test_metrics_match_true_errors(kind, convert_matrix):
    problem = make_problem(kind, n=40)
    X_test = np.random.default_rng(1).normal(size=(200, 2)) + 1.5
    answer = smo.solve(problem, max_iter=12)
    f = answer.decision_function(problem, X_test)
    optimal_f = solve_reference(problem).decision_function(problem, X_test)
    true_error = np.abs(f - optimal_f).max()
    expected_changed_count = None if problem.is_regression else np.sum(f * optimal_f < 0)

    figures = verify(problem, answer, X_test=convert_matrix(X_test), diagnose=False).figures

    assert true_error <= figures["test_value_error"]
    assert figures["test_value_error"] <= true_error + 0.01
    assert figures["test_changed"] == expected_changed_count


@pytest.mark.parametrize(
    "kind", ["c-svc", "epsilon-svr", "nu-svr", "one-class", "squared-hinge", "squared-tube"]
)
def test_offset_ranges_agree_with_proof_package(kind):
    problem = make_problem(kind, weighted=True)
    for g in np.random.default_rng(0).normal(size=(5, problem.n)):
        (bias_range,) = compute_offset_ranges(problem, Interval.from_value(g), 1e-12)

        assert bias_range.hull.to_floats() == pytest.approx(proof.enclose_optimal_biases(problem, g, g))


@pytest.mark.parametrize("bias", [-1, 0, 0.75])
def test_any_optimal_bias_changes_no_label(bias):
    X_test = np.linspace(-2.9, 3.9, 100)[:, None]

    report = verify(BIAS_INTERVAL_PROBLEM, Solution(w=[0.25], bias=bias), X_test=X_test)

    assert report.status == "pass"
    assert report.figures["test_changed"] == 0


def test_values_must_match_single_optimal_bias():
    assert verify(BIAS_INTERVAL_PROBLEM, Solution(values=[0.1, 0.35]))
    assert get_failures(verify(BIAS_INTERVAL_PROBLEM, Solution(values=[0.35, 0.1]))) == {
        "optimality": "wrong"
    }


@pytest.mark.parametrize(("left_edge", "right_edge"), [(0, 4), (1, 3), (0.3, 3.9)])
def test_values_of_any_optimal_edges_pass(left_edge, right_edge):
    values = 2 * (EDGE_INTERVAL_PROBLEM.X[:, 0] - left_edge) / (right_edge - left_edge) - 1

    assert verify(EDGE_INTERVAL_PROBLEM, Solution(values=values))


def test_values_mixing_optimal_edges_fail():
    assert verify(EDGE_INTERVAL_PROBLEM, Solution(values=[-1.9, -0.5, 0.5, 1.9])).status == "fail"


@pytest.mark.parametrize(
    ("training_shift", "test_shift", "expected_status", "expected_failures"),
    [
        (0, 0, "pass", {}),
        (0.3, 0, "fail", {"optimality": "wrong"}),
        (0, 0.3, "fail", {"optimality": "wrong"}),
    ],
)
@pytest.mark.parametrize("kind", PROBLEM_SETTINGS)
def test_values_only_answer_passes_unless_shifted(
    kind, training_shift, test_shift, expected_status, expected_failures
):
    problem = make_problem(kind)
    X_test = np.array([[0.0, 1.0], [2.0, 2.0]])
    optimum = solve_reference(problem)
    answer = Solution(
        values=optimum.decision_function(problem) + training_shift,
        test_values=optimum.decision_function(problem, X_test) + test_shift,
    )

    report = verify(problem, answer, X_test=X_test)

    assert report.status == expected_status
    assert get_failures(report) == expected_failures


@pytest.mark.parametrize(
    ("bias", "test_row_count", "expected_failures"),
    [(-2.04, 400, {"optimality": "tolerance"}), (-2.02, 400, {}), (-2.04, 1, {})],
)
def test_near_values_fail_at_label_change_limit(bias, test_row_count, expected_failures):
    X_test = np.linspace(0.005, 3.995, test_row_count)[:, None]

    report = verify(FOUR_POINTS, Solution(w=[1], bias=bias), X_test=X_test, promise=NO_STOPPING_RULE)

    assert get_failures(report) == expected_failures
    assert bool(report) == (not expected_failures)

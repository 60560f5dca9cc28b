"""A wrong answer, or an extreme problem, must not widen the rounding allowance until the answer passes."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import svmqp
from svmqp import Problem, Solution, verify
from svmqp.core.promise import PRECISIONS, Promise
from tests.support.answers import NO_STOPPING_RULE, get_failures, get_finding_ids

LINE_X = [[0.0], [1.0], [2.0], [3.0]]
LINE_LABELS = [-1, -1, 1, 1]


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("size", [1e3, 1e6, 1e10, 2.0**49])
@pytest.mark.parametrize("bias_error", [0.01, 0.5])
@pytest.mark.parametrize("slope", [1, 0])
def test_cancelling_coef_does_not_hide_wrong_bias(precision, size, bias_error, slope):
    problem = Problem.svr(LINE_X, slope * np.arange(4.0), C=1e18, epsilon=0)
    coef = slope * np.array([-1, 1, 0, 0]) + size * np.array([1, -2, 1, 0])

    assert verify(problem, Solution(coef=coef), 1e-6, precision, diagnose=False)
    assert not verify(problem, Solution(coef=coef, bias=bias_error), 1e-6, precision, diagnose=False)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("bias", [1e8, -1e30, 1e308])
@pytest.mark.parametrize(
    ("problem", "coef"),
    [(Problem.svc(LINE_X, LINE_LABELS, C=9), [0, -2, 2, 0]), (Problem.one_class(LINE_X), [1, 1, 0, 0])],
)
def test_huge_bias_fails(precision, bias, problem, coef):
    assert verify(problem, Solution(coef=coef, bias=bias), precision=precision).status == "fail"
    assert verify(problem, Solution(w=[2], bias=bias), precision=precision, diagnose=False).status == "fail"


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("C", [1e8, 1e15, 1e300, "inf"])
def test_huge_C_does_not_snap_multipliers_to_zero(precision, C):
    problem = Problem.svc(LINE_X, LINE_LABELS, C=C)
    suboptimal_separators = [
        Solution(coef=[0, -4, 4, 0], bias=-6),
        Solution(coef=[0.5, -3.5, 3.5, -0.5], bias=-3),
    ]

    assert verify(problem, Solution(coef=[0, -2, 2, 0], bias=-3), precision=precision)
    assert not verify(problem, Solution(w=[4], bias=-6), precision=precision, diagnose=False)
    for answer in suboptimal_separators:
        report = verify(problem, answer, precision=precision, diagnose=False)
        assert set(get_failures(report).values()) == {"wrong"}


@pytest.mark.parametrize("precision", PRECISIONS)
def test_distant_zero_weight_row_does_not_hide_wrong_bias(precision):
    problem = Problem.svr([*LINE_X, [1e9]], [0, 1, 2, 3, 1e12], C=9, epsilon=0, weights=[1, 1, 1, 1, 0])
    optimum = Solution(coef=[-1, 1, 0, 0, 0])

    report = verify(problem, optimum.replace(bias=0.005), precision=precision)

    assert get_failures(report) == {"optimality": "wrong"}
    assert verify(problem, optimum, precision=precision)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("scale", [1e-4, 1e-30])
def test_tiny_targets_reject_constant_model(precision, scale):
    problem = Problem.svr(LINE_X, scale * np.arange(4), epsilon=0)
    constant_models = [Solution(coef=np.zeros(4), bias=1.5 * scale), Solution(w=[0], bias=1.5 * scale)]

    assert verify(problem, Solution(coef=scale * np.array([-1, 1, 0, 0])), precision=precision)
    for answer in constant_models:
        report = verify(problem, answer, precision=precision, diagnose=False)
        assert get_failures(report) == {"optimality": "tolerance"}


@pytest.mark.parametrize("tol", [0.2, 1, 1e6])
@pytest.mark.parametrize("answer", [Solution(coef=np.zeros(4)), Solution(w=[0])])
def test_zero_model_fails_at_any_tol(tol, answer):
    problem = Problem.svc(LINE_X, LINE_LABELS, C=9)

    assert verify(problem, answer, tol=tol, diagnose=False).status == "fail"


@pytest.mark.parametrize("precision", PRECISIONS)
def test_zero_model_on_unscaled_data_is_wrong_at_any_precision(precision):
    problem = Problem.svc(*load_breast_cancer(return_X_y=True), C=1e6)
    answer = Solution(w=np.zeros(problem.d))

    with pytest.raises(AssertionError, match="wrong"):
        svmqp.assert_optimal(problem, answer, precision=precision, strict=False, diagnose=False)


def test_outlier_dominating_objective_does_not_hide_wrong_bias():
    X = [[0.0], [0.0], [1.0], [1.0], [2.0], [2.0], [1.0]]
    problem = Problem.svr(X, [0, 0, 1, 1, 2, 2, 1e9], C=1, epsilon=0)
    coef = [-0.25, -0.25, -0.5, -0.5, 0.25, 0.25, 1]

    assert verify(problem, Solution(coef=coef))
    assert not verify(problem, Solution(coef=coef, bias=0.3), diagnose=False)
    assert not verify(problem, Solution(w=[1], bias=0.8), diagnose=False)


@pytest.mark.parametrize("C", [1e8, 1e12, 1e16, 1e30])
def test_conflicting_duplicates_dominating_objective_do_not_hide_wrong_w(C):
    problem = Problem.svc([[-1.0], [1.0], [0.0], [0.0]], [-1, 1, -1, 1], C=C)

    assert verify(problem, Solution(coef=[-0.5, 0.5, -C, C]))
    assert not verify(problem, Solution(coef=[-1.5, 1.5, -C, C]), diagnose=False)
    assert not verify(problem, Solution(w=[3]), diagnose=False)


@pytest.mark.parametrize("scale", [1e-3, 0.9, 1.1, 1e3, 1e12])
def test_rescaled_nu_svc_answer_fails(scale):
    problem = Problem.nu_svc(LINE_X, LINE_LABELS, nu=0.25)
    coef = scale * np.array([0, -2, 2, 0])

    assert not verify(problem, Solution(coef=coef, bias=-3 * scale), diagnose=False)
    assert not verify(problem, Solution(w=[2 * scale], bias=-3 * scale), diagnose=False)


def test_declared_feasibility_does_not_hide_wrong_bias():
    problem = Problem.svc(LINE_X, [-1, 1, 1, 1], C=1e-6)
    answer = Solution(coef=problem.C * problem.y, bias=0)

    assert not verify(problem, answer, promise=Promise(feasibility=1e-4), diagnose=False)


def test_kernel_overflow_does_not_pass():
    problem = Problem.svc([[1e200], [2e200]], [-1, 1], C="inf", kernel={"name": "poly", "gamma": 1.0})

    assert not verify(problem, Solution(coef=[-1, 1]), diagnose=False)


@pytest.mark.parametrize(("w", "expected_cause"), [(-0.34375, "precision"), (-0.2, "wrong")])
def test_w_summed_from_huge_multipliers_is_precision_only_within_rounding(w, expected_cause):
    problem = Problem.svr([[0], [2.64], [2.64]], [0, -2, -1], C=2e13, epsilon=0)

    report = verify(problem, Solution(w=[w]), diagnose=False)

    assert report.status == "fail"
    assert report.findings[0].cause == expected_cause


@pytest.mark.parametrize("kernel", ["linear", {"name": "poly", "gamma": 1.0, "degree": 1}])
def test_huge_column_does_not_imply_zero_margin(kernel):
    rng = np.random.default_rng(0)
    y = np.repeat([1, -1], 15)
    X = np.column_stack([rng.normal(size=(30, 2)) + 1.5 * y[:, None], 1.7e18 + 1e15 * rng.random(30)])
    problem = Problem.nu_svc(X, y, nu=0.4, kernel=kernel)

    report = verify(problem, Solution(coef=0.4 * y), promise=NO_STOPPING_RULE)

    assert report.status == "fail"
    assert "degenerate" not in get_finding_ids(report)


def test_large_gram_shift_is_undecided():
    rng = np.random.default_rng(0)
    unscaled_X = rng.normal(size=(60, 2))
    y = np.sign(unscaled_X[:, 0] + 2 * rng.normal(size=60))
    X = unscaled_X * [1, 3000]
    problem = Problem.svc((X @ X.T).astype(np.float32), y, kernel="precomputed")

    assert verify(problem, Solution(values=y)).status == "undecided"


@pytest.mark.parametrize("weight", [1e7, 1e13, 1e20])
@pytest.mark.parametrize("promise", [Promise(), Promise(parameter_roundoff=1e-6)])
def test_heavy_inactive_row_does_not_hide_wrong_bias(weight, promise):
    X = [[3, 3], [4, 3], [1, 1], [0, 1], [9, 9]]
    problem = Problem.svc(X, [1, 1, -1, -1, 1], C=10, weights=[1, 1, 1, 1, weight])

    assert verify(problem, Solution(w=[0.5, 0.5], bias=-2), promise=promise)
    assert not verify(problem, Solution(w=[0.5, 0.5], bias=-0.5), promise=promise, diagnose=False)
    assert not verify(problem, Solution(w=[0.5, 0.5], bias=-5), promise=promise, diagnose=False)

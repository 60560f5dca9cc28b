"""Gram matrices that are semidefinite only on Σβ = 0, indefinite by rounding, or clearly indefinite."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import svmqp
from svmqp import Problem, Solution, kernels, smo, standalone_check, verify
from tests.support.answers import INDEFINITE_KERNEL, NO_STOPPING_RULE, make_problem

POINTS = np.arange(4.0)[:, None]
LABELS = np.array([-1, -1, 1, 1])
GRAM = -cdist(POINTS, POINTS)
CONDITIONAL_PROBLEMS = {
    "c-svc": Problem.svc(GRAM, LABELS, kernel="precomputed"),
    "squared": Problem.svc(GRAM, LABELS, kernel="precomputed", loss="squared"),
    "hard margin": Problem.svc(GRAM, LABELS, C=np.inf, kernel="precomputed"),
    "epsilon-svr": Problem.svr(GRAM, [0, 2, 1, 4], kernel="precomputed", weights=[1, 0, 2, 1]),
    "nu-svc": Problem.nu_svc(GRAM, LABELS, nu=0.6, kernel="precomputed"),
    "nu-svr": Problem.nu_svr(GRAM, [0, 2, 1, 4], nu=0.6, kernel="precomputed"),
    "one-class": Problem.one_class(GRAM, nu=0.6, kernel="precomputed"),
    "singular": Problem.svc(-(GRAM**2), LABELS, kernel="precomputed"),
    "callable": Problem.svc(POINTS, LABELS, kernel=lambda A, B: -cdist(A, B)),
    "formula": Problem.svc(POINTS, LABELS, kernel=kernels.Polynomial(coef0=-9, degree=1)),
}
each_conditional_problem = pytest.mark.parametrize(
    "problem", CONDITIONAL_PROBLEMS.values(), ids=CONDITIONAL_PROBLEMS
)


def get_mercer_message(report):
    return next(finding.message for finding in report.findings if finding.id == "mercer")


def make_float32_problem(gamma, C):
    """Return a problem with overlapping classes and duplicate rows, and the kernel values of new rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(360, 5))
    y = np.sign(X[:, 0] + X[:, 1] ** 2 - 1 + rng.normal(size=360))
    X[300:340] = X[:40]
    y[300:340] = y[:40]
    values = np.exp(-gamma * cdist(X, X[:340], "sqeuclidean")).astype(np.float32)
    return Problem.svc(values[:340], y[:340], C=C, kernel="precomputed"), values[340:]


@each_conditional_problem
def test_solve_conditional_kernel_has_valid_certificate(problem):
    optimum = svmqp.solve(problem)

    assert optimum.status == "optimal"
    assert svmqp.proof.check(optimum.certificate()).valid
    standalone_check.check(optimum.certificate())


@each_conditional_problem
def test_verify_conditional_kernel_passes_optimum(problem):
    report = verify(problem, smo.solve(problem, tol=1e-8), X_test=problem.X)

    assert report.status == "pass"
    assert "on Σβ = 0" in get_mercer_message(report)


@each_conditional_problem
def test_verify_conditional_kernel_fails_shifted_values(problem):
    assert verify(problem, Solution(values=svmqp.solve(problem).values + 2), diagnose=False).status == "fail"


def test_solve_conditional_hard_tube_is_optimal():
    problem = Problem.svr(GRAM, [0, 0.2, 0.1, 0.4], C=np.inf, epsilon=0, kernel="precomputed")

    assert svmqp.solve(problem).status == "optimal"


def test_solve_conditional_one_class_has_positive_optimum():
    # β = (1, 0.2, 0.2, 1), and −βᵀKβ/2 is the sum of β_i β_j |x_i − x_j| over the pairs.
    optimum = svmqp.solve(CONDITIONAL_PROBLEMS["one-class"])

    assert optimum.lower == pytest.approx(4.24)
    assert optimum.upper == pytest.approx(4.24)


def test_enclose_conditional_kernel_contains_values_of_equivalent_kernel():
    new_rows = -cdist([[-1], [1.25], [7]], POINTS)
    expected = svmqp.solve(Problem.svc(GRAM + 3, LABELS, kernel="precomputed")).decision_function(
        new_rows + 3
    )

    lower, upper = svmqp.solve(CONDITIONAL_PROBLEMS["c-svc"]).enclose(new_rows)

    assert lower == pytest.approx(expected, abs=1e-3)
    assert upper == pytest.approx(expected, abs=1e-3)


def test_verify_model_conditional_kernel_passes():
    assert svmqp.verify_model(SVC(kernel="precomputed").fit(GRAM, LABELS), GRAM, LABELS).status == "pass"


def test_estimator_conditional_kernel_passes():
    model = svmqp.SVC(kernel="precomputed").fit(GRAM, LABELS)

    assert svmqp.verify_model(model, GRAM, LABELS).status == "pass"


@pytest.mark.parametrize("bias", ["none", "penalised"])
def test_verify_conditional_kernel_without_free_bias_is_undecided(bias):
    problem = Problem.svc(GRAM, LABELS, kernel="precomputed", bias=bias)

    assert verify(problem, smo.solve(problem, tol=1e-8)).status == "undecided"


def test_standalone_conditional_kernel_without_free_bias_is_not_proved():
    certificate = svmqp.solve(CONDITIONAL_PROBLEMS["c-svc"]).certificate()
    certificate["problem"]["bias"] = "penalised"
    certificate["witness"]["bias"] = 0.0

    with pytest.raises(standalone_check.NotProved, match="not positive semidefinite"):
        standalone_check.check(certificate)


@pytest.mark.parametrize(("gamma", "C"), [(0.01, 1), (0.01, 3000), (0.2, 100)])
def test_verify_float32_gram_passes_kkt_point(gamma, C):
    problem, new_rows = make_float32_problem(gamma, C)

    report = verify(problem, smo.solve(problem, tol=1e-6), X_test=new_rows)

    assert report.status == "pass"
    assert "up to rounding" in get_mercer_message(report)


def test_enclose_float32_gram_contains_kkt_point_narrowly():
    problem, _ = make_float32_problem(0.01, 3000)
    values = smo.solve(problem, tol=1e-9).decision_function(problem)

    lower, upper = svmqp.solve(problem, gap=1e-12).enclose()

    assert np.all(lower <= values + 1e-6)
    assert np.all(values - 1e-6 <= upper)
    assert np.max(upper - lower) < 0.01


def test_verify_float32_gram_fails_scaled_values():
    problem, _ = make_float32_problem(0.01, 3000)

    assert (
        verify(problem, Solution(values=0.9 * svmqp.solve(problem).values), diagnose=False).status == "fail"
    )


@pytest.mark.parametrize("sign", [-1, 0, 1])
def test_verify_distant_kkt_points_are_undecided(sign):
    # β = sign·(C, −C) are all KKT points, and their values differ by about 1.
    gram = np.array([[1, 1 + 2.0**-20], [1 + 2.0**-20, 1]])
    problem = Problem.svr(gram, [0.0, 0.0], C=2.0**20, epsilon=0, kernel="precomputed")

    report = verify(problem, Solution(coef=[sign * problem.C, -sign * problem.C]))

    assert report.status == "undecided"
    assert "rounding has made the Gram matrix indefinite" in report.summary


@pytest.mark.parametrize(
    ("change", "promise", "status", "sentence"),
    [
        (lambda answer: answer, None, "undecided", "The answer is feasible and stationary"),
        (lambda answer: answer.replace(bias=answer.bias + 1), None, "fail", "feasible, but not stationary"),
        (
            lambda answer: answer.replace(bias=answer.bias + 1),
            NO_STOPPING_RULE,
            "undecided",
            "not stationary",
        ),
        (lambda answer: answer.replace(coef=answer.coef + 9), None, "fail", "The answer is not feasible."),
        (
            lambda answer: Solution(values=answer.coef),
            None,
            "undecided",
            "neither feasibility nor stationarity",
        ),
    ],
)
def test_summary_indefinite_kernel_states_what_was_shown(change, promise, status, sentence):
    problem = make_problem("c-svc", INDEFINITE_KERNEL)
    options = {"promise": promise} if promise else {}

    report = verify(problem, change(smo.solve(problem, tol=1e-6)), diagnose=False, **options)

    assert report.status == status
    assert sentence in report.summary


def test_verify_float32_linear_gram_passes_kkt_point():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    y = np.sign(X[:, 0] + rng.normal(size=200))
    problem = Problem.svc((X @ X.T).astype(np.float32), y, C=30, kernel="precomputed")

    assert verify(problem, smo.solve(problem, tol=1e-6)).status == "pass"

"""Proved bounds on the decision values of every optimum."""

import numpy as np
import pytest
from pytest import approx

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.proof import products

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3))
X_NEW = 2 * rng.normal(size=(25, 3))
TARGETS = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=60) / 3
RBF = kernels.RBF(0.5)
VARIANTS = [
    ("c-svc", {}),
    ("c-svc", {"loss": "squared", "bias": "penalised", "bias_scale": 3}),
    ("c-svc", {"bias": "none"}),
    ("epsilon-svr", {}),
    ("epsilon-svr", {"loss": "squared"}),
    ("nu-svc", {}),
    ("nu-svr", {}),
    ("one-class", {}),
]


def make_problem(formulation, kernel, rows=X, **options):
    y = TARGETS if formulation.endswith("svr") else TARGETS > 0.7
    return Problem(formulation, rows, y, kernel=kernel, **options)


def assert_encloses(enclosure, values, max_width, value_error=0.0):
    low, high = enclosure
    assert np.all(low <= values + value_error)
    assert np.all(high >= values - value_error)
    assert np.all(high - low <= max_width)


@pytest.mark.parametrize(("formulation", "options"), VARIANTS)
@pytest.mark.parametrize("kernel", [RBF, kernels.Polynomial(degree=2, coef0=1)], ids=["rbf", "poly"])
def test_enclose_any_gap_contains_optimum_and_narrows_with_gap(formulation, options, kernel):
    problem = make_problem(formulation, kernel, **options)
    precise = svmqp.solve(problem, gap=1e-30)
    unproved = svmqp.solve(problem, max_iter=25)
    assert unproved.status == "unproved"

    for optimum, max_width in ((unproved, np.inf), (svmqp.solve(problem), 0.02), (precise, 1e-10)):
        for rows in (None, X_NEW):
            assert_encloses(optimum.enclose(rows), precise.decision_function(rows), max_width, 1e-11)


@pytest.mark.parametrize(("formulation", "options"), VARIANTS)
@pytest.mark.parametrize(
    ("kernel", "rows", "new_rows"),
    [(RBF.compute_block, X, X_NEW), ("precomputed", RBF.compute_block(X, X), RBF.compute_block(X_NEW, X))],
    ids=["callable", "precomputed"],
)
def test_enclose_stored_kernel_contains_optimum_at_new_rows(formulation, options, kernel, rows, new_rows):
    expected = svmqp.solve(make_problem(formulation, RBF, **options), gap=1e-20).decision_function(X_NEW)

    optimum = svmqp.solve(make_problem(formulation, kernel, rows, **options))

    assert_encloses(optimum.enclose(new_rows), expected, max_width=0.01, value_error=1e-9)


def test_enclose_new_row_distinguishing_duplicates_covers_all_multipliers():
    # Rows 0 and 1 may split a multiplier of 0.5 in any way, and the new row depends on row 0 only.
    x = np.array([1.0, 1.0, -1.0])
    optimum = svmqp.solve(Problem.svc(np.outer(x, x), x, kernel="precomputed"))

    low, high = optimum.enclose([[1.0, 0, 0]])

    assert low[0] <= 0
    assert high[0] >= 0.5


def test_enclose_gram_indefinite_by_rounding_is_narrow():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(400, 4))
    y = rows[:, 0] + rng.normal(size=400) > 0
    expected = svmqp.solve(Problem.svc(rows, y, C=100)).values

    optimum = svmqp.solve(Problem.svc(rows @ rows.T, y, C=100, kernel="precomputed"))

    assert optimum.bounds.mercer.shift > 0
    assert_encloses(optimum.enclose(), expected, max_width=0.05)


def test_proved_labels_bias_not_unique_masks_ambiguous_row():
    # w = 0.75, and every bias from 0.25 to 1 is optimal.
    optimum = svmqp.solve(Problem.svc([[-3], [-1], [1], [0]], ["no", "no", "yes", "yes"], C=0.75))

    assert np.ravel(optimum.enclose([[2]])) == approx([1.75, 2.5], abs=1e-4)
    assert np.ravel(optimum.enclose_products([[2]])) == approx([1.5, 1.5], abs=1e-4)
    assert optimum.proved_labels([[-2], [-1], [0]]).tolist() == ["no", None, "yes"]


def test_enclose_products_nu_svc_is_not_divided_by_rho():
    optimum = svmqp.solve(make_problem("nu-svc", RBF))

    low, _ = optimum.enclose_products()

    assert low == approx((optimum.values - optimum.bias) * optimum.rho, abs=1e-4)


def test_enclose_training_rows_evaluates_no_kernel_values(monkeypatch):
    optimum = svmqp.solve(make_problem("nu-svc", RBF))
    monkeypatch.setattr(products, "enclose_expansion", None)

    assert np.isfinite(optimum.enclose()).all()


def test_enclose_indefinite_kernel_is_infinite():
    optimum = svmqp.solve(make_problem("c-svc", kernels.Sigmoid(gamma=2, coef0=-1)))

    assert np.isinf(optimum.enclose(X_NEW)).all()
    assert optimum.proved_labels().mask.all()


def test_enclose_unscaled_features_at_default_gap_is_narrow():
    feature_scales = [1e7, 1, 1e3]
    optimum = svmqp.solve(Problem.svr(X * feature_scales + 5, TARGETS))

    low, high = optimum.enclose(X_NEW * feature_scales)

    assert np.all(high - low < 1e-4)


def test_enclose_tiny_margin_is_finite_without_ball_arithmetic():
    rng = np.random.default_rng(1)
    problem = Problem.nu_svc(rng.normal(size=(400, 2)), rng.random(400) < 0.5, kernel=kernels.RBF(2))

    optimum = svmqp.solve(problem, gap=1e-12)

    assert optimum.status == "optimal"
    assert optimum.stages[-1] == "proof in two floats"
    assert optimum.rho < 1e-3
    assert np.isfinite(optimum.enclose()).all()
    assert svmqp.proof.check(optimum.certificate()).valid


def test_proved_labels_regression_raises():
    optimum = svmqp.solve(make_problem("epsilon-svr", RBF))

    with pytest.raises(InputError, match="no labels"):
        optimum.proved_labels()


def test_enclose_wrong_feature_count_raises():
    optimum = svmqp.solve(make_problem("c-svc", RBF))

    with pytest.raises(InputError, match="2 features, but the problem has 3"):
        optimum.enclose(X[:, :2])

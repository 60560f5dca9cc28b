"""Mehrotra's predictor-corrector method on the weight form, which finds the active set without a start.

Its number of steps hardly depends on C or on the scale of the features, which are what make SMO slow.
Row 0 of `slacks` holds each variable's distance from 0, and row 1, if there are upper bounds, its distance
from its upper bound. `duals` holds the multipliers of the same bounds.
"""

from collections.abc import Callable

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.reference.crossover.standard_form import ActiveSetPoint
from svmqp.reference.crossover.weight_form import WeightForm

# Maps a reduced gradient and a stationarity residual to the steps dx and dv.
type NewtonSolver = Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]]

_MAX_STEPS = 120
_MIN_STEP_LENGTH = 1e-8
_FRACTION_TO_BOUNDARY = 0.995
_INDICATOR_TOLERANCE = 1e-3  # the active set is identified once every indicator is this close to 0 or 1
_MIN_CHOLESKY_PIVOT = 1e-11  # relative; below it, the normal equations have lost too many digits


def solve_interior_point(
    weight_form: WeightForm, deadline: Deadline, gap: float
) -> tuple[ActiveSetPoint, FloatArray]:
    """Return a point near the optimum, exactly on its likely active bounds, and v = (w, multipliers)."""
    slacks, duals = _choose_initial_point(weight_form)
    slack_signs = np.array([[1.0], [-1.0]])[: len(slacks)]  # the derivative of each slack by x
    v = np.zeros(weight_form.B.shape[1])
    indicators = np.zeros(slacks.shape)
    for _ in range(_MAX_STEPS):
        gradient, residual = weight_form.compute_residuals(slacks[0], v)
        complementarity = np.vdot(slacks, duals)
        curvatures = weight_form.loss_curvatures + (duals / slacks).sum(axis=0)
        solve_newton = _factorize_newton_system(weight_form, curvatures)
        if solve_newton is None or deadline.is_expired:
            break

        # The predictor step removes the fraction `indicators` of each slack, and 1 − `indicators` of its
        # dual. Near the optimum an indicator tends to 1 for an active bound and to 0 for an inactive one.
        dx, dv = solve_newton(gradient, residual)
        if not np.isfinite(dx.sum()):
            break
        indicators = -slack_signs * dx / slacks
        objective_scale = abs(weight_form.linear_term @ slacks[0]) + v @ (weight_form.penalties * v)
        is_active_set_known = abs(abs(indicators - 0.5) - 0.5).max() < _INDICATOR_TOLERANCE
        if is_active_set_known or complementarity < gap * objective_scale:
            break

        corrections = _compute_corrector_terms(slacks, duals, indicators, complementarity)
        dx, dv = solve_newton(gradient + (slack_signs * corrections).sum(axis=0), residual)
        dual_change = corrections - duals * (1 + slack_signs * dx / slacks)
        relative_decreases = np.maximum(-slack_signs * dx / slacks, -dual_change / duals)
        step_length = _compute_max_step_length(relative_decreases / _FRACTION_TO_BOUNDARY)
        if not step_length > _MIN_STEP_LENGTH:
            break
        slacks = slacks + step_length * slack_signs * dx
        duals = duals + step_length * dual_change
        v = v + step_length * dv

    is_active = indicators > 0.5
    x = slacks[0]
    if weight_form.form.upper_bounds is not None:
        x = np.where(is_active[1], weight_form.form.upper_bounds, x)
    x = np.where(is_active[0], 0.0, x)
    return ActiveSetPoint(x, ~is_active.any(axis=0), v[weight_form.feature_count :]), v


def _choose_initial_point(weight_form: WeightForm) -> tuple[FloatArray, FloatArray]:
    """Return the slacks at the middle of the box, and duals of the likely size of the reduced gradient."""
    upper_bounds = weight_form.form.upper_bounds
    features = weight_form.B[:, : weight_form.feature_count]
    mean_squared_norm = np.mean(features**2 @ (1 / weight_form.penalties[: weight_form.feature_count]))
    gradient_scale = abs(weight_form.linear_term).max()
    if upper_bounds is None:
        x = gradient_scale / (weight_form.loss_curvatures + 1e-6 * mean_squared_norm)
        slacks = np.tile(x, (1, 1))
    else:
        gradient_scale = gradient_scale or mean_squared_norm * upper_bounds.mean()
        slacks = np.tile(upper_bounds / 2, (2, 1))
    return slacks, np.full(slacks.shape, gradient_scale)


def _compute_corrector_terms(
    slacks: FloatArray, duals: FloatArray, indicators: FloatArray, complementarity: np.floating
) -> FloatArray:
    """Return Mehrotra's centering term minus the predictor's second-order term, divided by the slacks."""
    step_length = _compute_max_step_length(np.maximum(indicators, 1 - indicators))
    predicted_slacks = slacks * (1 - step_length * indicators)
    predicted_duals = duals * (1 - step_length * (1 - indicators))
    centering = (np.vdot(predicted_slacks, predicted_duals) / complementarity) ** 3
    return centering * complementarity / slacks.size / slacks - duals * indicators * (1 - indicators)


def _compute_max_step_length(relative_decreases: FloatArray) -> float:
    """Return the largest step length, at most 1, at which no value decreases below 0."""
    return float(1 / max(relative_decreases.max(), 1.0))


def _factorize_newton_system(weight_form: WeightForm, curvatures: FloatArray) -> NewtonSolver | None:
    """Factorize B·dv + curvatures·dx = gradient, penalties·dv − Bᵀdx = residual. None after an overflow."""
    from scipy.linalg import lapack

    B = weight_form.B
    penalties = weight_form.penalties
    scaled_B = B / np.sqrt(curvatures)[:, None]
    normal_matrix = scaled_B.T @ scaled_B + np.diag(penalties)
    if not np.isfinite(normal_matrix).all():
        return None
    factor, error_code = lapack.dpotrf(normal_matrix)
    if error_code or (factor.diagonal() ** 2 < _MIN_CHOLESKY_PIVOT * normal_matrix.diagonal()).any():
        factor = np.linalg.qr(np.vstack([scaled_B, np.diag(np.sqrt(penalties))]), mode="r")

    def solve_newton(gradient: FloatArray, residual: FloatArray) -> tuple[FloatArray, FloatArray]:
        dx = gradient / curvatures
        dv = np.zeros(len(residual))
        for _ in range(2):  # the second round is iterative refinement
            correction = lapack.dpotrs(factor, residual - penalties * dv + dx @ B)[0]
            dx = dx - B @ correction / curvatures
            dv = dv + correction
        return dx, dv

    return solve_newton

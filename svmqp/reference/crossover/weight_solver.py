"""An active-set method on the weight form. weight_form.py defines x, B and v = (w, multipliers)."""

from typing import NamedTuple

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.inputs import FloatArray
from svmqp.reference.crossover.fields import round_to_floats
from svmqp.reference.crossover.standard_form import ActiveSetPoint, StandardForm
from svmqp.reference.crossover.weight_form import WeightForm

# A float64 reduced gradient has a reliable sign if it exceeds this fraction of the magnitude of its terms.
_RELIABLE_SIGN_RATIO = 1e-9
_SOLVE_ROUNDS = 3  # one solve, and two of iterative refinement


class ResidualTolerances(NamedTuple):
    """Limits on the reduced gradient and the stationarity residual, relative to the size of their terms."""

    gradient: float
    stationarity: float


class WeightSolver:
    """Computes Newton steps in float64, and accumulates `point` and `v` in the number field of `form`."""

    def __init__(
        self, weight_form: WeightForm, form: StandardForm, point: ActiveSetPoint, v: np.ndarray
    ) -> None:
        self.weight_form = weight_form
        self.form = form
        self.point = form.convert_point(point)
        self._set_v(form.field.convert(v))

    @property
    def is_exact(self) -> bool:
        """Whether the point is rational, so that its residuals are computed exactly."""
        return self.form is not self.weight_form.form

    def run(self, max_steps: int, deadline: Deadline, tolerances: ResidualTolerances) -> bool:
        """Take up to `max_steps` steps, and return whether both residuals are within `tolerances`."""
        weight_form = self.weight_form
        is_free = self.point.is_free
        abs_B = abs(weight_form.B)
        was_blocked = False
        for _ in range(max_steps):
            x = round_to_floats(self.point.x)
            v = round_to_floats(self.v)
            gradient_scale = abs(weight_form.linear_term) + abs_B @ abs(v)
            gradient, residual = weight_form.compute_residuals(x, v)
            if not np.isfinite(np.append(gradient, residual)).all() or deadline.is_expired:
                return False
            if self.is_exact:
                uncertain_variables = np.flatnonzero(
                    is_free | (abs(gradient) <= _RELIABLE_SIGN_RATIO * gradient_scale)
                )
                gradient[uncertain_variables], residual = weight_form.compute_exact_residuals(
                    self.form, self.point.x, self.v, uncertain_variables
                )

            residual_scale = x @ abs_B + abs(weight_form.penalties * v)
            is_residual_large = abs(residual) > tolerances.stationarity * residual_scale
            gradient_limit = tolerances.gradient * gradient_scale
            violations = np.where(x == 0, gradient, -gradient)  # of the bounded variables
            max_free_gradient = abs(gradient[is_free]).max(initial=0)
            violators = np.flatnonzero(
                ~is_free & (violations > np.maximum(gradient_limit, 2 * max_free_gradient))
            )
            is_free_gradient_large = np.any((abs(gradient) > gradient_limit)[is_free])
            if not (len(violators) or is_residual_large.any() or is_free_gradient_large):
                return True

            if not was_blocked:
                self._release_violators(violators, violations)
            is_fixed = self._ensure_free_variable_per_group(x, violations, residual * is_residual_large)
            variables = np.flatnonzero(is_free)
            # With this damping a direction of zero curvature hits a bound, unless its gradient is only noise.
            noise = np.maximum(max(1e4 * tolerances.gradient, 1e-18) * gradient_scale, 1e-6 * abs(gradient))
            x_scale = x.max() or 1 / (abs_B.max() ** 2 or 1)
            damping = max(noise[variables].max(initial=0) / x_scale, 1e-200)
            dx, dv = self._compute_newton_step(variables, gradient[variables], residual, damping)
            was_blocked = self._apply_step(variables, np.where(is_fixed[variables], 0, dx), dv)
        return False

    def _set_v(self, v: np.ndarray) -> None:
        self.v = v
        self.point.multipliers = v[self.weight_form.feature_count :]

    def _release_violators(self, violators: np.ndarray, violations: FloatArray) -> None:
        """Free all `violators` for the squared loss, and otherwise only those with the largest violations."""
        violators = violators[np.argsort(-violations[violators], kind="stable")]
        if self.form.loss_curvatures is None:
            violators = violators[: 1 + self.point.is_free.sum() // 8]
        self.point.is_free[violators] = True

    def _ensure_free_variable_per_group(
        self, x: FloatArray, violations: FloatArray, residual: FloatArray
    ) -> np.ndarray:
        """In each group without a free variable, free the cheapest of those that can reduce its residual.

        Returns a mask of the variables that must not move: the only free variable of a group whose equality
        holds serves only to determine the group's multiplier.
        """
        is_free = self.point.is_free
        can_coef_increase = (x == 0) == (self.form.signs > 0)
        is_fixed = np.zeros(len(x), dtype=bool)
        group_residuals = residual[self.weight_form.feature_count :]
        # A penalised bias has a residual but no group.
        for mask, excess in zip(self.form.group_masks, group_residuals, strict=False):
            if not (mask & is_free).any():
                is_eligible = mask
                if excess:
                    is_eligible = mask & (can_coef_increase != (excess > 0))
                eligible = np.flatnonzero(is_eligible)
                is_free[eligible[np.argsort(-violations[eligible])[:1]]] = True
            if np.count_nonzero(mask & is_free) == 1 and not excess:
                is_fixed |= mask
        return is_fixed

    def _compute_newton_step(
        self, variables: np.ndarray, gradient: FloatArray, residual: FloatArray, damping: float
    ) -> tuple[FloatArray, FloatArray]:
        """Solve B·dv + curvatures·dx = gradient and penalties·dv − Bᵀdx = residual, by least squares."""
        from scipy.linalg import qr, solve_triangular

        B = self.weight_form.B[variables]
        penalties = self.weight_form.penalties
        sqrt_curvatures = np.sqrt(self.weight_form.loss_curvatures[variables] + damping)
        stacked = np.vstack([B / sqrt_curvatures[:, None], np.diag(np.sqrt(penalties))])
        Q, R, pivots = qr(stacked, mode="economic", pivoting=True, check_finite=False)
        Q = Q[: len(variables)]
        dx = np.zeros(len(variables))
        dv = np.zeros(len(residual))
        if not R.diagonal().all():
            return dx, dv
        for _ in range(_SOLVE_ROUNDS):
            gradient_error = (gradient - B @ dv) / sqrt_curvatures - sqrt_curvatures * dx
            residual_error = residual - penalties * dv + dx @ B
            projection = gradient_error @ Q + solve_triangular(
                R, residual_error[pivots], trans="T", check_finite=False
            )
            dv[pivots] += solve_triangular(R, projection, check_finite=False)
            dx += (gradient_error - Q @ projection) / sqrt_curvatures
        return np.nan_to_num(dx, posinf=0, neginf=0), np.nan_to_num(dv, posinf=0, neginf=0)

    def _apply_step(self, variables: np.ndarray, dx: FloatArray, dv: FloatArray) -> bool:
        """Take as much of the step as the bounds allow, and return whether a bound shortened it."""
        form = self.form
        x = self.point.x[variables]
        has_upper_bounds = form.upper_bounds is not None
        target_bounds = np.where(dx > 0, form.upper_bounds[variables] if has_upper_bounds else x, form.zero)
        bound_distances = abs(round_to_floats(target_bounds - x))
        is_blocking = (abs(dx) > bound_distances) & ((dx < 0) | has_upper_bounds)
        # With the squared loss the primal is smooth, and full Newton steps reach its minimum.
        is_shortened = bool(is_blocking.any()) and form.loss_curvatures is None
        step_length = 1.0
        if is_shortened:
            step_lengths = bound_distances / abs(dx)
            step_length = step_lengths[is_blocking].min()
            is_blocking &= step_lengths <= step_length * (1 + 1e-12)
        self.point.x[variables] = np.where(
            is_blocking, target_bounds, x + form.field.convert(step_length * dx)
        )
        self.point.is_free[variables[is_blocking]] = False
        self._set_v(self.v + form.field.convert(step_length * dv))
        return is_shortened

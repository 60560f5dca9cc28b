"""A primal active-set method on the standard form, for any number field."""

from collections import Counter
from typing import Any, Self

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.proof import mercer
from svmqp.proof.interval import FLOAT64_ROUNDOFF
from svmqp.reference.crossover.fields import DoubleDoubleField, Float64Field, LinearSolver, round_to_floats
from svmqp.reference.crossover.standard_form import ActiveSetPoint, GramMatrix, StandardForm

_MAX_FULL_STEPS = 4  # consecutive Newton steps on one active set; the later ones are iterative refinement
_MAX_FIXED_VARIABLES = 200  # after this many have reached a bound, the matrix is factorized again
_MAX_ACTIVE_SET_VISITS = 6  # more visits to one active set mean that rounding errors cause cycling


class _ConstrainedSystem:
    """A factorized linear system in which unknowns can be fixed at 0, each at the cost of one solve."""

    def __init__(self, solve_factorized: LinearSolver, size: int, zero: Any) -> None:
        self._solve_factorized = solve_factorized
        self._size = size
        self._zero = zero
        # For each fixed unknown, the column of the inverse matrix, scaled to 1 at that unknown.
        self._inverse_columns: dict[int, np.ndarray] = {}

    def solve(self, right_side: np.ndarray) -> np.ndarray:
        solution = self._solve_factorized(right_side)
        for unknown, column in self._inverse_columns.items():
            solution = solution - column * solution[unknown]
        return solution

    def fix_unknown(self, unknown: int) -> None:
        unit_vector = np.where(np.arange(self._size) == unknown, self._zero + 1, self._zero)
        column = self.solve(unit_vector)
        self._inverse_columns[unknown] = column / column[unknown]


class ActiveSetSolver:
    """Alternates between optimising the free variables and freeing those with the largest violations.

    `feature_norms` holds an approximate ‖φ(x)‖ for each training row, to estimate rounding errors.

    Attributes
    ----------
    point : ActiveSetPoint
        The current point, which `run` updates in place.
    ray : ndarray or None
        A direction along which the dual appears to be unbounded, if `run` met one.
    """

    def __init__(
        self, form: StandardForm, gram: GramMatrix, point: ActiveSetPoint, feature_norms: np.ndarray
    ) -> None:
        self.point = point
        self.ray: np.ndarray | None = None
        self._form = form
        self._gram = gram
        self._feature_norms = form.field.convert(feature_norms)[form.rows]
        self._has_rounded_gram = mercer(form.problem).shift > 0
        self._gradient = form.compute_gradient(gram, point.x)
        self._gradient_x = point.x.copy()  # the x at which `_gradient` was last updated
        self._step_form = form  # the Newton steps are computed in this form's number field
        if isinstance(form.field, DoubleDoubleField):
            self._step_form = StandardForm(form.problem, Float64Field())

    @classmethod
    def from_coef(
        cls,
        form: StandardForm,
        gram: GramMatrix,
        coef: np.ndarray,
        multipliers: np.ndarray,
        feature_norms: np.ndarray,
    ) -> Self:
        """Start from approximate `coef`, with each variable on a bound if a coordinate step reaches it."""
        x = form.split_coef(coef)
        solver = cls(form, gram, ActiveSetPoint(x, x != 0, form.field.convert(multipliers)), feature_norms)
        curvatures = solver._feature_norms * solver._feature_norms + form.kernel_offset
        if form.loss_curvatures is not None:
            curvatures = curvatures + form.loss_curvatures
        reduced_gradient = form.compute_reduced_gradient(solver._gradient, solver.point.multipliers)
        is_bounded = x * curvatures + reduced_gradient <= 0
        x[is_bounded] = form.zero
        if form.upper_bounds is not None:
            reaches_upper = (x != 0) & ((form.upper_bounds - x) * curvatures <= reduced_gradient)
            is_upper = (x == form.upper_bounds) | reaches_upper
            x[is_upper] = form.upper_bounds[is_upper]
            is_bounded = is_bounded | is_upper
        solver.point.is_free &= ~is_bounded
        return solver

    def run(self, deadline: Deadline, max_free_count: int, max_rounds: float = np.inf) -> None:
        """Iterate until the point is optimal, a ray is found, the active sets cycle, or a limit is hit."""
        point = self.point
        self._form.restore_equalities(point, self._gradient)
        self._update_gradient()
        visit_counts: Counter[bytes] = Counter()
        while point.is_free.sum() <= max_free_count and visit_counts.total() < max_rounds:
            self._optimise_free_variables(deadline)
            self._update_gradient()
            violators = self._select_violators()
            active_set_key = np.packbits([point.is_free, point.x != 0]).tobytes()
            visit_counts[active_set_key] += 1
            is_cycling = visit_counts[active_set_key] > _MAX_ACTIVE_SET_VISITS
            if violators is None or self.ray is not None or is_cycling or deadline.is_expired:
                return
            point.is_free[violators] = True

    def _update_gradient(self) -> None:
        change = self.point.x - self._gradient_x
        if np.any(change != 0):
            self._gradient = self._gradient - self._form.multiply_hessian(self._gram, change)
            self._gradient_x = self.point.x.copy()

    def _optimise_free_variables(self, deadline: Deadline) -> None:
        """Take Newton steps on the free variables. A variable that reaches a bound stays there."""
        variables = np.flatnonzero(self.point.is_free)
        if not len(variables):
            return
        hessian = self._step_form.compute_hessian(self._gram, variables)
        gradient = self._gradient[variables]
        while len(variables) and not deadline.is_expired:
            new_gradient = self._take_newton_steps(variables, hessian, gradient)
            if new_gradient is None:
                return
            is_still_free = self.point.is_free[variables]
            variables = variables[is_still_free]
            gradient = new_gradient[is_still_free]
            hessian = hessian[np.ix_(is_still_free, is_still_free)]

    def _take_newton_steps(
        self, variables: np.ndarray, hessian: np.ndarray, gradient: np.ndarray
    ) -> np.ndarray | None:
        """Take the steps that one factorization allows.

        Returns the updated `gradient` if the remaining variables need a new factorization, and else None.
        """
        form = self._form
        step_field = self._step_form.field
        point = self.point
        variable_count = len(variables)
        ridge = self._compute_ridge(hessian)
        if self._has_rounded_gram:
            ridge = ridge + step_field.convert(self._compute_convexifying_ridge(hessian, variables))
        matrix, groups = self._step_form.build_kkt_matrix(hessian, variables)
        matrix[np.diag_indices(variable_count)] += ridge
        system = _ConstrainedSystem(step_field.factorize_matrix(matrix), len(matrix), self._step_form.zero)
        full_step_count = 0
        while full_step_count < _MAX_FULL_STEPS:
            reduced_gradient = form.compute_reduced_gradient(gradient, point.multipliers, variables)
            reduced_gradient = np.where(point.is_free[variables], reduced_gradient, form.zero)
            if full_step_count and np.all(abs(reduced_gradient) <= self._estimate_gradient_error(variables)):
                break
            equality_residuals = [form.compute_equality_residual(point.x, group) for group in groups]
            step = system.solve(step_field.convert(np.append(reduced_gradient, equality_residuals)))
            if not np.all(abs(step) < np.inf):
                break
            self.ray = self._find_ray(variables, step[:variable_count], hessian, ridge)
            if self.ray is not None:
                break

            step = form.field.convert(step)
            previous_x = point.x[variables]
            point.multipliers[groups] += step[variable_count:]
            is_blocking = self._apply_step(variables, step[:variable_count])
            x_change = step_field.convert(point.x[variables] - previous_x)
            gradient = gradient - form.field.convert(hessian @ x_change)
            if not is_blocking.any():
                full_step_count += 1
                continue
            full_step_count = 0
            point.is_free[variables[is_blocking]] = False
            if self._needs_new_factorization(variables, groups):
                return gradient
            for unknown in np.flatnonzero(is_blocking).tolist():
                system.fix_unknown(unknown)
        return None

    def _compute_ridge(self, hessian: np.ndarray) -> np.ndarray:
        """Return a diagonal that only damps the step, so that a direction of zero curvature hits a bound."""
        diagonal = abs(hessian.diagonal())
        is_positive = diagonal > 0
        min_curvature = diagonal[is_positive].min() if is_positive.any() else self._step_form.zero + 1
        return np.maximum(diagonal, min_curvature) * self._step_form.field.get_relative_ridge(len(diagonal))

    def _compute_convexifying_ridge(self, hessian: np.ndarray, variables: np.ndarray) -> np.ndarray:
        """Return a diagonal that outweighs any negative curvature, which would reverse a Newton step."""
        matrix = round_to_floats(hessian)
        noise = len(matrix) * FLOAT64_ROUNDOFF * abs(matrix).max()
        if not noise < np.inf:
            return np.zeros(len(matrix))
        if self._form.problem.bias == "free":  # the steps keep Σβ
            signs = round_to_floats(self._step_form.signs[variables])
            matrix = matrix * np.outer(signs, signs)
            matrix = matrix - matrix.mean(axis=0)
            matrix = matrix - matrix.mean(axis=1, keepdims=True)
        min_eigenvalue = np.linalg.eigvalsh(matrix)[0]
        return np.full(len(matrix), -2 * min_eigenvalue if min_eigenvalue < -8 * noise else 0.0)

    def _needs_new_factorization(self, variables: np.ndarray, groups: list[int]) -> bool:
        """Return whether many of `variables` have been fixed, or one of `groups` has no free variable."""
        is_free = self.point.is_free
        fixed_count = np.count_nonzero(~is_free[variables])
        if fixed_count > min(len(variables) // 3 - 10, _MAX_FIXED_VARIABLES):
            return True
        return not all((self._form.group_masks[group] & is_free).any() for group in groups)

    def _apply_step(self, variables: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Take as much of `step` as the bounds allow, and return a mask of the variables that block it."""
        form = self._form
        x = self.point.x[variables]
        has_upper_bounds = form.upper_bounds is not None
        if has_upper_bounds:
            target_bounds = np.where(step > 0, form.upper_bounds[variables], form.zero)
        else:
            target_bounds = np.full(len(variables), form.zero)
        is_blocking = (abs(step) > abs(target_bounds - x)) & ((step < 0) | has_upper_bounds)
        if is_blocking.any():
            step_lengths = abs(target_bounds - x)[is_blocking] / abs(step[is_blocking])
            step = step * step_lengths.min()
            is_blocking[is_blocking] = step_lengths == step_lengths.min()
        x = np.maximum(np.where(is_blocking, target_bounds, x + step), form.zero)
        if has_upper_bounds:
            x = np.minimum(x, form.upper_bounds[variables])
        self.point.x[variables] = x
        return is_blocking

    def _find_ray(
        self, variables: np.ndarray, step: np.ndarray, hessian: np.ndarray, ridge: np.ndarray
    ) -> np.ndarray | None:
        """Return `step` as a ray over all variables if only the ridge limits it, and no bound would."""
        form = self._step_form
        if not form.problem.is_hard:
            return None
        max_entry = step.max()
        zero_threshold = max_entry * form.field.ray_tolerance
        is_nonnegative = zero_threshold > 0 and step.min() >= -zero_threshold
        if not (is_nonnegative and max_entry > form.field.convert(self.point.x.max())):
            return None
        if not step @ (hessian @ step) <= step @ (ridge * step):
            return None
        is_nonzero = step > zero_threshold
        ray = np.full(len(form.rows), form.zero)
        ray[variables[is_nonzero]] = step[is_nonzero] / max_entry
        return ray

    def _estimate_gradient_error(self, variables: np.ndarray | slice) -> np.ndarray:
        """Estimate the rounding error of the reduced gradient on `variables`."""
        form = self._form
        point = self.point
        free_x = point.x[point.is_free]
        free_norm_sum = (self._feature_norms[point.is_free] * free_x).sum()
        product_magnitude = self._feature_norms[variables] * free_norm_sum + free_x.sum() * form.kernel_offset
        magnitude = (
            abs(form.linear_term[variables])
            + abs(self._gradient[variables])
            + abs(point.multipliers).sum()
            + product_magnitude
        )
        return magnitude * form.field.roundoff

    def _select_violators(self) -> np.ndarray | None:
        """Return the variables to free next, or None if the point is optimal.

        The array is empty if only free variables violate their conditions.
        """
        form = self._form
        point = self.point
        form.center_undetermined_multipliers(point, self._gradient)
        reduced_gradient = form.compute_reduced_gradient(self._gradient, point.multipliers)
        bound_violations = np.where(point.x == 0, reduced_gradient, -reduced_gradient)
        violations = np.where(point.is_free, abs(reduced_gradient), bound_violations)
        violations = violations - 2 * self._estimate_gradient_error(slice(None))
        if not np.any(violations > 0):
            return None
        violators = np.flatnonzero((violations > 0) & ~point.is_free)
        max_violator_count = 2 + point.is_free.sum() // 8
        return violators[np.argsort(-violations[violators], kind="stable")[:max_violator_count]]

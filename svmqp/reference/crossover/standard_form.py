"""The dual with one nonnegative variable for each multiplier, as an active-set method needs it:

maximise  linear_term·x − ½ xᵀHx    subject to  0 <= x <= upper_bounds,  Σ sign·x = total in each group
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from svmqp.core import Problem
from svmqp.proof.bounds import Candidate
from svmqp.proof.interval import to_rationals
from svmqp.reference.crossover.fields import Float64Field, NumberField, round_to_floats

# Every formulation is listed, so that a new one raises KeyError instead of being treated as one of these.
_HAS_TARGETS = {"c-svc": True, "epsilon-svr": True, "nu-svc": False, "nu-svr": True, "one-class": False}


class GramMatrix(Protocol):
    def compute_block(self, rows: np.ndarray) -> np.ndarray:
        """Return K[rows, rows]."""

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """Return K·coef."""


@dataclass
class ActiveSetPoint:
    """A point of the standard form.

    A variable that is not free equals 0 or its upper bound exactly. `multipliers` are the Lagrange
    multipliers of the equality constraints, one for each group.
    """

    x: np.ndarray
    is_free: np.ndarray
    multipliers: np.ndarray


class StandardForm:
    """The dual of `problem`, with numbers in `field`.

    A positive `constraint_tightening` widens the margin or narrows the tube by that much. Rounding errors
    then leave a row outside the margin or inside the tube, where they cause no slack.

    Attributes
    ----------
    rows, signs : ndarray of int
        The training row of each variable, and the sign with which it enters that row's coefficient.
        Rows of weight 0 have no variable. In regression every other row has two.
    upper_bounds : ndarray or None
        None for the squared loss and for C = ∞.
    loss_curvatures : ndarray or None
        What the squared loss adds to the diagonal of H.
    kernel_offset
        What a penalised bias adds to every kernel value: bias_scale², and otherwise 0.
    group_masks, group_totals : list
        The variables and the right-hand side of each equality constraint.
    """

    def __init__(self, problem: Problem, field: NumberField, constraint_tightening: float = 0.0) -> None:
        convert = field.convert
        self.problem = problem
        self.field = field
        self.zero = convert(0.0)
        weighted_rows = np.flatnonzero(problem.weights)
        if problem.is_regression:
            self.rows = np.tile(weighted_rows, 2)
            self.signs = np.repeat([1, -1], len(weighted_rows))
        else:
            self.rows = weighted_rows
            self.signs = problem.y[weighted_rows].astype(int)

        costs = convert(problem.weights[self.rows]) * convert(1.0 if problem.is_hard else problem.C)
        self.upper_bounds: Any = None
        self.loss_curvatures: Any = None
        if problem.loss == "linear" and not problem.is_hard:
            self.upper_bounds = costs
        if problem.loss == "squared" and not problem.is_hard:
            self.loss_curvatures = 1 / (2 * costs)
        bias_scale = convert(problem.bias_scale)
        self.kernel_offset = bias_scale * bias_scale * int(problem.bias == "penalised")
        targets = problem.y[self.rows] * _HAS_TARGETS[problem.formulation]
        self.linear_term = (
            convert(self.signs * targets) - convert(problem.epsilon) + convert(constraint_tightening)
        )

        nu_cost_sum = convert(problem.nu) * costs[: len(weighted_rows)].sum()  # 0 if the problem has no ν
        self.group_masks: list[np.ndarray] = []
        self.group_totals: list[Any] = []
        if problem.formulation in ("nu-svc", "nu-svr"):
            self.group_masks = [self.signs > 0, self.signs < 0]
            self.group_totals = [nu_cost_sum / 2, -nu_cost_sum / 2]
        elif problem.bias == "free":
            self.group_masks = [self.signs != 0]
            self.group_totals = [nu_cost_sum]

    def compute_coef(self, x: np.ndarray) -> np.ndarray:
        """Return the signed coefficient of each training row."""
        coef = np.full(self.problem.n, self.zero)
        support = np.flatnonzero(x != 0)
        np.add.at(coef, self.rows[support], x[support] * self.signs[support])
        return coef

    def split_coef(self, coef: np.ndarray) -> np.ndarray:
        """Return the variables for the signed coefficients `coef`, clipped to their bounds."""
        x = np.maximum(self.field.convert(coef)[self.rows] * self.signs, self.zero)
        if self.upper_bounds is None:
            return x
        x = np.minimum(x, self.upper_bounds)
        if self.problem.formulation == "nu-svr":
            return self._fill_nu_svr_totals(x)
        return x

    def _fill_nu_svr_totals(self, x: np.ndarray) -> np.ndarray:
        """At ε = 0 the totals are not reached: add the rest to both variables of some rows, keeping f."""
        deficit = self.compute_equality_residual(x, 0)
        if not deficit > 1e-9 * x.sum():
            return x
        row_count = len(x) // 2
        capacities = self.upper_bounds[:row_count] - x[:row_count] - x[row_count:]
        row_increments = np.minimum(
            np.maximum(deficit - np.cumsum(capacities) + capacities, self.zero), capacities
        )
        increments = np.tile(row_increments, 2)
        reaches_bound = (x != 0) & (increments == np.tile(capacities, 2))
        return np.where(reaches_bound, self.upper_bounds, x + increments)

    def convert_point(self, point: ActiveSetPoint) -> ActiveSetPoint:
        """Return a copy of `point` in this field, with its bounded variables exactly on their bounds."""
        x = self.field.convert(point.x)
        if self.upper_bounds is not None:
            x = np.where(~point.is_free & (x != 0), self.upper_bounds, np.minimum(x, self.upper_bounds))
        return ActiveSetPoint(x, point.is_free.copy(), self.field.convert(point.multipliers))

    def compute_hessian(self, gram: GramMatrix, variables: np.ndarray) -> np.ndarray:
        """Return H[variables, variables]."""
        signs = self.signs[variables]
        block = (gram.compute_block(self.rows[variables]) + self.kernel_offset) * np.outer(signs, signs)
        if self.loss_curvatures is not None:
            block[np.diag_indices(len(signs))] += self.loss_curvatures[variables]
        return block

    def multiply_hessian(self, gram: GramMatrix, x: np.ndarray) -> np.ndarray:
        coef = self.compute_coef(x)
        product = (gram.multiply(coef)[self.rows] + coef.sum() * self.kernel_offset) * self.signs
        if self.loss_curvatures is None:
            return product
        return product + self.loss_curvatures * x

    def compute_gradient(self, gram: GramMatrix, x: np.ndarray) -> np.ndarray:
        return self.linear_term - self.multiply_hessian(gram, x)

    def compute_reduced_gradient(
        self, gradient: np.ndarray, multipliers: np.ndarray, variables: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Return the Lagrangian's gradient on `variables`, from the objective's `gradient` on them."""
        for mask, multiplier in zip(self.group_masks, multipliers, strict=True):
            gradient = gradient - self.field.convert((self.signs * mask)[variables]) * multiplier
        return gradient

    def build_kkt_matrix(self, hessian: np.ndarray, variables: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """Return [[H, A], [Aᵀ, 0]] for the groups that contain any of `variables`, and those groups."""
        groups = [group for group, mask in enumerate(self.group_masks) if mask[variables].any()]
        size = len(variables)
        matrix = np.full((size + len(groups), size + len(groups)), self.zero)
        matrix[:size, :size] = hessian
        for index, group in enumerate(groups, size):
            constraint = self.field.convert(self.signs[variables] * self.group_masks[group][variables])
            matrix[:size, index] = constraint
            matrix[index, :size] = constraint
        return matrix, groups

    def compute_equality_residual(self, x: np.ndarray, group: int) -> Any:
        """Return total − Σ sign·x for `group`."""
        is_term = self.group_masks[group] & (x != 0)
        return self.group_totals[group] - (x[is_term] * self.signs[is_term]).sum()

    def restore_equalities(self, point: ActiveSetPoint, gradient: np.ndarray) -> None:
        """Satisfy each equality in place, moving free variables first and then those that lose least."""
        for group, mask in enumerate(self.group_masks):
            residual = self.compute_equality_residual(point.x, group)
            if not abs(residual) > 4 * self.field.roundoff * point.x.sum():
                continue
            directions = self.signs if residual > 0 else -self.signs
            variables = np.flatnonzero(mask)
            variables = variables[np.argsort(-(gradient * directions)[variables], kind="stable")]
            variables = variables[np.argsort(~point.is_free[variables], kind="stable")]
            self._distribute_change(point, variables, directions, abs(residual))

    def _distribute_change(
        self, point: ActiveSetPoint, variables: np.ndarray, directions: np.ndarray, amount: Any
    ) -> None:
        """Move `variables` to their bounds in order, until their changes add up to `amount`."""
        for variable in variables:
            if directions[variable] < 0:
                bound = self.zero
            elif self.upper_bounds is not None:
                bound = self.upper_bounds[variable]
            else:
                bound = None
            if bound is None or abs(bound - point.x[variable]) > amount:
                point.x[variable] = point.x[variable] + amount * int(directions[variable])
                point.is_free[variable] = True
                return
            amount = amount - abs(bound - point.x[variable])
            point.x[variable] = bound
            point.is_free[variable] = False

    def center_undetermined_multipliers(self, point: ActiveSetPoint, gradient: np.ndarray) -> None:
        """Set the multiplier of each group without a free variable to the middle of its optimal interval."""
        for group, mask in enumerate(self.group_masks):
            if (mask & point.is_free).any():
                continue
            signed_gradient = gradient * self.signs
            can_coef_increase = (point.x == 0) == (self.signs > 0)
            lower_limits = signed_gradient[mask & can_coef_increase]
            upper_limits = signed_gradient[mask & ~can_coef_increase]
            endpoints = []
            if len(lower_limits):
                endpoints.append(lower_limits.max())
            if len(upper_limits):
                endpoints.append(upper_limits.min())
            point.multipliers[group] = (endpoints[0] + endpoints[-1]) / 2

    def build_candidate(self, point: ActiveSetPoint, w: np.ndarray | None = None) -> Candidate:
        """Return `point` as a candidate for the proof.

        If `w` is passed, `point` is from the weight form, in which a penalised bias is the only multiplier.
        """
        coef = self.compute_coef(point.x)
        rho_or_epsilon = self.zero
        if len(self.group_masks) == 2:
            positive_multiplier, negative_multiplier = point.multipliers
            bias = (positive_multiplier + negative_multiplier) / 2
            if self.problem.is_regression:
                rho_or_epsilon = (positive_multiplier - negative_multiplier) / 2
            else:
                rho_or_epsilon = (negative_multiplier - positive_multiplier) / 2
        elif self.group_masks or (self.kernel_offset and w is not None):
            bias = point.multipliers[0]
        else:
            bias = coef.sum() * self.kernel_offset
        convert = round_to_floats if isinstance(self.field, Float64Field) else to_rationals
        return Candidate(convert(coef), convert(bias), convert(rho_or_epsilon), w=w)

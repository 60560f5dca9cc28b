"""How far the decision values move when a solver stops before reaching the optimum.

An answer whose KKT violations are at most δ is the exact optimum of a problem in which each target has moved
by at most δ. Two bounds follow, which docs/vectors.md states. They are computed in ordinary float64
arithmetic, and are added to the proved enclosure of the optimum.
"""

import math

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import formulations
from svmqp.reference.optimum import Optimum

# With more rows, some row is always within δ of changing its role, and the linear bound does not apply.
_MAX_ROWS_FOR_FIXED_ROLES = 500


class OptimumSensitivity:
    """Bounds on the change of an optimum's decision values `f` at the rows of `X` (None: the training rows).

    The attributes describe the optimum before nu-SVC's division by ρ.

    Attributes
    ----------
    penalties : array
        C · weight for each row.
    boundary_distances : array
        The distance of each row's f from the margin or from the edge of the tube.
    bound_distances : array
        The distance of each coefficient from 0 or from its bound, whichever is nearer.
    bias_kernel_term : float
        The constant that a penalised bias adds to the kernel.
    feature_norms : array
        ‖φ(x)‖ for each row of positive weight, and 0 for the others.
    """

    def __init__(self, optimum: Optimum, X: Matrix | None, f: FloatArray) -> None:
        problem = optimum.problem
        self.optimum = optimum
        self.problem = problem
        self.formulation = formulations.get_formulation(problem)
        self.X = X
        self.f = f
        self.rho = optimum.rho if self.formulation.is_divided_by_rho else 1.0
        self.coef = self.rho * optimum.coef
        self.epsilon = optimum.epsilon
        self.penalties = problem.C * problem.weights
        self.has_weight = problem.weights > 0
        self.is_free = optimum.roles == "free"
        self.has_squared_loss = {"linear": False, "squared": True}[problem.loss]

        residuals = self.rho * (self.formulation.get_targets(problem) - optimum.values)
        self.boundary_distances = np.abs(np.abs(residuals) - self.epsilon)
        self.bound_distances = np.abs(self.coef)
        if not self.has_squared_loss:
            self.bound_distances = np.fmin(self.bound_distances, self.penalties - np.abs(self.coef))
        self.bias_kernel_term = {"free": 0.0, "none": 0.0, "penalised": problem.bias_scale**2}[problem.bias]
        self.feature_norms = (
            np.sqrt(problem.compute_gram_diagonal() + self.bias_kernel_term) * self.has_weight
        )

    def bound_change_from_violation(self, violation: float) -> FloatArray:
        """Return the smaller of the two bounds on |f − f*|, given the largest KKT violation."""
        w_distance = self._bound_w_distance(violation)
        return np.fmin(
            self.bound_change_from_distance(w_distance, violation),
            self._bound_change_with_fixed_roles(violation),
        )

    def bound_change_from_distance(self, w_distance: float, violation: float) -> FloatArray:
        """Return a bound on |f − f*|, given ‖w − w*‖ <= `w_distance` and the largest KKT violation.

        With a free bias Σ coef is fixed. Therefore f − f* <= `violation` on some training row, and
        f − f* >= −`violation` on some training row, which bounds the change of the bias.
        """
        problem = self.problem
        if self.X is None:
            diagonal = problem.compute_gram_diagonal()
        else:
            diagonal = problem.kernel.compute_diagonal(self.X)
        if problem.bias != "free":
            return w_distance * np.sqrt(diagonal + self.bias_kernel_term)

        anchor_distances = self._compute_anchor_distances(self.X, diagonal)
        radius = self._compute_anchor_distances(None, problem.compute_gram_diagonal())[self.has_weight].max()
        max_row_distances = np.fmin(anchor_distances + radius, np.sqrt(diagonal) + self.feature_norms.max())
        change = violation + w_distance * max_row_distances
        if not self.formulation.is_divided_by_rho:
            return change
        rho_change = math.inf
        if len(set(problem.y[self.is_free])) == 2:  # free rows of both classes determine ρ
            rho_change = violation + w_distance * radius
        return (change + np.abs(self.f) * rho_change) / max(self.rho - rho_change, 0.0)

    def _bound_w_distance(self, violation: float) -> float:
        """Return a bound on ‖w − w*‖.

        Each row's loss is convex, so ‖w − w*‖² <= Σ |coef − coef*| (violation − boundary distance).
        """
        if self.has_squared_loss:
            return violation * math.sqrt(self.penalties[self.has_weight].sum() / 2)
        is_close = self.has_weight & (self.boundary_distances < violation)
        multipliers_per_row = 2 if self.problem.is_regression else 1
        max_coef_changes = multipliers_per_row * self.penalties[is_close]
        return math.sqrt(max_coef_changes @ (violation - self.boundary_distances[is_close]))

    def _bound_change_with_fixed_roles(self, violation: float) -> FloatArray | float:
        """Return a bound on |f − f*| that holds if no row changes its role; otherwise infinity.

        f is then linear in the targets of the free rows.
        """
        free_rows = np.flatnonzero(self.is_free)
        if self.problem.n > _MAX_ROWS_FOR_FIXED_ROLES or not len(free_rows):
            return math.inf
        gram = self._compute_gram(None, free_rows) + self.bias_kernel_term
        try:
            coef_response, bias_response, rho_or_epsilon_response = self._solve_responses(
                gram, free_rows, violation
            )
        except np.linalg.LinAlgError:
            return math.inf

        rho_or_epsilon_change = np.abs(rho_or_epsilon_response).sum()
        residual_changes = (
            violation + rho_or_epsilon_change + np.abs(gram @ coef_response + bias_response).sum(axis=1)
        )
        if not (self.is_free | (self.boundary_distances > residual_changes))[self.has_weight].all():
            return math.inf  # a row may reach its boundary
        if not (np.abs(coef_response).sum(axis=1) < self.bound_distances[free_rows]).all():
            return math.inf  # a free coefficient may reach a bound
        if self.formulation.has_variable_epsilon and self.epsilon <= violation + rho_or_epsilon_change:
            return math.inf  # ε may reach 0

        f_response = (
            self._compute_gram(self.X, free_rows) + self.bias_kernel_term
        ) @ coef_response + bias_response
        if not self.formulation.is_divided_by_rho:
            return np.abs(f_response).sum(axis=1)
        change = np.abs(f_response + self.f[:, None] * rho_or_epsilon_response).sum(axis=1)
        return change / max(self.rho - rho_or_epsilon_change, 0.0)

    def _solve_responses(
        self, gram: FloatArray, free_rows: np.ndarray, violation: float
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the changes of the free coefficients, the bias, and ρ or ε, from the KKT system.

        Column j of each is the response to moving the target of free row j by `violation`.
        """
        free_count = len(free_rows)
        has_bias = self.problem.bias == "free"
        has_rho_or_epsilon = self.formulation.is_divided_by_rho or self.formulation.has_variable_epsilon
        equalities = np.array([np.ones(free_count), np.sign(self.coef[free_rows])])[
            [has_bias, has_rho_or_epsilon]
        ]
        hessian = gram[free_rows] + np.diag(self.has_squared_loss / (2 * self.penalties[free_rows]))
        system = np.block([[hessian, equalities.T], [equalities, np.zeros((len(equalities),) * 2)]])
        responses = violation * np.linalg.inv(system)[:, :free_count]
        # An absent bias, ρ or ε has no row in the system, and a response of 0.
        return (
            responses[:free_count],
            has_bias * responses[-1 - has_rho_or_epsilon],
            has_rho_or_epsilon * responses[-1],
        )

    def _compute_anchor_distances(self, X: Matrix | None, diagonal: FloatArray) -> FloatArray:
        """Return the feature-space distance of each row from the first training row of positive weight."""
        anchor = np.flatnonzero(self.has_weight)[:1]
        products = self._compute_gram(X, anchor)[:, 0]
        return np.sqrt(np.abs(diagonal + self.feature_norms[anchor] ** 2 - 2 * products))

    def _compute_gram(self, X: Matrix | None, columns: np.ndarray) -> FloatArray:
        if X is None:
            return self.problem.gram(slice(None), columns)
        return self.problem.kernel.compute_block(X, self.problem.X[columns])

"""The quantities of SVM theory, computed with numpy from only a problem and an answer.

Every formulation has constraints of the form `violation <= slack`, each with a multiplier and a cost:

    classification   violation = ρ − y f (ρ = 1 in C-SVC)       multiplier α = y coef
    one-class        violation = −f, since b = −ρ               multiplier α = coef
    regression       violation = f − y − ε, then y − f − ε      multipliers α, then α̂; coef = α̂ − α

Each law is therefore written once, for all formulations. An array with one entry for each constraint has n
entries, or 2n in regression. Row i has the weight s_i, and S = Σ s.
"""

import dataclasses
from functools import cached_property

import numpy as np

from svmqp import Problem, Solution
from svmqp.qp.driver import SOLVER_TOL

# A residual of SOLVER_TOL in each optimality condition can add up to an error this many times larger in f.
_ERROR_AMPLIFICATION = 1e3
# α and α̂ are variables of the dual, and the multipliers of the primal's constraints on f.
_MULTIPLIER_NAMES = ("alpha", "alpha_hat", "margin", "below", "above")


@dataclasses.dataclass(frozen=True)
class PrimalDualPoint:
    """A dual point, `coef`, and the primal point with w = Σ coef φ(x), b, ρ or ε, and the smallest slacks.

    Attributes
    ----------
    problem : Problem
    coef : ndarray
        One coefficient for each row. In nu-SVC, `coef` and `b` are not divided by ρ.
    b : float
        The bias.
    rho : float
        The margin ρ of nu-SVC, and 1 in the other formulations.
    reported_alpha, reported_epsilon, reported_objective : optional
        The values that a solved quadratic program holds. Without them, `alpha` and `epsilon` are derived
        from `coef` and `b`.
    """

    problem: Problem
    coef: np.ndarray
    b: float
    rho: float = 1.0
    reported_alpha: np.ndarray | None = None
    reported_epsilon: float | None = None
    reported_objective: float | None = None

    @classmethod
    def from_solution(cls, problem, solution):
        """Return the point of a `Solution`. nu-SVC's is divided by ρ, which is recovered from Σ α = ν S."""
        rho = 1.0
        if problem.formulation == "nu-svc":
            rho = problem.nu * problem.weights.sum() / np.abs(solution.coef).sum()
        return cls(problem, solution.coef * rho, solution.bias * rho, rho)

    @classmethod
    def from_program(cls, program):
        """Return the point of a solved primal or dual program, with its unprocessed multipliers."""
        problem = program.space.original_problem
        answer = program.read_answer()
        values = {name: variable.value for name, variable in program.variables.items()}
        values |= {name: constraint.dual_value for name, constraint in program.constraints.items()}
        multipliers = [values[name] for name in _MULTIPLIER_NAMES if name in values]
        return cls(
            problem,
            coef=_expand_to_all_rows(program, [answer.coef]),
            b=float(answer.b),
            rho=float(answer.rho) if problem.formulation == "nu-svc" else 1.0,
            reported_alpha=_expand_to_all_rows(program, multipliers),
            reported_epsilon=float(answer.epsilon),
            reported_objective=float(program.objective.value),
        )

    def replace(self, **changes):
        """Return a modified copy. A new `coef` invalidates `reported_alpha`."""
        if "coef" in changes:
            changes.setdefault("reported_alpha", None)
        return dataclasses.replace(self, **changes)

    @property
    def solution(self):
        return Solution(coef=self.coef, bias=self.b)

    @cached_property
    def K(self):
        """The Gram matrix."""
        return self.problem.gram()

    @cached_property
    def f(self):
        """The decision values of the training rows."""
        return self.K @ self.coef + self.b

    @property
    def norm_squared(self):
        """‖w‖²."""
        return self.coef @ self.K @ self.coef

    @property
    def nu_sum(self):
        """The value that ν prescribes for Σ α: ν S, or C ν S in nu-SVR. 0 in a formulation without ν."""
        if not self.problem.nu:
            return 0.0
        return self.problem.nu * self.problem.C * self.problem.weights.sum()

    @property
    def expected_coef_sum(self):
        """The value that a free bias prescribes for Σ coef."""
        if self.problem.formulation == "one-class":
            return self.nu_sum
        return 0.0

    @cached_property
    def epsilon(self):
        """The half-width of the tube.

        nu-SVR's is the reported one, or else the optimal one for this f, which is 0 or some |y − f|.
        """
        problem = self.problem
        if problem.formulation != "nu-svr":
            return problem.epsilon
        if self.reported_epsilon is not None:
            return self.reported_epsilon
        errors = np.abs(problem.y - self.f)
        cost = problem.C * problem.weights
        return min(
            [0.0, *errors],
            key=lambda epsilon: self.nu_sum * epsilon + cost @ np.maximum(errors - epsilon, 0),
        )

    # The constraints

    def expand_to_constraints(self, row_values):
        """Return one value for each constraint, from one for each row."""
        if self.problem.is_regression:
            return np.tile(row_values, 2)
        return row_values

    @cached_property
    def sign(self):
        """+1 for a constraint that bounds f from below, and −1 for one that bounds it from above."""
        if self.problem.is_regression:
            return np.repeat([-1.0, 1.0], self.problem.n)
        return self.problem.y

    @cached_property
    def has_weight(self):
        return self.expand_to_constraints(self.problem.weights > 0)

    @cached_property
    def cost(self):
        """C s. It is 0 for a row of weight 0, even if C = ∞."""
        return np.where(self.has_weight, self.problem.C, 0) * self.expand_to_constraints(self.problem.weights)

    @property
    def has_linear_loss(self):
        """Whether slack costs C s ξ, which bounds α by C s. A hard margin or tube has no loss."""
        return self.problem.loss == "linear" and not self.problem.is_hard

    @property
    def has_squared_loss(self):
        return self.problem.loss == "squared" and not self.problem.is_hard

    @property
    def upper_bound(self):
        """The upper bound of each α."""
        if self.has_linear_loss:
            return self.cost
        return np.where(self.has_weight, np.inf, 0)

    @cached_property
    def alpha(self):
        if self.reported_alpha is not None:
            return self.reported_alpha
        alpha = self.sign * self.expand_to_constraints(self.coef)
        if self.problem.is_regression:
            return np.maximum(alpha, 0)
        return alpha

    @cached_property
    def violation(self):
        """By how much f violates each constraint without slack. An inactive one has a negative value."""
        problem = self.problem
        if problem.is_regression:
            return self.sign * self.expand_to_constraints(problem.y - self.f) - self.epsilon
        margin = self.rho if problem.is_classification else 0
        return margin - problem.y * self.f

    @property
    def slack(self):
        """The smallest feasible ξ."""
        return np.maximum(self.violation, 0) * self.has_weight

    @property
    def stationary_slack(self):
        """The slack ξ = α / (2 C s) that stationarity implies for the squared loss. Otherwise 0."""
        if not self.has_squared_loss:
            return np.zeros(len(self.alpha))
        return self.alpha / np.where(self.has_weight, 2 * self.cost, 1)

    @property
    def is_at_zero(self):
        return self.alpha <= self.alpha_tol

    @property
    def is_at_upper_bound(self):
        return self.alpha >= self.upper_bound - self.alpha_tol

    @property
    def is_free(self):
        return ~self.is_at_zero & ~self.is_at_upper_bound

    # The objectives

    @property
    def losses(self):
        """The term of each constraint in the primal objective."""
        if self.problem.is_hard:
            return np.zeros(len(self.slack))
        if self.has_squared_loss:
            return self.cost * self.slack**2
        return self.cost * self.slack

    @property
    def ridge_terms(self):
        """The terms α² / (4 C s) that the squared loss subtracts from the dual objective. Otherwise 0."""
        if not self.has_squared_loss:
            return np.zeros(len(self.alpha))
        return self.alpha**2 / np.where(self.has_weight, 4 * self.cost, 1)

    @property
    def regulariser(self):
        """½‖w‖², plus ½ (b / bias_scale)² for a penalised bias."""
        bias_penalty = 0
        if self.problem.bias == "penalised":
            bias_penalty = (self.b / self.problem.bias_scale) ** 2
        return (self.norm_squared + bias_penalty) / 2

    @property
    def primal_objective(self):
        nu_variables = {"nu-svc": -self.rho, "nu-svr": self.epsilon, "one-class": self.b}
        nu_term = self.nu_sum * nu_variables.get(self.problem.formulation, 0)
        return self.regulariser + self.losses.sum() + nu_term

    @property
    def dual_objective(self):
        problem = self.problem
        linear_term = 0
        if problem.formulation not in ("nu-svc", "one-class"):
            linear_term = problem.y @ self.coef
        bias_penalty = 0
        if problem.bias == "penalised":
            bias_penalty = (problem.bias_scale * self.coef.sum()) ** 2
        tube_term = problem.epsilon * self.alpha.sum()
        return linear_term - tube_term - (self.norm_squared + bias_penalty) / 2 - self.ridge_terms.sum()

    # The tolerances that follow from SOLVER_TOL, at which every solver is run

    @property
    def _f_unit(self):
        """The natural scale of f: the margin, the largest target, or the ρ of a one-class model."""
        if self.problem.is_regression:
            return np.abs(self.problem.y).max() or 1.0
        if self.problem.is_classification:
            return self.rho
        return abs(self.b)

    @cached_property
    def f_tol(self):
        """The tolerance of f, relative both to its unit and to the terms that cancel in K coef."""
        max_term_sum = (np.abs(self.K) @ np.abs(self.coef)).max()
        solver_error = SOLVER_TOL * (_ERROR_AMPLIFICATION * self._f_unit + 10 * max_term_sum)
        return solver_error + self.feasibility_tol * (1 + self.K.max())

    @cached_property
    def feasibility_tol(self):
        """The tolerance of a constraint on α: rounding for SMO, and SOLVER_TOL (1 + scale) for OSQP."""
        alpha_scale = max(np.abs(self.alpha).sum(), self.nu_sum)
        is_from_program = self.reported_objective is not None
        if not is_from_program:
            return 1e-12 * alpha_scale + 1e-13
        max_bound = self.cost.max() if self.has_linear_loss else 0
        return 10 * SOLVER_TOL * (1 + alpha_scale + max_bound + np.sqrt(abs(self.norm_squared)))

    @cached_property
    def alpha_tol(self):
        """The tolerance of α: a fraction of the largest multiplier, plus a change too small to move f."""
        relative_tol = _ERROR_AMPLIFICATION * SOLVER_TOL
        negligible_change = min(
            self.f_tol / (self.K.diagonal().max() or 1.0), relative_tol * self.cost[self.has_weight].min()
        )
        return relative_tol * np.abs(self.coef).max() + negligible_change + self.feasibility_tol

    @property
    def objective_tol(self):
        """The change in the objective that errors of `f_tol` in f and `alpha_tol` in α can cause."""
        sensitivity_to_f = np.abs(self.alpha).sum()
        if self.has_linear_loss:
            sensitivity_to_f += self.cost[self.has_weight].min()
        sensitivity_to_alpha = (np.abs(self.violation) * self.has_weight).sum()
        return self.f_tol * sensitivity_to_f + self.alpha_tol * sensitivity_to_alpha + 1e-14


def _expand_to_all_rows(program, arrays):
    """Concatenate `arrays`, with 0 for each row of weight 0, which `program` omits."""
    expanded = np.zeros((len(arrays), program.space.original_problem.n))
    expanded[:, program.space.rows] = arrays
    return expanded.ravel()

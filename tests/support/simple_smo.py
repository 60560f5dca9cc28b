"""A simple SMO for all five formulations, with one method for each step that a faulty solver can override.

It shares no code with svmqp's solvers.
"""

from types import MappingProxyType

import numpy as np

import svmqp
from svmqp import Solution

ALL_FORMULATIONS = ["c-svc", "epsilon-svr", "nu-svc", "nu-svr", "one-class"]


class SimpleSMO:
    """Maximises t·z − ½ zᵀQz over lower <= z <= upper, with a fixed sum of z in each group of variables.

    A variable is a signed multiplier. Regression has two for each row, one for each side of the tube.

    Attributes
    ----------
    capabilities : mapping
        The keywords for `svmqp.solver`.
    rows, signs : ndarray
        The row of each variable, and the sign that it can take.
    groups : list of ndarray
        A mask of the variables of each equality constraint.
    group_total : float
        The sum of |z| that ν requires in each group, or 0 if the formulation has no ν.
    gradient : ndarray
        t − Qz.
    """

    capabilities = MappingProxyType({})
    tol = 1e-3
    max_steps = 2_000_000

    @classmethod
    def make_solver(cls):
        """Return a solver function that calls a new instance of this class."""
        instance = cls()
        return svmqp.solver(name=cls.__name__, **cls.capabilities)(lambda problem: instance.solve(problem))

    def solve(self, problem):
        self.problem = self.read_problem(problem)
        self.set_up(self.problem)
        if self.is_infeasible():
            return {"refused": "nu is infeasible"}
        self.K = self.compute_gram(self.problem)
        self.Q = self.K
        if self.problem.is_regression:
            self.Q = self.K[np.ix_(self.rows, self.rows)]
        self.diagonal = self.K.diagonal()[self.rows]
        self.gradient = self.t - self.Q @ self.z
        self.step_count = 0
        while self.step_count < self.max_steps and (pair := self.select_pair()):
            self.apply_step(*pair, self.compute_step(*pair))
            self.step_count += 1
        return self.build_answer(*self.compute_model())

    def read_problem(self, problem):
        return problem

    def compute_gram(self, problem):
        return problem.gram()

    def compute_box(self, problem):
        """Return the upper bound on each row's multiplier."""
        return problem.C * problem.weights

    def get_epsilon(self, problem):
        return problem.epsilon

    def set_up(self, problem):
        """Define the program, and start z at a feasible point."""
        box = self.compute_box(problem)
        self.rows = np.arange(problem.n)
        self.signs = problem.y
        if problem.is_regression:
            box = np.tile(box, 2)
            self.rows = np.tile(self.rows, 2)
            self.signs = np.repeat([1.0, -1.0], problem.n)
            self.t = np.tile(problem.y, 2) - self.signs * self.get_epsilon(problem)
        elif problem.formulation == "c-svc":
            self.t = problem.y
        else:
            self.t = np.zeros(problem.n)
        self.lower = np.minimum(0, self.signs * box)
        self.upper = np.maximum(0, self.signs * box)
        if problem.formulation in ("nu-svc", "nu-svr"):
            self.groups = [self.signs > 0, self.signs < 0]
        else:
            self.groups = [np.ones(len(box), bool)]
        self.group_total = problem.nu * self.compute_box(problem).sum() / len(self.groups)
        self.z = self.compute_initial_point(box)

    def compute_initial_point(self, box):
        """Fill the variables of each group to their bounds, in order, until they sum to `group_total`."""
        z = np.zeros(len(box))
        for group in self.groups:
            capacities = box[group]
            preceding_totals = capacities.cumsum() - capacities
            z[group] = self.signs[group] * np.clip(self.group_total - preceding_totals, 0, capacities)
        # A variable within rounding of its bound is set to the bound, so that it does not count as free.
        return np.where(np.abs(z) > (1 - 1e-13) * box, self.signs * box, z)

    def is_infeasible(self):
        return any(np.abs(self.z[group]).sum() < self.group_total * (1 - 1e-12) for group in self.groups)

    def find_movable(self):
        """Return masks of the variables that can increase and of those that can decrease."""
        return self.z < self.upper, self.z > self.lower

    def select_pair(self):
        """Return the worst violator and the partner with the largest gain, or None at convergence."""
        can_increase, can_decrease = self.find_movable()
        max_violation = 0.0
        pair = None
        for group in self.groups:
            increasing_gradients = np.where(can_increase & group, self.gradient, -np.inf)
            i = self.find_maximum(increasing_gradients)
            violations = increasing_gradients[i] - np.where(can_decrease & group, self.gradient, np.inf)
            if violations.max() > max_violation:
                max_violation = violations.max()
                curvatures = np.maximum(self.diagonal[i] + self.diagonal - 2 * self.Q[i], 1e-300)
                with np.errstate(over="ignore"):
                    pair = (i, self.find_maximum(np.maximum(violations, 0) / np.sqrt(curvatures)))
        if max_violation <= self.tol:
            return None
        return pair

    def find_maximum(self, scores):
        """Return the index of the largest score; the first if there is a tie."""
        return int(scores.argmax())

    def compute_curvature(self, i, j):
        return self.diagonal[i] + self.diagonal[j] - 2 * self.Q[i, j]

    def compute_max_step(self, i, j):
        """Return how far z[i] can increase and z[j] decrease within their bounds."""
        return min(self.upper[i] - self.z[i], self.z[j] - self.lower[j])

    def compute_step(self, i, j):
        curvature = self.compute_curvature(i, j)
        if curvature > 0:
            return min(self.compute_max_step(i, j), (self.gradient[i] - self.gradient[j]) / curvature)
        return self.compute_max_step(i, j)

    def apply_step(self, i, j, step):
        # A variable that reaches its bound is set exactly to it.
        self.z[i] = self.upper[i] if step == self.upper[i] - self.z[i] else self.z[i] + step
        self.z[j] = self.lower[j] if step == self.z[j] - self.lower[j] else self.z[j] - step
        self.update_gradient(i, j, step)

    def update_gradient(self, i, j, step):
        self.gradient -= step * (self.Q[i] - self.Q[j])

    def compute_bias_bounds(self, group):
        """Return the finite bounds on the multiplier of the group's equality constraint."""
        lower_bound = self.gradient[(self.z < self.upper) & group].max(initial=-np.inf)
        upper_bound = self.gradient[(self.z > self.lower) & group].min(initial=np.inf)
        return [bound for bound in (lower_bound, upper_bound) if np.isfinite(bound)]

    def find_free(self):
        return (self.lower < self.z) & (self.z < self.upper)

    def compute_group_bias(self, group):
        """Return the multiplier of the group's equality constraint. With one group, that is the bias."""
        is_free = self.find_free() & group
        if is_free.any():
            return self.gradient[is_free].mean()
        return np.mean(self.compute_bias_bounds(group))

    def compute_model(self):
        """Return coef and the bias."""
        group_biases = [self.compute_group_bias(group) for group in self.groups]
        coef = np.bincount(self.rows, self.z)
        bias = np.mean(group_biases)
        if self.problem.formulation == "nu-svc":
            rho = (group_biases[1] - group_biases[0]) / 2
            if rho > 0:
                return coef / rho, bias / rho
        return coef, bias

    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias)

    def compute_objective(self, coef, bias):
        """Return the primal objective of C-SVC."""
        products = self.K @ coef
        losses = np.maximum(0, 1 - self.problem.y * (products + bias))
        return coef @ products / 2 + self.compute_box(self.problem) @ losses

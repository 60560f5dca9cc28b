"""The optima of a small linear problem and the rule for a pass, in rational arithmetic.

`svmqp.solve` only proposes the multipliers. Their optimality, the set of all optimal offsets and the three
conditions of a pass are computed here, with no code of `svmqp.verification`.
"""

import itertools
from fractions import Fraction
from statistics import median

import numpy as np

import svmqp

GRID_SIZE = 16

to_fractions = np.frompyfunc(Fraction, 1, 1)


def sum_hinge(values):
    return sum(max(value, 0) for value in values)


def find_minimizers(knots, compute_loss):
    """Return the interval of the minimisers of a convex function that is linear between its knots."""
    losses = [compute_loss(knot) for knot in knots]
    minimizers = [knot for knot, loss in zip(knots, losses, strict=True) if loss == min(losses)]
    return min(minimizers), max(minimizers)


def find_optimal_edges(margins, weight):
    """Return the interval of t that minimises Σ max(t − margin, 0) − weight · t."""
    return find_minimizers(margins, lambda edge: sum_hinge(edge - margins) - weight * edge)


def find_optimal_biases(problem, g):
    """Return the interval of the optimal free biases, given the exact w·x of the training rows."""
    y = to_fractions(problem.y)
    residuals = y - g
    nu_budget = Fraction(problem.nu) * problem.n
    if problem.formulation == "one-class":
        min_rho, max_rho = find_optimal_edges(g, nu_budget)
        return -max_rho, -min_rho
    if problem.formulation == "nu-svr":
        bottom = find_optimal_edges(residuals, nu_budget / 2)
        negated_top = find_optimal_edges(-residuals, nu_budget / 2)
        return (bottom[0] - negated_top[1]) / 2, (bottom[1] - negated_top[0]) / 2
    if problem.is_regression:
        epsilon = Fraction(problem.epsilon)
        knots = [*(residuals - epsilon), *(residuals + epsilon)]
        return find_minimizers(knots, lambda bias: sum_hinge(abs(residuals - bias) - epsilon))
    return find_minimizers(residuals, lambda bias: sum_hinge(1 - y * (g + bias)))


def assert_kkt_conditions(problem, coef, f):
    """Assert that `coef` is feasible and complementary to `f`, so that both are optimal."""
    y = to_fractions(problem.y)
    C = Fraction(problem.C)
    nu_budget = Fraction(problem.nu) * problem.n
    multipliers = coef * y
    slacks = 1 - y * f
    expected_sum = 0
    if problem.formulation == "one-class":
        multipliers = coef
        slacks = -f
        expected_sum = nu_budget
    elif problem.formulation == "nu-svc":
        C = sum(multipliers) / nu_budget  # the multipliers are divided by ρ
    elif problem.is_regression:
        assert all(coef * (y - f) >= 0)
        epsilon = Fraction(problem.epsilon)
        if problem.formulation == "nu-svr":
            epsilon = -find_optimal_edges(-abs(y - f), nu_budget)[1]
            assert sum(abs(coef)) == C * nu_budget or (sum(abs(coef)) < C * nu_budget and epsilon == 0)
        multipliers = abs(coef)
        slacks = abs(y - f) - epsilon
    if problem.bias == "free":
        assert sum(coef) == expected_sum
    if problem.loss == "squared":
        assert all(multipliers == 2 * C * np.maximum(slacks, 0))
        return
    assert all((multipliers >= 0) & (multipliers <= C))
    assert all((slacks >= 0) | (multipliers == 0))
    assert all((slacks <= 0) | (multipliers == C))


def list_candidates(interval, breakpoints):
    """Return the breakpoints inside `interval`, its ends, and the midpoints between them."""
    lower, upper = interval
    points = sorted({lower, upper, *(point for point in breakpoints if lower < point < upper)})
    return [*points, *((left + right) / 2 for left, right in itertools.pairwise(points))]


class ExactOptima:
    """Every optimum's decision values on the training rows, followed by the rows of `X_test`."""

    def __init__(self, problem, X_test):
        self.problem = problem
        self.rows = to_fractions(np.vstack([problem.X, X_test]))
        self.row_sets = [slice(0, problem.n)]
        if len(X_test):
            self.row_sets.append(slice(problem.n, None))
        optimum = svmqp.solve(problem).exact
        coef = np.array(optimum.coef)
        self.g = self.rows @ (coef @ self.rows[: problem.n])
        self.bias = optimum.bias if problem.bias == "free" else sum(coef) * (problem.bias == "penalised")
        assert_kkt_conditions(problem, coef, self.g[: problem.n] + self.bias)

    def find_edge_intervals(self):
        """Return the intervals of the two optimal margin edges of nu-SVC."""
        problem = self.problem
        class_budget = Fraction(problem.nu) * problem.n / 2
        training_g = self.g[: problem.n]
        return [find_optimal_edges(label * training_g[problem.y == label], class_budget) for label in (1, -1)]

    def find_bias_interval(self):
        if self.problem.bias != "free":
            return self.bias, self.bias
        return find_optimal_biases(self.problem, self.g[: self.problem.n])

    def iter_label_patterns(self):
        """Yield values whose signs are those of an optimum, for every pattern of signs that one has."""
        if self.problem.formulation == "nu-svc":
            (min_p, max_p), (min_q, max_q) = self.find_edge_intervals()
            interval = (min_q - max_p) / 2, (max_q - min_p) / 2
        else:
            interval = self.find_bias_interval()
        for bias in list_candidates(interval, -self.g):
            yield self.g + bias

    def iter_optima(self, f, unit, within):
        """Yield the values of optima, among them one in each range over which a row's status is constant."""
        origin = median(to_fractions(self.problem.y)) if self.problem.is_regression else 0
        value_limits = [f - within * unit, f + within * unit]
        value_limits += [origin + (f - origin) / (1 + sign * within) for sign in (-1, 1)]
        if self.problem.formulation == "nu-svc":
            yield from self.iter_nu_svc_optima(f)
            return
        breakpoints = [*-self.g, *np.concatenate([limits - self.g for limits in value_limits])]
        if self.problem.is_regression:
            # The RMS error is least at the mean difference, and its limit changes with the bias.
            center = np.mean((f - self.g)[: self.problem.n])
            steps = np.arange(-GRID_SIZE, GRID_SIZE + 1) * (within * unit / GRID_SIZE)
            breakpoints += [*(center + steps), *(np.mean((f - self.g)[rows]) for rows in self.row_sets)]
        for bias in list_candidates(self.find_bias_interval(), breakpoints):
            yield self.g + bias

    def iter_nu_svc_optima(self, f):
        p_interval, q_interval = self.find_edge_intervals()
        slope, intercept = map(Fraction, np.polyfit(self.g.astype(float), f.astype(float), 1))
        slope = slope or 1  # a constant f suggests no edges
        steps = np.arange(-GRID_SIZE, GRID_SIZE + 1) * Fraction(1, 10 * GRID_SIZE)
        p_grid = [(1 - intercept + step) / slope for step in steps]
        q_grid = [(1 + intercept + step) / slope for step in steps]
        for p, q in itertools.product(
            list_candidates(p_interval, p_grid), list_candidates(q_interval, q_grid)
        ):
            yield (2 * self.g - p + q) / (p + q)

    def has_near_optimum(self, f, unit, within):
        """Return whether one optimum satisfies every condition of a pass for the exact values `f`."""
        unit = Fraction(unit)
        within = Fraction(within)
        return any(
            self.satisfies_conditions(f, optimal_f, unit, within)
            for optimal_f in self.iter_optima(f, unit, within)
        )

    def satisfies_conditions(self, f, optimal_f, unit, within):
        problem = self.problem
        y = to_fractions(problem.y)
        origin = median(y) if problem.is_regression else 0
        for value, optimal_value in zip(f, optimal_f, strict=True):
            if abs(value - optimal_value) > within * max(unit, abs(optimal_value - origin)):
                return False
        if not problem.is_regression:
            is_changed = find_changed_labels(f, optimal_f)
            return all(
                is_changed[rows].sum() < max(3, len(is_changed[rows]) / 100)
                for rows in (*self.row_sets, slice(None))
            )
        deviation = median(abs(y - origin)) or unit
        scale = max(median(abs(y - optimal_f[: problem.n])), Fraction(problem.epsilon), deviation / 50)
        return all(np.mean((f - optimal_f)[rows] ** 2) <= (within * scale) ** 2 for rows in self.row_sets)

    def count_fewest_changes(self, f, rows):
        return min(find_changed_labels(f, values)[rows].sum() for values in self.iter_label_patterns())


def find_changed_labels(f, optimal_f):
    return ((f > 0) != (optimal_f > 0)) & (optimal_f != 0)

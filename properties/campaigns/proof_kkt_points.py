"""Check the bounds for rounded and conditionally semidefinite Gram matrices against every KKT point.

    python -m properties.campaigns.proof_kkt_points [PROBLEM_COUNT]

The KKT points of tiny problems are enumerated in rationals, with no code of svmqp/proof.
"""

import itertools
import math
import sys
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from svmqp import Problem, proof
from svmqp.proof.anchoring import choose_anchor
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.interval import to_rationals

to_fractions = np.frompyfunc(Fraction, 1, 1)


class KktPoint(NamedTuple):
    """`level` is ρ in nu-SVC and ε in nu-SVR."""

    coef: np.ndarray
    bias: Fraction
    level: Fraction
    objective: Fraction


def solve_linear_system(rows):
    """Solve the system with the augmented matrix `rows` exactly. Return None if it is singular."""
    rationals = [[fmpq(*Fraction(entry).as_integer_ratio()) for entry in row] for row in rows]
    try:
        solution = fmpq_mat([row[:-1] for row in rationals]).solve(fmpq_mat([row[-1:] for row in rationals]))
    except ZeroDivisionError:
        return None
    return np.array([Fraction(int(entry.p), int(entry.q)) for entry in solution.entries()])


class ExactDual:
    """The KKT conditions, in the unknowns β, b and the level. A row's state is (sign, is_at_limit)."""

    def __init__(self, problem):
        self.problem = problem
        self.gram = to_fractions(problem.gram())
        self.costs = to_fractions(problem.weights) * Fraction(1 if problem.is_hard else problem.C)
        self.has_box = problem.loss == "linear" and not problem.is_hard
        self.has_level = problem.formulation in ("nu-svc", "nu-svr")
        self.targets = to_fractions(problem.y) * (problem.formulation not in ("nu-svc", "one-class"))
        self.nu_total = Fraction(problem.nu or 0) * self.costs.sum()
        self.curvatures = self.costs * 0
        if problem.loss == "squared" and not problem.is_hard:
            self.curvatures = np.array([cost and 1 / (2 * cost) for cost in self.costs])

    def list_signs(self, row):
        if not self.costs[row]:
            return []
        return [1, -1] if self.problem.is_regression else [int(self.problem.y[row])]

    def build_slope(self, row, sign):
        """Return the coefficients of the dual's slope in |β_row|, and then its constant term."""
        problem = self.problem
        coefficients = -sign * self.gram[row]
        coefficients[row] -= sign * self.curvatures[row]
        level_coefficient = {"nu-svc": 1, "nu-svr": -1}.get(problem.formulation, 0)
        constant = sign * self.targets[row] - Fraction(problem.epsilon)
        return np.array([*coefficients, -sign, level_coefficient, constant])

    def solve_states(self, states):
        problem = self.problem
        equations = []
        for row, (sign, is_at_limit) in enumerate(states):
            if sign and not is_at_limit:
                *coefficients, constant = self.build_slope(row, sign)
                equations.append([*coefficients, -constant])
            else:
                equations.append([int(column == row) for column in range(problem.n + 2)])
                equations[-1].append(sign * self.costs[row])
        total = self.nu_total if problem.formulation == "one-class" else 0
        bias_equations = {
            "free": [1] * problem.n + [0, 0, total],
            "none": [0] * problem.n + [1, 0, 0],
            "penalised": [Fraction(problem.bias_scale) ** 2] * problem.n + [-1, 0, 0],
        }
        equations.append(bias_equations[problem.bias])
        if self.has_level:
            equations.append([*(sign for sign, _ in states), 0, 0, self.nu_total])
        else:
            equations.append([0] * problem.n + [0, 1, 0])
        return solve_linear_system(equations)

    def satisfies_inequalities(self, unknowns):
        for row, cost in enumerate(self.costs):
            for sign in self.list_signs(row):
                slope = self.build_slope(row, sign) @ np.append(unknowns, 1)
                is_at_limit = self.has_box and sign * unknowns[row] == cost
                if (slope > 0 and not is_at_limit) or (slope < 0 and sign * unknowns[row] > 0):
                    return False
        return unknowns[-1] >= 0 and not (self.has_box and any(abs(unknowns[:-2]) > self.costs))

    def compute_objective(self, coef):
        problem = self.problem
        quadratic = coef @ self.gram @ coef + self.curvatures @ (coef * coef)
        if problem.bias == "penalised":
            quadratic += (Fraction(problem.bias_scale) * coef.sum()) ** 2
        return self.targets @ coef - Fraction(problem.epsilon) * abs(coef).sum() - quadratic / 2

    def list_kkt_points(self):
        """Return the KKT points that are the only solution of their active set's equations."""
        limit_states = (False, True) if self.has_box else (False,)
        row_states = [
            [(0, False), *itertools.product(self.list_signs(row), limit_states)]
            for row in range(self.problem.n)
        ]
        points = []
        for states in itertools.product(*row_states):
            unknowns = self.solve_states(states)
            if unknowns is None or any(sign * unknowns[row] < 0 for row, (sign, _) in enumerate(states)):
                continue
            if self.satisfies_inequalities(unknowns):
                points.append(KktPoint(unknowns[:-2], *unknowns[-2:], self.compute_objective(unknowns[:-2])))
        return points


def generate_problem(rng):
    """Return a precomputed problem, and the kernel values of three new rows."""
    formulation = rng.choice(["svc", "svc", "svr", "nu_svc", "nu_svr", "one_class"])
    n = int(rng.integers(2, 5 if formulation.endswith("svr") else 6))
    rows = rng.normal(size=(n + 3, rng.integers(1, 3)))
    rows[1] = rng.choice([rows[0], rows[0] + 1e-4, rows[1], rows[1]])
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    kernel_values = rng.choice([rows @ rows.T, np.exp(-1e-3 * distances**2), -distances, -(distances**2)])
    offsets = rng.choice([0, 0, 3]) * rng.normal(size=n + 3)
    kernel_values = kernel_values + (offsets[:, None] + offsets)
    noise = rng.choice([0, 1e-6, 1e-6]) * rng.normal(size=kernel_values.shape)
    kernel_values = (
        (kernel_values * (1 + noise + noise.T)).astype(rng.choice(["f4", "f4", "f8"])).astype(float)
    )
    gram = np.triu(kernel_values[:n, :n]) + np.triu(kernel_values[:n, :n], 1).T

    options = {"kernel": "precomputed", "weights": np.append([1, 1], rng.choice([0, 0.5, 1, 1, 3], n - 2))}
    if formulation in ("svc", "svr", "nu_svr"):
        options["C"] = 10 ** rng.uniform(-1, 7)
    if formulation in ("svc", "svr"):
        options["C"] = rng.choice([options["C"], math.inf], p=[0.8, 0.2])
        options["bias"] = str(rng.choice(["free", "free", "free", "none", "penalised"]))
        options["loss"] = str(rng.choice(["linear", "linear", "squared"]))
    else:
        options["nu"] = rng.uniform(0.05, 0.6)
    if formulation == "svr":
        options["epsilon"] = rng.choice([0, 0.1])
    if formulation.endswith("svr"):
        options["y"] = rng.choice([1, 1e-6]) * rng.normal(size=n)
    elif formulation != "one_class":
        options["y"] = np.append([1, -1], rng.choice([1, -1], n - 2))
    return getattr(Problem, formulation)(gram, **options), kernel_values[n:, :n]


def add_large_noise(problem, rng):
    """Return a clearly indefinite problem, and a Mercer result with its smallest shift.

    The bounds hold for a shift of any size, and only a large one makes each of their terms matter.
    """
    noise = 10 ** rng.uniform(-3, 0) * rng.normal(size=(problem.n, problem.n))
    gram = problem.gram() + (noise + noise.T)
    problem = problem.replace(X=gram)
    if not (problem.is_hard or problem.formulation in ("nu-svc", "one-class")):
        problem = problem.replace(C=10 ** rng.uniform(-1.5, 2))
    anchor = None
    matrix = gram
    if problem.bias == "free" and rng.random() < 0.5:
        anchor = choose_anchor(problem)
        offsets = gram[anchor.row] - (gram[anchor.row, anchor.row] + anchor.constant) / 2
        matrix = gram - offsets[:, None] - offsets
    shift = max(-float(np.linalg.eigvalsh(matrix)[0]), 0.0) + 1e-9
    return problem, proof.MercerResult(
        True, shift, entry_excess=float(abs(gram).max()) + shift, anchor=anchor
    )


def contains(endpoints, values):
    """Return whether the float `endpoints` enclose the exact `values`."""
    lower, upper = np.broadcast_arrays(*endpoints, values)[:2]
    return all(float(lo) <= value <= float(hi) for lo, value, hi in zip(lower, values, upper, strict=True))


def compute_squared_distance(bounds, norm, point):
    """Return the squared distance in `norm` to `point` from the candidate, balanced on any anchor."""
    problem = bounds.problem
    change = point.coef - to_fractions(bounds.candidate.coef.astype(float))
    if norm.anchor is not None:
        change[norm.anchor.row] -= change.sum()
    squared_distance = change @ (to_fractions(problem.gram()) @ change + to_fractions(norm.shifts) * change)
    if problem.bias == "penalised":
        squared_distance += (Fraction(problem.bias_scale) * change.sum()) ** 2
    return squared_distance


def list_false_claims(bounds, points, new_rows):
    """Return the names of the claims of `bounds` that some point of `points` contradicts.

    Also return whether the enclosure of f is finite.
    """
    problem = bounds.problem
    errors = proof.compute_error_bounds(bounds, bounds.upper)
    all_rows = np.vstack([problem.gram(), new_rows])
    candidate_products = to_fractions(problem.gram()) @ to_fractions(bounds.candidate.coef.astype(float))

    def enclose_all_rows(enclose):
        return np.hstack([enclose(None).to_floats(), enclose(new_rows).to_floats()])

    values = enclose_all_rows(lambda X: errors.enclose_values(X, with_bias=True))
    products = enclose_all_rows(lambda X: errors.enclose_values(X, with_bias=False))
    false_claims = []
    for point in points:
        exact_products = to_fractions(all_rows) @ point.coef
        claims = {"upper": point.objective <= bounds.upper}
        # With C = inf and a shift, the enclosures cover the multipliers up to four times the dual objective.
        if not (problem.is_hard and bounds.mercer.shift and max(abs(point.coef)) > 4 * bounds.dual):
            claims |= {
                "values": contains(values, exact_products + point.bias),
                "products": contains(products, exact_products),
                "bias": contains(errors.bias_interval, [point.bias]),
                "distance": errors.distance == math.inf
                or compute_squared_distance(bounds, errors.norm, point) <= Fraction(errors.distance) ** 2,
                "inactive": not any(point.coef[errors.inactive]),
            }
            if errors.norm.anchor is None:
                changes = abs(exact_products[: problem.n] - candidate_products)
                claims["value_errors"] = contains((0, errors.value_errors), changes)
        false_claims += [name for name, is_true in claims.items() if not is_true]
    return false_claims, bool(np.isfinite(values).all())


def generate_candidates(problem, points, rng):
    """Yield (candidate, bits) near some of the KKT points."""
    for point in (points[index] for index in rng.permutation(len(points))[:2]):
        for noise in (0, 10 ** rng.uniform(-9, 0)):
            coef = point.coef.astype(float)
            coef = coef + noise * abs(coef).max() * rng.normal(size=problem.n) * (problem.weights > 0)
            fields = (coef, float(point.bias) * (1 + noise * rng.normal()), float(point.level))
            yield Candidate(*fields), proof.FLOAT64
            if rng.random() < 0.3:
                yield Candidate(*map(to_rationals, fields)), proof.EXACT


@np.errstate(all="ignore")
def run_campaign(seeds):
    """Return counts of what was checked, and a (seed, claim) pair for each false claim."""
    counts = Counter()
    failures = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        problem, new_rows = generate_problem(rng)
        if seed % 2:
            problem, mercer = add_large_noise(problem, rng)
        else:
            mercer = proof.mercer(problem)
        if not mercer.valid:
            continue
        points = ExactDual(problem).list_kkt_points()
        counts["conditional problems"] += mercer.anchor is not None
        counts["shifted problems"] += mercer.shift > 0
        counts["problems with several KKT points"] += len({point.objective for point in points}) > 1
        for candidate, bits in generate_candidates(problem, points, rng):
            bounds = ObjectiveBounds(problem, candidate, bits)
            if seed % 2:
                bounds.mercer = mercer
            false_claims, is_finite = list_false_claims(bounds, points, new_rows)
            counts["candidates"] += 1
            counts["finite enclosures"] += is_finite
            failures += [(seed, claim) for claim in false_claims]
    return counts, failures


def main():
    counts, failures = run_campaign(range(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000))
    print(dict(counts))
    print(f"{len(failures)} false claims: {failures[:20]}")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())

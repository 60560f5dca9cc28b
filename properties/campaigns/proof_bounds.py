"""Compare the float64 and double-double bounds with exact or 1024-bit ones, on generated candidates.

    python -m properties.campaigns.proof_bounds CANDIDATE_COUNT

Each candidate's enclosures of the optimal decision values are also compared with a solve to 40 digits.
The exit code is 1 if any bound is contradicted.
"""

import sys
from collections import Counter
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from svmqp import InputError, Solution, kernels, smo, solve
from svmqp.base import inner_products
from svmqp.base.inputs import to_dense
from svmqp.proof import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64, compute_error_bounds, interval, sums
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.interval import round_down, round_up
from svmqp.reference.assessment import compute_bounds
from tests.support.hostile_problems import make_hostile_problem
from tests.support.intervals import are_overlapping


class ReferenceEnclosures(NamedTuple):
    """`enclose_optimal_values` of a solve to 40 digits, and that solve's upper bound on the objective."""

    new_rows: np.ndarray
    enclosures: list
    upper: Bound


class Contradiction(NamedTuple):
    seed: int
    candidate_kind: str
    bits: int
    quantity: str


def make_scaled_problem(rng, seed):
    """Return a hostile problem. In half of them, X, the targets, C and γ are scaled by 1e-150 to 1e150."""
    problem = make_hostile_problem(seed, sizes=(2, 3, 4, 6, 9))
    if rng.random() < 0.5:
        return problem
    exponents = rng.uniform(-150, 150, 4) * (rng.random(4) < 0.6)
    feature_scale, target_scale, cost_scale, gamma_scale = 10.0**exponents
    changes = {"X": problem.X * feature_scale}
    if problem.is_regression:
        changes["y"] = problem.y * target_scale
    if problem.formulation == "epsilon-svr":
        changes["epsilon"] = problem.epsilon * target_scale
    if "C" in problem.parameters:
        changes["C"] = problem.C * cost_scale
    if hasattr(problem.kernel, "gamma"):
        if rng.random() < 0.6:
            gamma_scale = feature_scale**-2
        changes["kernel"] = {**problem.kernel.to_dict(), "gamma": problem.kernel.gamma * gamma_scale}
    return problem.replace(**changes)


def solve_approximately(problem):
    """Return SMO's (coef, bias) with only finite numbers, or zeros if SMO refuses the problem."""
    try:
        solution = smo.solve(problem, tol=1e-13, max_iter=2000)
    except InputError:
        return np.zeros(problem.n), 0.0
    return np.nan_to_num(solution.coef), float(np.nan_to_num(solution.bias))


def make_candidates(rng, problem):
    """Return optimal, perturbed and random candidates, by kind."""
    coef, bias = solve_approximately(problem)
    scale = 10.0 ** rng.choice([0, rng.uniform(-150, 150)])
    noise_factors = 1 + 10.0 ** rng.uniform(-16, -1) * rng.normal(size=problem.n)
    random_coef = rng.normal(size=problem.n) * scale
    solutions = {
        "optimal": Solution(coef=coef, bias=bias),
        "noisy": Solution(coef=np.nan_to_num(coef * noise_factors), bias=bias),
        "random": Solution(coef=random_coef, bias=rng.normal() * scale),
        "cancelling": Solution(coef=random_coef - random_coef.mean()),
    }
    is_linear = isinstance(problem.kernel, kernels.Linear)
    if is_linear:
        solutions["w"] = Solution(w=np.nan_to_num(problem.X.T @ coef), bias=bias)
    candidates = {kind: compute_bounds(problem, solution).candidate for kind, solution in solutions.items()}
    if is_linear:
        candidates["w and multipliers"] = replace(candidates["noisy"], w=candidates["w"].w)
    return candidates


def find_contradictions(bounds):
    """Return the names of the quantities of the float `bounds` that exact arithmetic contradicts."""
    exact = ObjectiveBounds(bounds.problem, bounds.candidate, EXACT)
    min_upper = min(round_down(exact.objective.get_endpoints()[0]), exact.upper)
    is_contradicted = {
        "values": not are_overlapping(bounds.products.values, exact.products.values),
        "norm": not are_overlapping(bounds.products.norm_squared, exact.products.norm_squared),
        "objective": not are_overlapping(bounds.objective, exact.objective),
        "gap terms": not are_overlapping(bounds.gap_terms, exact.gap_terms),
        "weak duality, in exact arithmetic": exact.lower > exact.upper,
        "lower": bounds.dual > round_up(exact.dual),
        "upper": not bounds.problem.is_hard and bounds.upper < min_upper,
        "weak duality": bounds.lower > exact.upper or bounds.upper < exact.lower,
    }
    return [quantity for quantity in is_contradicted if is_contradicted[quantity]]


def solve_reference(rng, problem):
    """Return the enclosures of a solve to 40 digits, or None if it proves no upper bound."""
    X = to_dense(problem.X)
    new_rows = X * (1 + rng.choice([1e-9, 0.3]) * rng.normal(size=X.shape))
    bounds = solve(problem, gap=1e-40, time_limit=3).bounds
    if bounds is None or not bounds.upper < np.inf or not np.isfinite(new_rows).all():
        return None
    return ReferenceEnclosures(new_rows, enclose_optimal_values(bounds, new_rows, bounds.upper), bounds.upper)


def enclose_optimal_values(bounds, new_rows, upper):
    """Return (lo, hi) on the training rows and on `new_rows`, each without and with the bias."""
    error_bounds = compute_error_bounds(bounds, upper)
    return [
        error_bounds.enclose_values(rows, with_bias).to_floats()
        for rows in (None, new_rows)
        for with_bias in (False, True)
    ]


def are_disjoint(enclosures, reference_enclosures):
    """Return whether some interval of `enclosures` does not intersect its reference interval."""
    return any(
        np.any((lo > reference_hi) | (hi < reference_lo))
        for (lo, hi), (reference_lo, reference_hi) in zip(enclosures, reference_enclosures, strict=True)
    )


@contextmanager
def force_large_problem_paths():
    """Make a small problem take the code paths for long arrays, many features and several tiles."""
    with (
        patch.multiple(sums, _MAX_DIFFERENCE_FEATURES=0, _TILE_ROWS=2),
        patch.multiple(inner_products, _BLOCK_FEATURES=2, _MIN_COMMON_DENSITY=0.7),
        patch.object(interval, "_MIN_COMPILED_SIZE", 1),
    ):
        yield


def check_candidate(problem, candidate, bits, reference, counts):
    """Return the contradicted quantities, and update `counts`. `reference` may be None."""
    bounds = ObjectiveBounds(problem, candidate, bits)
    quantities = find_contradictions(bounds)
    counts["finite" if np.isfinite([bounds.lower, bounds.upper]).all() else "infinite"] += 1
    if reference is not None and candidate.coef is not None:
        enclosures = enclose_optimal_values(bounds, reference.new_rows, reference.upper)
        counts["finite enclosures"] += int(np.isfinite(enclosures).all())
        if are_disjoint(enclosures, reference.enclosures):
            quantities.append("enclosure")
    return quantities


@np.errstate(all="ignore")
def run_campaign(candidate_count, first_seed=0, solve_every=1):
    """Return the counts of what was checked, and every contradiction.

    One problem in `solve_every` is also solved to 40 digits.
    """
    counts = Counter()
    contradictions = []
    seed = first_seed
    while counts["candidates"] < candidate_count:
        rng = np.random.default_rng([seed, 1])
        problem = make_scaled_problem(rng, seed)
        if seed % 5 == 0 and np.isfinite(problem.gram() * 4).all():
            problem = problem.to_precomputed()
        reference = solve_reference(rng, problem) if seed % solve_every == 0 else None
        for kind, candidate in make_candidates(rng, problem).items():
            bits = DOUBLE_DOUBLE_SUMS if rng.random() < 0.3 else FLOAT64
            with force_large_problem_paths() if seed % 2 else nullcontext():
                quantities = check_candidate(problem, candidate, bits, reference, counts)
            counts.update(["candidates", kind])
            contradictions += [Contradiction(seed, kind, bits, quantity) for quantity in quantities]
        seed += 1
    return counts, contradictions


def main():
    counts, contradictions = run_campaign(int(sys.argv[1]))
    print(dict(counts), f"{len(contradictions)} contradictions", *contradictions, sep="\n")
    return int(bool(contradictions))


if __name__ == "__main__":
    sys.exit(main())

"""The fixed and the generated problems on which the laws are checked."""

import numpy as np
from hypothesis import note
from hypothesis import strategies as st
from scipy.optimize import linprog

from properties.laws.example_counts import assume_with_reason
from svmqp.suite import strategies
from tests.support.example_problems import PROBLEM_KINDS, make_example_problem

ALL_KINDS = tuple(PROBLEM_KINDS)
HARD_KINDS = ("hard-margin", "hard-tube")
SOFT_KINDS = tuple(kind for kind in ALL_KINDS if kind not in HARD_KINDS)
NU_KINDS = ("nu-svc", "nu-svr", "one-class")

# Values of the `features` of `strategies.problems`. The data features keep the linear loss and the free bias.
DATA_FEATURES = ("weights", "sparse", "labels")
ALL_FEATURES = (*DATA_FEATURES, "squared", "bias-none", "bias-penalised")
MERCER_KERNELS = tuple(name for name in strategies.KERNELS if name != "sigmoid")

_EXAMPLE_ROW_COUNT = 20
EXAMPLE_WEIGHTS = [1, 2, 0.5, 1, 0] * 4

_SEEDS = st.integers(0, 2**16)
_MAX_GRAM_DIAGONAL = 1e3
# The bounds on b and on each entry of w within which a margin or tube must exist.
_MODERATE_BOUNDS = (-30, 30)


def make_problem_strategy(
    kind, features=ALL_FEATURES, kernels=MERCER_KERNELS, corners=None, min_rows=3, max_rows=24
):
    """Return a strategy of well-scaled problems of `kind`. See `strategies.problems` for the options."""
    formulation, is_hard = PROBLEM_KINDS[kind]
    soft_problems = strategies.problems(
        formulation,
        kernels=kernels,
        features=features,
        corners=corners,
        min_rows=min_rows,
        max_rows=max_rows,
        tame=True,
    )
    if is_hard:
        return st.builds(_make_hard_problem, soft_problems, _SEEDS)
    return soft_problems


def _make_hard_problem(problem, seed):
    """Return `problem` with C = ∞, and with the targets of a random function that its kernel can express."""
    f = problem.gram() @ np.random.default_rng(seed).normal(size=problem.n)
    if problem.is_regression:
        return problem.replace(C="inf", y=f / (np.abs(f).max() or 1), epsilon=0.1 + seed % 4 / 10)
    has_weight = problem.weights > 0
    threshold = 0.0
    if problem.bias != "none":
        sorted_values = np.sort(f[has_weight])
        widest_gap_index = np.diff(sorted_values).argmax()
        threshold = sorted_values[widest_gap_index : widest_gap_index + 2].mean()
    y = np.where(f > threshold, 1, -1)
    has_one_class = np.ptp(y[has_weight]) == 0
    if has_one_class:
        y = problem.y
    return problem.replace(C="inf", y=y)


def draw_problem_and_rng(data, strategy):
    """Draw a problem that has a well-conditioned optimum, and a random generator for the law's use."""
    problem = data.draw(strategy)
    note(f"Problem.from_dict({problem.to_dict()})")
    assume_with_reason(
        problem.compute_gram_diagonal().max() <= _MAX_GRAM_DIAGONAL,
        "the kernel's values are far from unit scale",
    )
    assume_with_reason(
        _has_moderate_solution(problem), "a linear program finds no margin or tube with a w of moderate size"
    )
    return problem, np.random.default_rng(data.draw(_SEEDS))


def _has_moderate_solution(problem):
    """Return whether a hard margin, a hard tube or nu-SVC's margin exists with a w of moderate size.

    A linear program decides, so that no solver under test selects the examples on which it is tested.
    """
    if not (problem.is_hard or problem.formulation == "nu-svc"):
        return True
    problem = problem.select_rows(np.flatnonzero(problem.weights))
    eigenvalues, eigenvectors = np.linalg.eigh(problem.gram())
    kernel_scale = problem.compute_gram_diagonal().max() or 1
    Phi = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0) / kernel_scale)
    bias_column = np.full(problem.n, float(problem.bias != "none"))
    design_matrix = np.column_stack([Phi, bias_column])  # f = design_matrix @ (w, b)
    if problem.is_regression:
        return _has_tube(problem, design_matrix)
    return _has_margin(problem, design_matrix)


def _has_tube(problem, design_matrix):
    """Return whether |y − f| <= 0.99 ε is feasible."""
    variable_count = problem.n + 1
    A_ub = np.vstack([design_matrix, -design_matrix])
    b_ub = np.concatenate([problem.y, -problem.y]) + 0.99 * problem.epsilon
    return linprog(np.zeros(variable_count), A_ub, b_ub, bounds=[_MODERATE_BOUNDS] * variable_count).success


def _has_margin(problem, design_matrix):
    """Return whether y f >= 1 − ξ is feasible with Σ s ξ <= ν S / 2.

    nu-SVC's objective gains ν S from a margin of 1, and the slacks may cost at most half of that. A hard
    margin has ν = 0, and thus no slack.
    """
    n = problem.n
    A_ub = np.block([[-problem.y[:, None] * design_matrix, -np.eye(n)], [np.zeros(n + 1), problem.weights]])
    b_ub = np.append(-np.ones(n), problem.nu * problem.weights.sum() / 2)
    bounds = [_MODERATE_BOUNDS] * (n + 1) + [(0, None)] * n
    return linprog(np.zeros(2 * n + 1), A_ub, b_ub, bounds=bounds).success


def make_fixed_problems(kind, strategy_options):
    """Return weighted example problems of `kind`, in which every constraint and objective term matters.

    There are none if `strategy_options` restrict the kernels, the corner cases or the number of rows.
    """
    if strategy_options.get("kernels") or strategy_options.get("corners"):
        return []
    if strategy_options.get("max_rows", _EXAMPLE_ROW_COUNT) < _EXAMPLE_ROW_COUNT:
        return []
    variants = _list_variants(kind, strategy_options.get("features", ALL_FEATURES))
    return [make_example_problem(kind, weights=EXAMPLE_WEIGHTS, **variant) for variant in variants]


def _list_variants(kind, features):
    """Return the changes to the example problem of `kind` that exercise `features`."""
    if kind == "nu-svr":
        return [{"C": 0.7}, {"C": 50, "nu": 0.95}]  # the second has ε = 0
    variants = [{}]
    if kind in NU_KINDS:
        return variants
    if kind == "c-svc":
        variants.append({"kernel": "linear"})  # rows of both classes then lie outside the margin
    quadratic_terms = {}
    if "squared" in features:
        quadratic_terms["loss"] = "squared"
    if "bias-penalised" in features:
        quadratic_terms |= {"bias": "penalised", "bias_scale": 0.5}
    if quadratic_terms:
        variants.append(quadratic_terms)
    if "bias-none" in features:
        variants.append({"bias": "none"})
    return variants

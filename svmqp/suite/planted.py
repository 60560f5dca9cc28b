"""Problems of any size whose optimum is known by construction, for sizes at which solving is too expensive.

For regression, the multipliers are chosen first, and the targets are made to satisfy the optimality
conditions. For classification and one-class problems, a small core problem is solved with a proof, and
rows are added that leave its solution optimal.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from svmqp import kernels, proof
from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem, Solution
from svmqp.core.formulations import FORMULATIONS, get_formulation
from svmqp.reference.driver import solve

_CORE_ROW_COUNT = 32
_CORE_GAP = 1e-12
_MAX_SUPPORT_ROWS = 512
# Added rows are at least this relative distance from the margin, so rounding cannot change their roles.
_MARGIN_CLEARANCE = 1e-3
# This fraction of the added rows come in conflicting pairs, where the loss allows such pairs.
_PAIRED_FRACTION = 0.25
_MAX_CORE_ATTEMPTS = 12
_MAX_SAMPLING_ROUNDS = 50
_MIN_CORE_NU = 1e-5
_CLASS_OFFSET = 1.25  # the distance of each class's centre from the origin
_GRID_STEPS_PER_UNIT = 256
_PLANTED_NU_SVR_EPSILON = 0.125
_PLANTED_FREE_BIAS = 0.5
_MIN_RELATIVE_PIVOT = 1e-3


class Planted(NamedTuple):
    """A problem with its known optimum.

    Attributes
    ----------
    problem : Problem
        The generated problem.
    solution : Solution
        An optimal solution.
    objective : float
        The primal minimum, with a relative error of about 1e-9 or less.
    """

    problem: Problem
    solution: Solution
    objective: float


def plant(
    seed: int | np.random.Generator = 0,
    formulation: str = "c-svc",
    kernel: str | kernels.Kernel = "linear",
    n: int = 1000,
    *,
    d: int = 4,
    **options: Any,
) -> Planted:
    """Generate a problem with a known optimum, in time and memory linear in `n`.

    Parameters
    ----------
    seed : int or numpy.random.Generator, default: 0
        Determines the problem.
    formulation : str, default: "c-svc"
        "c-svc", "nu-svc", "epsilon-svr", "nu-svr" or "one-class".
    kernel : str or Kernel, default: "linear"
        A positive semidefinite kernel, or the name of one.
    n : int, default: 1000
        The number of rows, at least 4.
    d : int, default: 4
        The number of features.
    **options
        The arguments C, epsilon, loss, bias and bias_scale of `Problem`. ν follows from the planted
        multipliers, so it cannot be chosen.

    Returns
    -------
    Planted
        The named tuple (problem, solution, objective).

    Raises
    ------
    InputError
        If an argument is invalid, or the kernel is indefinite or too narrow.
    """
    formulation = inputs.validate_choice("formulation", formulation, FORMULATIONS)
    n = inputs.validate_integer("n", n, minimum=4, maximum=limits.MAX_ROWS)
    d = inputs.validate_integer("d", d, minimum=1, maximum=limits.MAX_DENSE_ENTRIES // n)
    inputs.validate_keys("plant", options, ("C", "epsilon", "loss", "bias", "bias_scale"))
    if not isinstance(seed, np.random.Generator):
        inputs.validate_integer("seed", seed, minimum=0, maximum=2**64)
    rng = np.random.default_rng(seed)
    if kernel in ("precomputed", kernels.Precomputed()):
        limits.enforce_limit("rows of a stored Gram matrix", n, limits.MAX_STORED_GRAM_ROWS)
        planted = plant(rng, formulation, "rbf", n, d=d, **options)
        return planted._replace(problem=planted.problem.to_precomputed())
    # The template validates and carries the parameters. Its data is a placeholder.
    X = _draw_rows(rng, 4, d)
    template = Problem(formulation, X, [-1, 1, -1, 1], kernel=_resolve_kernel(kernel, d), **options)
    plant_optimum = _plant_regression if template.is_regression else _plant_from_core
    planted = plant_optimum(rng, template, n)
    _require_valid_kernel(planted.problem)
    return planted


def _resolve_kernel(kernel: str | kernels.Kernel, d: int) -> str | kernels.Kernel:
    """If `kernel` is the name of a kernel with a γ, return that kernel with γ = 1 / `d`."""
    match kernel:
        case "rbf":
            return kernels.RBF(1 / d)
        case "laplacian":
            return kernels.Laplacian(1 / d)
        case "poly":
            return kernels.Polynomial(gamma=1 / d, coef0=1, degree=3)
    return kernel


def _require_valid_kernel(problem: Problem) -> None:
    if not proof.mercer(problem).valid:
        raise InputError(
            f"kernel {problem.kernel.name} is not proved positive semidefinite on these rows, so a planted "
            "solution need not be optimal; use a valid kernel"
        )


def _draw_rows(
    rng: np.random.Generator, row_count: int, d: int, labels: FloatArray | float = 0.0
) -> FloatArray:
    """Return normal rows, shifted in the direction of their labels.

    The entries lie on a binary grid, which float32 and text files represent exactly.
    """
    X = rng.normal(size=(row_count, d)) + np.reshape(labels, (-1, 1)) * _CLASS_OFFSET / np.sqrt(d)
    return np.round(X * _GRID_STEPS_PER_UNIT) / _GRID_STEPS_PER_UNIT


def _plant_regression(rng: np.random.Generator, template: Problem, n: int) -> Planted:
    """Choose the multipliers, and then the targets that make them optimal."""
    C = template.C
    has_variable_epsilon = get_formulation(template).has_variable_epsilon
    epsilon = _PLANTED_NU_SVR_EPSILON if has_variable_epsilon else template.epsilon
    problem = template.replace(X=_draw_rows(rng, n, template.d), y=np.zeros(n))
    coef = _draw_regression_coef(rng, problem)
    solution = Solution(coef=coef, bias=_choose_regression_bias(problem, coef))
    f = solution.decision_function(problem)

    if problem.loss == "linear" and not problem.is_hard:
        # Only a row whose multiplier is at the bound may lie outside the tube.
        slack = (np.abs(coef) == C) * rng.integers(1, 17, n) / 16
        loss = C * slack.sum()
    else:
        slack = np.abs(coef) / (2 * C)
        loss = 0.0 if problem.is_hard else C * (slack @ slack)
    inside_residuals = epsilon * rng.integers(-15, 16, n) / 16
    y = f + np.where(coef == 0, inside_residuals, np.sign(coef) * (epsilon + slack))

    # A free bias drops out of coef·f, because Σ coef = 0. A penalised one contributes exactly its penalty.
    objective = float(coef @ f / 2 + loss)
    if has_variable_epsilon:
        multiplier_sum = np.abs(coef).sum()
        nu = multiplier_sum / (C * n)
        return Planted(problem.replace(y=y, nu=nu), solution, objective + multiplier_sum * epsilon)
    return Planted(problem.replace(y=y), solution, objective)


def _draw_regression_coef(rng: np.random.Generator, problem: Problem) -> FloatArray:
    """Return feasible coefficients. Half of the nonzero ones are at the bound."""
    n = problem.n
    if problem.is_hard:
        support_rows = _select_independent_rows(problem)
    else:
        support_rows = rng.permutation(n)[: min(n // 2, _MAX_SUPPORT_ROWS)]
    has_free_bias = problem.bias == "free"
    magnitude_count = len(support_rows) // 2 if has_free_bias else len(support_rows)
    magnitudes = np.where(np.arange(magnitude_count) % 2, 1.0, rng.integers(1, 16, magnitude_count) / 16)
    support_coef: FloatArray = magnitudes * rng.choice([1, -1], magnitude_count)
    if has_free_bias:
        support_coef = np.concatenate([support_coef, -support_coef])  # opposite pairs make Σ coef exactly 0
    if not problem.is_hard:
        support_coef = support_coef * problem.C
    coef = np.zeros(n)
    coef[support_rows[: len(support_coef)]] = support_coef
    return coef


def _choose_regression_bias(problem: Problem, coef: FloatArray) -> float:
    if problem.bias == "penalised":
        return problem.bias_scale**2 * coef.sum()
    if problem.bias == "none":
        return 0.0
    return _PLANTED_FREE_BIAS


def _select_independent_rows(problem: Problem) -> np.ndarray:
    """Return rows that are linearly independent in feature space, to lie on the edge of a hard tube.

    With dependent rows, rounding a target could leave no function that fits.
    """
    from scipy.linalg.lapack import dpstrf

    if problem.epsilon == 0:
        raise InputError("epsilon must be above 0 when C is infinite, or rounding makes the tube infeasible")
    gram = problem.gram(slice(_CORE_ROW_COUNT), slice(_CORE_ROW_COUNT))
    if problem.bias != "none":
        gram = gram + gram.diagonal().mean()  # the bias acts as one more feature
    _, pivots, rank, _ = dpstrf(gram, tol=_MIN_RELATIVE_PIVOT * gram.diagonal().max())
    return pivots[:rank] - 1


class _SolvedCore(NamedTuple):
    """A small problem and its proved optimum."""

    problem: Problem
    solution: Solution
    coef: FloatArray
    objective: float


class _AddedRows(NamedTuple):
    X: FloatArray
    y: FloatArray
    coef: FloatArray


def _plant_from_core(rng: np.random.Generator, template: Problem, n: int) -> Planted:
    """Solve a core problem, and extend it to `n` rows without changing w or the bias."""
    core_row_count = min(n, _CORE_ROW_COUNT + n % 2)
    # Each core row has the weight `copy_count`, and becomes that many copies. The count is odd, so that
    # the number of rows left to add is even, and pairs can fill it.
    copy_count = n // (8 * core_row_count) | 1
    is_nu_svc = get_formulation(template).is_divided_by_rho
    for _ in range(_MAX_CORE_ATTEMPTS):
        core = _solve_core(_draw_core(rng, template, core_row_count, copy_count))
        if core is None:
            continue
        if is_nu_svc and np.abs(core.coef).sum() < _MIN_CORE_NU * n:
            continue  # next to the pairs' contribution to ν, the core's would be lost in rounding
        added = _draw_optimum_preserving_rows(rng, core, n - copy_count * core_row_count)
        if added is not None:
            return _assemble_problem(template, core, copy_count, added, rng.permutation(n))
    raise InputError(
        f"too few rows lie outside the margin to plant an optimum with {template.kernel}; "
        "use a larger C or n, a smaller d or a wider kernel"
    )


def _draw_core(rng: np.random.Generator, template: Problem, row_count: int, weight: int) -> Problem:
    y = np.ones(row_count)
    if template.is_classification:
        # C-SVC with C = 1 is equivalent to nu-SVC with ρ = 1, so it serves for both.
        template = template.replace(formulation="c-svc")
        y = np.resize([1.0, -1.0], row_count)
    X = _draw_rows(rng, row_count, template.d, y)
    core = template.replace(X=X, y=y, weights=np.full(row_count, weight))
    _require_valid_kernel(core)
    if core.is_hard:
        # Move each class to its own side of the plane x₀ = 0.
        X = core.X.copy()
        X[:, 0] = core.y * (np.abs(X[:, 0]) + 0.5)
        return core.replace(X=X)
    return core


def _solve_core(problem: Problem) -> _SolvedCore | None:
    """Return the optimum of `problem`, or None if it is not proved or its objective is 0."""
    optimum = solve(problem, gap=_CORE_GAP)
    solution = optimum.solution
    if optimum.status != "optimal" or optimum.upper == 0 or solution is None or solution.coef is None:
        return None
    return _SolvedCore(problem, solution, solution.coef, optimum.upper)


def _draw_optimum_preserving_rows(
    rng: np.random.Generator, core: _SolvedCore, row_count: int
) -> _AddedRows | None:
    """Return `row_count` rows that leave the core's solution optimal, or None if too few are found.

    A row outside the margin has α = 0. Two equal rows inside it with opposite labels both have α = C,
    and cancel in w.
    """
    problem = core.problem
    allows_pairs = problem.is_classification and problem.loss == "linear" and not problem.is_hard
    max_rounds = 1 if allows_pairs else _MAX_SAMPLING_ROUNDS
    outside_X, outside_y, inside_X = _sample_rows_by_margin(rng, core, row_count, max_rounds)
    pair_count = 0
    if allows_pairs:
        required_pair_count = (row_count - len(outside_X) + 1) // 2
        pair_count = min(max(int(_PAIRED_FRACTION * row_count / 2), required_pair_count), len(inside_X))
    single_count = row_count - 2 * pair_count
    if len(outside_X) < single_count:
        return None
    pair_X = inside_X[:pair_count]
    pair_y = np.repeat([1.0, -1.0], pair_count)
    return _AddedRows(
        X=np.concatenate([outside_X[:single_count], pair_X, pair_X]),
        y=np.concatenate([outside_y[:single_count], pair_y]),
        coef=np.concatenate([np.zeros(single_count), problem.C * pair_y]),
    )


def _sample_rows_by_margin(
    rng: np.random.Generator, core: _SolvedCore, row_count: int, max_rounds: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Draw rows until `row_count` lie outside the core's margin, or for `max_rounds` rounds.

    Return the rows outside the margin, their predicted labels, and up to `row_count` / 2 rows inside it.
    """
    problem = core.problem
    sample_size = 2 * row_count + 256
    outside_blocks = []
    label_blocks = []
    for _ in range(max_rounds):
        X = _draw_rows(rng, sample_size, problem.d, rng.choice(problem.y, sample_size))
        f = core.solution.decision_function(problem, X)
        clearance = np.abs(f) - 1 if problem.is_classification else f / abs(core.solution.bias)
        is_outside = clearance > _MARGIN_CLEARANCE
        outside_blocks.append(X[is_outside])
        label_blocks.append(np.sign(f[is_outside]))
        if sum(map(len, outside_blocks)) >= row_count:
            break
    inside_X = X[clearance < -_MARGIN_CLEARANCE][: row_count // 2]
    return np.concatenate(outside_blocks), np.concatenate(label_blocks), inside_X


def _assemble_problem(
    template: Problem, core: _SolvedCore, copy_count: int, added: _AddedRows, order: np.ndarray
) -> Planted:
    def combine_rows(core_values: FloatArray, added_values: FloatArray) -> FloatArray:
        return np.concatenate([np.repeat(core_values, copy_count, axis=0), added_values])[order]

    X = combine_rows(core.problem.X, added.X)
    y = combine_rows(core.problem.y, added.y)
    coef = combine_rows(core.coef / copy_count, added.coef)
    solution = Solution(coef=coef, bias=core.solution.bias)
    if not get_formulation(template).has_rho:
        # A conflicting pair inside the margin has the loss C (1 − f) + C (1 + f) = 2 C, whatever f is.
        return Planted(template.replace(X=X, y=y), solution, core.objective + np.abs(added.coef).sum())
    # In nu-SVC and one-class problems, ν n = Σ α and the optimal objective is −½‖w‖².
    # ν is rounded down, in case it is the largest feasible value.
    nu = math.fsum(np.abs(coef)) / len(order) * (1 - 2.0**-50)
    objective = -float(core.coef @ core.problem.gram() @ core.coef) / 2
    return Planted(template.replace(X=X, y=y, nu=nu), solution, objective)

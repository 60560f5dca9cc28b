"""Generate a problem from a `ProblemSpec`, which fixes some choices and leaves the others random.

γ and C are set relative to the data. A problem at any scale therefore has a kernel that matters, box
constraints that are sometimes active, and an optimum that textbook SMO reaches in reasonable time.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.generation.problem_data import ProblemData
from svmqp.suite.generation.random_kernels import generate_kernel
from svmqp.suite.generation.random_source import RandomSource, round_significant

KERNELS = (
    "linear",
    "poly",
    "rbf",
    "laplacian",
    "precomputed",
    "sigmoid",
    "fourier",
    "bspline",
    "sum",
    "product",
    "tensor",
)
# These features exist only for formulations with `has_variants`.
VARIANTS = ("hard-margin", "squared", "bias-none", "bias-penalised")
FEATURES = ("weights", "sparse", "labels", *VARIANTS)

_LABEL_PAIRS = ((0, 1), (1, 2), ("no", "yes"), (-7, -3), (2, 10))
_TINY_PROBLEM_ROWS = 12
_MEDIUM_PROBLEM_ROWS = 70
_GRAM_SAMPLE_ROWS = 400  # enough to measure the magnitude of the Gram matrix
# At equal relative C, SMO needs about this many times more steps for regression than for classification.
_REGRESSION_STEP_RATIO = 6
# A squared radius below this fraction of the mean squared norm is rounding error.
_MIN_RELATIVE_SQUARED_RADIUS = 1e-12


@dataclass(frozen=True)
class ProblemSpec:
    """The fixed choices of a generated problem. A field that is None is drawn at random.

    Attributes
    ----------
    corners : tuple of str
        Keys of `CORNERS`, applied in order.
    features : frozenset of str
        The members of `FEATURES` that the problem must use. These are capabilities, not columns of X.
    rows, columns : int or None
        The row count and the column count of X, before corner cases and `column_stride` change it.
    density : float
        The fraction of the entries of X that are not 0.
    column_stride : int or None
        For a sparse X, split the columns into three blocks that start this many indices apart.
    relative_C : float or None
        See `ProblemData`. An explicit `C` overrides it.
    relative_gamma : float or None
        γ times the mean squared distance of the rows from their centre.
    feature_scale, feature_offset : float
        X becomes (X + offset) · scale. `target_scale` and `target_offset` do the same to regression targets.
    is_infeasible : bool
        Whether to generate a hard-margin or nu-SVC problem that has no solution.
    """

    formulation: str = "c-svc"
    kernel: str = "linear"
    corners: tuple[str, ...] = ()
    features: frozenset[str] = frozenset()
    rows: int | None = None
    columns: int | None = None
    density: float = 1.0
    column_stride: int | None = None
    degree: int | None = None
    coef0: float | None = None
    relative_C: float | None = None
    C: float | None = None
    relative_gamma: float | None = None
    feature_scale: float = 1.0
    feature_offset: float = 0.0
    target_scale: float = 1.0
    target_offset: float = 0.0
    weight_scale: float = 1.0
    is_infeasible: bool = False


class BaseArrays(NamedTuple):
    """The arrays from which generation starts. For classification, the sign of `y` gives the labels."""

    X: FloatArray
    y: FloatArray
    weights: FloatArray


def generate_problem(spec: ProblemSpec, random: RandomSource, arrays: BaseArrays | None = None) -> Problem:
    """Return a problem that satisfies `spec`. By default, `arrays` are drawn from `random` too."""
    features = spec.features
    if not FORMULATIONS[spec.formulation].has_variants:
        features = features - set(VARIANTS)
    is_hard = "hard-margin" in features

    data = _create_problem_data(spec, random, arrays or _generate_arrays(spec, random))
    for corner_id in spec.corners:
        CORNERS[corner_id].apply(data, random)
    if spec.is_infeasible and is_hard:
        CORNERS["conflicts"].apply(data, random)

    X, kernel = _scale_rows_and_choose_kernel(spec, data, random)
    variant = _generate_variant(features, random)
    must_separate = (data.is_separable or is_hard) and not spec.is_infeasible
    needs_full_gram = must_separate or spec.kernel == "precomputed"
    sample = X if needs_full_gram else X[:_GRAM_SAMPLE_ROWS]
    gram = kernel.compute_block(sample, sample)

    target_std = 1.0
    if data.is_regression:
        target_std = float(data.y.std()) or 1.0
    if must_separate:
        _make_separable(data, gram, target_std, random, has_bias=variant.get("bias") != "none")
    _ensure_two_weighted_rows(data)
    parameters = _compute_parameters(
        spec, data, gram, target_std * spec.target_scale, has_free_bias="bias" not in variant
    )
    if is_hard:
        parameters["C"] = math.inf

    y = _encode_targets(spec, data, random)
    stored_X: Matrix = X
    if spec.kernel == "precomputed":
        stored_X = gram
        kernel = kernels.Precomputed()
    elif "sparse" in features:
        stored_X = _to_sparse(X, spec.column_stride)
    weights = data.weights * spec.weight_scale
    return Problem(spec.formulation, stored_X, y, kernel=kernel, weights=weights, **parameters, **variant)


def compute_squared_radius(gram: FloatArray, is_centred: bool = True) -> float:
    """Return the mean squared distance of the rows in feature space from their centre, or from the origin.

    The result is positive. If the rows coincide it is their mean squared norm, or 1 if that is 0 too.
    """
    mean_squared_norm = float(np.abs(gram.diagonal()).mean())
    squared_radius = mean_squared_norm
    if is_centred:
        squared_radius -= float(gram.mean())
    if squared_radius > _MIN_RELATIVE_SQUARED_RADIUS * mean_squared_norm:
        return squared_radius
    return mean_squared_norm or 1.0


def _generate_arrays(spec: ProblemSpec, random: RandomSource) -> BaseArrays:
    row_ranges = [CORNERS[corner_id].row_range for corner_id in spec.corners]
    n = spec.rows or random.draw_integer(*max(row_ranges, default=(2, _TINY_PROBLEM_ROWS)))
    d = spec.columns or random.draw_option((1, 2, 2, 3, 4, 6))
    uses_integers = n <= _TINY_PROBLEM_ROWS and random.draw_option((True, False))

    X = random.draw_integer_array(3, n, d) if uses_integers else random.draw_normal_array(n, d).round(3)
    if spec.density < 1:
        X = np.where(random.rng.random((n, d)) < spec.density, X, 0.0)

    signal = X @ random.draw_normal_array(d) / math.sqrt(d * spec.density) + np.sin(2 * X[:, -1])
    noise_scale = random.draw_option((0.3, 1.0, 3.0))
    y = signal + noise_scale * random.draw_normal_array(n)
    if FORMULATIONS[spec.formulation].task == "regression":
        decimals = 0 if uses_integers else 3
        y = y.round(decimals) + random.draw_option((0, 2, -3))
    else:
        y = y - np.quantile(y, random.draw_option((0.5, 0.3, 0.7)))

    if uses_integers:
        weights = 2.0 ** random.draw_integer_array(2, n)
    else:
        weights = np.exp(random.draw_normal_array(n)).round(2) + 0.05
    return BaseArrays(X, y, weights)


def _create_problem_data(spec: ProblemSpec, random: RandomSource, arrays: BaseArrays) -> ProblemData:
    formulation = FORMULATIONS[spec.formulation]
    X, y, weights = arrays
    if formulation.task != "regression":
        y = np.where(y > 0, 1.0, -1.0)
    if "weights" not in spec.features:
        weights = np.ones(len(X))
    return ProblemData(
        formulation,
        X,
        y,
        weights,
        relative_C=spec.relative_C or random.draw_log_uniform(-1.5, _get_max_C_exponent(len(X))),
        relative_epsilon=random.draw_log_uniform(-2, -0.2),
        relative_nu=random.draw_integer(2, 19) / 20,
    )


def _get_max_C_exponent(row_count: int) -> float:
    """Return log10 of the largest relative C that is drawn. It falls with size, to bound SMO's steps."""
    if row_count <= _TINY_PROBLEM_ROWS:
        return 2.5
    if row_count <= _MEDIUM_PROBLEM_ROWS:
        return 2
    return 1


def _scale_rows_and_choose_kernel(
    spec: ProblemSpec, data: ProblemData, random: RandomSource
) -> tuple[FloatArray, kernels.Kernel]:
    if data.kernel is not None:
        # A corner case chose this kernel for exactly these rows.
        return data.X, data.kernel
    X = (data.X + spec.feature_offset) * spec.feature_scale
    kernel = generate_kernel(
        spec.kernel, X, random, relative_gamma=spec.relative_gamma, degree=spec.degree, coef0=spec.coef0
    )
    return X, kernel


def _generate_variant(features: frozenset[str], random: RandomSource) -> dict[str, Any]:
    """Return the `loss`, `bias` and `bias_scale` arguments of `Problem` that `features` ask for."""
    variant: dict[str, Any] = {}
    if "squared" in features:
        variant["loss"] = "squared"
    if "bias-penalised" in features:
        variant["bias"] = "penalised"
        variant["bias_scale"] = random.draw_option((1.0, 2.0, 0.5, 5.0))
    elif "bias-none" in features:
        variant["bias"] = "none"
    return variant


def _make_separable(
    data: ProblemData, gram: FloatArray, target_std: float, random: RandomSource, *, has_bias: bool
) -> None:
    """Replace `data.y` with the labels or values of a function that the kernel can express."""
    f = gram @ random.draw_normal_array(data.n)
    if has_bias:
        # Put the decision boundary in the widest gap between consecutive values.
        sorted_f = np.sort(f)
        gap_index = int(np.diff(sorted_f).argmax())
        f = f - sorted_f[gap_index : gap_index + 2].mean()
    if data.is_regression:
        data.relative_epsilon = max(data.relative_epsilon, 0.1)
        noise = 0.5 * data.relative_epsilon * np.tanh(random.draw_normal_array(data.n))
        data.y = (target_std * (f / (np.abs(f).max() or 1.0) + noise)).round(5)
    else:
        data.y = np.where(f > 0, 1.0, -1.0)


def _ensure_two_weighted_rows(data: ProblemData) -> None:
    """Give at least two rows a positive weight and, for classification, different labels."""
    if np.count_nonzero(data.weights) < 2:
        data.weights[-2:] = 1.0
    weighted_rows = np.flatnonzero(data.weights)
    if data.is_classification and np.ptp(data.y[weighted_rows]) == 0:
        data.y[weighted_rows[-1]] *= -1
        data.relative_C = min(data.relative_C, 100.0)  # the rows may no longer be separable


def _compute_parameters(
    spec: ProblemSpec, data: ProblemData, gram: FloatArray, target_scale: float, *, has_free_bias: bool
) -> dict[str, Any]:
    """Return absolute C, ε and ν from the relative values in `data`, as far as the formulation has them."""
    curvature = compute_squared_radius(gram, has_free_bias) * float(data.weights.mean()) * spec.weight_scale
    if data.is_regression and data.n > _TINY_PROBLEM_ROWS:
        curvature *= _REGRESSION_STEP_RATIO
    parameters = {
        "C": spec.C or round_significant(data.relative_C * target_scale / curvature),
        "epsilon": round_significant(data.relative_epsilon * target_scale),
        "nu": _compute_nu(data, spec.is_infeasible),
    }
    return {name: parameters[name] for name in data.formulation.parameters}


def _compute_nu(data: ProblemData, is_infeasible: bool) -> float:
    max_nu = 1.0
    if data.is_classification:
        minority_weight = min(data.weights[data.y == label].sum() for label in (-1, 1))
        max_nu = 2 * minority_weight / data.weights.sum()
    if is_infeasible:
        return min(1.0, round_significant(max_nu + 0.1))
    nu = round_significant(data.relative_nu * max_nu)
    if data.is_classification and nu >= max_nu:
        # At exactly max_nu the margin is not unique, and rounding decides feasibility.
        return round_significant(0.9 * max_nu)
    return nu


def _encode_targets(spec: ProblemSpec, data: ProblemData, random: RandomSource) -> np.ndarray:
    """Return the `y` argument of `Problem`: rescaled targets, or labels that need not be ±1."""
    if data.is_regression:
        return (data.y + spec.target_offset) * spec.target_scale
    if "labels" in spec.features:
        return np.array(random.draw_option(_LABEL_PAIRS))[(data.y > 0).astype(int)]
    return data.y


def _to_sparse(X: FloatArray, column_stride: int | None) -> Matrix:
    from scipy.sparse import csr_array

    matrix = csr_array(X)
    if column_stride is None:
        return matrix
    # If a solver's column index wraps around at a multiple of the stride, it hits another column in use.
    block_width = math.ceil(X.shape[1] / 3)
    block, column = np.divmod(matrix.indices, block_width)
    shape = (len(X), 2 * column_stride + X.shape[1])
    return csr_array((matrix.data, block * column_stride + column, matrix.indptr), shape)

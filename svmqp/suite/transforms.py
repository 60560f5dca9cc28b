"""Transforms of a problem whose effect on the optimum is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.core import Problem, Solution, formulations

_MAX_ROW_COPIES = 4


@dataclass(frozen=True)
class TransformedProblem:
    """A transformed problem, and how its optimum relates to the original's optimum.

    Attributes
    ----------
    problem : Problem
        The transformed problem.
    points : matrix
        The original rows, in the representation that the transformed problem uses.
    factor : float
        The optimal objective is `factor` times the original's optimal objective.
    gain, shift : float
        For each optimal decision function f of the original, `gain` · f + `shift` is optimal on `points`.
    """

    problem: Problem
    points: Matrix
    factor: float = 1.0
    gain: float = 1.0
    shift: float = 0.0

    def compute_original_values(self, solution: Solution) -> FloatArray:
        """Convert a solution of the transformed problem to decision values of the original, on its rows."""
        return (solution.decision_function(self.problem, self.points) - self.shift) / self.gain


type TransformFunction = Callable[[Problem, np.random.Generator], TransformedProblem]


@dataclass(frozen=True)
class Transform:
    """An invariance of SVM problems.

    Attributes
    ----------
    description : str
        What the transform changes.
    applies : callable
        `applies(problem)` returns whether the invariance holds for `problem`.
    apply : callable
        `apply(problem, rng)` returns a `TransformedProblem`. `rng` is a `numpy.random.Generator`.
    """

    description: str
    applies: Callable[[Problem], bool]
    apply: TransformFunction


# The keys are released ids. Their order determines the problems of a seed.
TRANSFORMS: dict[str, Transform] = {}
# Whether C must be scaled with the targets. A squared loss already scales as ‖w‖² does.
_LOSS_NEEDS_SCALED_C = {"linear": True, "squared": False}


def scale_features(problem: Problem, factor: float) -> Problem:
    """Multiply X by `factor`, and adjust γ or C so that the decision values do not change.

    This is exact for any kernel with a γ, and for the linear kernel in a classification problem with a C.
    """
    kernel_document = problem.kernel.to_dict()
    if "gamma" in kernel_document:
        kernel_document["gamma"] /= factor**problem.kernel.gamma_power
        return problem.replace(X=problem.X * factor, kernel=kernel_document)
    changes = {"X": problem.X * factor, "bias_scale": problem.bias_scale * factor}
    if "C" in problem.parameters:
        changes["C"] = problem.C / factor**2
    return problem.replace(**changes)


def scale_targets(problem: Problem, factor: float) -> Problem:
    """Multiply y by `factor`, and adjust C and ε so that the decision values are multiplied by it too."""
    changes: dict[str, FloatArray | float] = {"y": problem.y * factor}
    if _LOSS_NEEDS_SCALED_C[problem.loss]:
        changes["C"] = problem.C * factor
    if "epsilon" in problem.parameters:
        changes["epsilon"] = problem.epsilon * factor
    return problem.replace(**changes)


def replace_features(problem: Problem, X: Matrix) -> Problem:
    """Return `problem` with the rows `X`, stored as sparse if `problem.X` is sparse."""
    if is_sparse(problem.X):
        X = type(problem.X)(X)
    return problem.replace(X=X)


def compute_binary_scale(values: FloatArray) -> float:
    """Return the power of two closest to the largest magnitude in `values`.

    Adding this scale to `values` causes little rounding error, and dividing by it causes none.
    """
    return float(2.0 ** np.round(np.log2(np.abs(values).max() or 1.0)))


def is_translation_invariant(problem: Problem) -> bool:
    """Return whether adding one vector t to every row leaves the optimal objective unchanged."""
    if isinstance(problem.kernel, kernels.Linear):
        # A free bias absorbs w·t, except in a one-class problem, which measures from the origin.
        return problem.bias == "free" and formulations.get_formulation(problem).task != "one-class"
    return problem.kernel.is_translation_invariant


def _is_rotation_invariant(problem: Problem) -> bool:
    kernel = problem.kernel
    return kernel.is_dot_product_kernel or isinstance(kernel, kernels.RBF) or getattr(kernel, "norm", 1) == 2


def _is_scale_invariant(problem: Problem) -> bool:
    if isinstance(problem.kernel, kernels.Linear):
        return problem.is_classification and "C" in problem.parameters
    return "gamma" in problem.kernel.parameters


def _has_kernel_formula(problem: Problem) -> bool:
    return problem.stored_gram is None


def _select_rows(problem: Problem, rows: np.ndarray, weights: FloatArray | None = None) -> TransformedProblem:
    """Return the problem on `rows`. The caller guarantees that it has the same optimum."""
    selected = problem.select_rows(rows)
    if weights is not None:
        selected = selected.replace(weights=weights)
    if isinstance(problem.kernel, kernels.Precomputed):
        return TransformedProblem(selected, problem.X[:, rows])
    return TransformedProblem(selected, problem.X)


def _register_transform(
    transform_id: str, description: str, applies: Callable[[Problem], bool]
) -> Callable[[TransformFunction], TransformFunction]:
    def register_function(function: TransformFunction) -> TransformFunction:
        TRANSFORMS[transform_id] = Transform(description, applies, function)
        return function

    return register_function


@_register_transform("row-order", "The rows in another order.", lambda problem: True)
def _permute_rows(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    order = rng.permutation(problem.n)
    is_identity = (np.diff(order) > 0).all()
    if is_identity:
        order = order[::-1]
    return _select_rows(problem, order)


@_register_transform("label-flip", "The two labels swapped.", lambda problem: problem.is_classification)
def _swap_labels(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    swapped = np.array(problem.classes)[(problem.y < 0).astype(int)]
    return TransformedProblem(problem.replace(y=swapped), problem.X, gain=-1.0)


@_register_transform("target-negation", "The targets negated.", lambda problem: problem.is_regression)
def _negate_targets(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    return TransformedProblem(problem.replace(y=-problem.y), problem.X, gain=-1.0)


@_register_transform(
    "target-shift",
    "A constant added to the targets.",
    lambda problem: problem.is_regression and problem.bias == "free",
)
def _shift_targets(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    shift = float(rng.choice([-8, -1, 2, 16])) * compute_binary_scale(problem.y)
    return TransformedProblem(problem.replace(y=problem.y + shift), problem.X, shift=shift)


@_register_transform(
    "target-scale", "The targets, ε and C scaled together.", lambda problem: problem.is_regression
)
def _scale_targets_randomly(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    scale = float(rng.choice([0.25, 2, 8]))
    return TransformedProblem(scale_targets(problem, scale), problem.X, factor=scale * scale, gain=scale)


@_register_transform("rotation", "The features rotated or reflected.", _is_rotation_invariant)
def _rotate_features(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    """Apply a Householder reflection, and then shift the columns cyclically."""
    X = to_dense(problem.X)
    normal = rng.standard_normal(problem.d)
    reflected = X - 2 * np.outer(X @ normal, normal) / (normal @ normal)
    transformed = replace_features(problem, np.roll(reflected, 1, axis=1))
    return TransformedProblem(transformed, transformed.X)


@_register_transform("translation", "Every row moved by the same vector.", is_translation_invariant)
def _translate_features(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    X = to_dense(problem.X)
    offset = rng.choice([-2.0, 1.0, 3.0], problem.d) * compute_binary_scale(X)
    transformed = replace_features(problem, X + offset)
    return TransformedProblem(transformed, transformed.X)


@_register_transform(
    "feature-scale", "The features multiplied by k, and γ or C divided by k².", _is_scale_invariant
)
def _scale_features_randomly(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    scale = float(rng.choice([0.125, 0.5, 4]))
    transformed = scale_features(problem, scale)
    if "gamma" in problem.kernel.parameters:
        return TransformedProblem(transformed, transformed.X)
    return TransformedProblem(transformed, transformed.X, factor=1 / scale**2)


@_register_transform(
    "row-copies",
    "A row of weight k replaced by k copies.",
    lambda problem: bool((problem.weights >= 2).any()),
)
def _expand_weights_to_copies(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    copy_counts = np.clip(problem.weights, 1, _MAX_ROW_COPIES).astype(int)
    rows = np.repeat(np.arange(problem.n), copy_counts)
    return _select_rows(problem, rows, (problem.weights / copy_counts)[rows])


@_register_transform(
    "weightless-rows", "The rows of weight 0 removed.", lambda problem: not problem.weights.all()
)
def _drop_zero_weight_rows(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    return _select_rows(problem, np.flatnonzero(problem.weights))


@_register_transform("precomputed-path", "The kernel given as a Gram matrix.", _has_kernel_formula)
def _convert_to_precomputed(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    transformed = problem.to_precomputed()
    return TransformedProblem(transformed, transformed.X)


@_register_transform(
    "sparse-path",
    "The rows given as a sparse matrix.",
    lambda problem: _has_kernel_formula(problem) and not is_sparse(problem.X),
)
def _convert_to_sparse(problem: Problem, rng: np.random.Generator) -> TransformedProblem:
    from scipy.sparse import csr_array

    transformed = problem.replace(X=csr_array(problem.X))
    return TransformedProblem(transformed, transformed.X)

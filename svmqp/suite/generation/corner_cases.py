"""The corner cases on which solvers tend to fail. Each one modifies ordinary `ProblemData` in place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmqp import kernels
from svmqp.core.formulations import FORMULATIONS, Formulation
from svmqp.suite.generation.problem_data import ProblemData
from svmqp.suite.generation.random_source import RandomSource

type DataModifier = Callable[[ProblemData, RandomSource], None]


@dataclass(frozen=True)
class CornerCase:
    """A modification of generated data, and the problems to which it applies.

    Attributes
    ----------
    apply : callable
        Modifies the data in place.
    formulations : tuple of str
        The formulations for which the corner case exists.
    feature : str or None
        The feature that a solver must declare, if any.
    row_range : tuple of int
        The smallest and largest row count at which the corner case exposes faults.
    kernel : str or None
        The only kernel for which the corner case exists, or None for every kernel.
    """

    apply: DataModifier
    formulations: tuple[str, ...]
    feature: str | None
    row_range: tuple[int, int]
    kernel: str | None


# The keys are released ids. Their order determines the problems of a seed.
CORNERS: dict[str, CornerCase] = {}


def _select_formulations(predicate: Callable[[Formulation], bool]) -> tuple[str, ...]:
    return tuple(name for name, formulation in FORMULATIONS.items() if predicate(formulation))


_CLASSIFIERS = _select_formulations(lambda formulation: formulation.task == "classification")
_REGRESSORS = _select_formulations(lambda formulation: formulation.task == "regression")
_FORMULATIONS_WITH_C = _select_formulations(lambda formulation: "C" in formulation.parameters)
_FORMULATIONS_WITH_NU = _select_formulations(lambda formulation: "nu" in formulation.parameters)
_FORMULATIONS_WITH_EPSILON = _select_formulations(lambda formulation: "epsilon" in formulation.parameters)
_FORMULATIONS_WITHOUT_NU = _select_formulations(lambda formulation: formulation.has_variants)


def _register_corner(
    corner_id: str,
    formulations: tuple[str, ...] = tuple(FORMULATIONS),
    *,
    feature: str | None = None,
    row_range: tuple[int, int] = (3, 9),
    kernel: str | None = None,
) -> Callable[[DataModifier], DataModifier]:
    def register_modifier(modifier: DataModifier) -> DataModifier:
        CORNERS[corner_id] = CornerCase(modifier, formulations, feature, row_range, kernel)
        return modifier

    return register_modifier


@_register_corner("orthogonal", row_range=(3, 5))
def _use_ternary_entries(data: ProblemData, random: RandomSource) -> None:
    """Use only 0 and ±1 in X, so that gradients tie and steps cancel."""
    column_count = random.draw_integer(2, 3)
    data.X = random.draw_integer_array(1, data.n, column_count)
    data.relative_C = random.draw_log_uniform(0.5, 1.5)


@_register_corner("duplicates")
def _duplicate_rows(data: ProblemData, random: RandomSource) -> None:
    for row in range(max(2, data.n // 2), data.n):
        source_row = random.rng.integers(row)
        data.X[row] = data.X[source_row]
        data.y[row] = data.y[source_row]


@_register_corner("conflicts", _CLASSIFIERS + _REGRESSORS, row_range=(2, 7))
def _add_conflicting_pair(data: ProblemData, random: RandomSource) -> None:
    """Give two equal rows different labels: an SMO pair of zero curvature that must still move."""
    data.X[1] = data.X[0]
    if data.is_classification:
        data.y[1] = -data.y[0]
    else:
        data.y[1] = data.y[0] + 3


@_register_corner("identical-rows", row_range=(2, 5))
def _make_rows_identical(data: ProblemData, random: RandomSource) -> None:
    data.X[:] = data.X[0]


@_register_corner("near-duplicates")
def _add_near_duplicate(data: ProblemData, random: RandomSource) -> None:
    data.X[1] = data.X[0] + 10.0 ** -random.draw_integer(3, 7)


@_register_corner("lone-row", _CLASSIFIERS, row_range=(3, 24))
def _make_singleton_class(data: ProblemData, random: RandomSource) -> None:
    """Give one class a single row."""
    data.y[:] = random.draw_option((-1, 1))
    data.y[random.draw_integer(0, 1)] *= -1


@_register_corner("imbalanced", _CLASSIFIERS, row_range=(25, 70))
def _make_classes_imbalanced(data: ProblemData, random: RandomSource) -> None:
    data.y[:] = random.draw_option((-1, 1))
    data.y[1 : 2 + data.n // 20] *= -1


@_register_corner("no-free-vector", _FORMULATIONS_WITH_C, row_range=(2, 6))
def _remove_free_vectors(data: ProblemData, random: RandomSource) -> None:
    """Make every multiplier 0 or C on uncentred data, so that the bias must be chosen from an interval."""
    data.X += random.draw_integer(1, 3)
    data.relative_C = random.draw_log_uniform(-2.5, -1)
    data.relative_epsilon /= 4


@_register_corner("no-support-vector", _FORMULATIONS_WITH_EPSILON, row_range=(2, 6))
def _remove_support_vectors(data: ProblemData, random: RandomSource) -> None:
    """Make the ε-tube contain every target, but not 0."""
    data.relative_epsilon = 2 * np.sqrt(data.n)
    data.y += 4 * data.relative_epsilon * max(1.0, data.y.std())


@_register_corner("constant-targets", _REGRESSORS, row_range=(2, 6))
def _make_targets_constant(data: ProblemData, random: RandomSource) -> None:
    data.y[:] = random.draw_option((3.0, 0.0, -2.5))


@_register_corner("outlier", _REGRESSORS)
def _add_outlier(data: ProblemData, random: RandomSource) -> None:
    row = random.draw_integer(0, data.n - 1)
    data.y[row] += random.draw_option((50, -50, 1000))


@_register_corner("zero-epsilon", _FORMULATIONS_WITH_EPSILON)
def _use_zero_epsilon(data: ProblemData, random: RandomSource) -> None:
    data.relative_epsilon = 0.0


@_register_corner("wide", row_range=(2, 12))
def _add_many_columns(data: ProblemData, random: RandomSource) -> None:
    """Give X more columns than rows."""
    column_count = data.n + random.draw_integer(0, 12)
    columns = random.draw_normal_array(data.n, column_count)
    data.X = np.hstack([data.X, columns.round(2)])


@_register_corner("constant-feature")
def _add_constant_column(data: ProblemData, random: RandomSource) -> None:
    column = random.draw_option((0, data.X.shape[1]))
    data.X = np.insert(data.X, column, random.draw_option((2.0, 1.0, -3.0)), axis=1)


@_register_corner("zero-feature")
def _add_zero_column(data: ProblemData, random: RandomSource) -> None:
    """Add a column that a sparse format omits."""
    column = random.draw_option((data.X.shape[1], 0))
    data.X = np.insert(data.X, column, 0.0, axis=1)


@_register_corner("zero-row")
def _clear_one_row(data: ProblemData, random: RandomSource) -> None:
    data.X[random.draw_integer(0, data.n - 1)] = 0.0


@_register_corner("mostly-zeros", row_range=(6, 20))
def _make_mostly_zero(data: ProblemData, random: RandomSource) -> None:
    column_count = random.draw_integer(6, 16)
    is_nonzero = random.draw_normal_array(data.n, column_count) > 0.7
    values = random.draw_normal_array(data.n, column_count).round(2)
    data.X = np.where(is_nonzero, values, 0.0)


@_register_corner("binary-features", row_range=(6, 20))
def _use_binary_entries(data: ProblemData, random: RandomSource) -> None:
    """Use only 0 and 1 in X, as in one-hot data, for which some solvers have a separate code path."""
    column_count = random.draw_integer(4, 10)
    data.X = (random.draw_normal_array(data.n, column_count) > 0.3).astype(float)


@_register_corner("collinear")
def _add_collinear_column(data: ProblemData, random: RandomSource) -> None:
    data.X = np.hstack([data.X, random.draw_option((1, -2)) * data.X[:, :1]])


@_register_corner("one-signed")
def _make_entries_same_sign(data: ProblemData, random: RandomSource) -> None:
    data.X = random.draw_option((1, -1)) * (np.abs(data.X) + 0.5)


@_register_corner("unequal-scales")
def _add_rescaled_column(data: ProblemData, random: RandomSource) -> None:
    column = random.draw_normal_array(data.n, 1).round(2)
    data.X = np.hstack([data.X, column * random.draw_option((32, 1 / 32))])


@_register_corner("sorted-rows", _CLASSIFIERS + _REGRESSORS, row_range=(4, 30))
def _sort_rows(data: ProblemData, random: RandomSource) -> None:
    order = np.argsort(random.draw_option((1, -1)) * data.y, kind="stable")
    data.X = data.X[order]
    data.y = data.y[order]


@_register_corner("separable", _CLASSIFIERS + _FORMULATIONS_WITH_EPSILON)
def _require_separability(data: ProblemData, random: RandomSource) -> None:
    """Make the optimum need no slack, with C far above every multiplier."""
    data.is_separable = True
    data.relative_C = random.draw_log_uniform(3, 5)


@_register_corner("long-run", _FORMULATIONS_WITH_C, row_range=(20, 40))
def _make_convergence_slow(data: ProblemData, random: RandomSource) -> None:
    """Use overlapping rows and a large C, on which textbook SMO needs thousands of steps."""
    column_count = random.draw_integer(2, 4)
    data.X = random.draw_normal_array(data.n, column_count).round(3)
    data.relative_C = random.draw_log_uniform(3.2, 3.7)


@_register_corner("few-vectors", row_range=(50, 70))
def _reduce_support_vectors(data: ProblemData, random: RandomSource) -> None:
    """Make about one row in fifty a support vector, so that a solver is fast even on many rows."""
    data.relative_C = 1.0
    data.relative_epsilon = 0.25
    data.relative_nu = 0.04
    if data.is_regression:
        data.y = (data.X[:, 0] + 0.1 * random.draw_normal_array(data.n)).round(3)
    else:
        data.X[:, 0] += 2.5 * np.sign(data.y)


@_register_corner("negative-coef0", kernel="poly")
def _use_negative_coef0(data: ProblemData, random: RandomSource) -> None:
    """Use nearly orthogonal rows, so that the Gram matrix is positive definite though the kernel is not."""
    noise = random.draw_normal_array(data.n, data.n)
    data.X = (np.eye(data.n) + 0.3 * noise / np.sqrt(data.n)).round(2)
    degree = random.draw_option((2, 3, 4))
    for coef0 in (-1.0, -0.5, -0.2, -0.1, -0.05, -0.01):
        data.kernel = kernels.Polynomial(gamma=3.0, coef0=coef0, degree=degree)
        smallest_eigenvalue = np.linalg.eigvalsh(data.kernel.compute_block(data.X, data.X))[0]
        if smallest_eigenvalue >= 0.01:
            break
    data.relative_C = random.draw_log_uniform(0, 1)


@_register_corner("far-rows", row_range=(6, 8), kernel="rbf")
def _use_distant_rows(data: ProblemData, random: RandomSource) -> None:
    """Put kernel values on both sides of the underflow threshold of exp, in float32 and in float64."""
    exponents = np.resize((0, 95, 720, 1, 750, 1e4, 30, 1e6), data.n)
    noise = random.draw_normal_array(data.n, 2)
    data.X = (np.sqrt(exponents)[:, None] * (1, 0) + 0.1 * noise).round(2)
    data.kernel = kernels.RBF(1.0)


@_register_corner("faint-kernel", _FORMULATIONS_WITHOUT_NU, row_range=(4, 6), kernel="rbf")
def _make_tiny_kernel_values_significant(data: ProblemData, random: RandomSource) -> None:
    """Give two close rows multipliers so large that kernel values below e⁻¹⁰ still change f."""
    points = [(0.005, 0), (-0.005, 0), (3.2, 0), (-3.5, 0), (random.draw_integer(1, 2), 3), (-2, -3)]
    data.X = np.resize(points, (data.n, 2))
    data.y[:2] = (1, -1)
    data.kernel = kernels.RBF(1.0)
    data.relative_C = 1e5
    data.relative_epsilon = 0.01


@_register_corner("small-nu", _FORMULATIONS_WITH_NU)
def _use_small_nu(data: ProblemData, random: RandomSource) -> None:
    data.relative_nu = random.draw_log_uniform(-3, -1.5)


@_register_corner("largest-nu", _FORMULATIONS_WITH_NU, row_range=(2, 8))
def _use_largest_nu(data: ProblemData, random: RandomSource) -> None:
    data.relative_nu = 1.0


@_register_corner("unequal-weights", feature="weights")
def _use_unequal_weights(data: ProblemData, random: RandomSource) -> None:
    data.weights = random.rng.choice((2.0, 0.5, 1.0, 0.3, 1.7, 5.0, 0.05), data.n)
    data.weights[0] = 3.0
    data.relative_C = min(data.relative_C, 3.0)


@_register_corner("extreme-weights", feature="weights")
def _use_extreme_weights(data: ProblemData, random: RandomSource) -> None:
    data.weights[0], data.weights[-1] = random.draw_option(((1000.0, 0.001), (0.001, 1000.0)))


@_register_corner("equal-weights", feature="weights")
def _use_equal_weights(data: ProblemData, random: RandomSource) -> None:
    """Give every row the same weight other than 1, which a solver that normalises weights would lose."""
    data.weights = np.full(data.n, random.draw_option((2.0, 0.25, 7.0)))
    data.relative_C = min(data.relative_C, 1.0)


@_register_corner("zero-weights", feature="weights", row_range=(3, 10))
def _add_zero_weights(data: ProblemData, random: RandomSource) -> None:
    data.weights[random.draw_option((0, 0, data.n // 2, data.n - 1))] = 0.0
    if data.n > 5:
        data.weights[random.draw_integer(0, data.n - 1)] = 0.0

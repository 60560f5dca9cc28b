"""The result of `fit_model`: one decision function for each subproblem, and their layout as one model."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.core import Solution
from svmqp.core.formulations import get_formulation
from svmqp.core.libsvm_layout import pack_pair_values
from svmqp.core.multiclass import ClassPair, MulticlassSplit
from svmqp.core.promise import FLOAT64_ROUNDOFF
from svmqp.reference.one_vs_one import PairResult
from svmqp.reference.optimum import Optimum
from svmqp.reference.precise_function import PreciseFunction

CANCELLATION_MESSAGE = (
    "the terms of its decision function are too large for float64; scale the features, lower C or raise nu"
)
# The largest rounding error of f, relative to its unit, with which float64 coefficients are usable.
_MAX_RELATIVE_ROUNDING_ERROR = 0.01
# Above this relative rounding error, an export comes with a warning.
_MAX_SILENT_ROUNDING_ERROR = 1e-4
_STATUSES_WORST_FIRST = ("infeasible", "unproved", "degenerate", "stationary", "optimal")


class SparseMultipliers(NamedTuple):
    """The nonzero multipliers of one function, with the indices of their rows in the training data."""

    rows: np.ndarray
    coef: FloatArray

    def to_warm_start(self, subproblem_rows: np.ndarray, row_count: int) -> Solution:
        """Return a warm start for a subproblem of data with `row_count` rows. New rows start from 0."""
        is_row_present = self.rows < row_count
        coef = np.zeros(row_count)
        coef[self.rows[is_row_present]] = self.coef[is_row_present]
        return Solution(coef=coef[subproblem_rows])


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class FittedFunction:
    """The part of an optimum that a model needs. Unlike an `Optimum`, it holds no copy of X.

    Attributes
    ----------
    status, lower, upper
        As in `Optimum`.
    iterations : int
        The number of solver steps.
    rows : ndarray
        The indices of the subproblem's rows in the training data.
    coef, slacks : ndarray
        The signed multiplier and the slack of each of `rows`.
    bias : float
        The constant term of f.
    w : ndarray or None
        The weight vector, if it was requested or `requires_w` is true.
    requires_w : bool
        Whether the multipliers cancel too much in float64 to express w.
    precise_function : PreciseFunction or None
        f at full precision, where the float64 coefficients are inaccurate.
    rounding_error : float
        How much rounding the terms of f to float64 can change it, relative to its unit. The terms are those
        of w·x if `requires_w` is true, and otherwise those of the kernel expansion.
    boundary_width : float
        In one-class, the largest |f| that counts as 0.
    """

    status: str
    lower: float
    upper: float
    iterations: int
    rows: np.ndarray
    coef: FloatArray
    slacks: FloatArray
    bias: float
    w: FloatArray | None = None
    requires_w: bool = False
    precise_function: PreciseFunction | None = None
    rounding_error: float = 0.0
    boundary_width: float = 0.0

    @classmethod
    def from_optimum(cls, optimum: Optimum, rows: np.ndarray, *, keep_w: bool) -> Self:
        """Return the function of `optimum`, which is 0 if the problem is infeasible."""
        if optimum.solution is None:
            zero_function = cls.from_constant(0.0, rows)
            return dataclasses.replace(
                zero_function, status=optimum.status, lower=optimum.lower, upper=optimum.upper
            )
        is_linear = isinstance(optimum.problem.kernel, kernels.Linear)
        keep_w = keep_w and is_linear
        rounding_error = _estimate_expansion_error(optimum)
        has_cancellation = rounding_error > _MAX_RELATIVE_ROUNDING_ERROR
        requires_w = optimum.solution.coef is None or (is_linear and has_cancellation)
        if requires_w:
            rounding_error = _estimate_linear_error(optimum)
        return cls(
            status=optimum.status,
            lower=optimum.lower,
            upper=optimum.upper,
            iterations=optimum.iterations or 0,
            rows=rows,
            coef=optimum.coef,
            slacks=optimum.slacks,
            bias=optimum.bias,
            w=optimum.w if keep_w or requires_w else None,
            requires_w=requires_w,
            precise_function=optimum.precise_function,
            rounding_error=rounding_error,
            boundary_width=optimum.boundary_width,
        )

    @classmethod
    def from_pair_result(cls, result: PairResult, rows: np.ndarray) -> Self:
        return cls(
            status=result.status,
            lower=result.lower,
            upper=result.upper,
            iterations=result.iterations,
            rows=rows,
            coef=result.coef,
            slacks=result.slacks,
            bias=result.bias,
        )

    @classmethod
    def from_constant(cls, value: float, rows: np.ndarray) -> Self:
        """Return the constant function, which has the objective 0 where one side has no weight."""
        zeros = np.zeros(len(rows))
        return cls(
            status="optimal",
            lower=0.0,
            upper=0.0,
            iterations=0,
            rows=rows,
            coef=zeros,
            slacks=zeros,
            bias=value,
        )

    def get_multipliers(self) -> SparseMultipliers:
        support = self.coef.nonzero()[0]
        return SparseMultipliers(self.rows[support], self.coef[support])


class SupportVectors(NamedTuple):
    """The support vectors of a model, in the layout of LIBSVM and scikit-learn.

    Attributes
    ----------
    rows : ndarray
        Their indices in the training data, grouped by class.
    class_sizes : ndarray
        Their number in each class; without classes, their total.
    dual_coef : ndarray of shape (max(n_classes − 1, 1), len(rows))
        Their signed multipliers, as in scikit-learn's `dual_coef_`.
    """

    rows: np.ndarray
    class_sizes: np.ndarray
    dual_coef: FloatArray


@dataclasses.dataclass(frozen=True, eq=False)
class FittedModel:
    """The fitted function of each of `split.pairs`.

    The methods return scikit-learn's signs: f > 0 means the later of two classes, but the earlier class of
    a pair if there are more. `optimum` is set only if there is a single function, because each `Optimum`
    holds a copy of its rows.
    """

    split: MulticlassSplit
    functions: Sequence[FittedFunction]
    optimum: Optimum | None = None

    @property
    def status(self) -> str:
        """The worst status of any function."""
        return str(min((function.status for function in self.functions), key=_STATUSES_WORST_FIRST.index))

    @property
    def requires_w(self) -> bool:
        return any(function.requires_w for function in self.functions)

    @property
    def has_cancellation(self) -> bool:
        """Whether a function cannot be evaluated in float64, as an export would have to."""
        return any(function.rounding_error > _MAX_RELATIVE_ROUNDING_ERROR for function in self.functions)

    @property
    def export_refusal(self) -> str | None:
        """The reason why another tool could not predict as this model does, or None."""
        statuses = {function.status for function in self.functions}
        if "infeasible" in statuses:
            return "there is no solution"
        if "degenerate" in statuses:
            return "the margin is zero"
        if self.has_cancellation:
            return CANCELLATION_MESSAGE
        return None

    @property
    def export_warning(self) -> str | None:
        """The warning for an export whose decision values can differ noticeably from the optimum's."""
        rounding_error = max(function.rounding_error for function in self.functions)
        if rounding_error <= _MAX_SILENT_ROUNDING_ERROR:
            return None
        return (
            f"the terms of the exported decision function cancel in float64, which can change its values by "
            f"about {rounding_error:.2%} of their scale; scale the features, lower C or raise nu"
        )

    def build_biases(self) -> FloatArray:
        return np.array([sign * function.bias for sign, function in self._list_signed_functions()])

    def build_weight_matrix(self) -> FloatArray:
        """Return one row w for each function of a linear model that was fitted with `keep_w`."""
        weight_matrix = np.zeros((len(self.functions), self.split.training.X.shape[1]))
        for index, (sign, function) in enumerate(self._list_signed_functions()):
            if function.w is not None:  # None for a constant function
                weight_matrix[index] = sign * function.w
        return weight_matrix

    def find_support_vectors(self) -> SupportVectors:
        """Return the rows that have a nonzero multiplier in any function. Not for one-vs-rest."""
        table = self._build_table([sign * function.coef for sign, function in self._list_signed_functions()])
        training = self.split.training
        used_rows = np.flatnonzero(table.any(axis=0))
        used_classes = training.class_indices[used_rows]
        rows = used_rows[np.argsort(used_classes, kind="stable")]
        class_sizes = np.bincount(used_classes, minlength=max(len(training.classes), 1))
        return SupportVectors(rows, class_sizes, table[:, rows])

    def build_slacks(self) -> FloatArray:
        """Return each row's slack: a vector for one function, and otherwise a table."""
        if not self.split.is_multiclass:
            return self.functions[0].slacks
        return self._build_table([function.slacks for function in self.functions])

    def _list_signed_functions(self) -> list[tuple[int, FittedFunction]]:
        signs = [get_layout_sign(self.split, pair) for pair in self.split.pairs]
        return list(zip(signs, self.functions, strict=True))

    def _build_table(self, values: Sequence[FloatArray]) -> FloatArray:
        """Return a table with a column for each training row, from each function's values on its rows.

        In one-vs-one it has the layout of LIBSVM's `dual_coef`. Otherwise each function has one table row.
        """
        if not self.split.is_multiclass or self.split.pairs[0].negative is None:
            return np.array(values)
        training = self.split.training
        pair_rows = [function.rows for function in self.functions]
        return pack_pair_values(values, pair_rows, training.class_indices, len(training.classes))


def get_layout_sign(split: MulticlassSplit, pair: ClassPair) -> int:
    """Return the factor that converts the function of `pair` to scikit-learn's sign."""
    if not split.is_multiclass or pair.positive is None or pair.negative is None:
        return 1
    return 1 if pair.positive < pair.negative else -1


def _estimate_expansion_error(optimum: Optimum) -> float:
    """Return the relative change of f from rounding the terms of Σ coef K(x, z) to float64."""
    norms = np.sqrt(abs(optimum.problem.compute_gram_diagonal()))
    return _compute_relative_error(optimum, (abs(optimum.coef) @ norms) * norms.max())


def _estimate_linear_error(optimum: Optimum) -> float:
    """Return the relative change of f from rounding the terms of w·x to float64."""
    return _compute_relative_error(optimum, (abs(optimum.problem.X) @ abs(np.asarray(optimum.w))).max())


def _compute_relative_error(optimum: Optimum, term_sum: float) -> float:
    """Return the rounding error of terms whose absolute values add up to `term_sum`, in the unit of f.

    The unit is the margin in classification, the largest target in regression, and ρ in one-class.
    """
    problem = optimum.problem
    unit = abs(optimum.bias) if get_formulation(problem).task == "one-class" else abs(problem.y).max()
    if unit == 0:
        return 0.0  # ρ = 0 is a valid optimum, and gives no scale
    return float(FLOAT64_ROUNDOFF * term_sum / unit)

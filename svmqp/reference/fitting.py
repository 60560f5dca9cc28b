"""Solve every subproblem of a model to a proved optimum, for `svmqp solve` and the estimators."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, parallel
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.base.settings import get_thread_count
from svmqp.core import Problem, Solution
from svmqp.core.multiclass import BinarySubproblem, ClassPair, MulticlassSplit
from svmqp.reference import driver
from svmqp.reference.fitted_model import FittedFunction, FittedModel, SparseMultipliers, get_layout_sign
from svmqp.reference.one_vs_one import PairResult, solve_pairs
from svmqp.reference.optimum import Optimum

type OptimumCallback = Callable[[BinarySubproblem, Optimum], None]

SMO_METHODS = ("auto", "smo")
# Subproblems with more rows than this, on average, use every thread by themselves.
_MAX_PARALLEL_ROWS = 3_000
# Each result holds a copy of its rows, so only this many for each thread exist at a time.
_BATCH_SIZE_PER_THREAD = 8
# After a shared time limit has expired, each remaining subproblem still needs a solve for its bounds.
_MIN_TIME_LIMIT_SECONDS = 1e-3


@dataclasses.dataclass(frozen=True, kw_only=True)
class FitSettings:
    """How `fit_model` solves the subproblems.

    Attributes
    ----------
    method, gap, time_limit, max_iter
        As in `svmqp.solve`, for each subproblem.
    share_time_limit : bool
        Whether `time_limit` is for all the subproblems together.
    allow_batching : bool
        Whether small subproblems may be solved in parallel or in one batch. A batch creates no `Optimum`.
    keep_w : bool
        Whether to keep each function's w, if the kernel is linear.
    """

    method: str = "auto"
    gap: float = 1e-9
    time_limit: float | None = None
    max_iter: int | None = None
    share_time_limit: bool = False
    allow_batching: bool = True
    keep_w: bool = False


def fit_model(
    split: MulticlassSplit,
    settings: FitSettings,
    on_optimum: OptimumCallback,
    warm_starts: Sequence[SparseMultipliers] | None = None,
) -> FittedModel:
    """Solve each subproblem of `split`.

    A pair with a class of weight 0 has no problem to solve. It gets a constant function, with which that
    class is never predicted.

    Parameters
    ----------
    split : MulticlassSplit
        The subproblems.
    settings : FitSettings
        The solver and its limits.
    on_optimum : callable
        Called with each subproblem and its `Optimum`, in order. It may raise to end the fit.
    warm_starts : sequence of SparseMultipliers, optional
        The multipliers to start each subproblem from.
    """
    validate_class_count(split)
    batch_results = {}
    if warm_starts is None and _can_solve_in_batch(split, settings):
        batch_results = _solve_in_batch(split, settings.gap)

    functions = {}
    unsolved_indices = []
    for index, pair in enumerate(split.pairs):
        if not split.has_both_classes(pair):
            functions[index] = FittedFunction.from_constant(
                _get_constant_decision_value(split, pair), split.get_rows(pair)
            )
        elif index in batch_results and batch_results[index].status == "optimal":
            functions[index] = FittedFunction.from_pair_result(batch_results[index], split.get_rows(pair))
        else:
            unsolved_indices.append(index)

    deadline = Deadline(settings.time_limit)

    def solve_subproblem(index: int) -> tuple[BinarySubproblem, Optimum]:
        subproblem = split.build_subproblem(split.pairs[index])
        start = None
        if warm_starts is not None:
            start = warm_starts[index].to_warm_start(subproblem.rows, split.training.n)
        elif index in batch_results:
            start = Solution(coef=batch_results[index].coef)
        time_limit = settings.time_limit
        if settings.share_time_limit and time_limit is not None and index != unsolved_indices[0]:
            time_limit = max(deadline.remaining_seconds, _MIN_TIME_LIMIT_SECONDS)
        optimum = driver.solve(
            subproblem.problem,
            settings.method,
            settings.gap,
            start=start,
            time_limit=time_limit,
            max_iter=settings.max_iter,
        )
        return subproblem, optimum

    # The QP back ends are not thread-safe.
    allow_threads = settings.allow_batching and settings.method in SMO_METHODS
    solved_subproblems = _map_subproblems(
        solve_subproblem, split, unsolved_indices, allow_threads=allow_threads
    )
    single_optimum = None
    for index, (subproblem, optimum) in zip(unsolved_indices, solved_subproblems, strict=True):
        on_optimum(subproblem, optimum)
        functions[index] = FittedFunction.from_optimum(optimum, subproblem.rows, keep_w=settings.keep_w)
        if not split.is_multiclass:
            single_optimum = optimum
    return FittedModel(split, [functions[index] for index in range(len(split.pairs))], single_optimum)


def validate_class_count(split: MulticlassSplit) -> None:
    """Raise InputError if `split` is a classification with fewer than two classes of positive weight."""
    class_count = len(split.training.classes)
    if class_count == 1:
        label = inputs.format_value(split.training.classes[0])
        raise InputError(f"y holds only one class, {label}; classification needs rows of two")
    if class_count > 1 and class_count - len(split.zero_weight_classes) < 2:
        raise InputError("at most one class has a positive weight; classification needs rows of two")


def enclose_decision_values(
    split: MulticlassSplit,
    multipliers: Sequence[SparseMultipliers],
    X: Matrix,
    *,
    gap: float,
    time_limit: float | None,
) -> tuple[FloatArray, FloatArray]:
    """Return proved bounds on every optimum's f at the rows of X, with a column for each subproblem.

    A `FittedModel` keeps no proofs, so each subproblem is solved again, starting from its `multipliers`.
    """

    def enclose_subproblem(index: int) -> tuple[FloatArray, FloatArray]:
        pair = split.pairs[index]
        if not split.has_both_classes(pair):
            constant = np.full(X.shape[0], _get_constant_decision_value(split, pair))
            return constant, constant
        subproblem = split.build_subproblem(pair)
        start = multipliers[index].to_warm_start(subproblem.rows, split.training.n)
        optimum = driver.solve(subproblem.problem, gap=gap, start=start, time_limit=time_limit)
        return optimum.enclose(subproblem.select_columns(X))

    bounds = _map_subproblems(enclose_subproblem, split, range(len(split.pairs)), allow_threads=True)
    low, high = zip(*bounds, strict=True)
    return np.column_stack(low), np.column_stack(high)


def _get_constant_decision_value(split: MulticlassSplit, pair: ClassPair) -> float:
    """Return f for a pair of which one side has no weight, such that the other side wins."""
    if pair.negative is None:
        return -np.inf if pair.positive in split.zero_weight_classes else np.inf
    # If neither class has weight, the later one gets the vote.
    sign = get_layout_sign(split, pair)
    earlier_class = pair.positive if sign == 1 else pair.negative
    if earlier_class in split.zero_weight_classes:
        return -float(sign)
    return float(sign)


def _can_solve_in_batch(split: MulticlassSplit, settings: FitSettings) -> bool:
    """Return whether `solve_pairs` applies: it runs SMO on one-vs-one pairs, with no limit and no w."""
    return (
        settings.allow_batching
        and split.is_multiclass
        and split.pairs[0].negative is not None
        and settings.method in SMO_METHODS
        and settings.time_limit is None
        and settings.max_iter is None
        and not settings.keep_w
        # A batch would copy the complete Gram matrix.
        and not isinstance(split.parameters["kernel"], kernels.Precomputed)
    )


def _solve_in_batch(split: MulticlassSplit, gap: float) -> dict[int, PairResult]:
    """Return the results of the pairs, by index, that are faster to solve together."""
    gap = inputs.validate_number("gap", gap, minimum=0)
    training = split.training
    weights = split.compute_row_weights()
    if not weights.all():
        return {}
    # `solve_pairs` ignores this problem's labels, which only have to be valid.
    problem = Problem(X=training.X, y=training.class_indices == 0, weights=weights, **split.parameters)
    class_pairs = cast(Sequence[tuple[int, int]], split.pairs)
    return solve_pairs(
        problem, training.class_indices, class_pairs, lambda index: split.get_rows(split.pairs[index]), gap
    )


def _map_subproblems[Result](
    function: Callable[[int], Result], split: MulticlassSplit, indices: Sequence[int], *, allow_threads: bool
) -> Iterator[Result]:
    """Yield `function` of each index in order. Small subproblems run in parallel, to use every thread."""
    if not allow_threads or len(indices) < 2 or _compute_mean_row_count(split, indices) > _MAX_PARALLEL_ROWS:
        yield from map(function, indices)
        return
    batch_size = _BATCH_SIZE_PER_THREAD * get_thread_count()
    for batch_start in range(0, len(indices), batch_size):
        with parallel.limit_blas_threads(1):
            results = parallel.map_parallel(function, indices[batch_start : batch_start + batch_size])
        yield from results


def _compute_mean_row_count(split: MulticlassSplit, indices: Sequence[int]) -> float:
    return sum(len(split.get_rows(split.pairs[index])) for index in indices) / len(indices)

"""The decomposition of a multiclass problem into binary subproblems, and the vote that combines them.

A class is identified by its index in `TrainingData.classes`.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.problem import Problem
from svmqp.core.training_data import TrainingData

# Infinite bounds are clipped to this, so that the tie-breaking term is not inf / inf.
_MAX_VALUE_SUM = 1e300
# A bound on the rounding error of a tie-breaking score, for each vote that the score can hold.
_SCORE_ROUNDOFF = 2.0**-50


class ClassPair(NamedTuple):
    """The classes that one decision function separates. f > 0 means `positive`.

    `negative` is None in one-vs-rest. Both are None in regression and one-class.
    """

    positive: int | None
    negative: int | None


type PairLike = tuple[int | None, int | None]


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class BinarySubproblem:
    """The problem that one decision function of a model solves.

    Attributes
    ----------
    name : str
        Such as "0 vs 1"; empty in regression and one-class.
    problem : Problem
        The problem on `rows`, with class weights applied.
    rows : ndarray
        The indices of its rows in the complete training data, in ascending order.
    positive, negative : int or None
        As in `ClassPair`.
    """

    name: str = ""
    problem: Problem
    rows: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, dtype=int))
    positive: int | None = None
    negative: int | None = None

    def select_columns(self, X: Matrix) -> Matrix:
        """Return X as `problem` takes it: of a precomputed kernel, only the columns of `rows`."""
        if isinstance(self.problem.kernel, kernels.Precomputed) and X.shape[1] > self.problem.n:
            return X[:, self.rows]
        return X


@dataclasses.dataclass(frozen=True, eq=False)
class MulticlassSplit:
    """The subproblems of a model, each built on demand: all pairs of k classes hold k − 1 copies of X.

    Iteration yields the subproblem of each of `pairs` for which `has_both_classes` holds.
    """

    training: TrainingData
    parameters: Mapping[str, Any]
    pairs: Sequence[ClassPair]
    class_weights: FloatArray | None = None

    def __iter__(self) -> Iterator[BinarySubproblem]:
        return (self.build_subproblem(pair) for pair in self.pairs if self.has_both_classes(pair))

    @property
    def is_multiclass(self) -> bool:
        return len(self.training.classes) > 2

    @cached_property
    def zero_weight_classes(self) -> set[int]:
        return find_zero_weight_classes(self.training, self.class_weights)

    def has_both_classes(self, pair: ClassPair) -> bool:
        """Return whether both sides of `pair` have positive weight. If not, it has no problem to solve."""
        if not self.is_multiclass:
            return True  # `Problem` rejects a binary problem with a class of weight 0
        if pair.positive in self.zero_weight_classes:
            return False
        if pair.negative is None:
            return bool(self.training.weights[self.training.class_indices != pair.positive].any())
        return pair.negative not in self.zero_weight_classes

    def compute_row_weights(self) -> FloatArray:
        """Return each training row's sample weight times its class weight, as one-vs-one pairs use it."""
        if self.class_weights is None:
            return self.training.weights
        return self.training.weights * self.class_weights[self.training.class_indices]

    def get_rows(self, pair: ClassPair) -> np.ndarray:
        return _find_pair_rows(self.training, pair)

    def build_subproblem(self, pair: ClassPair) -> BinarySubproblem:
        return build_subproblem(
            self.training, self.parameters, pair.positive, pair.negative, self.class_weights
        )


def split_multiclass(
    training: TrainingData,
    parameters: Mapping[str, Any],
    scheme: str = "ovo",
    class_weights: FloatArray | None = None,
    *,
    first_is_positive: bool = False,
) -> MulticlassSplit:
    """Decompose training into binary subproblems.

    Regression, one-class and two classes give one subproblem, in which the later class is positive.

    Parameters
    ----------
    training : TrainingData
        The rows of all classes.
    parameters : mapping
        The arguments of `Problem` except X, y and weights. Its "kernel" must be a `Kernel`.
    scheme : {"ovo", "ovr"}
        One subproblem for each pair of classes, in LIBSVM's order, or for each class against the rest.
    class_weights : ndarray, optional
        The weight of each class.
    first_is_positive : bool
        Whether f > 0 means the earlier class of a one-vs-one pair, as in LIBSVM, or the later one.
    """
    class_count = len(training.classes)
    if class_count < 2:
        pairs = [ClassPair(None, None)]
    elif class_count == 2:
        pairs = [ClassPair(1, 0)]
    else:
        pairs = list_class_pairs(class_count, scheme, first_is_positive=first_is_positive)
    return MulticlassSplit(training, parameters, pairs, class_weights)


def split_problem(problem: Problem, labels: Any, scheme: str) -> Iterator[BinarySubproblem]:
    """Yield the subproblems, with y = ±1, that `problem` has if `labels` replace its own.

    A class of weight 0 has no subproblem.
    """
    training = TrainingData.from_labels(problem.X, np.asarray(labels), problem.weights)
    zero_weight_classes = find_zero_weight_classes(training)
    for pair in list_class_pairs(len(training.classes), scheme):
        if zero_weight_classes.intersection(pair):
            continue
        rows = _find_pair_rows(training, pair)
        subproblem = problem.replace(
            X=_select_training_rows(training, rows, problem.kernel),
            y=_compute_signs(training, rows, pair),
            weights=training.weights[rows],
        )
        yield _make_subproblem(training, pair, rows, subproblem)


def list_class_pairs(class_count: int, scheme: str, *, first_is_positive: bool = False) -> list[ClassPair]:
    """Return each class against the rest for "ovr", and the pairs (0, 1), (0, 2), … (1, 2), … for "ovo"."""
    if scheme == "ovr":
        return [ClassPair(index, None) for index in range(class_count)]
    combinations = itertools.combinations(range(class_count), 2)
    if first_is_positive:
        return [ClassPair(first, second) for first, second in combinations]
    return [ClassPair(second, first) for first, second in combinations]


def build_subproblem(
    training: TrainingData,
    parameters: Mapping[str, Any],
    positive: int | None = None,
    negative: int | None = None,
    class_weights: FloatArray | None = None,
) -> BinarySubproblem:
    """Return the subproblem of one `ClassPair`. The other arguments are as in `split_multiclass`.

    `Problem` takes the larger of two labels as +1. So the subproblem keeps the user's labels if `positive`
    is the later class of a pair, and has y = ±1 otherwise.
    """
    pair = ClassPair(positive, negative)
    rows = _find_pair_rows(training, pair)
    if positive is not None and (negative is None or positive < negative):
        y = _compute_signs(training, rows, pair)
    elif training.y is None:
        y = None
    else:
        y = training.y[rows]
    problem = Problem(
        X=_select_training_rows(training, rows, parameters["kernel"]),
        y=y,
        weights=_compute_row_weights(training, rows, pair, class_weights),
        **parameters,
    )
    return _make_subproblem(training, pair, rows, problem)


def find_zero_weight_classes(training: TrainingData, class_weights: FloatArray | None = None) -> set[int]:
    """Return the classes whose class weight, or whose every sample weight, is 0."""
    is_zero = np.bincount(training.class_indices, training.weights) == 0
    if class_weights is not None:
        is_zero |= class_weights == 0
    return set(np.flatnonzero(is_zero).tolist())


def _make_subproblem(
    training: TrainingData, pair: ClassPair, rows: np.ndarray, problem: Problem
) -> BinarySubproblem:
    name = ""
    if pair.positive is not None:
        name = training.format_subproblem_name(pair.positive, pair.negative)
    return BinarySubproblem(
        name=name, problem=problem, rows=rows, positive=pair.positive, negative=pair.negative
    )


def _find_pair_rows(training: TrainingData, pair: ClassPair) -> np.ndarray:
    if pair.positive is None or pair.negative is None or len(training.classes) == 2:
        return np.arange(training.n)
    return np.sort(np.concatenate([training.class_rows[pair.positive], training.class_rows[pair.negative]]))


def _select_training_rows(training: TrainingData, rows: np.ndarray, kernel: kernels.Kernel) -> Matrix:
    if len(rows) == training.n:
        return training.X
    if isinstance(kernel, kernels.Precomputed):
        return training.X[np.ix_(rows, rows)]
    return training.X[rows]


def _compute_signs(training: TrainingData, rows: np.ndarray, pair: ClassPair) -> np.ndarray:
    return np.where(training.class_indices[rows] == pair.positive, 1, -1)


def _compute_row_weights(
    training: TrainingData, rows: np.ndarray, pair: ClassPair, class_weights: FloatArray | None
) -> FloatArray:
    weights = training.weights[rows]
    if class_weights is None or pair.positive is None:
        return weights
    class_indices = training.class_indices[rows]
    if pair.negative is None:
        # As in LIBLINEAR, a class's weight applies only in its own problem against the rest.
        return weights * np.where(class_indices == pair.positive, class_weights[pair.positive], 1)
    return weights * class_weights[class_indices]


class ZeroVote(Enum):
    """The class of a pair that gets the vote where f is exactly 0."""

    EITHER = "either"  # unspecified, so it counts in the upper bound of both classes
    POSITIVE = "positive"  # scikit-learn's `decision_function` and `break_ties`
    NEGATIVE = "negative"  # LIBSVM's prediction


class _ScoreAccumulator:
    """The lower or the upper bound on the score of each class at each row.

    A class's score is its number of one-vs-one votes or its one-vs-rest decision value.
    """

    def __init__(
        self,
        row_count: int,
        class_count: int,
        zero_vote: ZeroVote,
        *,
        is_upper: bool,
        round_outward: bool = False,
    ) -> None:
        self._votes = np.zeros((class_count, row_count))
        self._value_sums = np.zeros((class_count, row_count))
        self.can_win = np.zeros(class_count, dtype=bool)
        self._is_one_vs_rest = False
        # +1 rounds up, −1 rounds down, and 0 rounds to nearest.
        self._rounding_direction = 0
        if round_outward:
            self._rounding_direction = 1 if is_upper else -1
        both_win_zero = is_upper and zero_vote == ZeroVote.EITHER
        positive_wins_zero = both_win_zero or zero_vote == ZeroVote.POSITIVE
        negative_wins_zero = both_win_zero or zero_vote == ZeroVote.NEGATIVE
        self._compare_positive = np.greater_equal if positive_wins_zero else np.greater
        self._compare_negative = np.less_equal if negative_wins_zero else np.less

    def add_function(
        self,
        positive: int | None,
        negative: int | None,
        positive_values: FloatArray,
        negative_values: FloatArray,
    ) -> None:
        """Score `positive` as if f were `positive_values`, and `negative` as if it were `negative_values`."""
        if positive is None:
            # A single function without classes, such as a one-class SVM, chooses between two labels.
            positive = 1
            negative = 0
        self.can_win[positive] = True
        if negative is None:
            self._is_one_vs_rest = True
            self._votes[positive] = positive_values
            return
        self.can_win[negative] = True
        self._votes[positive] += self._compare_positive(positive_values, 0)
        self._votes[negative] += self._compare_negative(negative_values, 0)
        self._value_sums[positive] += positive_values
        self._value_sums[negative] -= negative_values
        if self._rounding_direction:
            pair_indices = [positive, negative]
            self._value_sums[pair_indices] = np.nextafter(
                self._value_sums[pair_indices], self._rounding_direction * np.inf
            )

    def compute_scores(self, tie_order: Sequence[int], break_ties: bool) -> FloatArray:
        """Return the scores, of shape (rows, classes). A class that is in no pair has the score −inf."""
        scores = self._votes
        if break_ties and not self._is_one_vs_rest:
            scores = self._add_tie_breaker(tie_order)
        return np.where(self.can_win[:, None], scores, -np.inf).T

    def _add_tie_breaker(self, tie_order: Sequence[int]) -> FloatArray:
        """Return the votes plus a term that differs between two classes by less than one vote."""
        if len(tie_order):
            return self._votes - np.argsort(tie_order)[:, None] / len(tie_order)
        sums = self._value_sums.clip(-_MAX_VALUE_SUM, _MAX_VALUE_SUM)
        scores = self._votes + sums / (3 * (np.abs(sums) + 1))
        if self._rounding_direction:
            scores += self._rounding_direction * len(scores) * _SCORE_ROUNDOFF
        return scores


class VoteCounter:
    """Bounds on the score of each class at some rows, from bounds on each decision function.

    Parameters
    ----------
    row_count, class_count : int
        The number of rows to classify, and of classes.
    tie_order : sequence of int
        The classes in the order in which they win a tied vote. If it is empty, the larger sum of decision
        values wins, as with scikit-learn's `break_ties` and `OneVsOneClassifier`.
    zero_vote : ZeroVote
        The class that gets the vote where f is exactly 0.
    round_outward : bool
        Whether the score bounds allow for the rounding errors of the sums of decision values.
    """

    def __init__(
        self,
        row_count: int,
        class_count: int,
        tie_order: Sequence[int] = (),
        *,
        zero_vote: ZeroVote = ZeroVote.EITHER,
        round_outward: bool = False,
    ) -> None:
        self.tie_order = tie_order
        self._lower = _ScoreAccumulator(
            row_count, class_count, zero_vote, is_upper=False, round_outward=round_outward
        )
        self._upper = _ScoreAccumulator(
            row_count, class_count, zero_vote, is_upper=True, round_outward=round_outward
        )

    def add_bounds(
        self, positive: int | None, negative: int | None, low: FloatArray, high: FloatArray
    ) -> None:
        """Count the decision function of one `ClassPair`, whose values lie between `low` and `high`."""
        self._lower.add_function(positive, negative, low, high)
        self._upper.add_function(positive, negative, high, low)

    def add_values(self, positive: int | None, negative: int | None, values: FloatArray) -> None:
        """Count a decision function whose values are known exactly."""
        self.add_bounds(positive, negative, values, values)

    def compute_score_bounds(self, *, break_ties: bool = True) -> tuple[FloatArray, FloatArray]:
        """Return the lower and the upper bound on each score, of shape (rows, classes)."""
        lower = self._lower.compute_scores(self.tie_order, break_ties)
        upper = self._upper.compute_scores(self.tie_order, break_ties)
        return lower, upper

    def find_possible_winners(self, *, break_ties: bool = True) -> np.ndarray:
        """Return whether each class can win at each row, of shape (rows, classes)."""
        lower, upper = self.compute_score_bounds(break_ties=break_ties)
        return (upper >= lower.max(axis=1, keepdims=True)) & self._upper.can_win

    def find_winners(self) -> np.ndarray:
        """Return the winning class at each row, if every function was added with exact values."""
        return self._upper.compute_scores(self.tie_order, break_ties=True).argmax(axis=1)


def compute_class_scores(
    pairs: Sequence[PairLike],
    class_count: int,
    values: FloatArray,
    *,
    zero_vote: ZeroVote = ZeroVote.EITHER,
    tie_order: Sequence[int] = (),
    break_ties: bool = True,
) -> FloatArray:
    """Return the score of each class at each row, from `values` with one column for each of `pairs`.

    The result is the upper bound that a `VoteCounter` would compute, at half the cost.
    """
    accumulator = _ScoreAccumulator(len(values), class_count, zero_vote, is_upper=True)
    for (positive, negative), column in zip(pairs, values.T, strict=True):
        accumulator.add_function(positive, negative, column, column)
    return accumulator.compute_scores(tie_order, break_ties)


def predict_class_indices(
    pairs: Sequence[PairLike], class_count: int, values: FloatArray, tie_order: Sequence[int] = ()
) -> np.ndarray:
    """Return the class that LIBSVM's rule predicts at each row, or in one-vs-rest the one with the largest f.

    f <= 0 is a vote for the negative class. A tie goes to the earliest class in `tie_order`, by default to
    the lowest index.
    """
    scores = compute_class_scores(
        pairs,
        class_count,
        values,
        zero_vote=ZeroVote.NEGATIVE,
        tie_order=tie_order,
        break_ties=len(tie_order) > 0,
    )
    return scores.argmax(axis=1)


def find_possible_winners(
    pairs: Sequence[PairLike], class_count: int, values: FloatArray, errors: FloatArray
) -> np.ndarray:
    """Return whether each class can win at each row if f lies within `values` ± `errors`.

    Every class that ties for the most votes can win.
    """
    counter = VoteCounter(len(values), class_count)
    for (positive, negative), column, error in zip(pairs, values.T, errors.T, strict=True):
        counter.add_bounds(positive, negative, column - error, column + error)
    return counter.find_possible_winners(break_ties=False)

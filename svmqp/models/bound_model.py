"""`BoundModel`: a model with its training data, as binary problems and the model's solution of each."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, Self, overload

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Solution
from svmqp.core.decision_model import DecisionModel
from svmqp.core.multiclass import BinarySubproblem, PairLike
from svmqp.core.results.base import CheckResult
from svmqp.core.results.binding import FailureHint, ToolLimitation
from svmqp.core.results.coverage import NotChecked
from svmqp.core.tolerance import SolverTolerance
from svmqp.core.training_data import TrainingData
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import RowSet
from svmqp.models.runner import ModelRunner
from svmqp.verification.predictions import ExpectedValues, compute_expected_values, compute_negligible_error


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class SubproblemSolution(BinarySubproblem):
    """One binary problem of a model, with the model's solution of it.

    For a pair of classes, `positive` is the one with the larger label, whatever the tool's own order.

    Attributes
    ----------
    solution : Solution
        The model's coefficients for `problem`.
    tolerance : SolverTolerance
        The accuracy that the model's solver promises.
    X, X_test : matrix or None
        The model's complete training data and test data. `rows` indexes this X.
    foreign_class_rows : tuple of int
        The rows of other classes that the model uses as support vectors of this function. `solution` cannot
        include them.
    precise_function : callable or None
        As in `DecisionFunction`. `solution` is then this function rounded to float64.
    """

    solution: Solution
    tolerance: SolverTolerance
    X: Matrix = None
    X_test: Matrix | None = None
    foreign_class_rows: tuple[int, ...] = ()
    precise_function: Callable[[Matrix], FloatArray] | None = None

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def compute_decision_values(self, X: Matrix) -> ExpectedValues:
        """Return the solution's f at the rows of X, with the rounding error that the model's tool may add."""
        tolerance = self.tolerance
        if tolerance.precision == "float32-kernel":
            # LIBSVM rounds kernel values only in its training cache, and predicts in float64.
            tolerance = tolerance.replace(precision="float64")
        X = self.select_columns(X)
        if self.precise_function is None:
            return compute_expected_values(self.problem, self.solution, X, tolerance)
        expected = compute_expected_values(self.problem, self.solution.replace(w=None), X, tolerance)
        # Where rounding does not explain the difference, the stored coefficients are not this function's.
        precise_values = self.precise_function(X)
        is_rounding = expected.compute_errors(precise_values) <= expected.slack
        precise_slack = compute_negligible_error(self.problem, tolerance.tol)
        return ExpectedValues(
            np.where(is_rounding, precise_values, expected.f),
            np.where(is_rounding, precise_slack, expected.slack),
        )


class LazySubproblems(Sequence[SubproblemSolution]):
    """Subproblems that are built on each access: all pairs of k classes together hold k − 1 copies of X."""

    def __init__(self, builders: Sequence[Callable[[], SubproblemSolution]]) -> None:
        self.builders = builders

    def __len__(self) -> int:
        return len(self.builders)

    @overload
    def __getitem__(self, index: int) -> SubproblemSolution: ...

    @overload
    def __getitem__(self, index: slice) -> LazySubproblems: ...

    def __getitem__(self, index: int | slice) -> SubproblemSolution | LazySubproblems:
        if isinstance(index, slice):
            return LazySubproblems(self.builders[index])
        return self.builders[index]()

    def __iter__(self) -> Iterator[SubproblemSolution]:
        return (build() for build in self.builders)


@dataclasses.dataclass(frozen=True, eq=False)
class ModelSource:
    """What a model was read from.

    Attributes
    ----------
    model : object
        The estimator, or else the argument `model` of `verify_model`.
    decision_model : DecisionModel or None
        None for an estimator.
    writer_versions, warnings
        As in `SavedEstimator`. Both are empty unless the estimator was loaded from a file.
    """

    model: Any
    decision_model: DecisionModel | None
    writer_versions: Mapping[str, str] = dataclasses.field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class ValueSource(Enum):
    """What computes a model's own decision values."""

    ESTIMATOR = auto()
    RUNTIME = auto()  # a program that runs the model's file
    STORED_VECTORS = auto()  # svmqp, from the numbers in the model's file


@dataclasses.dataclass(frozen=True)
class ReversedCalibrator:
    """A calibrator whose probability of the positive class of `pair` falls as that class's score rises.

    SVMs that share a calibrator have the same `key`. `has_fitted_sign` is whether a fit can reverse it.
    """

    key: Hashable
    pair: PairLike
    has_fitted_sign: bool = True


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class BoundModel:
    """A fitted estimator, a model file or a wrapper of SVMs, together with its training data.

    Attributes
    ----------
    name : str
        The model's name, which is the subject of its report.
    scheme : str
        How `parts` make a prediction: "single", "ovo" or "ovr". An "ensemble" has `members` instead.
    parts : LazySubproblems
        Each binary problem, with the model's solution.
    training : TrainingData
        The data as the decision functions take it, after any scaling by the model.
    members : tuple of BoundModel
        The SVMs of an ensemble.
    support_rows : ndarray
        The training rows that may be support vectors.
    mandatory_check_rows : sequence of int
        Training rows at which the model's own output must be checked, even if only a sample is.
    tie_order : sequence of int
        As in `VoteCounter`.
    transform_input : callable
        Converts an input of the estimator to rows for `parts`.
    predict_values, predict_labels : callable or None
        Return the model's own output at a `RowSet`: its decision values, with one column for each part, and
        its labels. They are the whole model's unless a step follows the SVM, and then the SVM's.
    predict_class_scores : callable or None
        Returns the whole model's score for each of `classes` at a `RowSet`, if it derives them from the
        outputs of `predict_values`.
    select_part_values : callable
        Converts the values of the tool's decision functions to the columns, signs and units of `parts`.
    output_labels : tuple
        The whole model's label for each of `classes`, if the SVM is inside a wrapper and they are known.
    trace_rows : callable or None
        For an SVM inside a wrapper, returns the rows for `parts` that it receives when the wrapper predicts
        some training rows.
    invert_targets : callable or None
        Converts a regressor's values to the whole model's predictions, if a refitted transformer gives that.
    reversed_calibrators : tuple of ReversedCalibrator
        The decreasing calibrators that receive the SVM's values.
    is_file : bool
        Whether the model was given as stored numbers, and not as an estimator that can be called.
    binding_checks : tuple of CheckResult
        The checks made while binding the model to its data, such as `KernelMismatch`.
    failure_hints : tuple of FailureHint
        The ways in which `parts` may differ from the problems that the model was trained on.
    tool_limitation : ToolLimitation or None
        A known fault, or an unrecorded option, of the tool that wrote the file.
    wrapper_name : str
        The class of a wrapper that makes its own predictions from this model's, if there is one.
    unconfirmed_steps : tuple of NotChecked
        The steps whose outputs nothing confirms, although the model's labels can be compared.
    data_descriptions : tuple of str
        How each data file was read.
    source : ModelSource or None
        What the model was read from. None for a member of an ensemble.
    raw_data : RawData or None
        The rows as the whole model takes them, with the model's labels. None for a member of an ensemble.
    user_data : RawData or None
        The same data before the options `scale` and `labels` were applied.
    runner : ModelRunner or None
        Calls the whole model on rows of `raw_data`. None for coefficients, which cannot be called.
    """

    name: str
    scheme: str
    parts: LazySubproblems
    training: TrainingData
    members: tuple[BoundModel, ...] = ()
    support_rows: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, dtype=int))
    mandatory_check_rows: Sequence[int] = ()
    tie_order: Sequence[int] = ()
    transform_input: Callable[[Any], Matrix] = inputs.to_dense
    predict_values: Callable[[RowSet], FloatArray] | None = None
    predict_labels: Callable[[RowSet], np.ndarray | None] | None = None
    predict_class_scores: Callable[[RowSet], FloatArray] | None = None
    select_part_values: Callable[[FloatArray], FloatArray] = np.asarray
    output_labels: tuple[Any, ...] = ()
    trace_rows: Callable[[RowSet], Matrix] | None = None
    invert_targets: Callable[[FloatArray], FloatArray] | None = None
    reversed_calibrators: tuple[ReversedCalibrator, ...] = ()
    is_file: bool = False
    binding_checks: tuple[CheckResult, ...] = ()
    failure_hints: tuple[FailureHint, ...] = ()
    tool_limitation: ToolLimitation | None = None
    wrapper_name: str = ""
    unconfirmed_steps: tuple[NotChecked, ...] = ()
    data_descriptions: tuple[str, ...] = ()
    source: ModelSource | None = None
    raw_data: RawData | None = None
    user_data: RawData | None = None
    runner: ModelRunner | None = None

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.training.classes

    @property
    def is_regression(self) -> bool:
        return not self.classes and self.training.y is not None

    @property
    def following_steps(self) -> tuple[NotChecked, ...]:
        return () if self.runner is None else self.runner.following_steps

    @property
    def value_source(self) -> ValueSource:
        if not self.is_file:
            return ValueSource.ESTIMATOR
        if self.runner is not None and self.runner.compute_svm_values is not None:
            return ValueSource.RUNTIME
        return ValueSource.STORED_VECTORS

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

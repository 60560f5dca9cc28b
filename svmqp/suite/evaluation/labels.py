"""Check the labels of a multiclass model, or of a binary model that exposes nothing else.

The labels must follow the votes of the model's own decision functions or, if it exposes none, the votes
of the optimal decision functions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Cause, Status
from svmqp.core.multiclass import BinarySubproblem, find_possible_winners
from svmqp.core.results.suite.call import PropertyResult, make_failure, make_pass, make_skip
from svmqp.core.results.suite.reasons import (
    FailureReason,
    InfeasibleProblemAnswered,
    LabelMismatch,
    PredictionInput,
    SkipCode,
    WithinErrorBand,
)
from svmqp.harness import SolverResult
from svmqp.reference.driver import solve
from svmqp.reference.optimum import Optimum
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.error_bands import compute_allowed_band
from svmqp.verification.nu_limits import clamp_nu
from svmqp.verification.predictions import ExpectedClasses, check_predictions
from svmqp.verification.thresholds import DEFAULT_WITHIN

# The lower and upper bounds on one decision function, with one entry for each row.
type ValueBounds = tuple[FloatArray, FloatArray]

_UNKNOWN_CLASS_INDEX = -1


@dataclass(frozen=True)
class _LabelBatch:
    """The labels that the model predicted for the rows `X`."""

    prediction_input: PredictionInput
    X: Matrix
    labels: FloatArray


def iter_label_results(
    property_id: str, call: SolverCall, response: SolverResult
) -> Iterator[PropertyResult]:
    """Yield results for the labels of the training rows and for those of the new points."""
    predictions = response.predictions
    if predictions is None:
        return
    checker = _LabelChecker(property_id, call, response)
    points = call.fit_options.get_points(call.problem)
    if predictions.labels is not None:
        yield from checker.check_batch(
            _LabelBatch(PredictionInput.TRAINING_ROWS, call.problem.X, predictions.labels)
        )
    if points is not None and predictions.point_labels is not None:
        yield from checker.check_batch(
            _LabelBatch(PredictionInput.NEW_POINTS, points, predictions.point_labels)
        )


class _LabelChecker:
    """Compares the labels in one response with the votes of its binary subproblems."""

    def __init__(self, property_id: str, call: SolverCall, response: SolverResult) -> None:
        self._property_id = property_id
        self._problem = call.problem
        self._response = response
        self._classes = np.unique(call.fit_options.classes or (-1, 1))
        self._subproblems = _list_subproblems(call, response)
        self._has_functions = bool(response.parts) and all(
            part.solution.has_function for part in response.parts
        )

    @cached_property
    def _optima(self) -> list[Optimum]:
        promise = self._response.tolerance.promise
        return [solve(clamp_nu(subproblem.problem, promise)) for subproblem in self._subproblems]

    def check_batch(self, batch: _LabelBatch) -> Iterator[PropertyResult]:
        if self._has_functions:
            yield self._compare_with_votes(batch, self._enclose_model_values(batch.X), Cause.WRONG)
        elif any(optimum.solution is None for optimum in self._optima):
            yield make_failure("infeasible", InfeasibleProblemAnswered(has_only_labels=True))
        else:
            yield from self._compare_with_optima(batch)

    def _enclose_model_values(self, X: Matrix) -> list[ValueBounds]:
        bounds = []
        for part in self._response.parts:
            expected = part.compute_decision_values(X)
            f = np.nan_to_num(expected.f)
            bounds.append((f - expected.slack, f + expected.slack))
        return bounds

    def _compare_with_optima(self, batch: _LabelBatch) -> Iterator[PropertyResult]:
        """Fail labels that no near-optimal function predicts: a fault only outside the error band."""
        subproblem_inputs = [self._select_input(subproblem, batch.X) for subproblem in self._subproblems]
        near_bounds = []
        for optimum, X in zip(self._optima, subproblem_inputs, strict=True):
            lower, upper = optimum.enclose(X)
            near_bounds.append((lower - DEFAULT_WITHIN, upper + DEFAULT_WITHIN))
        near_result = self._compare_with_votes(batch, near_bounds, Cause.TOLERANCE)
        if near_result.status == Status.FAIL:
            allowed_bounds = []
            for optimum, X, (lower, upper) in zip(self._optima, subproblem_inputs, near_bounds, strict=True):
                band_lower, band_upper = compute_allowed_band(optimum, X, self._response.tolerance)
                allowed_bounds.append((np.fmin(lower, band_lower), np.fmax(upper, band_upper)))
            yield self._compare_with_votes(batch, allowed_bounds, Cause.WRONG)
        yield near_result

    def _select_input(self, subproblem: BinarySubproblem, X: Matrix) -> Matrix | None:
        """Return `X` as `subproblem` takes it, or None if it is the training data of the only subproblem."""
        if len(self._subproblems) == 1 and X is subproblem.problem.X:
            return None
        if self._problem.stored_gram is not None:
            # A precomputed kernel has one column for each row of the subproblem.
            return X[:, subproblem.rows]
        return X

    def _compare_with_votes(
        self, batch: _LabelBatch, bounds: list[ValueBounds], cause: Cause
    ) -> PropertyResult:
        """Fail with `cause` if a label cannot win for any decision values within `bounds`."""
        can_win = self._find_possible_winners(bounds)
        is_predicted = batch.labels[:, None] == self._classes
        class_indices = np.where(is_predicted.any(axis=1), is_predicted.argmax(axis=1), _UNKNOWN_CLASS_INDEX)
        mismatched_rows = check_predictions(ExpectedClasses(can_win), class_indices).mismatched_rows
        if len(mismatched_rows) == 0:
            if can_win.all():
                return make_skip(self._property_id, SkipCode.NO_LABEL_PROVED)
            return make_pass(self._property_id)
        row = int(mismatched_rows[0])
        reason: FailureReason = LabelMismatch(
            is_compared_with_optimum=not self._has_functions,
            prediction_input=batch.prediction_input,
            mismatch_count=len(mismatched_rows),
            row=row,
            predicted=float(batch.labels[row]),
            expected=int(self._classes[can_win[row].argmax()]),
        )
        if cause.is_numerical_limit:
            reason = WithinErrorBand(reason)
        return make_failure(self._property_id, reason, cause, "own-labels")

    def _find_possible_winners(self, bounds: list[ValueBounds]) -> np.ndarray:
        # The bounds are halved first, so that their sum and their difference cannot overflow.
        half_lower, half_upper = np.nan_to_num(np.transpose(bounds, (1, 2, 0)), nan=np.inf) / 2
        pairs = [(subproblem.positive, subproblem.negative) for subproblem in self._subproblems]
        midpoints = half_upper + half_lower
        radii = np.abs(half_upper - half_lower)
        return find_possible_winners(pairs, len(self._classes), midpoints, radii)


def _list_subproblems(call: SolverCall, response: SolverResult) -> Sequence[BinarySubproblem]:
    problem = call.problem
    if call.fit_options.classes is None:
        return [BinarySubproblem(problem=problem, rows=np.arange(problem.n), positive=1, negative=0)]
    return response.parts or list(call.fit_options.split_classes(problem, response.scheme))

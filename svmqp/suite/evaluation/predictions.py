"""The "predictions" property: a binary model's labels, and its values at new points and on a single row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Status
from svmqp.core.results.suite.call import PropertyResult, make_failure, make_pass
from svmqp.core.results.suite.reasons import InaccurateValues, PredictionInput, PredictionMismatch
from svmqp.harness import SolverPredictions
from svmqp.models.bound_model import SubproblemSolution
from svmqp.reference.optimum import Optimum
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.error_bands import classify_value_error
from svmqp.verification import verify_solution
from svmqp.verification.predictions import ExpectedSigns, ExpectedValues, check_predictions
from svmqp.verification.thresholds import DEFAULT_WITHIN


@dataclass(frozen=True)
class _PredictionBatch:
    """The model's outputs on the rows `X`. An output that the model did not give is None."""

    prediction_input: PredictionInput
    X: Matrix
    values: FloatArray | None
    labels: FloatArray | None

    @property
    def unverified_values(self) -> FloatArray | None:
        """`values`, except on the training rows, where `verify_solution` has already checked them."""
        if self.prediction_input == PredictionInput.TRAINING_ROWS:
            return None
        return self.values


def iter_prediction_results(
    call: SolverCall, answer: SubproblemSolution, predictions: SolverPredictions, optimum: Optimum | None
) -> Iterator[PropertyResult]:
    """Check the predictions against the answer's coefficients or, if it has none, against the optimum."""
    problem = answer.problem
    points = call.fit_options.get_points(problem)
    batches = (
        _PredictionBatch(
            PredictionInput.TRAINING_ROWS, problem.X, answer.solution.values, predictions.labels
        ),
        _PredictionBatch(
            PredictionInput.NEW_POINTS, points, predictions.point_values, predictions.point_labels
        ),
        _PredictionBatch(PredictionInput.SINGLE_ROW, problem.X[:1], predictions.single_row_value, None),
    )
    for batch in batches:
        if answer.solution.has_function:
            yield from _compare_with_coefficients(batch, answer)
        else:
            yield from _compare_labels_with_values(batch, answer.tolerance.tol)
            yield from _compare_values_with_optimum(batch, answer, optimum)


def _compare_with_coefficients(
    batch: _PredictionBatch, answer: SubproblemSolution
) -> Iterator[PropertyResult]:
    values = batch.unverified_values
    if values is None and batch.labels is None:
        return
    expected = answer.compute_decision_values(batch.X)
    if values is not None:
        yield _compare_outputs(batch.prediction_input, values, expected, is_label=False)
    if batch.labels is not None:
        yield _compare_outputs(batch.prediction_input, batch.labels, expected, is_label=True)


def _compare_labels_with_values(batch: _PredictionBatch, tol: float) -> Iterator[PropertyResult]:
    if batch.values is not None and batch.labels is not None:
        # Labels come from a second call, which may round differently, so a value near 0 allows either.
        slack = np.full(len(batch.values), min(tol, DEFAULT_WITHIN))
        expected = ExpectedValues(batch.values, slack)
        yield _compare_outputs(batch.prediction_input, batch.labels, expected, is_label=True)


def _compare_values_with_optimum(
    batch: _PredictionBatch, answer: SubproblemSolution, optimum: Optimum | None
) -> Iterator[PropertyResult]:
    if batch.unverified_values is None:
        return
    if optimum is not None and optimum.problem is not answer.problem:
        optimum = None  # it belongs to an adjusted problem, such as one with a clamped ν
    solution = answer.solution.replace(test_values=batch.unverified_values)
    verification = verify_solution(
        answer.problem, solution, answer.tolerance, X_test=batch.X, optimum=optimum, diagnose=False
    )
    if verification.status == Status.FAIL:
        reason = InaccurateValues(verification.checks, verification.metrics)
        yield classify_value_error("predictions", reason, replace(answer, solution=solution), batch.X)
    elif verification.status == Status.PASS:
        yield make_pass("predictions")


def _compare_outputs(
    prediction_input: PredictionInput, predicted: FloatArray, expected: ExpectedValues, *, is_label: bool
) -> PropertyResult:
    comparison = check_predictions(ExpectedSigns(expected) if is_label else expected, predicted)
    if len(comparison.mismatched_rows) == 0:
        return make_pass("predictions")
    row = int(comparison.mismatched_rows.min())
    reason = PredictionMismatch(
        is_label=is_label,
        prediction_input=prediction_input,
        row=row,
        predicted=float(predicted[row]),
        decision_value=float(expected.f[row]),
    )
    return make_failure("predictions", reason, topic="own-labels" if is_label else "own-values")

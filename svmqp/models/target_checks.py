"""Check that a model's predictions are the inverse target transformation of its SVM's values."""

import numpy as np

from svmqp.core import Cause, Status
from svmqp.core.results.model_outputs import TargetCheck, TargetMismatch
from svmqp.models.model_outputs import ModelOutputs
from svmqp.models.row_sets import RowSet, select_raw_rows
from svmqp.verification.thresholds import WORST_ROW_COUNT

# The relative error of an inverse transformation, which may compute in float32.
_INVERSE_ROUNDOFF = 1e-6


def check_targets(outputs: ModelOutputs, training_rows: RowSet) -> TargetCheck | None:
    """Check `training_rows` of the raw data, and the test rows. Return None if that is not possible."""
    if outputs.model.invert_targets is None:
        return None
    row_sets = [training_rows] if outputs.test_rows is None else [training_rows, outputs.test_rows]
    for row_set in row_sets:
        predictions = outputs.get_final_predictions(row_set)
        if predictions is None:
            return None
        if mismatch := _find_mismatch(outputs, row_set, np.ravel(predictions)):
            return mismatch
    return TargetCheck(status=Status.PASS)


@np.errstate(all="ignore")
def _find_mismatch(outputs: ModelOutputs, row_set: RowSet, predictions: np.ndarray) -> TargetMismatch | None:
    model = outputs.model
    assert model.invert_targets is not None
    assert model.trace_rows is not None
    subproblem = model.parts[0]
    X = select_raw_rows(subproblem, row_set) if row_set.is_test else model.trace_rows(row_set)
    values = subproblem.compute_decision_values(X)
    expected, *bounds = (model.invert_targets(values.f + sign * values.slack) for sign in (0, -1, 1))
    slack = np.fmax(*(abs(bound - expected) for bound in bounds)) + _INVERSE_ROUNDOFF * abs(expected)
    errors = np.nan_to_num(abs(predictions - expected), nan=np.inf)
    mismatched_indices = np.flatnonzero(np.isfinite(expected) & (errors > slack))
    if not len(mismatched_indices):
        return None
    worst_indices = mismatched_indices[np.argsort(-errors[mismatched_indices])[:WORST_ROW_COUNT]]
    return TargetMismatch(
        status=Status.FAIL,
        cause=Cause.WRONG,
        rows=tuple(row_set.indices[worst_indices].tolist()),
        is_test=row_set.is_test,
        prediction=float(predictions[worst_indices[0]]),
        expected_prediction=float(expected[worst_indices[0]]),
    )

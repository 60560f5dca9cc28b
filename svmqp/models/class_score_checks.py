"""Check that a multiclass model's score for each class follows from the values of its binary SVMs."""

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Status
from svmqp.core.multiclass import PairLike, compute_class_scores
from svmqp.core.results.model_outputs import ClassScoreCheck, ClassScoreMismatch
from svmqp.models.model_outputs import ModelOutputs
from svmqp.verification.thresholds import WORST_ROW_COUNT

# Relative to the larger of 1 and the score. It allows for sums in float32.
_SCORE_TOLERANCE = 1e-3


def check_class_scores(outputs: ModelOutputs, pairs: list[PairLike]) -> list[ClassScoreCheck]:
    """Return one result, or none if the model has no scores besides the values of `pairs`."""
    for row_set in outputs.checked_row_sets:
        scores = outputs.get_class_scores(row_set)
        values = None if scores is None else outputs.get_values(row_set)
        if scores is None or values is None or values.shape[1] != len(pairs):
            return []
        expected_scores, errors = measure_score_errors(pairs, values, scores)
        row_errors = errors.max(axis=1)
        if mismatch_count := np.count_nonzero(row_errors):
            worst_indices = np.argsort(-row_errors, kind="stable")[: min(mismatch_count, WORST_ROW_COUNT)]
            worst_entry = worst_indices[0], errors[worst_indices[0]].argmax()
            mismatch = ClassScoreMismatch(
                status=Status.FAIL,
                cause=Cause.WRONG,
                rows=tuple(row_set.indices[worst_indices].tolist()),
                is_test=row_set.is_test,
                label=outputs.model.training.get_class_name(int(worst_entry[1])),
                score=float(scores[worst_entry]),
                expected_score=float(expected_scores[worst_entry]),
            )
            return [mismatch]
    return [ClassScoreCheck(status=Status.PASS)]


@np.errstate(all="ignore")
def measure_score_errors(
    pairs: list[PairLike], values: FloatArray, scores: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the scores of decision_function_shape="ovr" for `values`, and the errors of `scores`.

    An error is 0 if rounding explains it, or if a value of its row is not finite or is a tie.
    """
    expected_scores = compute_class_scores(pairs, scores.shape[1], values)
    errors = np.nan_to_num(abs(scores - expected_scores), nan=np.inf)
    is_decided = (np.isfinite(values) & (values != 0)).all(axis=1, keepdims=True)
    exceeds_rounding = errors > _SCORE_TOLERANCE * np.fmax(1, abs(expected_scores))
    return expected_scores, np.where(is_decided & exceeds_rounding, errors, 0)

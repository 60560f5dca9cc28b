"""The test score of the whole model that was passed, in the user's labels and units."""

from dataclasses import replace

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core.results.verification import ScoreComparison
from svmqp.models.bound_model import BoundModel
from svmqp.models.model_outputs import ONE_CLASS_LABELS, ModelOutputs, evaluate_coefficients, predict_classes
from svmqp.models.row_sets import RowSet
from svmqp.verification.scores import compute_score


@np.errstate(all="ignore")
def compute_test_scores(outputs: ModelOutputs, svm_scores: ScoreComparison | None) -> ScoreComparison | None:
    """Return the model's score, with the optimum's from `svm_scores` if both predict the same quantity."""
    model = outputs.model
    data = model.raw_data
    if data is None:
        return svm_scores
    if data.y_test is None or outputs.test_rows is None:
        return None
    predictions = _predict_test_rows(outputs, outputs.test_rows)
    if predictions is None:
        return None
    y_test = np.asarray(inputs.to_dense(data.y_test))
    if y_test.size != predictions.size:
        raise InputError(f"y_test has the shape {y_test.shape}, but the model predicts {predictions.shape}")
    y_test = y_test.reshape(predictions.shape)

    unit_factor = 1.0
    if model.is_regression:
        metric, score = compute_score(
            True, predictions.astype(float), inputs.to_float_array("y_test", y_test)
        )
        unit_factor = _compute_target_unit(model)
    else:
        is_correct = _match_labels(model, predictions, y_test).reshape(len(y_test), -1).all(axis=1)
        metric, score = compute_score(False, is_correct, np.ones_like(is_correct))
    scores = ScoreComparison(metric=metric, answer_score=score * unit_factor, optimum_score=None)
    if svm_scores is None or svm_scores.optimum_score is None or model.following_steps:
        return scores
    return replace(scores, optimum_score=svm_scores.optimum_score * unit_factor)


def _predict_test_rows(outputs: ModelOutputs, test_rows: RowSet) -> np.ndarray | None:
    """Return the whole model's predictions. Those of bare coefficients follow from their decision values."""
    model = outputs.model
    if model.runner is not None:
        return outputs.get_final_predictions(test_rows)
    first_part = model.parts[0]
    if first_part.solution.has_function:
        pairs, values = evaluate_coefficients(model, test_rows)
    else:
        pairs, values = [], np.reshape(np.asarray(first_part.solution.test_values), (-1, 1))
    if model.is_regression:
        return values[:, 0]
    return np.array(model.classes or ONE_CLASS_LABELS)[predict_classes(model, pairs, values)]


def _match_labels(model: BoundModel, predictions: np.ndarray, y_test: np.ndarray) -> np.ndarray:
    """Return whether each prediction is its label, which a file may write in another form, as "+1" for 1."""
    assert model.raw_data is not None
    classes = model.classes or ONE_CLASS_LABELS
    if model.classes and not model.is_file:
        classes = tuple(np.unique(inputs.to_dense(model.raw_data.y)).tolist())
    encoder = model.training.replace(classes=classes)
    predicted_classes = encoder.encode_labels(predictions.ravel())
    is_same_class = (predicted_classes >= 0) & (predicted_classes == encoder.encode_labels(y_test.ravel()))
    return is_same_class | (predictions.ravel().astype(object) == y_test.ravel().astype(object))


def _compute_target_unit(model: BoundModel) -> float:
    """Return the factor that undoes the scaling of the targets by the option `scale`."""
    assert model.raw_data is not None
    if model.user_data is None or model.user_data.y is model.raw_data.y:
        return 1.0
    scaled_range = np.ptp(inputs.to_float_array("y", model.raw_data.y))
    if not scaled_range:
        return 1.0
    return float(np.ptp(inputs.to_float_array("y", model.user_data.y)) / scaled_range)

"""Check that the steps after a model's SVMs keep their order: a class must not get less likely as f rises."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.core import Cause, Status
from svmqp.core.multiclass import PairLike
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.model_outputs import OrderCheck, ReversedOutput
from svmqp.models.bound_model import BoundModel
from svmqp.models.model_outputs import ModelOutputs, evaluate_coefficients, predict_classes
from svmqp.models.order_evidence import (
    compute_contrast,
    compute_correlation,
    find_pair_rows,
    is_order_supported,
)
from svmqp.models.row_sets import RowSet

# An output is reversed if its rank correlation with f is below this, and this many standard errors below 0.
_MAX_REVERSED_CORRELATION = -0.25
_MAX_REVERSED_Z_SCORE = -2.5


@dataclass(frozen=True)
class _Reversal:
    """An output that falls as f rises. It is a fault if the data support the order of each of `contrasts`."""

    output: ReversedOutput
    contrasts: tuple[tuple[BoundModel, PairLike], ...]
    needs_evidence: bool = True


def check_order(outputs: ModelOutputs, training_rows: RowSet, deadline: Deadline) -> OrderCheck | None:
    """Check each calibrator, and the final outputs at `training_rows` of the raw data and at the test rows.

    Return None if nothing is reversed and the model's labels cannot be related to those of an SVM.
    """
    model = outputs.model
    assert model.raw_data is not None
    svms = model.members or (model,)
    calibrator_reversals = _list_calibrator_reversals(svms)
    comparable_svms = [svm for svm in svms if _is_comparable(svm, model)]
    # An honest calibrator that is reversed also reverses the final outputs for its classes.
    excused_classes = {
        class_index
        for reversal in calibrator_reversals
        for _, pair in reversal.contrasts
        for class_index in pair
    }
    output_reversals = (
        reversal
        for svm in comparable_svms
        for reversal in _find_output_reversals(outputs, svm, training_rows)
        if not excused_classes.intersection(reversal.contrasts[0][1])
    )
    result = OrderCheck(status=Status.PASS) if comparable_svms else None
    evidence: dict[tuple[BoundModel, PairLike], bool] = {}
    for reversal in itertools.chain(calibrator_reversals, output_reversals):
        try:
            is_fault = _is_fault(reversal, model, evidence, deadline)
        except TimeoutError:
            return replace(_describe_reversal(reversal, model, Status.UNDECIDED), is_timed_out=True)
        if is_fault:
            return _describe_reversal(reversal, model, Status.FAIL)
        result = _describe_reversal(reversal, model, Status.UNDECIDED)
    return result


def _is_fault(
    reversal: _Reversal,
    model: BoundModel,
    evidence: dict[tuple[BoundModel, PairLike], bool],
    deadline: Deadline,
) -> bool:
    """Return whether no honest fit explains `reversal`. `evidence` caches the result for each contrast."""
    assert model.raw_data is not None
    if not reversal.needs_evidence:
        return True
    for contrast in reversal.contrasts:
        if contrast not in evidence:
            evidence[contrast] = is_order_supported(*contrast, model.raw_data, deadline)
        if not evidence[contrast]:
            return False
    return True


def _describe_reversal(reversal: _Reversal, model: BoundModel, status: Status) -> OrderCheck:
    svm, (positive, _) = reversal.contrasts[0]
    label = None
    if positive is not None and (svm.output_labels or svm is model):
        label = svm.training.get_class_name(positive)
    return OrderCheck(
        status=status,
        cause=Cause.WRONG if status == Status.FAIL else None,
        reversed_output=reversal.output,
        svm_name=svm.name if model.members else "",
        label=label,
    )


def _list_calibrator_reversals(svms: tuple[BoundModel, ...]) -> list[_Reversal]:
    """Return one reversal for each decreasing calibrator, with all the SVMs whose values it receives."""
    contrasts_by_key: dict[Hashable, list[tuple[BoundModel, PairLike]]] = defaultdict(list)
    is_fitted_by_key = {}
    for svm in svms:
        for calibrator in svm.reversed_calibrators:
            contrasts_by_key[calibrator.key].append((svm, calibrator.pair))
            is_fitted_by_key[calibrator.key] = calibrator.has_fitted_sign
    return [
        _Reversal(ReversedOutput.CALIBRATOR, tuple(contrasts), needs_evidence=is_fitted_by_key[key])
        for key, contrasts in contrasts_by_key.items()
    ]


def _is_comparable(svm: BoundModel, model: BoundModel) -> bool:
    """Return whether the SVM's classes or targets correspond to those that the whole model predicts."""
    assert model.raw_data is not None
    if not model.raw_data.has_single_target:
        return False
    if svm.is_regression:
        return True
    return bool(svm.classes) and (svm.trace_rows is None or bool(svm.output_labels))


def _find_output_reversals(
    outputs: ModelOutputs, svm: BoundModel, training_rows: RowSet
) -> Iterator[_Reversal]:
    model = outputs.model
    assert model.raw_data is not None
    y = np.ravel(model.raw_data.y)[training_rows.indices]
    pairs, values = evaluate_coefficients(svm, training_rows)
    if svm.is_regression:
        predictions = outputs.get_final_predictions(training_rows)
        # The transformer of the targets may be decreasing.
        oriented_values = values[:, 0] * np.sign(compute_correlation(values[:, 0], y.astype(float)))
        if predictions is not None and _is_reversed(oriented_values, np.ravel(predictions)):
            yield _Reversal(ReversedOutput.PREDICTIONS, ((svm, pairs[0]),))
        return
    encoder = svm.training.replace(classes=svm.output_labels or svm.classes)
    yield from _compare_class_outputs(outputs, svm, training_rows, pairs, values, encoder.encode_labels(y))
    # Away from the training rows, the other members of an ensemble may overrule an SVM.
    if outputs.test_rows is not None and NotChecked.ENSEMBLE_VOTE not in model.following_steps:
        pairs, values = evaluate_coefficients(svm, outputs.test_rows)
        svm_classes = predict_classes(svm, pairs, values)
        yield from _compare_class_outputs(outputs, svm, outputs.test_rows, pairs, values, svm_classes)


def _compare_class_outputs(
    outputs: ModelOutputs,
    svm: BoundModel,
    row_set: RowSet,
    pairs: list[PairLike],
    values: np.ndarray,
    row_classes: np.ndarray,
) -> Iterator[_Reversal]:
    """Yield the pairs of classes whose final outputs are reversed, on the rows of those `row_classes`."""
    class_outputs = _collect_class_outputs(outputs, svm, row_set)
    present_classes = np.unique(row_classes[row_classes >= 0]).tolist()
    for negative, positive in itertools.combinations(present_classes, 2):
        pair = (positive, negative)
        is_counted = find_pair_rows(row_classes, pair)
        contrast = compute_contrast(pairs, len(svm.classes), values[is_counted], pair)
        for output, columns in class_outputs.items():
            if _is_reversed(contrast, columns[is_counted, positive] - columns[is_counted, negative]):
                yield _Reversal(output, ((svm, pair),))


def _collect_class_outputs(
    outputs: ModelOutputs, svm: BoundModel, row_set: RowSet
) -> dict[ReversedOutput, np.ndarray]:
    """Return the probabilities, values and indicators of the labels, with a column for each SVM class."""
    runner = outputs.model.runner
    assert runner is not None
    encoder = svm.training.replace(classes=svm.output_labels or svm.classes)

    def encode_as_indicators(labels: np.ndarray) -> np.ndarray:
        return (encoder.encode_labels(np.ravel(labels))[:, None] == np.arange(len(svm.classes))).astype(float)

    class_outputs = {}
    probabilities = outputs.get_probabilities(row_set)
    if probabilities is not None and probabilities.shape[1:] == (len(runner.classes),):
        class_outputs[ReversedOutput.PROBABILITIES] = probabilities @ encode_as_indicators(
            np.array(runner.classes)
        )
    # Without a following step, the labels are compared with the optimum's.
    predictions = outputs.get_final_predictions(row_set) if runner.following_steps else None
    if predictions is not None:
        class_outputs[ReversedOutput.PREDICTIONS] = encode_as_indicators(predictions)
    # Only a binary estimator's decision values have a known layout: they are positive for its second class.
    has_binary_values = runner.following_steps and runner.estimator is not None and len(runner.classes) == 2
    values = outputs.get_final_values(row_set) if has_binary_values else None
    if values is not None and values.ndim == 1:
        class_outputs[ReversedOutput.VALUES] = np.column_stack([-values, values]) @ encode_as_indicators(
            np.array(runner.classes)
        )
    return class_outputs


def _is_reversed(values: np.ndarray, outputs: np.ndarray) -> bool:
    correlation = compute_correlation(_compute_ranks(values), _compute_ranks(outputs))
    return correlation <= min(_MAX_REVERSED_CORRELATION, _MAX_REVERSED_Z_SCORE / np.sqrt(len(values)))


def _compute_ranks(values: np.ndarray) -> np.ndarray:
    """Return the rank of each value. Equal values share the mean of their ranks."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse]

"""Classify what a wrapper does to the outputs of its SVMs, and find its decreasing calibrators."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svmqp.compat.sklearn import get_calibrators
from svmqp.core.multiclass import PairLike
from svmqp.core.results.coverage import NotChecked
from svmqp.models.bound_model import BoundModel, ReversedCalibrator
from svmqp.models.interception import PREDICTION_METHODS, InterceptedCall, intercept_calls_sequentially
from svmqp.models.readers.estimator_types import get_estimator_task
from svmqp.models.wrappers.discovery import NestedSVM
from svmqp.models.wrappers.tracing import suppress_side_effects

# A pipeline, a search and a recursive feature eliminator return their SVM's predictions unchanged.
_PASS_THROUGH_ATTRIBUTES = {"steps", "best_estimator_", "ranking_"}
# A calibrator is decreasing if it gives the second of these decision values the lower probability.
_EXTREME_VALUES = np.array([-1e3, 1e3])


def find_following_steps(
    wrapper: Any, svms: Sequence[NestedSVM], sample_rows: Any, *, is_single_model: bool
) -> tuple[NotChecked, ...]:
    """Return the steps between `svms` and `wrapper.predict`, other than a label mapping.

    `is_single_model` is whether `svms` are one SVM, or the SVMs of one multiclass vote.
    """
    ancestors = {id(ancestor): ancestor for nested_svm in svms for ancestor in nested_svm.ancestors}
    steps = []
    for ancestor in ancestors.values():
        if is_pass_through(ancestor) or (is_single_model and _is_multiclass_vote(ancestor)):
            continue
        step = _classify_step(ancestor, {*ancestors, *(id(nested_svm.svm) for nested_svm in svms)})
        if step is not NotChecked.POSTPROCESSING or not _maps_labels(wrapper, svms, sample_rows):
            steps.append(step)
    if not (steps or is_single_model):
        return (NotChecked.ENSEMBLE_VOTE,)
    return tuple(dict.fromkeys(steps))


def is_pass_through(estimator: Any) -> bool:
    """Return whether `estimator` is meant to return the outputs of the estimator inside it as its own."""
    return (
        bool(_PASS_THROUGH_ATTRIBUTES & vars(estimator).keys())
        or type(estimator).__name__ == "FrozenEstimator"
    )


def find_reversed_calibrators(nested_svm: NestedSVM, member: BoundModel) -> Iterator[ReversedCalibrator]:
    """Yield the decreasing calibrators that receive the values of `nested_svm`, which `member` binds."""
    for ancestor in nested_svm.ancestors:
        method, calibrators = get_calibrators(ancestor)
        for index, calibrator in enumerate(calibrators):
            low, high = np.reshape(calibrator.predict(_EXTREME_VALUES), (2, -1))[:, -1]
            if high < low and _feeds_calibrator(nested_svm, ancestor, index):
                # Isotonic and temperature calibration are constrained to be increasing.
                pair = _get_calibrated_pair(index, len(member.classes))
                yield ReversedCalibrator(id(calibrator), pair, has_fitted_sign=method == "sigmoid")


def _feeds_calibrator(nested_svm: NestedSVM, calibrated_classifier: Any, calibrator_index: int) -> bool:
    """Return False if a one-vs-rest wrapper gives this calibrator the values of another SVM."""
    from sklearn.multiclass import OneVsRestClassifier

    path = [*nested_svm.ancestors, nested_svm.svm]
    start = next(index for index, estimator in enumerate(path) if estimator is calibrated_classifier)
    for estimator, child in itertools.pairwise(path[start:]):
        if isinstance(estimator, OneVsRestClassifier):
            # Temperature scaling has one calibrator for all classes.
            is_shared = len(get_calibrators(calibrated_classifier)[1]) < len(estimator.estimators_)
            return is_shared or estimator.estimators_[calibrator_index] is child
    return True


def _get_calibrated_pair(calibrator_index: int, class_count: int) -> PairLike:
    if class_count == 2:
        return (1, 0)
    return (min(calibrator_index, class_count - 1), None)


def _is_multiclass_vote(estimator: Any) -> bool:
    from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

    is_voting_wrapper = isinstance(estimator, OneVsOneClassifier | OneVsRestClassifier)
    return is_voting_wrapper and not getattr(estimator, "multilabel_", False)


def _classify_step(estimator: Any, verified_ids: set[int]) -> NotChecked:
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    attributes = vars(estimator)
    if "calibrated_classifiers_" in attributes or get_calibrators(estimator)[1]:
        return NotChecked.PROBABILITIES
    if isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return NotChecked.THRESHOLD
    if {"regressor_", "transformer_"} <= attributes.keys():
        return NotChecked.TARGET_TRANSFORM
    if "estimators_" in attributes or _holds_other_predictor(estimator, verified_ids):
        return NotChecked.ENSEMBLE_VOTE
    return NotChecked.POSTPROCESSING


def _holds_other_predictor(estimator: Any, verified_ids: set[int]) -> bool:
    """Return whether an attribute is, or lists, a fitted predictor that contains none of the SVMs."""
    for attribute in vars(estimator).values():
        if isinstance(attribute, dict):
            attribute = list(attribute.values())
        for value in attribute if isinstance(attribute, list | tuple) else [attribute]:
            is_fitted = any(name.endswith("_") for name in getattr(value, "__dict__", ()))
            if is_fitted and hasattr(value, "predict") and id(value) not in verified_ids:
                return True
    return False


def _maps_labels(wrapper: Any, svms: Sequence[NestedSVM], sample_rows: Any) -> bool:
    """Return whether `wrapper.predict` uses only the labels of one classifier, and not its values."""
    svm = svms[0].svm
    if len(svms) > 1 or get_estimator_task(svm) != "classification":
        return False
    method_names = set()

    def record_method(call: InterceptedCall) -> Any:
        if call.name in PREDICTION_METHODS and call.estimator is svm:
            method_names.add(call.name)
        return call.run()

    try:
        with suppress_side_effects(), intercept_calls_sequentially(record_method):
            wrapper.predict(copy.deepcopy(sample_rows))
    except Exception:  # the check of the outputs repeats the call, and reports the error
        return False
    return method_names == {"predict"}

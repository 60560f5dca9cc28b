"""Bind the SVMs that make a wrapper's predictions, each to the data that it was fitted on."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.models import UnusedSVM, UnweightedSVMs
from svmqp.core.training_data import NotTrainingDataError
from svmqp.models.bound_model import BoundModel, LazySubproblems
from svmqp.models.estimators import bind_estimator
from svmqp.models.raw_data import RawData
from svmqp.models.readers.estimator_types import (
    ESTIMATOR_FORMULATIONS,
    get_estimator_task,
    get_estimator_type,
)
from svmqp.models.row_sets import RowSet, select_raw_rows, select_rows
from svmqp.models.wrappers.candidates import WATCH_ADVICE
from svmqp.models.wrappers.direct_outputs import DirectWrapper
from svmqp.models.wrappers.discovery import NestedSVM, find_svms
from svmqp.models.wrappers.estimator_runner import build_estimator_runner
from svmqp.models.wrappers.recovery import (
    confirm_search_training_data,
    get_search_training_data,
    recover_training_data,
)
from svmqp.models.wrappers.steps import find_following_steps, find_reversed_calibrators, is_pass_through
from svmqp.models.wrappers.target_transform import recover_target_inverse
from svmqp.models.wrappers.tracing import SVMInputs, count_rows, trace_svm_inputs
from svmqp.models.wrappers.voting import build_voting_model, detect_voting_scheme

_SAMPLE_ROW_COUNT = 50
_MAX_REPR_LENGTH = 200


def bind_wrapper(wrapper: Any, data: RawData, options: ProblemOptions) -> BoundModel:
    """Return the bound model of a fitted SVM, or of the SVMs inside a fitted wrapper."""
    if isinstance(wrapper, type):
        raise InputError(f"model is the class {wrapper.__name__}; give a fitted instance of it")
    return _bind_inner_model(wrapper, wrapper, data, options)


def _bind_inner_model(whole_model: Any, estimator: Any, data: RawData, options: ProblemOptions) -> BoundModel:
    """Bind `estimator`, which is `whole_model` or is inside its searches and frozen estimators."""
    if get_estimator_type(estimator):
        model = bind_estimator(estimator, data, options)
        if estimator is not whole_model:
            direct_wrapper = DirectWrapper(whole_model, data, estimator, data)
            model = direct_wrapper.attach_outputs(model, returns_values=True)
        return model.replace(runner=build_estimator_runner(whole_model, _select_sample_rows(data.X)))
    # Both pass their data on unchanged. Refitting a search is slow, and a frozen estimator ignores `fit`.
    if "best_estimator_" in getattr(estimator, "__dict__", ()):
        data = get_search_training_data(estimator, data)
        model = _bind_inner_model(whole_model, estimator.best_estimator_, data, options)
        confirm_search_training_data(estimator, data)
        return model
    if type(estimator).__name__ == "FrozenEstimator":
        return _bind_inner_model(whole_model, estimator.estimator, data, options)
    return _bind_nested_svms(whole_model, estimator, data, options)


def _bind_nested_svms(whole_model: Any, wrapper: Any, data: RawData, options: ProblemOptions) -> BoundModel:
    fitted_svms = _require_fitted_svms(wrapper)
    sample_rows = _select_sample_rows(data.X)
    sample_inputs = _trace_training_rows(wrapper, sample_rows, fitted_svms)
    svms = [nested_svm for nested_svm in fitted_svms if nested_svm.path in sample_inputs]
    if not svms:
        raise InputError(
            f"no SVM takes part in the predictions of this {type(wrapper).__name__}. "
            f"To verify its SVMs, {WATCH_ADVICE}"
        )
    scheme = detect_voting_scheme(svms)
    test_inputs = _trace_test_rows(wrapper, data.X_test, svms, skip_predictions=scheme is not None)

    steps = find_following_steps(wrapper, svms, sample_rows, is_single_model=len(svms) == 1 or bool(scheme))

    @cache
    def trace_inputs(row_set: RowSet) -> SVMInputs:
        return _trace_training_rows(wrapper, select_raw_rows(data, row_set), svms)

    recovered_data, unconfirmed_steps = recover_training_data(wrapper, svms, data, sample_rows, sample_inputs)
    svm_data = [
        svm_rows.replace(X_test=test_inputs.get(nested_svm.path))
        for nested_svm, svm_rows in zip(svms, recovered_data, strict=True)
    ]
    members = [
        _bind_member(nested_svm, svm_rows, data, options, trace_inputs)
        for nested_svm, svm_rows in zip(svms, svm_data, strict=True)
    ]
    if len(members) == 1 and members[0].classes and not (steps or members[0].output_labels):
        # The wrapper's labels cannot be related to the SVM's.
        steps = (NotChecked.POSTPROCESSING,)
    runner = build_estimator_runner(whole_model, sample_rows, steps)

    if scheme is not None:
        model = build_voting_model(wrapper, scheme, svms, members, data, runner)
    elif len(members) > 1:
        model = _build_ensemble(wrapper, svms, members)
    elif steps:
        model = members[0].replace(invert_targets=recover_target_inverse(svms[0], data.y, svm_data[0].y))
    else:
        direct_wrapper = DirectWrapper(whole_model, data, svms[0].svm, svm_data[0])
        returns_values = all(map(is_pass_through, svms[0].ancestors))
        model = direct_wrapper.attach_outputs(members[0], returns_values=returns_values)
    model = model.replace(
        runner=runner,
        wrapper_name=type(wrapper).__name__ if steps else "",
        unconfirmed_steps=unconfirmed_steps,
    )

    if data.weights is not None and all(svm_data.weights is None for svm_data in recovered_data):
        model = model.replace(binding_checks=(*model.binding_checks, UnweightedSVMs()))
    unused_paths = [nested_svm.path for nested_svm in fitted_svms if nested_svm.path not in sample_inputs]
    if unused_paths:
        return model.replace(binding_checks=(*model.binding_checks, UnusedSVM(path=unused_paths[0])))
    return model


def _require_fitted_svms(wrapper: Any) -> list[NestedSVM]:
    svms = list(find_svms(wrapper))
    if not svms:
        description = " ".join(repr(wrapper).split())[:_MAX_REPR_LENGTH]
        raise InputError(
            f"there is no fitted SVM in {description}; give a fitted {', '.join(ESTIMATOR_FORMULATIONS)}, "
            "a wrapper of them (a search needs refit=True), or a model file"
        )
    return svms


def _select_sample_rows(X: Any) -> Any:
    """Return evenly spaced rows of X, in the type of X."""
    row_count = count_rows(X)
    indices = np.linspace(0, row_count - 1, min(row_count, _SAMPLE_ROW_COUNT)).astype(int)
    return select_rows(X, indices)


def _trace_training_rows(wrapper: Any, rows: Any, svms: Sequence[NestedSVM]) -> SVMInputs:
    if not hasattr(wrapper, "predict"):
        return {}
    try:
        return trace_svm_inputs(wrapper, rows, svms)
    except Exception as error:  # the user's code may raise anything
        raise NotTrainingDataError(f"the {type(wrapper).__name__} refuses X: {error}") from None


def _trace_test_rows(
    wrapper: Any, X_test: Any, svms: Sequence[NestedSVM], *, skip_predictions: bool
) -> SVMInputs:
    if X_test is None:
        return {}
    try:
        return trace_svm_inputs(wrapper, X_test, svms, skip_predictions=skip_predictions)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"the {type(wrapper).__name__} refuses X_test: {error}") from None


def _bind_member(
    nested_svm: NestedSVM,
    svm_data: RawData,
    wrapper_data: RawData,
    options: ProblemOptions,
    trace_inputs: Callable[[RowSet], SVMInputs],
) -> BoundModel:
    """Bind one SVM to `svm_data`, the data that it received from a wrapper fitted on `wrapper_data`.

    It is given y_test only if it predicts the user's targets, possibly encoded or transformed.
    """
    svm_classes = getattr(nested_svm.svm, "classes_", None)
    label_map = {}
    if svm_classes is None:
        svm_data = svm_data.replace(y_test=_transform_test_targets(nested_svm, svm_data, wrapper_data))
    elif label_map := _infer_label_map(wrapper_data, svm_data, np.unique(svm_classes)):
        if list(label_map) != list(label_map.values()):
            wrapper_data, options = wrapper_data.map_labels(label_map, options)
        svm_data = svm_data.replace(
            y_test=wrapper_data.y_test, user_label_by_model_label=wrapper_data.user_label_by_model_label
        )
    try:
        member = bind_estimator(nested_svm.svm, svm_data, options)
    except NotTrainingDataError as error:
        raise InputError(f"{error}. If the wrapper was fitted on this X and y, {WATCH_ADVICE}") from None
    calibrators = (*member.reversed_calibrators, *find_reversed_calibrators(nested_svm, member))
    return member.replace(
        output_labels=tuple(sorted(label_map, key=label_map.__getitem__)),
        trace_rows=lambda row_set: member.transform_input(trace_inputs(row_set)[nested_svm.path]),
        reversed_calibrators=calibrators,
    )


def _infer_label_map(wrapper_data: RawData, svm_data: RawData, svm_classes: np.ndarray) -> dict[Any, Any]:
    """Return the SVM's label for each class of the wrapper; empty if the classes do not correspond.

    Where the rows do not show the map, as after resampling, it is assumed to keep the order of the classes.
    """
    if not wrapper_data.has_single_target:
        return {}
    user_classes = np.unique(wrapper_data.y).tolist()
    if len(user_classes) != len(svm_classes):
        return {}
    user_labels = np.ravel(wrapper_data.y).tolist()
    svm_labels = np.ravel(svm_data.y).tolist()
    label_pairs = set(zip(user_labels, svm_labels, strict=False))
    is_bijection = len(label_pairs) == len(user_classes) == len(set(svm_labels))
    if is_bijection and len(user_labels) == len(svm_labels):
        return dict(label_pairs)
    return dict(zip(user_classes, svm_classes.tolist(), strict=True))


def _transform_test_targets(
    nested_svm: NestedSVM, svm_data: RawData, wrapper_data: RawData
) -> np.ndarray | None:
    """Return y_test in the units of a regressor or one-class SVM, or None if it predicts other targets."""
    if wrapper_data.y_test is None or not (wrapper_data.y is None or wrapper_data.has_single_target):
        return None
    y = np.reshape(np.asarray(wrapper_data.y), (-1, 1))
    y_test = np.reshape(np.asarray(wrapper_data.y_test), (-1, 1))
    for ancestor in nested_svm.ancestors:
        if "regressor_" in vars(ancestor):  # a TransformedTargetRegressor
            y = ancestor.transformer_.transform(y)
            y_test = ancestor.transformer_.transform(y_test)
    if get_estimator_task(nested_svm.svm) == "one-class" or np.isin(svm_data.y, y).all():
        return np.ravel(y_test)
    return None


def _build_ensemble(wrapper: Any, svms: Sequence[NestedSVM], members: Sequence[BoundModel]) -> BoundModel:
    """Return a model whose members are verified separately, each named by its path."""
    named_members = [
        member.replace(name=nested_svm.path) for nested_svm, member in zip(svms, members, strict=True)
    ]
    return BoundModel(
        name=f"{type(wrapper).__name__} of {members[0].name}",
        scheme="ensemble",
        parts=LazySubproblems([builder for member in members for builder in member.parts.builders]),
        training=members[0].training,
        members=tuple(named_members),
    )

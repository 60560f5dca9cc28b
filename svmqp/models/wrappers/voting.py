"""Join the binary SVMs of a OneVsOneClassifier or OneVsRestClassifier into one multiclass model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.multiclass import ClassPair, list_class_pairs
from svmqp.core.training_data import TrainingData
from svmqp.models.bound_model import BoundModel, LazySubproblems, SubproblemSolution
from svmqp.models.estimators import compute_estimator_values
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import RowSet, select_raw_rows
from svmqp.models.runner import ModelRunner
from svmqp.models.wrappers.discovery import NestedSVM
from svmqp.models.wrappers.tracing import trace_svm_inputs


def detect_voting_scheme(svms: Sequence[NestedSVM]) -> str | None:
    """Return "ovo" or "ovr" if the wrapper's labels are a vote on the decision values of exactly `svms`."""
    from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

    voting_wrappers = [
        ancestor
        for ancestor in svms[0].ancestors
        if isinstance(ancestor, OneVsOneClassifier | OneVsRestClassifier)
    ]
    if not voting_wrappers:
        return None
    voting_wrapper = voting_wrappers[0]
    is_multiclass = not getattr(voting_wrapper, "multilabel_", False) and len(voting_wrapper.estimators_) > 2
    if not is_multiclass or len(voting_wrapper.estimators_) != len(svms):
        return None
    if not all(_is_voting_by_decision_value(nested_svm, voting_wrapper) for nested_svm in svms):
        return None
    if isinstance(voting_wrapper, OneVsOneClassifier):
        return "ovo"
    return "ovr"


def _is_voting_by_decision_value(nested_svm: NestedSVM, voting_wrapper: Any) -> bool:
    """Return whether `voting_wrapper` receives the SVM's decision values, not calibrated probabilities."""
    return voting_wrapper in nested_svm.ancestors and all(
        hasattr(ancestor, "decision_function") for ancestor in nested_svm.ancestors
    )


def build_voting_model(
    wrapper: Any,
    scheme: str,
    svms: Sequence[NestedSVM],
    members: Sequence[BoundModel],
    data: RawData,
    runner: ModelRunner,
) -> BoundModel:
    """Return the multiclass model whose subproblems are `members`, the bound models of `svms`."""
    inputs_by_path = trace_svm_inputs(wrapper, data.X, svms, skip_predictions=True)
    svm_inputs = [inputs_by_path[nested_svm.path] for nested_svm in svms]
    # Each SVM may have a pipeline of its own, so each has its own version of all the rows.
    member_rows = [member.transform_input(rows) for member, rows in zip(members, svm_inputs, strict=True)]

    training = TrainingData.from_arrays("classification", member_rows[0], data.y, data.weights)
    training = training.with_test_data(members[0].training.X_test, data.y_test)
    training = training.replace(user_label_by_model_label=data.user_label_by_model_label)
    training.match_model_labels(wrapper.classes_.tolist())  # raises unless y has the wrapper's classes

    class_pairs = list_class_pairs(len(training.classes), scheme)
    subproblem_builders = [
        partial(_build_subproblem, training, member, X, pair)
        for member, X, pair in zip(members, member_rows, class_pairs, strict=True)
    ]

    def predict_values(row_set: RowSet) -> FloatArray:
        columns = []
        for nested_svm, member, X in zip(svms, members, svm_inputs, strict=True):
            assert member.predict_values is not None
            if row_set.is_test:
                columns.append(member.predict_values(row_set))
            else:
                columns.append(compute_estimator_values(nested_svm.svm, X, row_set.indices))
        return np.hstack(columns)

    def predict_labels(row_set: RowSet) -> np.ndarray:
        return runner.predict(select_raw_rows(data, row_set))

    def predict_class_scores(row_set: RowSet) -> FloatArray:
        assert runner.compute_values is not None
        scores = runner.compute_values(select_raw_rows(data, row_set))
        return np.reshape(scores, (len(row_set), len(training.classes))).astype(float)

    has_class_scores = runner.compute_values is not None and not runner.following_steps
    results_by_id = {result.id: result for member in members for result in member.binding_checks}
    return BoundModel(
        name=f"{type(wrapper).__name__} of {members[0].name}",
        scheme=scheme,
        parts=LazySubproblems(subproblem_builders),
        training=training,
        support_rows=np.arange(training.n),
        predict_values=predict_values,
        predict_labels=None if runner.following_steps else predict_labels,
        predict_class_scores=predict_class_scores if has_class_scores else None,
        reversed_calibrators=tuple(
            replace(calibrator, pair=pair)
            for member, pair in zip(members, class_pairs, strict=True)
            for calibrator in member.reversed_calibrators
        ),
        binding_checks=tuple(results_by_id.values()),
        failure_hints=members[0].failure_hints,
    )


def _build_subproblem(
    training: TrainingData, member: BoundModel, X: Matrix, pair: ClassPair
) -> SubproblemSolution:
    """Return the only subproblem of `member`, with the class and row indices of the whole training data."""
    subproblem = member.parts[0]
    positive, negative = pair
    assert positive is not None  # None only in a model without classes
    if negative is None:
        rows = np.arange(training.n)
    else:
        rows = np.flatnonzero(np.isin(training.class_indices, (negative, positive)))
    if len(rows) != subproblem.problem.n:
        # A step resampled the rows, so they have no indices in the whole training data.
        rows = subproblem.rows
    name = training.format_subproblem_name(positive, negative)
    return subproblem.replace(name=name, positive=positive, negative=negative, X=X, rows=rows)

"""Score a search's candidate again, with a proved optimum in place of each SVM."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.compat.sklearn import SUPPORT_COUNT_ATTRIBUTE
from svmqp.core.multiclass import compute_class_scores
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.models.interception import AbortCall, InterceptedCall, intercept_calls_sequentially
from svmqp.models.readers.estimator_types import get_estimator_task, is_svm
from svmqp.models.wrappers.discovery import find_svms
from svmqp.reference.driver import solve

_ONE_CLASS_LABELS = (-1, 1)
_SOLUTION_ATTRIBUTES = (
    "coef_",
    "dual_coef_",
    "support_",
    "support_vectors_",
    "n_support_",
    SUPPORT_COUNT_ATTRIBUTE,
)


class FittedSVM(NamedTuple):
    """An SVM that `watch` saw being fitted, with the problems that it was given."""

    estimator: Any
    model: BoundModel


def score_with_optima(
    scoring_call: InterceptedCall, fitted_svms: Mapping[int, FittedSVM], fit_count: int, time_limit: float
) -> Any:
    """Repeat the scoring of a fitted candidate, with each SVM's output replaced by its optimum's.

    `fitted_svms` is keyed by `id`, and `fit_count` is the number of SVM fits within the candidate's fit.
    Return None if an optimum is not proved, if an SVM's fit was not recorded, if the scorer needs
    probabilities or coefficients, or if an SVM is not called: its coefficients then select features.
    """
    arguments = scoring_call.get_arguments()
    candidate = next(iter(arguments.values()))
    if any(id(nested_svm.svm) not in fitted_svms for nested_svm in find_svms(candidate)):
        return None
    # The search's own `error_score` would turn an error into a score and a warning.
    strict_call = replace(scoring_call, args=(), kwargs=arguments | {"error_score": "raise"})
    called_ids = set()

    def predict_with_optimum(call: InterceptedCall) -> Any:
        if not (call.is_svm_method and is_svm(call.estimator)):
            return call.run()
        if id(call.estimator) not in fitted_svms or call.name not in ("predict", "decision_function"):
            raise AbortCall
        called_ids.add(id(call.estimator))
        return _compute_optimum_output(fitted_svms[id(call.estimator)], call, time_limit)

    try:
        with _hide_solutions(fitted_svms.values()), intercept_calls_sequentially(predict_with_optimum):
            score = strict_call.run()
    except AbortCall, Exception:  # the search must continue, whatever the scorer or our solve raises
        return None
    return score if len(called_ids) == fit_count else None


@contextmanager
def _hide_solutions(svms: Iterable[FittedSVM]) -> Iterator[None]:
    """Make it an error to read the SVMs' coefficients, which are not those of the optima."""
    hidden_attributes = [
        (svm.estimator, name, vars(svm.estimator).pop(name))
        for svm in svms
        for name in _SOLUTION_ATTRIBUTES
        if name in vars(svm.estimator)
    ]
    try:
        yield
    finally:
        for estimator, name, value in hidden_attributes:
            vars(estimator)[name] = value


def _compute_optimum_output(svm: FittedSVM, call: InterceptedCall, time_limit: float) -> np.ndarray:
    """Return what `predict` or `decision_function` would return if the SVM held the optimum."""
    model = svm.model
    X = model.transform_input(call.get_arguments().get("X"))
    pairs = []
    columns = []
    for subproblem in model.parts:
        pairs.append((subproblem.positive, subproblem.negative))
        columns.append(_compute_optimum_values(subproblem, X, time_limit))
    values = np.column_stack(columns)
    class_count = max(len(model.classes), 2)

    if call.name == "predict" and get_estimator_task(svm.estimator) != "regression":
        scores = compute_class_scores(pairs, class_count, values, tie_order=model.tie_order)
        labels = np.asarray(getattr(svm.estimator, "classes_", _ONE_CLASS_LABELS))
        return labels[scores.argmax(axis=1)]
    if model.scheme == "single":
        return columns[0]
    if getattr(svm.estimator, "decision_function_shape", "") == "ovo":
        # In scikit-learn f > 0 means the first class of a pair, and in a subproblem the second.
        return -values
    return compute_class_scores(pairs, class_count, values)


def _compute_optimum_values(subproblem: SubproblemSolution, X: Matrix, time_limit: float) -> FloatArray:
    optimum = solve(subproblem.problem, start=subproblem.solution, time_limit=time_limit)
    if optimum.status != "optimal":
        raise AbortCall
    return optimum.decision_function(subproblem.select_columns(X))

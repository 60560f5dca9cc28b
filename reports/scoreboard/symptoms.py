"""The predicates that attribute a failed check to an entry of the catalogue.

Each requires both the entry's trigger in the problem and its symptom in the result.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

import svmqp
from svmqp import Problem
from svmqp.core import Cause
from svmqp.core.results.suite.call import PropertyResult
from svmqp.core.results.suite.reasons import InconsistentModel
from svmqp.harness import FitOptions, ResultKind, SolverResult
from svmqp.suite.evaluation.checked_call import CheckedCall

# ml-svm drops every step that changes a multiplier by less than this.
_ML_SVM_MIN_STEP = 1e-3
# The text of the MemoryError that oneDAL raises for a sparse matrix with no entry.
_ONEDAL_ALLOCATION_ERROR = "bad_alloc"


class CheckedProperty(NamedTuple):
    """The result of one property, with the call of the solver that produced it."""

    checked_call: CheckedCall
    result: PropertyResult

    @property
    def problem(self) -> Problem:
        return self.checked_call.call.problem

    @property
    def fit_options(self) -> FitOptions:
        return self.checked_call.call.fit_options

    @property
    def response(self) -> SolverResult:
        return self.checked_call.response

    @property
    def topic(self) -> str:
        return self.result.topic


def is_suboptimal(failure: CheckedProperty) -> bool:
    return failure.topic in ("function", "bias")


def has_zero_weight(problem: Problem) -> bool:
    return not problem.weights.all()


# LIBSVM, LIBLINEAR and scikit-learn


def is_shifted_support(failure: CheckedProperty) -> bool:
    return failure.topic == "support" and has_zero_weight(failure.problem)


def is_precomputed_with_zero_weight(failure: CheckedProperty) -> bool:
    return failure.problem.kernel.name == "precomputed" and has_zero_weight(failure.problem)


def has_zero_weight_class(failure: CheckedProperty) -> bool:
    classes = np.array(failure.fit_options.classes or failure.problem.y)
    return set(classes) != set(classes[failure.problem.weights > 0])


def is_suboptimal_dual_solve(failure: CheckedProperty) -> bool:
    """LinearSVC uses its dual solver for the hinge loss, and for fewer rows than features."""
    problem = failure.problem
    return is_suboptimal(failure) and (problem.loss == "linear" or problem.n < problem.d)


def is_wrong_with_class_weights(failure: CheckedProperty) -> bool:
    return failure.fit_options.class_weights and failure.result.cause == Cause.WRONG


def is_infinite_at_nu_one(failure: CheckedProperty) -> bool:
    """The solver returns the infinite bias, or notices it and refuses the problem."""
    if failure.problem.nu != 1:
        return False
    return failure.topic == "finite" or failure.response.kind == ResultKind.REFUSED


# scikit-learn-intelex


def is_suboptimal_or_infeasible(failure: CheckedProperty) -> bool:
    return is_suboptimal(failure) or failure.topic in ("box", "finite")


def is_wrong_value_with_coef0(failure: CheckedProperty) -> bool:
    return failure.topic == "own-values" and getattr(failure.problem.kernel, "coef0", 0) != 0


def is_mishandled_sparse_zero(failure: CheckedProperty) -> bool:
    if not sparse.issparse(failure.problem.X):
        return False
    if failure.topic == "attributes":
        return _has_support_with_empty_last_column(failure.problem)
    # The adapter quotes the text of the exception that the model raised.
    reason = failure.result.failure_reason
    return isinstance(reason, InconsistentModel) and _ONEDAL_ALLOCATION_ERROR in reason.adapter_message


def _has_support_with_empty_last_column(problem: Problem) -> bool:
    """Return whether the last feature can be 0 in all support vectors.

    The solver's own support set is unreadable in this failure. So the test is a necessary condition: a
    classifier has a support vector in each class, and any other model has at least one.
    """
    is_candidate = (problem.X[:, [-1]].toarray().ravel() == 0) & (problem.weights > 0)
    if problem.is_classification:
        return set(problem.y[is_candidate]) == set(problem.y[problem.weights > 0])
    return bool(is_candidate.any())


def is_constant_regression_without_prediction(failure: CheckedProperty) -> bool:
    """The solver predicts nothing, and the optimum is a constant to within the solver's `tol`."""
    problem = failure.problem
    if not problem.is_regression:
        return False
    if failure.response.kind == ResultKind.ANSWER and failure.topic != "cannot-predict":
        return False
    target_range = np.ptp(problem.y[problem.weights > 0])
    return target_range <= 2 * problem.epsilon + failure.response.tolerance.tol


# OpenCV


def is_nu_svr_with_non_unit_c(failure: CheckedProperty) -> bool:
    problem = failure.problem
    if problem.formulation != "nu-svr" or problem.C == 1:
        return False
    return not is_constant_regression_without_prediction(failure)


def is_one_class_with_rounded_up_sum(failure: CheckedProperty) -> bool:
    """The multipliers of a one-class SVM sum to νn, and the fault needs a νn that rounds up."""
    problem = failure.problem
    if problem.formulation != "one-class":
        return False
    multiplier_sum = problem.nu * problem.n
    return round(multiplier_sum) > multiplier_sum


# ml-svm


def is_constraint_violation(failure: CheckedProperty) -> bool:
    """A negative multiplier is dropped from the model, which then fails the property "values"."""
    return failure.topic in ("box", "balance") or failure.result.id == "values"


def is_zero_model_with_small_optimum(failure: CheckedProperty) -> bool:
    solution = failure.response.solution
    if solution is None or solution.coef.any():
        return False
    optimal_coef = svmqp.solve(failure.problem).solution.coef
    return abs(optimal_coef).max() < _ML_SVM_MIN_STEP


def is_stalled(failure: CheckedProperty) -> bool:
    return is_suboptimal(failure) or failure.topic == "gave-up" or failure.result.id == "planted"


# kernlab


def is_suboptimal_with_linear_kernel(failure: CheckedProperty) -> bool:
    return failure.problem.kernel.name == "linear" and is_suboptimal(failure)


def is_timeout_with_linear_kernel(failure: CheckedProperty) -> bool:
    return failure.problem.kernel.name == "linear" and failure.result.cause == Cause.TIMEOUT


# Weka


def is_wrong_classifier_bias(failure: CheckedProperty) -> bool:
    return failure.problem.is_classification and failure.topic == "bias"


def is_wrong_classifier_function(failure: CheckedProperty) -> bool:
    return failure.problem.is_classification and failure.topic == "function"


def is_suboptimal_regression(failure: CheckedProperty) -> bool:
    return failure.problem.is_regression and is_suboptimal(failure)


# Numerical limits


def is_precision_limit(failure: CheckedProperty) -> bool:
    return failure.result.cause == Cause.PRECISION


def is_tolerance_limit(failure: CheckedProperty) -> bool:
    return failure.result.cause == Cause.TOLERANCE


def is_reported_as_converged(failure: CheckedProperty) -> bool:
    solution = failure.response.solution
    return solution is not None and bool(solution.converged)

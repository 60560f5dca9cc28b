"""The SVM classes of scikit-learn, and which of them an estimator is, extends or imitates.

Classes are recognised by name. So scikit-learn is not imported, and the estimators of scikit-learn-intelex
and of svmqp count too.
"""

from typing import Any

from svmqp import kernels
from svmqp.core.formulations import FORMULATIONS

KERNEL_SVM_FORMULATIONS = {entry.sklearn_name: entry for entry in FORMULATIONS.values() if entry.sklearn_name}
LIBLINEAR_FORMULATIONS = {
    entry.sklearn_linear_name: entry for entry in FORMULATIONS.values() if entry.sklearn_linear_name
}
SGD_FORMULATIONS = {
    "SGDClassifier": FORMULATIONS["c-svc"],
    "SGDRegressor": FORMULATIONS["epsilon-svr"],
    "SGDOneClassSVM": FORMULATIONS["one-class"],
}
ESTIMATOR_FORMULATIONS = KERNEL_SVM_FORMULATIONS | LIBLINEAR_FORMULATIONS | SGD_FORMULATIONS
# The `loss` of `Problem` for each `loss` of a linear estimator that is an SVM.
SVM_LOSSES = {
    "hinge": "linear",
    "squared_hinge": "squared",
    "epsilon_insensitive": "linear",
    "squared_epsilon_insensitive": "squared",
}


def get_estimator_type(estimator: Any) -> str | None:
    """Return the estimator's key in ESTIMATOR_FORMULATIONS, or None if it has none."""
    for ancestor in type(estimator).__mro__:
        if ancestor.__name__ in ESTIMATOR_FORMULATIONS:
            return ancestor.__name__
    return None


def get_estimator_task(estimator: Any) -> str | None:
    estimator_type = get_estimator_type(estimator)
    if estimator_type is None:
        return None
    return ESTIMATOR_FORMULATIONS[estimator_type].task


def is_svm(estimator: Any) -> bool:
    """Return whether `estimator` is an SVM. An SGD estimator is one only if it has an SVM's loss."""
    estimator_type = get_estimator_type(estimator)
    if estimator_type in SGD_FORMULATIONS:
        return estimator.loss in SVM_LOSSES
    return estimator_type is not None


def is_fitted(estimator: Any) -> bool:
    return hasattr(estimator, "intercept_") or hasattr(estimator, "offset_")


def has_callable_kernel(estimator: Any) -> bool:
    """Return whether the estimator's kernel is a function of the user's. A `Kernel` is callable too."""
    kernel = getattr(estimator, "kernel", None)
    return callable(kernel) and not isinstance(kernel, kernels.Kernel)

"""The private names of scikit-learn that svmqp uses. Importing this module does not import scikit-learn."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from svmqp.compat.errors import build_compatibility_error, import_private_name

_DISTRIBUTION = "scikit-learn"

# The attribute in which a kernel SVM stores the number that gamma="scale" or gamma="auto" resolved to.
FITTED_GAMMA_ATTRIBUTE = "_gamma"
# The attribute behind a kernel SVM's property `n_support_`.
SUPPORT_COUNT_ATTRIBUTE = "_n_support"


def is_libsvm_subclass(estimator: object) -> bool:
    """Return whether `estimator` is or extends one of scikit-learn's wrappers of LIBSVM, or a copy of one."""
    # A library that vendors scikit-learn's SVMs has its own class of this name.
    if any(ancestor.__name__ == "BaseLibSVM" for ancestor in type(estimator).__mro__):
        return True
    return _is_instance(estimator, "sklearn.svm", "_base:BaseLibSVM")


def is_fitted_by_libsvm(estimator: object) -> bool:
    """Return whether LIBSVM fitted `estimator`. scikit-learn-intelex's subclasses may use oneDAL instead."""
    return is_libsvm_subclass(estimator) and not hasattr(estimator, "_onedal_estimator")


def get_fitted_gamma(estimator: object) -> float | None:
    """Return the gamma that a fitted kernel SVM used, or None if another library's class stores none."""
    return _get_fitted_attribute(estimator, FITTED_GAMMA_ATTRIBUTE)


def get_internal_dual_coef(estimator: object) -> Any:
    """Return the copy of `dual_coef_` that `predict` uses, or None if another library's class has none.

    The copy has LIBSVM's signs, so with two classes it is the negative of `dual_coef_`.
    """
    return _get_fitted_attribute(estimator, "_dual_coef_")


def get_sigmoids(estimator: object) -> np.ndarray:
    """Return LIBSVM's (probA, probB) for each pair of classes; no rows without probability=True."""
    return np.column_stack([getattr(estimator, name, ()) for name in ("_probA", "_probB")])


def get_calibrators(estimator: object) -> tuple[str, list[Any]]:
    """Return the method and the calibrators of an element of `calibrated_classifiers_`, or else none."""
    if type(estimator).__name__ != "_CalibratedClassifier":
        return "", []
    return _get_fitted_attribute(estimator, "method"), _get_fitted_attribute(estimator, "calibrators")


def _get_fitted_attribute(estimator: object, name: str) -> Any:
    """Return a private attribute that scikit-learn's own classes set in `fit`.

    A subclass or an imitation may fit in another way, so for those a missing attribute gives None.
    """
    if type(estimator).__module__.startswith("sklearn.") and not hasattr(estimator, name):
        raise build_compatibility_error(_DISTRIBUTION, f"{type(estimator).__name__}.{name}")
    return getattr(estimator, name, None)


def _is_instance(estimator: object, package: str, private_path: str) -> bool:
    """Return whether `estimator` is an instance of a private class of the public `package`."""
    if package not in sys.modules:
        # No instance can exist yet, and the import is slow.
        return False
    return isinstance(estimator, import_private_name(_DISTRIBUTION, f"{package}.{private_path}"))


def get_bagging_seeds(estimator: object) -> Any:
    """Return the seed of each member of a fitted bagging ensemble, or None for any other object."""
    is_bagging = _is_instance(estimator, "sklearn.ensemble", "_bagging:BaseBagging")
    if not is_bagging or not hasattr(estimator, "estimators_"):
        return None
    return _get_fitted_attribute(estimator, "_seeds")


def list_weight_requests(estimator: object) -> list[bool | str | None]:
    """Return the values of `sample_weight` in the calls of `set_fit_request` and `set_score_request`.

    A string is an alias. The list is empty if the estimator and its scorer have no explicit request.
    """
    metadata_requests = [
        getattr(consumer, "_metadata_request", None)
        for consumer in (estimator, getattr(estimator, "scoring", None))
    ]
    return [
        method_request.requests["sample_weight"]
        for metadata_request in metadata_requests
        if metadata_request is not None
        for method_request in (metadata_request.score, metadata_request.fit)
        if "sample_weight" in method_request.requests
    ]


def declines_sample_weight(estimator: object) -> bool:
    """Return whether the user called `set_fit_request(sample_weight=False)` on the estimator."""
    metadata_request = getattr(estimator, "_metadata_request", None)
    return metadata_request is not None and metadata_request.fit.requests.get("sample_weight") is False


class SearchInternals(NamedTuple):
    """The functions to intercept in order to observe a hyperparameter search.

    Attributes
    ----------
    base_class : type
        The class that defines `fit` for every search.
    scoring_module : module
        The module whose function scores a fitted candidate on one fold.
    scoring_function_name : str
        The name of that function. It is called for the test rows first, then for the training rows.
    """

    base_class: type
    scoring_module: Any
    scoring_function_name: str


def get_search_internals() -> SearchInternals:
    """Return the `SearchInternals`, after checking every private name that observing a search relies on."""
    module_name = "sklearn.model_selection._validation"
    import_private_name(_DISTRIBUTION, f"{module_name}:_score")
    task_function = import_private_name(_DISTRIBUTION, f"{module_name}:_fit_and_score")
    parameters = inspect.signature(task_function).parameters
    for name in ("candidate_progress", "split_progress"):
        if name not in parameters:
            raise build_compatibility_error(_DISTRIBUTION, f"the parameter {name} of _fit_and_score")
    return SearchInternals(
        base_class=import_private_name(_DISTRIBUTION, "sklearn.model_selection._search:BaseSearchCV"),
        scoring_module=importlib.import_module(module_name),
        scoring_function_name="_score",
    )


class SearchPosition(NamedTuple):
    """The candidate and the cross-validation fold that one task of a search fits."""

    candidate_index: int
    fold_index: int


def get_search_position(task_keywords: Mapping[str, Any]) -> SearchPosition | None:
    """Return the position in a search of the joblib task with these keywords, or None for another task."""
    candidate_progress = task_keywords.get("candidate_progress")
    if not candidate_progress:
        return None
    return SearchPosition(candidate_progress[0], task_keywords["split_progress"][0])


def get_sparse_coef_mixin() -> Any:
    """Return the mixin that gives a linear model its `sparsify` and `densify` methods."""
    return import_private_name(_DISTRIBUTION, "sklearn.linear_model._base:SparseCoefMixin")


def build_libsvm_attributes(
    *,
    dual_coef: Any,
    intercept: Any,
    support_counts: Any,
    is_binary: bool,
    gamma: float,
    iteration_counts: Any,
    training_rows: Any = None,
) -> dict[str, Any]:
    """Return the private attributes that a kernel SVM of scikit-learn needs in order to predict.

    Parameters
    ----------
    dual_coef, intercept
        The values of the public `dual_coef_` and `intercept_`.
    support_counts
        The number of support vectors of each class. Without classes, the total twice.
    is_binary
        Whether there are exactly two classes, for which the private copies have the opposite signs.
    gamma
        The kernel's gamma as a number.
    iteration_counts
        The iteration count of each decision function.
    training_rows
        For a callable kernel, the rows that are its second argument.
    """
    import numpy as np
    from scipy import sparse

    sign = -1 if is_binary else 1
    private_intercept = sign * intercept
    if is_binary:
        # LIBSVM gives f = 0 to the later class. One unit in the last place moves it to the earlier class.
        private_intercept = np.nextafter(private_intercept, np.inf)
    attributes = {
        SUPPORT_COUNT_ATTRIBUTE: np.array(support_counts, dtype=np.int32),
        "_dual_coef_": sign * dual_coef,
        "_intercept_": private_intercept,
        "_sparse": sparse.issparse(dual_coef),
        "_probA": np.empty(0),
        "_probB": np.empty(0),
        "_effective_probability": False,
        FITTED_GAMMA_ATTRIBUTE: gamma,
        "_num_iter": np.atleast_1d(iteration_counts),
    }
    if training_rows is not None:
        attributes["_BaseLibSVM__Xfit"] = training_rows
    return attributes

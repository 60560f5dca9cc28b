"""Recover the data that each SVM inside a wrapper was fitted on, by fitting a clone of the wrapper.

Verifying an SVM on other data than it received would give a false alarm. So the wrapper is refused unless its
fit is repeatable (`candidates`) and the refit reproduces the model (`confirmation`). The sample weights take
the route that reproduces it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from svmqp.base.errors import InputError
from svmqp.compat.sklearn import declines_sample_weight, list_weight_requests
from svmqp.core.results.coverage import NotChecked
from svmqp.models.raw_data import RawData
from svmqp.models.readers.estimator_types import is_svm
from svmqp.models.wrappers.candidates import WATCH_ADVICE, CandidateBuilder, RecoveryCandidate
from svmqp.models.wrappers.confirmation import find_unconfirmed_svm, is_confirmed_by_refit
from svmqp.models.wrappers.discovery import NestedSVM, find_estimators, find_svms
from svmqp.models.wrappers.tracing import SVMInputs, suppress_side_effects
from svmqp.models.wrappers.weight_routes import NO_WEIGHTS, list_weight_routes

# The largest `SVMRefit.distance` at which an SVM counts as unweighted. It allows for a loose `tol`.
_MAX_UNWEIGHTED_SVM_DISTANCE = 0.05


class RecoveredData(NamedTuple):
    """The arguments of each SVM's `fit`, and the steps before the SVMs that the refit does not confirm."""

    svm_data: list[RawData]
    unconfirmed_steps: tuple[NotChecked, ...]


def recover_training_data(
    wrapper: Any, svms: Sequence[NestedSVM], data: RawData, sample_rows: Any, sample_inputs: SVMInputs
) -> RecoveredData:
    """Return the arguments of `fit` that each of `svms` received, or raise InputError if they are unknown.

    Parameters
    ----------
    wrapper : estimator
        The fitted wrapper.
    svms : sequence of NestedSVM
        SVMs inside it.
    data : RawData
        The arguments of the wrapper's `fit`.
    sample_rows : table
        A few rows of `data.X`.
    sample_inputs : dict
        The rows that reach each SVM when `wrapper` predicts `sample_rows`.
    """
    builder = CandidateBuilder(wrapper, svms, data, sample_rows, sample_inputs)
    with suppress_side_effects():
        if data.weights is None:
            candidate = builder.build_candidate(NO_WEIGHTS)
        else:
            candidate = _select_weighted_candidate(builder)
        unconfirmed_path = find_unconfirmed_svm(candidate)
    if unconfirmed_path is not None:
        raise _build_unconfirmed_error(wrapper, unconfirmed_path)
    svm_data = [svm_refit.data for svm_refit in candidate.svm_refits.values()]
    return RecoveredData(svm_data, (NotChecked.PREPROCESSING,) if candidate.differs_only_on_test_rows else ())


def get_search_training_data(search: Any, data: RawData) -> RawData:
    """Return `data` without its weights if the search routed them only to its scorer."""
    estimator = search.best_estimator_
    svms = [nested_svm.svm for nested_svm in find_svms(estimator)]
    has_weight_consumer = any(
        any(list_weight_requests(component)) and not declines_sample_weight(component)
        for _, component in find_estimators(estimator)
    )
    if svms and all(map(declines_sample_weight, svms)) and not has_weight_consumer:
        return data.replace(weights=None)
    return data


def confirm_search_training_data(search: Any, data: RawData) -> None:
    """Raise InputError if the search's best estimator is an SVM that a refit does not reproduce."""
    if not is_svm(search.best_estimator_):
        return
    with suppress_side_effects():
        if not is_confirmed_by_refit(search.best_estimator_, data):
            raise _build_unconfirmed_error(search, "best_estimator_")


def _build_unconfirmed_error(wrapper: Any, svm_path: str) -> InputError:
    return InputError(
        f"fitting a copy of this {type(wrapper).__name__} on X and y does not reproduce {svm_path}, so its "
        "training data is unknown: the rows are in another order, or the folds, the data or sample_weight "
        "are not those of the fit, or the model was modified afterwards. Give the arguments of fit "
        f"unchanged, or {WATCH_ADVICE}"
    )


def _select_weighted_candidate(builder: CandidateBuilder) -> RecoveryCandidate:
    """Return the candidate of the first plausible route that reproduces the SVMs, or else the nearest one."""
    candidates: list[RecoveryCandidate] = []
    for candidate in _build_weighted_candidates(builder):
        is_only_route = not candidates and candidate.is_single_consumer
        if _is_plausible(builder, candidate) and (is_only_route or candidate.reproduces_svms):
            return candidate
        candidates.append(candidate)

    def rank_candidate(candidate: RecoveryCandidate) -> tuple[bool, int, float]:
        return _is_plausible(builder, candidate), len(candidate.equal_attributes), -candidate.max_svm_distance

    return max(candidates, key=rank_candidate)


def _build_weighted_candidates(builder: CandidateBuilder) -> Iterator[RecoveryCandidate]:
    """Yield the candidate of each route that the wrapper accepts. With none, raise the first one's error."""
    routes = list_weight_routes(builder.wrapper)
    errors = []
    for route in routes:
        try:
            yield builder.build_candidate(route)
        except InputError as error:
            errors.append(error)
    if len(errors) == len(routes):
        raise errors[0]


def _is_plausible(builder: CandidateBuilder, candidate: RecoveryCandidate) -> bool:
    """Return whether the weights reach an SVM, or else the model shows that they reached only other steps.

    Without the second condition, a model that was fitted without weights would pass as a weighted one.
    """
    if candidate.has_weighted_svm:
        return True
    if candidate.max_svm_distance > _MAX_UNWEIGHTED_SVM_DISTANCE:
        return False
    unweighted_attributes = builder.unweighted_candidate.equal_attributes
    if unweighted_attributes == builder.original_state.keys():
        return False
    return len(candidate.equal_attributes) >= len(unweighted_attributes)

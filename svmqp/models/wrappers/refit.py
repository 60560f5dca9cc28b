"""Fit a clone of a wrapper, and record the data that each of its SVMs receives."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import validate_matrix
from svmqp.models.interception import AbortCall, InterceptedCall, intercept_calls_sequentially
from svmqp.models.matching import match_vectors
from svmqp.models.raw_data import RawData
from svmqp.models.wrappers.cloning import clone_estimator, disable_side_effects
from svmqp.models.wrappers.discovery import NestedSVM, find_svms
from svmqp.models.wrappers.equality import FLOAT64_TOLERANCE, are_arrays_close
from svmqp.models.wrappers.fitted_state import FittedState, read_fitted_state
from svmqp.models.wrappers.tracing import SVMInputs, count_rows, trace_svm_inputs
from svmqp.models.wrappers.weight_routes import WeightRoute


@dataclass(frozen=True)
class RefitResult:
    """The data recorded during one fit of the clone. The dicts are keyed by the path of an SVM.

    Attributes
    ----------
    fit_inputs : dict
        The arguments of each SVM's `fit`. A frozen SVM is not fitted, and has no entry.
    sample_inputs : dict
        The rows that reach each SVM when the clone predicts the sample rows.
    solved_svms : dict
        The SVMs as they were fitted. It is empty if the solves were skipped.
    state : dict
        What the other steps learned.
    """

    fit_inputs: dict[str, RawData]
    sample_inputs: SVMInputs
    solved_svms: dict[str, Any]
    state: FittedState


class WrapperClone:
    """An unfitted copy of a wrapper, which can be fitted repeatedly.

    Parameters
    ----------
    wrapper : estimator
        The fitted original.
    svms : sequence of NestedSVM
        The SVMs of the original whose training data is needed.
    data : RawData
        The arguments of the wrapper's `fit`.
    sample_rows : table
        A few rows of `data.X`.
    skip_solves : bool
        Whether an SVM's `fit` only records its arguments, which saves nearly all the time. The fit then
        raises AbortCall if the wrapper needs that SVM's predictions.
    weight_route : WeightRoute
        How the sample weights are passed to `fit`.
    """

    def __init__(
        self,
        wrapper: Any,
        svms: Sequence[NestedSVM],
        data: RawData,
        sample_rows: Any,
        *,
        skip_solves: bool,
        weight_route: WeightRoute,
    ) -> None:
        self.data = data
        self.skip_solves = skip_solves
        self._clone = clone_estimator(wrapper)
        self._original_svms = {nested_svm.path: nested_svm.svm for nested_svm in svms}
        self._cloned_svms: list[NestedSVM] = []
        # The original of the SVM that the nth call of an SVM's `fit` fits, by n.
        self._originals_by_call_index: dict[int, Any] = {}
        self._sample_rows = sample_rows
        self._weight_route = weight_route

    def fit(self) -> RefitResult:
        """Fit the clone, then give its SVMs the attributes of the originals so that it can predict."""
        fit_calls = self._record_fit_calls(self.data, {})
        self._cloned_svms = [
            nested_svm for nested_svm in find_svms(self._clone) if nested_svm.path in self._original_svms
        ]
        if len(self._cloned_svms) < len(self._original_svms):
            raise InputError(
                f"the fitted copy has only {len(self._cloned_svms)} of the {len(self._original_svms)} SVMs"
            )
        call_index_by_id = {id(call.estimator): index for index, call in enumerate(fit_calls)}
        fit_inputs = {}
        solved_svms = {}
        for nested_svm in self._cloned_svms:
            call_index = call_index_by_id.get(id(nested_svm.svm))
            if call_index is not None:
                fit_inputs[nested_svm.path] = fit_calls[call_index].get_training_data()
                self._originals_by_call_index[call_index] = self._original_svms[nested_svm.path]
                if not self.skip_solves:
                    solved_svms[nested_svm.path] = copy.copy(nested_svm.svm)
            _copy_fitted_attributes(self._original_svms[nested_svm.path], nested_svm.svm)
        sample_inputs = trace_svm_inputs(self._clone, self._sample_rows, self._cloned_svms)
        return RefitResult(fit_inputs, sample_inputs, solved_svms, read_fitted_state(self._clone))

    def fit_other_steps(self, data: RawData, *, use_original_svms: bool) -> FittedState:
        """Fit the clone on `data`, and return what its steps other than the SVMs learned.

        With `use_original_svms` those steps receive the outputs of the original SVMs. Call `fit` first.
        """
        self._record_fit_calls(data, self._originals_by_call_index if use_original_svms else {})
        return read_fitted_state(self._clone)

    def has_same_transforms(self, wrapper: Any, svms: Sequence[NestedSVM], X: Any) -> bool:
        """Return whether the clone's SVMs receive the same rows as the `svms` of `wrapper`, given X."""
        original_inputs = trace_svm_inputs(wrapper, X, svms, skip_predictions=True)
        clone_inputs = trace_svm_inputs(self._clone, X, self._cloned_svms, skip_predictions=True)
        return all(are_arrays_close(rows, clone_inputs.get(path)) for path, rows in original_inputs.items())

    def find_training_row_indices(self, latest_refit: RefitResult) -> dict[str, np.ndarray]:
        """Return the indices of the rows of X that each SVM was fitted on in the clone's latest fit.

        An SVM has an entry only if its training rows were transformed as they are in a prediction.
        """
        prediction_inputs = trace_svm_inputs(self._clone, self.data.X, self._cloned_svms)
        indices_by_path = {}
        for path in latest_refit.fit_inputs.keys() & prediction_inputs.keys():
            indices = _locate_rows(latest_refit.fit_inputs[path].X, prediction_inputs[path])
            if indices is not None:
                indices_by_path[path] = indices
        return indices_by_path

    def _record_fit_calls(self, data: RawData, substitutes: Mapping[int, Any]) -> list[InterceptedCall]:
        """Call the clone's `fit`, and return the calls of the SVMs' `fit` in order.

        The nth call is not run if `substitutes` has the key n, but copies that SVM's coefficients.
        """
        from sklearn import config_context

        # The calls keep each SVM's id unique: a search discards its candidates, whose ids could be reused.
        fit_calls: list[InterceptedCall] = []
        unsolved_ids = set()

        def record_call(call: InterceptedCall) -> Any:
            if not (call.is_svm_method and call.name == "fit"):
                if id(call.estimator) in unsolved_ids:
                    raise AbortCall
                return call.run()
            substitute = substitutes.get(len(fit_calls))
            fit_calls.append(call)
            if substitute is not None:
                _copy_fitted_attributes(substitute, call.estimator)
            elif self.skip_solves:
                vars(call.estimator)["intercept_"] = None  # marks it as fitted
                unsolved_ids.add(id(call.estimator))
            else:
                return call.run()
            return call.estimator

        # A step may transform its input in place.
        X, y, weights = copy.deepcopy((data.X, data.y, data.weights))
        with (
            config_context(enable_metadata_routing=self._weight_route.uses_routing),
            intercept_calls_sequentially(record_call),
        ):
            self._clone.fit(X, y, **dict.fromkeys(self._weight_route.keywords, weights))
        return fit_calls


def _copy_fitted_attributes(original_svm: Any, cloned_svm: Any) -> None:
    """Make the clone predict as the original, with its own parameters and its own copy of each array."""
    if cloned_svm is original_svm:  # it is frozen
        return
    for name, value in vars(original_svm).items():
        if name.startswith("_") or name.endswith("_"):
            vars(cloned_svm)[name] = value.copy(order="K") if isinstance(value, np.ndarray) else value
    disable_side_effects(cloned_svm)


def _locate_rows(rows: Any, table: Any) -> np.ndarray | None:
    """Return the index in `table` of each of `rows`, or None if one of them is not in it."""
    if are_arrays_close(rows, table):
        return np.arange(count_rows(table))
    try:
        row_matrix = validate_matrix("X", rows)
        table_matrix = validate_matrix("X", table)
        if row_matrix.shape[1] != table_matrix.shape[1]:
            return None
        matches = match_vectors(row_matrix, table_matrix, FLOAT64_TOLERANCE)
    except InputError:  # texts or other rows that are not numeric
        return None
    if len(matches.unmatched_indices) or matches.match_error:
        return None
    return matches.nearest_rows

"""The training data that each SVM of a wrapper received, if the wrapper was fitted with the given arguments.

What an SVM of a clone received counts only if the original must have received the same. That holds if the
steps before each SVM transform rows as the original's do, and either the clone's SVMs get the original
coefficients or fitting is repeatable.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.compat.errors import CompatibilityError
from svmqp.models.interception import AbortCall
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import select_rows
from svmqp.models.wrappers.discovery import NestedSVM
from svmqp.models.wrappers.equality import are_arrays_close, has_same_coefficients
from svmqp.models.wrappers.fitted_state import FittedState, find_equal_attributes, read_fitted_state
from svmqp.models.wrappers.refit import RefitResult, WrapperClone
from svmqp.models.wrappers.svm_refit import SVMRefit
from svmqp.models.wrappers.tracing import SVMInputs, trace_svm_inputs
from svmqp.models.wrappers.weight_routes import NO_WEIGHTS, WeightRoute

WATCH_ADVICE = "fit it inside `with svmqp.watch() as audit:`, which records the data that each SVM receives"
_MAX_ERROR_LENGTH = 200


@dataclass(frozen=True)
class RecoveryCandidate:
    """The result of fitting a clone with the sample weights on one route.

    Attributes
    ----------
    clone : WrapperClone
        The fitted clone.
    svm_refits : dict
        Each SVM with the data that it would have received, by its path.
    state, original_state : dict
        What the other steps of the clone and of the original learned.
    is_single_consumer : bool
        Whether the weights were passed to one SVM alone, and the other steps are reproduced without them.
    differs_only_on_test_rows : bool
        Whether the clone's steps transform X as the original's do, but not X_test. Then a step was fitted on
        other data or was modified, and nothing shows which.
    """

    clone: WrapperClone
    svm_refits: dict[str, SVMRefit]
    state: FittedState
    original_state: FittedState
    is_single_consumer: bool
    differs_only_on_test_rows: bool

    @cached_property
    def equal_attributes(self) -> set[str]:
        return find_equal_attributes(self.original_state, self.state)

    @property
    def has_weighted_svm(self) -> bool:
        return any(svm_refit.data.weights is not None for svm_refit in self.svm_refits.values())

    @property
    def max_svm_distance(self) -> float:
        return max(svm_refit.distance for svm_refit in self.svm_refits.values())

    @property
    def reproduces_svms(self) -> bool:
        return all(svm_refit.is_reproduced for svm_refit in self.svm_refits.values())


@dataclass(frozen=True)
class CandidateBuilder:
    """Fits clones of one wrapper. The attributes are the arguments of `recover_training_data`."""

    wrapper: Any
    svms: Sequence[NestedSVM]
    data: RawData
    sample_rows: Any
    sample_inputs: SVMInputs

    @cached_property
    def original_state(self) -> FittedState:
        return read_fitted_state(self.wrapper)

    @cached_property
    def unweighted_candidate(self) -> RecoveryCandidate:
        return self.build_candidate(NO_WEIGHTS)

    def build_candidate(self, weight_route: WeightRoute) -> RecoveryCandidate:
        """Fit a clone. Raise InputError if that fails, or if it does not determine the data of each SVM."""
        clone, refit = self._fit_first_working_clone(weight_route)
        has_same_transforms = all(
            are_arrays_close(rows, refit.sample_inputs.get(path)) for path, rows in self.sample_inputs.items()
        )
        # A step may differ on rows that the sample lacks, such as those with a missing value.
        has_same_transforms = has_same_transforms and self._has_same_transforms(clone, self.data.X)
        differs_only_on_test_rows = (
            has_same_transforms
            and self.data.X_test is not None
            and not self._has_same_transforms(clone, self.data.X_test)
        )
        if has_same_transforms and self._has_original_coefficients(refit):
            recovered_data = refit.fit_inputs
        else:
            evidence = self._fit_again(clone, refit, has_same_transforms)
            recovered_data = {svm.path: self._recover_svm_data(svm, evidence) for svm in self.svms}
        svm_refits = {}
        for nested_svm in self.svms:
            path = nested_svm.path
            is_refit_data = recovered_data[path] is refit.fit_inputs.get(path)
            solved_svm = refit.solved_svms.get(path) if is_refit_data else None
            svm_refits[path] = SVMRefit(nested_svm.svm, recovered_data[path], solved_svm)
        is_single_consumer = (
            clone.skip_solves
            and has_same_transforms
            and len(self.svms) == 1
            and not weight_route.uses_routing
        )
        return RecoveryCandidate(
            clone, svm_refits, refit.state, self.original_state, is_single_consumer, differs_only_on_test_rows
        )

    def _fit_first_working_clone(self, weight_route: WeightRoute) -> tuple[WrapperClone, RefitResult]:
        """Return the first clone that fits, trying `skip_solves` True first."""
        error_summary = ""
        for skip_solves in (True, False):
            try:
                clone = WrapperClone(
                    self.wrapper,
                    self.svms,
                    self.data,
                    self.sample_rows,
                    skip_solves=skip_solves,
                    weight_route=weight_route,
                )
                return clone, clone.fit()
            except CompatibilityError:
                raise
            except (Exception, AbortCall) as error:  # the user's code may raise anything
                error_text = " ".join(str(error).split())[:_MAX_ERROR_LENGTH]
                error_summary = f"{type(error).__name__}: {error_text}"
        raise InputError(
            f"cannot determine the training data of the SVMs in this {type(self.wrapper).__name__}, because "
            f"fitting a copy on X and y failed ({error_summary}). To verify the model, {WATCH_ADVICE}"
        )

    def _has_same_transforms(self, clone: WrapperClone, X: Any) -> bool:
        try:
            return clone.has_same_transforms(self.wrapper, self.svms, X)
        except Exception:  # the clone may refuse a row, such as one with a category that X lacks
            return False

    def _has_original_coefficients(self, refit: RefitResult) -> bool:
        return all(
            nested_svm.path in refit.solved_svms
            and has_same_coefficients(refit.solved_svms[nested_svm.path], nested_svm.svm)
            for nested_svm in self.svms
        )

    def _fit_again(
        self, clone: WrapperClone, first_refit: RefitResult, has_same_transforms: bool
    ) -> _RefitEvidence:
        """Fit the same clone again: a new clone would reset a RandomState, and hide the randomness."""
        if has_same_transforms:
            return _RefitEvidence(first_refit, clone.fit(), None)
        first_indices = clone.find_training_row_indices(first_refit)
        second_refit = clone.fit()
        second_indices = clone.find_training_row_indices(second_refit)
        original_inputs = trace_svm_inputs(self.wrapper, self.data.X, self.svms)
        original_rows = _select_repeated_rows(original_inputs, first_indices, second_indices)
        return _RefitEvidence(first_refit, second_refit, original_rows)

    def _recover_svm_data(self, nested_svm: NestedSVM, evidence: _RefitEvidence) -> RawData:
        is_frozen = nested_svm.path not in evidence.first_refit.fit_inputs
        if is_frozen and np.size(getattr(nested_svm.svm, "support_vectors_", ())):
            # Matching its support vectors will show whether these are its training rows.
            rows = trace_svm_inputs(self.wrapper, self.data.X, [nested_svm])[nested_svm.path]
            return RawData(rows, self.data.y, self.data.weights)
        svm_data = evidence.get_repeatable_data(nested_svm.path)
        if svm_data is None:
            raise InputError(
                f"cannot determine the training data of {nested_svm.path} in this "
                f"{type(self.wrapper).__name__}: the SVM is frozen, a step before it is not deterministic, "
                "or X and y are not the data of the fit in the same order. Set each random_state and fit "
                f"again, or {WATCH_ADVICE}"
            )
        return svm_data


@dataclass(frozen=True)
class _RefitEvidence:
    """Two fits of one clone.

    `original_rows` is None if the clone's steps transform rows as the original's do. Otherwise a step is
    random or was fitted beforehand, and `original_rows` holds each SVM's training rows as the original's
    steps transform them. That requires steps that transform rows equally in `fit` and in `predict`.
    """

    first_refit: RefitResult
    second_refit: RefitResult
    original_rows: SVMInputs | None

    def get_repeatable_data(self, path: str) -> RawData | None:
        """Return the training data of the SVM at `path`, or None if the two fits do not determine it."""
        first = self.first_refit.fit_inputs.get(path)
        second = self.second_refit.fit_inputs.get(path)
        if first is None or second is None:
            return None
        if not (are_arrays_close(first.y, second.y) and are_arrays_close(first.weights, second.weights)):
            return None
        if self.original_rows is None:
            return first if are_arrays_close(first.X, second.X) else None
        if path not in self.original_rows:
            return None
        return first.replace(X=self.original_rows[path])


def _select_repeated_rows(
    svm_inputs: SVMInputs, first_indices: dict[str, np.ndarray], second_indices: dict[str, np.ndarray]
) -> SVMInputs:
    """Return the rows of `svm_inputs` that an SVM was fitted on, where both fits used the same indices."""
    return {
        path: select_rows(svm_inputs[path], indices)
        for path, indices in first_indices.items()
        if np.array_equal(indices, second_indices.get(path, ()))
    }

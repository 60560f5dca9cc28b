"""Whether a refit shows that the data which it recovered for each SVM is that SVM's training data.

An SVM that stores only w cannot be matched with rows, so on other data it would seem not to be optimal. Any
of these confirms its data:

1. A refit of the SVM has its decision values, or most of its coefficients.
2. The wrapper's other steps learn the same numbers as in the original, and other data would change those.
3. The solver is randomised, the SVM is as near to the refits as they are to each other, and no other step
   contradicts the data.

A wrong or unconverged SVM on the right data meets them as a correct one does, so it still fails.
"""

import enum
from typing import Any

import numpy as np

from svmqp.models.interception import AbortCall
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import select_rows
from svmqp.models.wrappers.candidates import RecoveryCandidate
from svmqp.models.wrappers.fitted_state import find_equal_attributes, find_identifying_attributes
from svmqp.models.wrappers.svm_refit import SVMRefit
from svmqp.models.wrappers.tracing import count_rows

# The share of the rows that remain in the data with which steps are tested for dependence on the data.
_SUBSET_FRACTION = 0.8


class _StepEvidence(enum.Enum):
    """What the steps other than the SVMs show about the data."""

    CONFIRMS = enum.auto()
    CONTRADICTS = enum.auto()
    INCONCLUSIVE = enum.auto()


def find_unconfirmed_svm(candidate: RecoveryCandidate) -> str | None:
    """Return the path of the first SVM whose recovered data is not confirmed, or None if all are."""
    data = candidate.clone.data
    open_refits = {
        path: svm_refit
        for path, svm_refit in candidate.svm_refits.items()
        if not (_is_identified_by_vectors(svm_refit, data) or svm_refit.is_reproduced)
    }
    if not open_refits:
        return None
    depends_on_order = not all(_receives_all_rows(svm_refit, data) for svm_refit in open_refits.values())
    evidence = _compare_other_steps(candidate, depends_on_order)
    if evidence is _StepEvidence.CONFIRMS:
        return None
    for path, svm_refit in open_refits.items():
        if svm_refit.is_modified_refit():
            continue
        if evidence is _StepEvidence.CONTRADICTS or not svm_refit.is_within_solver_noise():
            return path
    return None


def is_confirmed_by_refit(svm: Any, data: RawData) -> bool:
    """Return whether `data` is confirmed for an SVM that has no other steps around it."""
    svm_refit = SVMRefit(svm, data)
    return (
        _is_identified_by_vectors(svm_refit, data)
        or svm_refit.is_reproduced
        or svm_refit.is_modified_refit()
        or svm_refit.is_within_solver_noise()
    )


def _is_identified_by_vectors(svm_refit: SVMRefit, data: RawData) -> bool:
    """Return whether matching the SVM's support vectors with the rows will detect other data.

    It does not detect other weights that the wrapper computed, as a bagging ensemble does for its samples.
    """
    has_vectors = 0 not in np.shape(getattr(svm_refit.svm, "support_vectors_", ()))
    return has_vectors and _has_given_weights(svm_refit, data)


def _has_given_weights(svm_refit: SVMRefit, data: RawData) -> bool:
    """Return whether the SVM has no weights, or some of the caller's."""
    if svm_refit.data.weights is None:
        return True
    return data.weights is not None and bool(np.isin(svm_refit.data.weights, data.weights).all())


def _receives_all_rows(svm_refit: SVMRefit, data: RawData) -> bool:
    return count_rows(svm_refit.data.X) == count_rows(data.X) and _has_given_weights(svm_refit, data)


def _compare_other_steps(candidate: RecoveryCandidate, depends_on_order: bool) -> _StepEvidence:
    """Compare the fitted attributes that identify the data, and with `depends_on_order` its order.

    A step that follows an SVM, such as a calibrator, is fitted once on a refit's outputs, which confirms an
    SVM that was modified later, and once on the original's outputs, which confirms a randomised solver.
    """
    if not candidate.original_state:
        return _StepEvidence.INCONCLUSIVE
    clone = candidate.clone
    other_data = _shuffle_rows(clone.data, 1.0 if depends_on_order else _SUBSET_FRACTION)
    evidence = _StepEvidence.INCONCLUSIVE
    for use_original_svms in (True,) if clone.skip_solves else (True, False):
        try:
            state, repeated_state, other_data_state = (
                clone.fit_other_steps(data, use_original_svms=use_original_svms)
                for data in (clone.data, clone.data, other_data)
            )
        except Exception, AbortCall:  # the user's code may reject the other data
            continue
        identifying_paths = find_identifying_attributes(state, repeated_state, other_data_state)
        if not identifying_paths <= find_equal_attributes(candidate.original_state, state):
            evidence = _StepEvidence.CONTRADICTS
        elif identifying_paths:
            return _StepEvidence.CONFIRMS
    return evidence


def _shuffle_rows(data: RawData, fraction: float) -> RawData:
    """Return a `fraction` of the rows, in a fixed pseudorandom order."""
    row_count = count_rows(data.X)
    rows = np.random.default_rng(0).permutation(row_count)[: round(fraction * row_count)]
    y = None if data.y is None else select_rows(data.y, rows)
    weights = select_rows(data.weights, rows) if np.ndim(data.weights) else data.weights
    return RawData(select_rows(data.X, rows), y, weights)

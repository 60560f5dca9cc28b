"""Whether an SVM that is fitted again, on data that it may have received, gets the original's function."""

import itertools
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray
from svmqp.models.estimators import compute_estimator_values
from svmqp.models.interception import InterceptedCall, use_handler
from svmqp.models.raw_data import RawData
from svmqp.models.wrappers.cloning import clone_estimator
from svmqp.models.wrappers.tracing import count_rows

# Decision values that differ by less than this fraction are those of the same problem, at a solver's `tol`.
_MAX_VALUE_DISTANCE = 1e-3
_MAX_COMPARED_ROW_COUNT = 200
# A randomised solver is run this many times, and the original may be this many diameters from the results.
_RANDOM_REFIT_COUNT = 10
_DIAMETER_FACTOR = 3
# The limits of the relative difference at which two coefficients count as changed by the same factor.
_MIN_RATIO_TOLERANCE = 1e-6
_MAX_RATIO_TOLERANCE = 1e-3


class SVMRefit:
    """The comparison of `svm` with its refits on `data`, which are solved on demand.

    `solved_svm` is a refit on `data` that exists already.
    """

    def __init__(self, svm: Any, data: RawData, solved_svm: Any = None) -> None:
        self.svm = svm
        self.data = data
        self._solved_svm = solved_svm

    @cached_property
    def distance(self) -> float:
        """The relative distance between the decision values of the SVM and of its refit."""
        if self._first_refit is None:
            return np.inf
        return self._compute_distance(self.svm, self._first_refit)

    @property
    def is_reproduced(self) -> bool:
        return self.distance <= _MAX_VALUE_DISTANCE

    def is_modified_refit(self) -> bool:
        """Return whether most of the SVM's coefficients are the refit's, up to a common factor.

        Other data changes each coefficient differently, so this SVM was fitted on `data` and then modified.
        """
        if self._first_refit is None:
            return False
        coefficients = _read_coefficients(self.svm)
        refit_coefficients = _read_coefficients(self._first_refit)
        if coefficients.shape != refit_coefficients.shape:
            return False
        is_nonzero = (coefficients != 0) & (refit_coefficients != 0)
        ratios = np.sort(coefficients[is_nonzero] / refit_coefficients[is_nonzero])
        majority_size = max(len(ratios) // 2 + 1, 2)
        tolerance = np.clip(_DIAMETER_FACTOR * self._diameter, _MIN_RATIO_TOLERANCE, _MAX_RATIO_TOLERANCE)
        # Sorted ratios that are `majority_size` − 1 positions apart enclose a majority.
        upper_ratios = ratios[majority_size - 1 :]
        return bool(np.isclose(ratios[: len(upper_ratios)], upper_ratios, rtol=tolerance, atol=0).any())

    def is_within_solver_noise(self) -> bool:
        """Return whether the SVM is about as near to the refits as they are to each other.

        A randomised solver that stopped at `max_iter` can be at any distance from them.
        """
        if self._diameter > 0 and _has_reached_max_iter(self.svm):
            return True
        distances = [self._compute_distance(self.svm, refit) for refit in self._refits]
        return min(distances, default=np.inf) <= _DIAMETER_FACTOR * self._diameter

    @cached_property
    def _first_refit(self) -> Any:
        return self._fit_clone() if self._solved_svm is None else self._solved_svm

    @cached_property
    def _refits(self) -> list[Any]:
        """Two refits, and more if those differ, which shows that the solver is randomised."""
        refits = [self._first_refit, self._fit_clone()]
        if None not in refits and self._compute_distance(*refits) > 0:
            refits += [self._fit_clone() for _ in range(_RANDOM_REFIT_COUNT - len(refits))]
        return [refit for refit in refits if refit is not None]

    @cached_property
    def _diameter(self) -> float:
        """The largest distance between two refits, which is 0 for a deterministic solver."""
        distances = itertools.starmap(self._compute_distance, itertools.combinations(self._refits, 2))
        return max(distances, default=0.0)

    def _fit_clone(self) -> Any:
        """Return a clone that is fitted on `data`, or None if the SVM rejects that data."""
        svm_clone = clone_estimator(self.svm)
        if isinstance(getattr(svm_clone, "random_state", None), np.random.RandomState):
            # The original fit advanced this generator, so its seed is unknown.
            svm_clone.random_state = None
        keywords = {} if self.data.weights is None else {"sample_weight": self.data.weights}
        try:
            with use_handler(InterceptedCall.run):  # an enclosing `watch` must not record it
                svm_clone.fit(self.data.X, self.data.y, **keywords)
        except Exception:  # the user's code may raise anything
            return None
        return svm_clone

    def _compute_distance(self, svm: Any, refit: Any) -> float:
        """Return the distance between their decision values, relative to the spread of the refit's."""
        row_count = count_rows(self.data.X)
        rows = np.linspace(0, row_count - 1, min(row_count, _MAX_COMPARED_ROW_COUNT)).astype(int)
        try:
            values = compute_estimator_values(svm, self.data.X, rows)
        except ValueError:  # the SVM was fitted on other columns
            return np.inf
        refit_values = compute_estimator_values(refit, self.data.X, rows)
        if values.shape != refit_values.shape:
            return np.inf
        if np.array_equal(values, refit_values):
            return 0.0
        with np.errstate(all="ignore"):
            spread = np.linalg.norm(refit_values - refit_values.mean(axis=0))
            return float(np.nan_to_num(np.linalg.norm(values - refit_values) / spread, nan=np.inf))


def _has_reached_max_iter(svm: Any) -> bool:
    return bool(0 < getattr(svm, "max_iter", 0) <= np.max(getattr(svm, "n_iter_", 0)))


def _read_coefficients(svm: Any) -> FloatArray:
    """Return the multipliers or else w, followed by the biases."""
    coefficients = svm.dual_coef_ if hasattr(svm, "dual_coef_") else svm.coef_
    biases = svm.intercept_ if hasattr(svm, "intercept_") else svm.offset_
    return np.append(inputs.to_dense(coefficients), biases)

"""Whether the data show that an SVM's order is right, so that no honest fit can have reversed it.

A calibrator or a stack is fitted to the SVM's values on held-out rows. Where those are noise, the fitted
slope has either sign, although the SVM may separate its own training rows perfectly.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError, SolverError
from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import PairLike, compute_class_scores
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.models.model_outputs import evaluate_coefficients
from svmqp.models.raw_data import RawData
from svmqp.models.row_sets import RowSet, sample_each_class
from svmqp.reference.driver import solve

_FOLD_COUNT = 5
_SHUFFLED_SPLIT_COUNT = 2
_MAX_CLASS_SIZE = 500
_FOLD_GAP = 1e-3
# The correlation must be this many standard errors, 1/√n for n rows, above 0.
_MIN_Z_SCORE = 3.5
# n counts as at most this, because a calibrator may have been fitted on fewer rows than the SVM.
_MAX_EFFECTIVE_ROW_COUNT = 400
# A row is one of the SVM's training rows if their decision values agree to this relative tolerance.
_SAME_ROW_TOLERANCE = 1e-9


def is_order_supported(svm: BoundModel, pair: PairLike, data: RawData, deadline: Deadline) -> bool:
    """Return whether f predicts the classes of `pair` on rows that the SVM was not trained on.

    `data` is that of the whole model. Raise TimeoutError if `deadline` expires first.
    """
    if _is_contradicted_by_unused_rows(svm, pair, data):
        return False
    try:
        return all(z_score >= _MIN_Z_SCORE for z_score in _cross_validate(svm, pair, deadline))
    except InputError, SolverError:
        # A fold has no optimum, for example because it lacks a class.
        return False


def compute_contrast(
    pairs: Sequence[PairLike], class_count: int, values: FloatArray, pair: PairLike
) -> FloatArray:
    """Return the score that rises with the positive class of `pair`, from the `values` of `pairs`."""
    positive, negative = pair
    if pair in pairs:
        return values[:, pairs.index(pair)]
    if (negative, positive) in pairs:
        return -values[:, pairs.index((negative, positive))]
    scores = compute_class_scores(pairs, class_count, values)
    if negative is None:
        return scores[:, positive]
    return scores[:, positive] - scores[:, negative]


@np.errstate(all="ignore")
def compute_correlation(first: np.ndarray, second: np.ndarray, weights: FloatArray | None = None) -> float:
    """Return the Pearson correlation, or NaN if either array is constant."""
    if len(first) < 2 or (weights is not None and not weights.any()):
        return np.nan
    covariance = np.cov(first, second, aweights=weights, ddof=0)
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0]) / np.sqrt(covariance[1, 1]))


def find_pair_rows(class_indices: np.ndarray, pair: PairLike) -> np.ndarray:
    """Return whether each row is on either side of `pair`."""
    positive, negative = pair
    if negative is None:
        return np.ones(len(class_indices), dtype=bool)
    return (class_indices == positive) | (class_indices == negative)


def _is_contradicted_by_unused_rows(svm: BoundModel, pair: PairLike, data: RawData) -> bool:
    """Return whether f is reversed on the rows of X that a wrapper withheld from the SVM.

    A sigmoid that was fitted on those rows has a slope of the sign of this correlation.
    """
    if svm.trace_rows is None or not svm.output_labels:
        return False
    class_indices = svm.training.replace(classes=svm.output_labels).encode_labels(np.ravel(data.y))
    pairs, values = evaluate_coefficients(svm, RowSet(np.arange(len(class_indices))))
    used_rows = RowSet(np.flatnonzero(svm.training.weights))
    _, used_values = evaluate_coefficients(svm.replace(trace_rows=None), used_rows)
    is_counted = find_pair_rows(class_indices, pair) & ~_is_among(values.sum(axis=1), used_values.sum(axis=1))
    contrast = compute_contrast(pairs, len(svm.classes), values[is_counted], pair)
    is_positive = class_indices[is_counted] == pair[0]
    weights = None if data.weights is None else np.asarray(data.weights, dtype=float)[is_counted]
    return any(
        compute_correlation(contrast, is_positive, row_weights) <= 0 for row_weights in (None, weights)
    )


def _is_among(values: FloatArray, candidates: FloatArray) -> np.ndarray:
    tolerance = _SAME_ROW_TOLERANCE * np.abs(candidates).max()
    candidates = np.sort(candidates)
    return np.searchsorted(candidates, values - tolerance) < np.searchsorted(candidates, values + tolerance)


def _cross_validate(svm: BoundModel, pair: PairLike, deadline: Deadline) -> Iterator[float]:
    """Yield, for each split, the z-score of the correlation of the held-out f with the targets."""
    training = svm.training
    candidates = np.flatnonzero(find_pair_rows(training.class_indices, pair) & (training.weights > 0))
    rows = candidates[sample_each_class(training.class_indices[candidates], _MAX_CLASS_SIZE)]
    targets = training.class_indices[rows] == pair[0] if svm.classes else np.asarray(training.y)[rows]
    parts = _select_parts(svm, pair)
    pairs = [(part.positive, part.negative) for part in parts]
    for folds in _list_splits(training.class_indices[rows]):
        values = np.zeros((len(rows), len(parts)))
        for fold in np.unique(folds):
            for column, part in enumerate(parts):
                values[folds == fold, column] = _predict_fold(
                    part, rows[folds != fold], rows[folds == fold], deadline
                )
        contrast = compute_contrast(pairs, len(svm.classes), values, pair)
        correlations = [
            compute_correlation(contrast, targets, weights) for weights in (None, training.weights[rows])
        ]
        yield np.min(correlations) * np.sqrt(min(len(rows), _MAX_EFFECTIVE_ROW_COUNT))


def _select_parts(svm: BoundModel, pair: PairLike) -> list[SubproblemSolution]:
    """Return the subproblems whose values make the contrast of `pair`."""
    parts = [part for part in svm.parts if {part.positive, part.negative} == set(pair)]
    return parts or [part for part in svm.parts if {part.positive, part.negative} & (set(pair) - {None})]


def _list_splits(class_indices: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the fold of each row: in stratified blocks as in scikit-learn, and shuffled as in LIBSVM.

    With a small C, the bias of an unstratified fold follows its majority class, which reverses the held-out
    values of an SVM whose own order is right.
    """
    folds = np.zeros(len(class_indices), dtype=int)
    for class_index in np.unique(class_indices):
        is_member = class_indices == class_index
        folds[is_member] = np.arange(is_member.sum()) * _FOLD_COUNT // is_member.sum()
    yield folds
    generator = np.random.default_rng(0)
    for _ in range(_SHUFFLED_SPLIT_COUNT):
        yield generator.permutation(len(class_indices)) % _FOLD_COUNT


def _predict_fold(
    part: SubproblemSolution, fit_rows: np.ndarray, held_out_rows: np.ndarray, deadline: Deadline
) -> FloatArray:
    if deadline.is_expired:
        raise TimeoutError
    problem = part.problem.replace(weights=part.problem.weights * np.isin(part.rows, fit_rows))
    optimum = solve(problem, gap=_FOLD_GAP, time_limit=deadline.remaining_seconds)
    return optimum.decision_function(part.select_columns(part.X[held_out_rows]))

"""Whether a search would have selected another candidate, given the scores of proved optima."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Status
from svmqp.core.results.watch import CustomSelectionResult, RescoredSearchResult, SearchWinnerCheck


def check_search_winner(search: Any, optimum_scores: Sequence[Any]) -> SearchWinnerCheck:
    """Compare the winner of a fitted search with the candidate whose optima have the best mean score.

    `optimum_scores` has one entry for each candidate and fold, in the order of `cv_results_`: a number, a
    mapping from metric names to numbers, or None.
    """
    cv_results = search.cv_results_
    candidate_parameters = cv_results["params"]
    metric = search.refit if search.multimetric_ else "score"
    has_all_scores = len(optimum_scores) == len(candidate_parameters) * search.n_splits_
    if callable(search.refit) or not isinstance(metric, str) or not has_all_scores:
        return CustomSelectionResult()

    search_fold_scores = np.column_stack(
        [cv_results[f"split{fold}_test_{metric}"] for fold in range(search.n_splits_)]
    )
    optimum_fold_scores = np.array([_select_metric(score, metric) for score in optimum_scores], dtype=float)
    optimum_fold_scores = optimum_fold_scores.reshape(search_fold_scores.shape)
    is_unverified = np.isnan(optimum_fold_scores) & ~np.isnan(search_fold_scores)
    mean_scores = np.where(np.isnan(search_fold_scores), np.nan, optimum_fold_scores).mean(axis=1)

    winner_index = int(search.best_index_)
    optimum_winner_index = None
    if not is_unverified.any():
        iterations = np.asarray(cv_results.get("iter", np.zeros(len(mean_scores), dtype=int)))
        optimum_winner_index = _repeat_selection(mean_scores, cv_results[f"mean_test_{metric}"], iterations)
    is_known = optimum_winner_index is not None
    return RescoredSearchResult(
        status=Status.PASS if optimum_winner_index == winner_index else Status.SKIPPED,
        winner_changed=optimum_winner_index != winner_index if is_known else None,
        winner_parameters=str(candidate_parameters[winner_index]),
        optimum_winner_parameters=str(candidate_parameters[optimum_winner_index]) if is_known else None,
        winner_index=winner_index,
        optimum_winner_index=optimum_winner_index,
        optimum_scores=tuple(mean_scores.tolist()),
        score_count=is_unverified.size,
        unverified_score_count=int(is_unverified.sum()),
    )


def _select_metric(score: Any, metric: str) -> float | None:
    if isinstance(score, Mapping):
        return score[metric]
    return score


def _repeat_selection(
    optimum_scores: FloatArray, search_scores: FloatArray, iterations: np.ndarray
) -> int | None:
    """Return the index of the candidate that the optima's mean scores select.

    A halving search has several `iterations`, each on the best candidates of the previous one. Return None
    if the optima would keep a candidate that the search eliminated, whose later scores are unknown.
    """
    # The current candidates in the order that the optima would give them, because that order breaks ties.
    candidates = np.flatnonzero(iterations == 0)
    for iteration in range(1, iterations.max() + 1):
        previous_indices = np.flatnonzero(iterations == iteration - 1)
        next_indices = np.flatnonzero(iterations == iteration)
        search_survivors = _select_survivors(previous_indices, search_scores, len(next_indices))
        optimum_survivors = _select_survivors(candidates, optimum_scores, len(next_indices))
        next_index_by_survivor = dict(zip(search_survivors, next_indices, strict=True))
        if next_index_by_survivor.keys() != set(optimum_survivors):
            return None
        candidates = np.array([next_index_by_survivor[survivor] for survivor in optimum_survivors])
    return int(candidates[np.nan_to_num(optimum_scores[candidates], nan=-np.inf).argmax()])


def _select_survivors(candidates: np.ndarray, scores: FloatArray, survivor_count: int) -> np.ndarray:
    """Return the best of `candidates` in ascending order of score, as a halving search does."""
    candidate_scores = scores[candidates]
    # `argsort` puts NaN last, and a failed candidate is the worst.
    order = np.roll(np.argsort(candidate_scores), np.isnan(candidate_scores).sum())
    return candidates[order[-survivor_count:]]

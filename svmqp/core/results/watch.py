"""The results that `watch` adds to the verdicts on the fits."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.report import Status
from svmqp.core.results.base import CheckResult


@dataclass(frozen=True, kw_only=True)
class UnverifiedFitResult(CheckResult):
    """A fit succeeded, but reading or verifying its model raised an exception."""

    id: str = "unread"
    status: Status = Status.UNDECIDED
    error_type: str
    error_message: str


@dataclass(frozen=True, kw_only=True)
class SearchWinnerCheck(CheckResult):
    """Whether a search would have selected another candidate if each SVM had been a proved optimum.

    `winner_changed` is None if that is unknown.
    """

    id: str = "winner"
    winner_changed: bool | None

    def to_figures(self) -> dict[str, Any]:
        return {"winner_changed": self.winner_changed}


@dataclass(frozen=True, kw_only=True)
class CustomSelectionResult(SearchWinnerCheck):
    """The search does not select the best mean score, so its selection was not repeated on the optima."""

    status: Status = Status.SKIPPED
    winner_changed: bool | None = None


@dataclass(frozen=True, kw_only=True)
class RescoredSearchResult(SearchWinnerCheck):
    """The candidates of a search, scored with a proved optimum in place of each SVM.

    Attributes
    ----------
    winner_parameters, optimum_winner_parameters : str or None
        The parameters of the candidate that the search selected, and of the one that the optima select.
        The latter is None if a score is unverified, or if the optima change a halving search's eliminations.
    winner_index, optimum_winner_index : int or None
        The indices of those candidates in `cv_results_`.
    optimum_scores : tuple of float
        The mean score of each candidate's optima, or NaN if it is unknown.
    score_count : int
        The number of scores, one for each candidate and fold.
    unverified_score_count : int
        How many of them could not be recomputed.
    """

    winner_parameters: str
    optimum_winner_parameters: str | None
    winner_index: int
    optimum_winner_index: int | None
    optimum_scores: tuple[float, ...]
    score_count: int
    unverified_score_count: int

    def to_figures(self) -> dict[str, Any]:
        return {
            "winner": self.winner_parameters,
            "optimum_winner": self.optimum_winner_parameters,
            "winner_changed": self.winner_changed,
            "optimum_scores": list(self.optimum_scores),
        }

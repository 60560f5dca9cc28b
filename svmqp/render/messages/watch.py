"""The sentences of `svmqp.core.results.watch`."""

from svmqp.core.results.watch import CustomSelectionResult, RescoredSearchResult, UnverifiedFitResult
from svmqp.render.messages.findings import format_message
from svmqp.render.numbers import format_distinct

NO_FITS_SUMMARY = "No SVM was fitted."
_SCORE_DIGITS = 4


@format_message.register
def _format_unverified_fit(result: UnverifiedFitResult) -> str:
    return f"The fit could not be verified: {result.error_type}: {result.error_message}"


@format_message.register
def _format_custom_selection(result: CustomSelectionResult) -> str:
    return "The search does not select its winner by one mean score, so the selection was not checked."


@format_message.register
def _format_rescored_search(result: RescoredSearchResult) -> str:
    if result.unverified_score_count:
        return (
            f"The search's winner was not checked: {result.unverified_score_count:,} of its "
            f"{result.score_count:,} scores were not recomputed with optima, because they need probabilities "
            "or coefficients, a step was fitted on an SVM's results, or a problem has no proved optimum."
        )
    if result.optimum_winner_index is None:
        return (
            "The search's winner was not checked: proved optima would have kept a candidate that the search "
            "eliminated, so its later scores are unknown."
        )
    if result.optimum_winner_index == result.winner_index:
        return f"Proved optima would have chosen the same winner as the search, {result.winner_parameters}."
    sentence = (
        f"The search chose {result.winner_parameters}, but proved optima would have chosen "
        f"{result.optimum_winner_parameters}"
    )
    best_score = result.optimum_scores[result.optimum_winner_index]
    winner_score = result.optimum_scores[result.winner_index]
    best_text = format_distinct(best_score, winner_score, _SCORE_DIGITS)
    winner_text = format_distinct(winner_score, best_score, _SCORE_DIGITS)
    if best_text == winner_text:
        return f"{sentence}: both have the mean score {best_text}."
    return f"{sentence}, whose mean score is {best_text} against {winner_text}."

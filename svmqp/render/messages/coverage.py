"""The sentence that lists what a verdict does not cover."""

from collections.abc import Sequence

from svmqp.core.results.coverage import NotChecked

_PHRASES: dict[str, str] = {
    NotChecked.STOPPING_RULE: "the solver's stopping rule",
    NotChecked.DEPLOYED_VALUES: "the deployed scores, which the model does not have",
    NotChecked.SEARCH_WINNER: "the winner of a search",
    NotChecked.PREPROCESSING: "the preprocessing of the test rows, which the training rows do not confirm",
    NotChecked.PROBABILITIES: "the calibration of the probabilities",
    NotChecked.THRESHOLD: "the decision threshold",
    NotChecked.ENSEMBLE_VOTE: "how the ensemble combines its members",
    NotChecked.TARGET_TRANSFORM: "the inverse transformation of the targets",
    NotChecked.POSTPROCESSING: "the steps after the SVM",
}


def append_not_checked(summary: str, not_checked: Sequence[str]) -> str:
    """Return `summary`, followed by a sentence on the ids in `not_checked` if there are any."""
    if not not_checked:
        return summary
    # A stored report may have an id that a later version added.
    phrases = [_PHRASES.get(item_id, item_id) for item_id in not_checked]
    return f"{summary} Not checked: {'; '.join(phrases)}."

"""The parts of an answer or a model that a verdict may leave unevaluated."""

from enum import StrEnum


class NotChecked(StrEnum):
    """The ids in `Report.not_checked`."""

    STOPPING_RULE = "stopping-rule"
    DEPLOYED_VALUES = "deployed-values"
    SEARCH_WINNER = "search-winner"
    PREPROCESSING = "preprocessing"
    PROBABILITIES = "probabilities"
    THRESHOLD = "threshold"
    ENSEMBLE_VOTE = "ensemble-vote"
    TARGET_TRANSFORM = "target-transform"
    POSTPROCESSING = "postprocessing"

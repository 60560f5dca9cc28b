"""Choose the hints for a failure that may come from verifying another problem than the model's.

Most hints ask the user to check an input. IGNORED_CLASS_WEIGHTS states a cause, so it is chosen only if the
model passes without its class weights.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svmqp.core import Cause, Finding, Status
from svmqp.core.results.binding import FailureHint
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.verification import VerificationResult

type SubproblemVerifier = Callable[[SubproblemSolution], VerificationResult]


def can_be_problem_mismatch(model: BoundModel, failure: Finding) -> bool:
    """Return whether other data or other parameters than the model was trained with can explain `failure`."""
    # A file does not record whether its fit converged, so Cause.UNCONVERGED is only an assumption.
    is_cause_assumed = model.is_file and failure.cause == Cause.UNCONVERGED
    return failure.cause == Cause.WRONG or is_cause_assumed


def select_failure_hints(
    model: BoundModel, failure: Finding, verify: SubproblemVerifier
) -> list[FailureHint]:
    """Return the model's own hints, after any that `failure` suggests."""
    hints = list(model.failure_hints)
    if FailureHint.IGNORED_CLASS_WEIGHTS in hints and not _passes_without_class_weights(model, verify):
        hints.remove(FailureHint.IGNORED_CLASS_WEIGHTS)
    # A file's vectors show at once if X lacks training rows, but only a failure shows that X has extra rows.
    if not (model.is_file and len(model.support_rows)):
        return hints
    if failure.rows and not np.isin(failure.rows, model.support_rows).any():
        return [FailureHint.EXTRA_ROWS, *hints]
    if failure.id in ("balance", "nu-sum") and model.parts[0].problem.nu:
        return [FailureHint.DIFFERENT_ROW_COUNT, *hints]
    return hints


def _passes_without_class_weights(model: BoundModel, verify: SubproblemVerifier) -> bool:
    for part in model.parts:
        problem = part.problem.replace(weights=model.training.weights[part.rows])
        if verify(replace(part, problem=problem)).status != Status.PASS:
            return False
    return True

"""The context manager `watch`, and the `Audit` that it yields."""

from collections.abc import Iterator
from contextlib import contextmanager

from svmqp.core import Report
from svmqp.models.bound_verification import VerificationOptions
from svmqp.models.interception import get_current_handler, intercept_calls
from svmqp.models.watch.recorder import FitRecorder, list_hook_targets
from svmqp.render.watch_report import build_watch_report
from svmqp.verification.thresholds import DEFAULT_TIME_LIMIT, DEFAULT_WITHIN


class Audit:
    """The fits that `watch` has recorded so far. It can be read inside the `with` block and after it.

    Attributes
    ----------
    report : Report
        One part for each fit, in the order of the fits. For each search, the finding "winner" says whether
        proved optima would have selected another candidate. With no fit, the status is undecided.
    fit_reports : list of Report
        The verdict on each fit.
    """

    def __init__(self, recorder: FitRecorder) -> None:
        self._recorder = recorder

    @property
    def fit_reports(self) -> list[Report]:
        return self._recorder.fit_reports

    @property
    def report(self) -> Report:
        return build_watch_report(self._recorder.fit_reports, self._recorder.search_results)


@contextmanager
def watch(
    *, within: float = DEFAULT_WITHIN, time_limit: float | None = DEFAULT_TIME_LIMIT, diagnose: bool = False
) -> Iterator[Audit]:
    """Verify each scikit-learn SVM that is fitted inside the `with` block, on the data that it received.

    Fits in other threads and in joblib's workers are included. No fit or result is changed, and
    scikit-learn's methods are restored on exit.

    Parameters
    ----------
    within : float
        The largest relative error of the decision values that passes.
    time_limit : float or None
        The seconds allowed for verifying each fit, after which it is undecided. None means no limit.
    diagnose : bool
        Whether to search for the cause of each failure.

    Yields
    ------
    Audit
        Its `report` has one part for each fit.

    Examples
    --------
    >>> with svmqp.watch() as audit:
    ...     GridSearchCV(NuSVC(), grid, n_jobs=2).fit(X, y)
    >>> print(audit.report)
    """
    recorder = FitRecorder(VerificationOptions.from_arguments(within, time_limit, diagnose))
    outer_handler = get_current_handler()
    try:
        with intercept_calls(recorder, list_hook_targets(), all_threads=True):
            yield Audit(recorder)
    finally:
        if isinstance(outer_handler, FitRecorder):
            outer_handler.merge_records(recorder)

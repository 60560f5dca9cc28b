"""The handler of the calls that `watch` intercepts: SVM fits, searches, scoring and joblib's task lists."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from svmqp.base.deadline import Deadline
from svmqp.compat.sklearn import get_search_internals, get_search_position
from svmqp.core import Report
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.binding import FailureHint
from svmqp.core.results.watch import SearchWinnerCheck, UnverifiedFitResult
from svmqp.models.bound_verification import VerificationOptions, verify_bound_model
from svmqp.models.estimators import bind_estimator
from svmqp.models.interception import HookTarget, InterceptedCall, intercept_calls, use_handler
from svmqp.models.raw_data import RawData
from svmqp.models.readers.estimator_types import is_svm
from svmqp.models.watch.rescoring import FittedSVM, score_with_optima
from svmqp.models.watch.searches import check_search_winner
from svmqp.render.watch_report import build_unverified_fit_report, drop_plot_data


def list_hook_targets() -> list[HookTarget]:
    """Return the functions, other than the methods of SVMs, whose calls a `FitRecorder` must receive."""
    from joblib import Parallel

    search_internals = get_search_internals()
    return [
        HookTarget(Parallel, "__call__"),
        HookTarget(search_internals.base_class, "fit"),
        HookTarget(search_internals.scoring_module, search_internals.scoring_function_name),
    ]


@dataclass(eq=False)
class FitRecorder:
    """A call handler that verifies each fit. Each search and each joblib task has a child recorder.

    Attributes
    ----------
    options : VerificationOptions
        The options for verifying each fit.
    subject_suffix : str
        Names the candidate and fold of each enclosing search.
    is_candidate_task : bool
        Whether this recorder belongs to the task that fits and scores one candidate on one fold.
    fitted_svms : dict or None
        Inside such a task, the SVMs fitted so far by their `id`. Elsewhere None, so that none is kept alive.
    has_svm_outputs : bool
        Whether an SVM has predicted. If one did so during a candidate's fit, a later step such as a
        calibrator was fitted on its outputs, and would be different for the optimum.
    fit_reports, search_results : list
        The verdict on each fit and the result of each search, in order.
    optimum_scores : list
        The scores that the optima get: one in a candidate's recorder, and in a search's recorder one for each
        candidate and fold. A score is None if it could not be computed.
    """

    options: VerificationOptions
    subject_suffix: str = ""
    is_candidate_task: bool = False
    fitted_svms: dict[int, FittedSVM] | None = None
    has_svm_outputs: bool = False
    fit_reports: list[Report] = field(default_factory=list)
    search_results: list[SearchWinnerCheck] = field(default_factory=list)
    optimum_scores: list[Any] = field(default_factory=list)

    def __call__(self, call: InterceptedCall) -> Any:
        if call.is_svm_method:
            return self._run_svm_method(call)
        if call.name == "__call__":
            return self._run_parallel_tasks(call)
        if call.name == "fit":
            return self._run_search(call)
        if call.name == get_search_internals().scoring_function_name:
            return self._run_scoring(call)
        return call.run()

    def __getstate__(self) -> dict[str, Any]:
        # In another process an SVM is a different object, so its id means nothing.
        state = vars(self).copy()
        if self.fitted_svms is not None:
            state["fitted_svms"] = {}
        return state

    def create_child(self) -> Self:
        """Return a recorder with the same context and no records."""
        child = type(self)(self.options, self.subject_suffix)
        if self.fitted_svms is not None:
            child.fitted_svms = {}
        return child

    def merge_records(self, child: FitRecorder) -> None:
        self.fit_reports.extend(child.fit_reports)
        self.search_results.extend(child.search_results)
        self.has_svm_outputs |= child.has_svm_outputs
        if self.fitted_svms is not None and child.fitted_svms is not None:
            self.fitted_svms.update(child.fitted_svms)

    def _run_svm_method(self, call: InterceptedCall) -> Any:
        result = call.run()
        if not is_svm(call.estimator):
            return result
        if call.name != "fit":
            self.has_svm_outputs = True
        else:
            # Verification calls the SVM's methods, which must not be recorded in turn.
            with use_handler(InterceptedCall.run):
                self._record_fit(call.estimator, call.get_training_data())
        return result

    def _record_fit(self, svm: Any, data: RawData) -> None:
        try:
            model = bind_estimator(svm, data, ProblemOptions())
            # The other hints question the training data, which is certain here.
            hints = tuple(hint for hint in model.failure_hints if hint == FailureHint.IGNORED_CLASS_WEIGHTS)
            model = model.replace(failure_hints=hints)
            report = verify_bound_model(model, self.options, Deadline(self.options.time_limit)).report
        except Exception as error:  # the fit itself succeeded, so the user's code must continue
            result = UnverifiedFitResult(error_type=type(error).__name__, error_message=str(error))
            report = build_unverified_fit_report(result)
        else:
            if self.fitted_svms is not None:
                self.fitted_svms[id(svm)] = FittedSVM(svm, model)
        subject = " ".join(repr(svm).split()) + self.subject_suffix
        self.fit_reports.append(drop_plot_data(replace(report, subject=subject)))

    def _run_scoring(self, call: InterceptedCall) -> Any:
        has_dependent_steps = self.has_svm_outputs
        fit_count = len(self.fit_reports)
        score = call.run()
        # Only the first call scores the test rows. A second one scores the training rows.
        if self.is_candidate_task and not self.optimum_scores:
            optimum_score = None
            if not has_dependent_steps:
                fitted_svms = self.fitted_svms or {}
                optimum_score = score_with_optima(call, fitted_svms, fit_count, self.options.time_limit)
            self.optimum_scores = [optimum_score]
        return score

    def _run_search(self, call: InterceptedCall) -> Any:
        child = self.create_child()
        try:
            with use_handler(child):
                result = call.run()
        finally:
            self.merge_records(child)
        if child.fit_reports:
            self.search_results.append(check_search_winner(call.estimator, child.optimum_scores))
        return result

    def _run_parallel_tasks(self, call: InterceptedCall) -> Any:
        """Run each task of a `joblib.Parallel` with its own recorder, and merge those in task order."""
        arguments = call.get_arguments()
        template_recorder = self.create_child()
        tasks = (
            (_RecordedTask(function, template_recorder), args, kwargs)
            for function, args, kwargs in arguments["iterable"]
        )
        outcomes = call.function(arguments["self"], tasks)
        results = self._merge_task_records(outcomes)
        # `Parallel` returns a list or a generator, as its parameter `return_as` says.
        if isinstance(outcomes, list):
            return list(results)
        return results

    def _merge_task_records(self, outcomes: Iterable[tuple[Any, FitRecorder]]) -> Iterator[Any]:
        """Yield the result of each task, after merging its records."""
        for result, task_recorder in outcomes:
            self.merge_records(task_recorder)
            if task_recorder.is_candidate_task:
                # A candidate whose fit failed was not scored.
                self.optimum_scores.extend(task_recorder.optimum_scores or [None])
            yield result


@dataclass
class _RecordedTask:
    """A joblib task that returns its recorder with its result, from whichever thread or process runs it."""

    function: Callable[..., Any]
    template_recorder: FitRecorder

    def __call__(self, /, *args: Any, **kwargs: Any) -> tuple[Any, FitRecorder]:
        recorder = self.template_recorder.create_child()
        position = get_search_position(kwargs)
        if position is not None:
            recorder.subject_suffix += f", candidate {position.candidate_index}, fold {position.fold_index}"
            recorder.is_candidate_task = True
            recorder.fitted_svms = {}
        with intercept_calls(recorder, list_hook_targets()):
            result = self.function(*args, **kwargs)
        if recorder.is_candidate_task:
            # The candidate has been scored, so its SVMs and their training rows can be released.
            recorder.fitted_svms = None
        return result, recorder

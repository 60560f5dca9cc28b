"""Run cases on one solver, and track the calls that it has received since it last started."""

import dataclasses

import numpy as np

from svmqp import proof
from svmqp.base.progress import use_progress_callback
from svmqp.core import Problem, Status
from svmqp.core.results.suite.call import PropertyResult, make_pass, make_skip
from svmqp.core.results.suite.reasons import SkipCode
from svmqp.harness import ResultKind, SolverClient, SolverResult
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.difficulty import converges_quickly, has_kernel_cancellation, is_infeasible
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.evaluation.responses import check_response
from svmqp.suite.generation.families import DERIVED_FAMILIES

# The solver is restarted after this many calls, which bounds the history that a saved case can need.
_MAX_HISTORY_LENGTH = 5000
_RESPONSES_THAT_RESTART_SOLVER = (ResultKind.TIMEOUT, ResultKind.CRASH)


class SolverSession:
    """Sends calls to a solver and checks its responses.

    Attributes
    ----------
    timeout_policy : TimeoutPolicy
        The client's policy, which keeps hangs and slow answers from using up the run's time.
    history : list of SolverCall
        The calls since the solver last started. A restart binds a new list, so a reference that a
        caller took earlier still holds the calls of the earlier process.
    call_count : int
        The number of calls in the whole session.
    """

    def __init__(self, client: SolverClient) -> None:
        self.client = client
        self.timeout_policy = client.timeout_policy
        self.history: list[SolverCall] = []
        self.call_count = 0

    def supports_call(self, call: SolverCall) -> bool:
        return self.client.capabilities.supports(call.problem, call.fit_options)

    # The progress of the reference solves would overwrite the run's progress, which counts cases.
    @use_progress_callback(None)
    def run_case(self, case: Case) -> list[CheckedCall]:
        """Run `case.call` and the calls derived from it, on the solver in its current state.

        The last checked call holds the result of the case's family.
        """
        if len(self.history) > _MAX_HISTORY_LENGTH + len(case.history):
            self._restart_solver()
        first_call = self._run_call(case.call)
        if case.planted_objective is not None:
            first_call.results.append(_summarize_for_family("planted", first_call))
        if case.family is None:
            return [first_call]
        return [first_call, *self._run_derived_calls(case.family, case.seed, first_call)]

    def run_isolated_case(self, case: Case) -> list[CheckedCall]:
        """Run `case` on a restarted solver that has received only `case.history`."""
        self._restart_solver()
        for call in case.history:
            timeout = None
            if self.timeout_policy.is_short_timeout_forced:
                timeout = self.timeout_policy.get_short_timeout()
            self._send_call(call, timeout)
        return self.run_case(case)

    def _restart_solver(self) -> None:
        if self.history:
            self.client.restart()
        self.history = []

    def _run_derived_calls(self, family_id: str, seed: int, first_call: CheckedCall) -> list[CheckedCall]:
        """Run the calls that a family derives. If there are none, add a skip to `first_call`."""
        if _summarize_for_family(family_id, first_call).status != Status.PASS:
            first_call.results.append(make_skip(family_id, SkipCode.FIRST_ANSWER_UNPROVED))
            return []
        family = DERIVED_FAMILIES[family_id]
        call = first_call.call
        problems = []
        if family.applies(call.problem):
            problems = family.derive(call.problem, first_call.response.solution, np.random.default_rng(seed))
        derived_calls = map(call.with_problem, problems)
        checked_calls = [self._run_call(derived) for derived in derived_calls if self.supports_call(derived)]
        if checked_calls:
            checked_calls[-1].results.append(_summarize_for_family(family_id, checked_calls[-1]))
        else:
            first_call.results.append(make_skip(family_id, SkipCode.NO_DERIVED_PROBLEM))
        return checked_calls

    def _run_call(self, call: SolverCall) -> CheckedCall:
        """Send `call` and check the response. A hang is reported only after the full timeout."""
        policy = self.timeout_policy
        problem = call.problem
        earlier_call_count = len(self.history)
        is_shortened = policy.should_shorten(problem.n) or self._can_run_forever(problem)
        response = self._send_call(call, policy.get_short_timeout(problem.n) if is_shortened else None)
        is_hang = response.kind == ResultKind.TIMEOUT and self._is_timeout_a_fault(problem)
        if is_hang and is_shortened and not policy.is_short_timeout_forced:
            if policy.has_confirmed_hang:
                # A hang is already confirmed, so another is not worth the full timeout.
                return CheckedCall(call, response, [make_skip("answers", SkipCode.SHORTENED_TIMEOUT)])
            earlier_call_count = 0  # the timeout restarted the solver
            response = self._send_call(call, timeout=None)
            is_hang = response.kind == ResultKind.TIMEOUT
        if response.kind == ResultKind.TIMEOUT:
            policy.record_timeout(problem.n, is_hang=is_hang, is_shortened=is_shortened)
        checked_call = check_response(call, response, is_hang)
        return dataclasses.replace(checked_call, earlier_call_count=earlier_call_count)

    def _send_call(self, call: SolverCall, timeout: float | None) -> SolverResult:
        """Send `call` with a shortened `timeout`, or with the full timeout if `timeout` is None."""
        response = self.client.solve(call.problem, call.fit_options, timeout)
        self.call_count += 1
        self.timeout_policy.record_call(
            response, call.problem.n, is_shortened=timeout is not None, is_first_call=not self.history
        )
        self.history.append(call)
        if response.kind in _RESPONSES_THAT_RESTART_SOLVER:
            self.history = []
        return response

    def _can_run_forever(self, problem: Problem) -> bool:
        """Return whether a correct solver might not terminate, so the full timeout would prove nothing."""
        if is_infeasible(problem):
            return True
        precision = self.client.capabilities.precision
        return precision != "float64" and has_kernel_cancellation(problem, precision)

    def _is_timeout_a_fault(self, problem: Problem) -> bool:
        if not self.timeout_policy.is_timeout_conclusive(problem.n):
            return False
        if not proof.mercer(problem).valid or is_infeasible(problem):
            return False
        capabilities = self.client.capabilities
        return converges_quickly(problem, capabilities.tol, capabilities.precision)


def _summarize_for_family(family_id: str, checked_call: CheckedCall) -> PropertyResult:
    """Return the overall result of `checked_call`, under the id of a family."""
    results = checked_call.results
    failures = [result for result in results if result.status == Status.FAIL]
    if failures:
        return max(failures, key=lambda failure: failure.is_fault).with_id(family_id)
    if any(result.id == "optimal" and result.status == Status.PASS for result in results):
        return make_pass(family_id)
    return make_skip(family_id, SkipCode.ANSWER_UNDECIDED)

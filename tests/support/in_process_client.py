"""A client that calls a solver's adapter in the test's own process, which is much faster than a worker."""

from svmqp.harness import FitOptions, SolverClient, SolverResult, TimeoutPolicy, get_solver_name
from svmqp.harness.loading import create_adapter
from svmqp.harness.protocol import decode_line, encode_line
from svmqp.harness.worker import call_adapter
from svmqp.verification import verify_solution


class InProcessClient(SolverClient):
    """It enforces no timeout, and the solver keeps its state after `restart`."""

    def __init__(self, solver):
        self._adapter = create_adapter(solver)
        self.capabilities = self._adapter.capabilities
        super().__init__(get_solver_name(solver), arguments=None, timeout_policy=TimeoutPolicy(10.0))

    def restart(self):
        pass

    def close(self):
        pass

    def _call_solver(self, problem, fit_options, timeout):
        result = call_adapter(self._adapter, problem, fit_options)
        # The result makes the same round trip through JSON as one from the worker.
        return SolverResult.from_dict(decode_line(encode_line(result.to_dict())))


def solve_in_process(solver, problem, **fit_options):
    return InProcessClient(solver).solve(problem, FitOptions(**fit_options))


def verify_status(problem, answer):
    """Return the status of a `SolverResult`, or of one of its parts, at the tolerance that it carries."""
    return verify_solution(problem, answer.solution, answer.tolerance, diagnose=False).status

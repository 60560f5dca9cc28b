"""The choice and start of the client for a solver in any of its accepted forms."""

import os
import time
from typing import Any

from svmqp.base.deadline import Clock
from svmqp.base.errors import InputError
from svmqp.harness import worker
from svmqp.harness.client import ProcessClient, SolverClient
from svmqp.harness.program_client import Command, ProgramClient
from svmqp.harness.python_client import PythonClient
from svmqp.harness.timeouts import TimeoutPolicy


def start_solver(
    solver: Any, timeout: float = 10.0, *, warm_up_seconds: float | None = None, clock: Clock = time.monotonic
) -> SolverClient:
    """Start `solver` in another process. Raise InputError if it does not start.

    Parameters
    ----------
    solver : callable, estimator, str, Command or list
        A function of a Problem, an estimator or its class, "module:name", the name of a known tool, or a
        program as a `Command` or a list of arguments.
    timeout, warm_up_seconds, clock
        The arguments of `TimeoutPolicy`.

    Returns
    -------
    SolverClient
        The caller must close it.
    """
    timeout_policy = TimeoutPolicy(timeout, warm_up_seconds, clock)
    if os.environ.get(worker.LOADING_ENV_VARIABLE):
        raise InputError(
            'importing the solver starts another test; put that code under `if __name__ == "__main__":`'
        )
    client = _create_client(solver, timeout_policy)
    try:
        client.open()
    except BaseException:
        client.close()
        raise
    return client


def _create_client(solver: Any, timeout_policy: TimeoutPolicy) -> ProcessClient:
    if isinstance(solver, list | tuple):
        return ProgramClient(Command(solver), timeout_policy)
    if isinstance(solver, Command):
        return ProgramClient(solver, timeout_policy)
    return PythonClient(solver, timeout_policy)

"""Running a solver under test in a separate process.

`start_solver` returns a `SolverClient`, whose `solve` sends one problem and returns a `SolverResult`. A
program is reached through the protocol of docs/protocol.md. A Python solver runs in the worker process, where
an adapter calls it.
"""

from svmqp.harness.capabilities import SolverCapabilities, solver
from svmqp.harness.client import SolverClient
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.naming import get_solver_name
from svmqp.harness.pickling import pack_solver, unpack_solver
from svmqp.harness.program_client import Command
from svmqp.harness.results import ModelFault, ResultKind, SolverPredictions, SolverResult
from svmqp.harness.startup import start_solver
from svmqp.harness.timeouts import TimeoutPolicy

__all__ = [
    "Command",
    "FitOptions",
    "ModelFault",
    "ResultKind",
    "SolverCapabilities",
    "SolverClient",
    "SolverPredictions",
    "SolverResult",
    "TimeoutPolicy",
    "get_solver_name",
    "pack_solver",
    "solver",
    "start_solver",
    "unpack_solver",
]

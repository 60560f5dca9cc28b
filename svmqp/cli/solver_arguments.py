"""The arguments by which `test` and `replay` name and run a solver."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from svmqp.base.errors import InputError

if TYPE_CHECKING:
    from svmqp.harness import Command

DEFAULT_TIMEOUT_SECONDS = 10.0

SolverArgument = Annotated[
    str | None,
    Argument(
        metavar="SOLVER",
        show_default=False,
        help="module:name, file.py:name, or libsvm, liblinear, opencv, svm-train or liblinear-train.",
    ),
]
CommandOption = Annotated[
    str | None, Option("--command", metavar="LINE", help="A program that implements the solver protocol.")
]
TimeoutOption = Annotated[
    float, Option("--timeout", metavar="SECONDS", help="The solver's time limit for one problem.")
]
StrictOption = Annotated[bool, Option("--strict", help="Fail on numerical limits too.")]


def select_solver(solver_name: str | None, command_line: str | None) -> str | Command:
    """Return the solver from SOLVER or from --command. Exactly one of them must be given."""
    if solver_name is not None and command_line is None:
        return solver_name
    if solver_name is None and command_line is not None:
        from svmqp.harness import Command

        return Command(command_line)
    raise InputError('name one solver: either module:name, or --command "node solver.js"')

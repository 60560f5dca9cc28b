"""`svmqp replay`"""

from typing import Annotated

from typer import Argument

from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import RunOptionGroup
from svmqp.cli.output import emit_report, prepare_run
from svmqp.cli.solver_arguments import (
    DEFAULT_TIMEOUT_SECONDS,
    CommandOption,
    SolverArgument,
    StrictOption,
    TimeoutOption,
    select_solver,
)


def run_replay(
    case_path: Annotated[
        str, Argument(metavar="CASE", help="A failing case that svmqp test saved, or a problem document.")
    ],
    solver_name: SolverArgument = None,
    *,
    command_line: CommandOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT_SECONDS,
    strict: StrictOption = False,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Run a solver on a saved case.

    \b
    Example: svmqp replay svmqp-cases/optimal-1a2b3c4d.json mysolver:solve
    """
    prepare_run(run_group, input_paths=[case_path])
    solver = select_solver(solver_name, command_line)
    from svmqp.suite.runner import replay

    return emit_report(replay(case_path, solver, timeout=timeout, strict=strict), run_group)

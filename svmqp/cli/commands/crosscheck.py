"""`svmqp crosscheck`"""

from typing import Annotated

from typer import Argument, Option

from svmqp.cli.datasets import read_training_dataset
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import (
    DataArgument,
    ProblemOptionGroup,
    RunOptionGroup,
    TableOptionGroup,
    ToleranceOptionGroup,
    drop_missing_options,
)
from svmqp.cli.output import emit_report, prepare_run


def run_crosscheck(
    data_source: DataArgument,
    model_paths: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL]...", help="Further models to compare, as for svmqp verify."),
    ] = None,
    *,
    problem_group: ProblemOptionGroup,
    qp_solver: Annotated[
        str, Option("--solver", metavar="NAME", help="The cvxpy solver, such as CLARABEL.")
    ] = "OSQP",
    time_limit: Annotated[
        float | None,
        Option("--time-limit", metavar="SECONDS", help="The time limit for all solves together."),
    ] = None,
    tolerance_group: ToleranceOptionGroup,
    table_group: TableOptionGroup,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Compare the primal QP, the dual QP and SMO with the proved optimum.

    Each is solved independently, and its unrefined solution is verified. The defaults are those of
    svmqp solve.

    \b
    Example: svmqp crosscheck sklearn:breast_cancer -C 10 --report crosscheck.html
    """
    model_paths = model_paths or []
    prepare_run(run_group, input_paths=[data_source, *model_paths])
    from svmqp import crosscheck
    from svmqp.cli.problems import build_problem
    from svmqp.core.problem_options import ProblemOptions

    options = ProblemOptions(**problem_group.to_keywords())
    dataset = read_training_dataset(data_source, table_group, options)
    report = crosscheck(
        build_problem(dataset, options),
        {path: path for path in model_paths},
        solver=qp_solver,
        **tolerance_group.to_keywords(),
        **drop_missing_options(time_limit=time_limit),
    )
    return emit_report(report, run_group)

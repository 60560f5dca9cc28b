"""`svmqp compare`"""

import dataclasses
from typing import Annotated

from typer import Argument

from svmqp.base.errors import InputError
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.model_arguments import load_model_arguments
from svmqp.cli.options import (
    DataArgument,
    ProblemOptionGroup,
    RunOptionGroup,
    TableOptionGroup,
    ToleranceOptionGroup,
    VerificationOptionGroup,
)
from svmqp.cli.output import emit_report, prepare_run


def run_compare(
    data_source: DataArgument,
    model_paths: Annotated[list[str], Argument(metavar="MODEL MODEL...", help="Models of the same problem.")],
    *,
    problem_group: ProblemOptionGroup,
    tolerance_group: ToleranceOptionGroup,
    verification_group: VerificationOptionGroup,
    table_group: TableOptionGroup,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Verify several models of one problem, and explain their differences.

    \b
    Example: svmqp compare train.txt old.model new.model -C 10
    """
    if len(model_paths) < 2:
        raise InputError("compare needs two models or more; for one, use svmqp verify")
    prepare_run(run_group, input_paths=[data_source, *model_paths, *verification_group.input_paths])
    arguments = load_model_arguments(
        data_source,
        model_paths,
        problem_group=problem_group,
        tolerance_group=tolerance_group,
        verification_group=verification_group,
        table_group=table_group,
    )
    from svmqp import compare

    report = compare(arguments.dataset, arguments.models, names=model_paths, **arguments.keywords)
    return emit_report(dataclasses.replace(report, subject=report.subject or data_source), run_group)

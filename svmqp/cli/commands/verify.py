"""`svmqp verify`"""

import dataclasses
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
from svmqp.cli.output import emit_report, log_written_file, prepare_run


def run_verify(
    data_source: DataArgument,
    model_path: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="A saved scikit-learn model (skops, joblib or pickle); a LIBSVM, LIBLINEAR, OpenCV or ONNX "
            "model; or JSON or CSV coefficients.",
        ),
    ],
    *,
    problem_group: ProblemOptionGroup,
    tolerance_group: ToleranceOptionGroup,
    verification_group: VerificationOptionGroup,
    predictions_path: Annotated[
        Path | None,
        Option("--predictions", metavar="FILE", help="The tool's predictions on DATA, to check as well."),
    ] = None,
    deployed_path: Annotated[
        Path | None,
        Option(
            "--deployed",
            metavar="FILE",
            help="An ONNX export, or a port's outputs for --test or DATA, to compare with the model's.",
        ),
    ] = None,
    certificate_path: Annotated[
        Path | None,
        Option("--certificate", metavar="FILE", help="Write the proof of the optimum, for svmqp check."),
    ] = None,
    table_group: TableOptionGroup,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Verify a model against the proved optimum of its training data.

    Give each parameter that the model file omits, such as -C. It is never guessed.

    \b
    Example: svmqp verify train.txt train.model -C 10 --test test.txt --report verdict.html
    """
    prepare_run(
        run_group,
        input_paths=[
            data_source,
            model_path,
            predictions_path,
            deployed_path,
            *verification_group.input_paths,
        ],
        output_paths=[certificate_path],
    )
    arguments = load_model_arguments(
        data_source,
        [model_path],
        problem_group=problem_group,
        tolerance_group=tolerance_group,
        verification_group=verification_group,
        table_group=table_group,
    )
    from svmqp import verify_model

    (model,) = arguments.models
    report = verify_model(
        model,
        arguments.dataset,
        predictions=predictions_path,
        deployed=deployed_path,
        certificate=certificate_path,
        **arguments.keywords,
    )
    exit_code = emit_report(dataclasses.replace(report, subject=report.subject or model_path), run_group)
    if certificate_path is not None and certificate_path.exists():
        log_written_file(certificate_path, run_group)
    return exit_code

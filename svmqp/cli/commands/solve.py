"""`svmqp solve`"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from svmqp.base.errors import InputError
from svmqp.cli.datasets import read_training_dataset
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import DataArgument, ProblemOptionGroup, RunOptionGroup, TableOptionGroup
from svmqp.cli.output import emit_report, prepare_run

if TYPE_CHECKING:
    from svmqp.core import Report
    from svmqp.core.multiclass import BinarySubproblem, MulticlassSplit
    from svmqp.reference.fitted_model import FittedModel
    from svmqp.reference.optimum import Optimum


def run_solve(
    data_source: DataArgument,
    *,
    model_path: Annotated[
        Path | None,
        Option("--model", metavar="FILE", help="Write the optimum as a LIBSVM model, for svm-predict."),
    ] = None,
    solution_path: Annotated[
        Path | None,
        Option(
            "--solution", metavar="FILE", help="Write the optimum and its problem as JSON, for svmqp verify."
        ),
    ] = None,
    certificate_path: Annotated[
        Path | None, Option("--certificate", metavar="FILE", help="Write the proof, for svmqp check.")
    ] = None,
    problem_group: ProblemOptionGroup,
    method: Annotated[
        str, Option("--method", metavar="NAME", help="auto (which is smo), primal, dual or smo.")
    ] = "auto",
    gap: Annotated[
        float, Option("--gap", metavar="X", help="The width of the proved bounds, relative to the optimum.")
    ] = 1e-9,
    time_limit: Annotated[
        float | None,
        Option("--time-limit", metavar="SECONDS", help="Stop after this time, with the best bounds so far."),
    ] = None,
    table_group: TableOptionGroup,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Train an SVM, and prove bounds on its optimum.

    The defaults are LIBSVM's: c-svc, rbf, gamma = 1/features, C = 1, epsilon = 0.1, nu = 0.5, and
    one-vs-one for more than two classes. The exit code is 0 for any proved result, including infeasibility.

    \b
    Example: svmqp solve sklearn:iris -C 10 --model iris.model
    """
    prepare_run(
        run_group, input_paths=[data_source], output_paths=[certificate_path, solution_path, model_path]
    )
    from svmqp.cli import solve_outputs
    from svmqp.cli.problems import split_dataset
    from svmqp.core.problem_options import ProblemOptions
    from svmqp.formats.libsvm_model import get_kernel_type

    options = ProblemOptions(**problem_group.to_keywords())
    dataset = read_training_dataset(data_source, table_group, options)
    split = split_dataset(dataset, options)
    if split.is_multiclass and (certificate_path or solution_path):
        raise InputError(
            f"--certificate and --solution hold one problem of two classes, but {dataset.source} has "
            f"{len(split.training.classes)}; use --model, or give the rows of two classes"
        )
    if model_path:
        get_kernel_type(split.parameters["kernel"])  # raises for a kernel that LIBSVM lacks

    model, report = _fit_with_report(split, method, gap, time_limit)
    exit_code = emit_report(dataclasses.replace(report, subject=dataset.source), run_group)

    if certificate_path and model.optimum is not None:
        solve_outputs.write_certificate_file(certificate_path, model.optimum, run_group)
    if solution_path and model.optimum is not None:
        solve_outputs.write_solution_file(
            solution_path, model.optimum, dataset, options.class_weight, run_group
        )
    if model_path:
        solve_outputs.write_model_file(model_path, model, dataset, run_group)
    return exit_code


def _fit_with_report(
    split: MulticlassSplit, method: str, gap: float, time_limit: float | None
) -> tuple[FittedModel, Report]:
    from svmqp.reference.fitting import FitSettings, fit_model
    from svmqp.render.multiclass_solve_report import build_multiclass_solve_report, build_pair_report
    from svmqp.render.solve_report import build_solve_report

    pair_reports = []

    def record_pair_report(subproblem: BinarySubproblem, optimum: Optimum) -> None:
        if split.is_multiclass:
            pair_reports.append(build_pair_report(subproblem, optimum))

    # The report of a pair needs its `Optimum`, which a batch does not create.
    settings = FitSettings(
        method=method,
        gap=gap,
        time_limit=time_limit,
        share_time_limit=True,
        allow_batching=False,
        keep_w=True,
    )
    model = fit_model(split, settings, record_pair_report)
    if model.optimum is not None:
        return model, build_solve_report(model.optimum)
    return model, build_multiclass_solve_report(split, pair_reports)

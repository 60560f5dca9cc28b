"""`svmqp report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from svmqp.base.errors import InputError
from svmqp.base.file_output import write_atomic
from svmqp.cli.console import print_result
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import QuietOption, RunOptionGroup
from svmqp.cli.output import format_summary, log_written_file, prepare_run

# The schema cannot express every constraint, such as that the columns of a plot have equal lengths.
# A record that violates one raises any of these during rendering.
_INCONSISTENT_RECORD_ERRORS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def run_report(
    record_path: Annotated[Path, Argument(metavar="RUN.json", help="A report that --report RUN.json wrote.")],
    output_paths: Annotated[
        list[Path] | None, Argument(metavar="[OUT]...", help="The files to write: .html, .md, .xml or .json.")
    ] = None,
    quiet: QuietOption = False,
) -> ExitCode:
    """Convert a JSON report to other formats.

    Without OUT it prints the summary. It verifies nothing, so the exit code is 0 for any verdict.
    """
    output_paths = output_paths or []
    run_group = RunOptionGroup(report_paths=output_paths, quiet=quiet)
    prepare_run(run_group, input_paths=[record_path])
    from svmqp import formats, render
    from svmqp.formats.files import prefix_errors_with_path

    with prefix_errors_with_path(record_path):
        report = render.from_record(formats.read_json(record_path, "a report that --report RUN.json wrote"))
        try:
            texts = [render.text(report, render.get_report_format(path)) for path in output_paths]
            summary = format_summary(report)
        except _INCONSISTENT_RECORD_ERRORS as error:
            raise InputError(f"the report's data is inconsistent ({error!r}); generate it again") from None
    for path, text in zip(output_paths, texts, strict=True):
        write_atomic(path, text)
        log_written_file(path, run_group)
    if not output_paths:
        print_result(summary)
    return ExitCode.PASS

"""The outputs of a command: the terminal, the report files and the exit code."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from svmqp.base import settings
from svmqp.base.output_paths import PathArgument, validate_paths
from svmqp.cli import console
from svmqp.cli.exit_codes import EXIT_CODE_BY_STATUS, ExitCode
from svmqp.cli.invocation import get_invocation
from svmqp.cli.options import RunOptionGroup

if TYPE_CHECKING:
    from svmqp.core import Report


def prepare_run(
    run_group: RunOptionGroup,
    *,
    input_paths: Iterable[PathArgument | None] = (),
    output_paths: Iterable[PathArgument | None] = (),
) -> None:
    """Apply the settings of `run_group`, and validate all paths before the work starts.

    `output_paths` are the files that the command writes besides its reports.
    """
    settings.configure(threads=run_group.threads, memory_mb=run_group.memory_mb)
    from svmqp import render

    report_paths = run_group.report_paths or []
    for path in report_paths:
        render.get_report_format(path)  # raises for an unknown extension
    validate_paths(input_paths, [*report_paths, *output_paths])
    get_invocation().progress_printer.is_enabled = not run_group.quiet


def emit_report(report: Report, run_group: RunOptionGroup) -> ExitCode:
    """Print `report`, write it to each report file, and return the exit code of its status."""
    from svmqp import render

    report = dataclasses.replace(report, provenance=_add_command_provenance(report.provenance))
    if run_group.prints_json:
        console.print_result(render.text(report, "json").rstrip())
    else:
        console.print_result(format_summary(report))
    for path in run_group.report_paths or []:
        render.write_report(report, path)
        log_written_file(path, run_group)
    return EXIT_CODE_BY_STATUS[report.status]


def format_summary(report: Report) -> str:
    """Return the text that the terminal shows for `report`."""
    from svmqp import render

    return render.render_terminal_text(report, colour=console.supports_colour())


def log_written_file(path: PathArgument, run_group: RunOptionGroup) -> None:
    if not run_group.quiet:
        console.print_message(f"wrote {os.fspath(path)}")


def _add_command_provenance(report_provenance: Mapping[str, Any]) -> dict[str, Any]:
    from svmqp.core.results.evidence import InputFile

    invocation = get_invocation()
    provenance = {**report_provenance, "command": invocation.command_line}
    if invocation.datasets:
        provenance["read_as"] = [dataset.source_description for dataset in invocation.datasets]
    if invocation.file_log.digests and "files" not in provenance:
        role = "data" if invocation.datasets else "input"
        provenance["files"] = [InputFile(role, *digest).to_dict() for digest in invocation.file_log.digests]
    return provenance

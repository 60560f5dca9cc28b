"""Parse the command line and run one subcommand."""

import shlex
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

import svmqp
from svmqp.base.errors import InputError
from svmqp.base.progress import use_progress_callback
from svmqp.cli import console
from svmqp.cli.commands.check import run_check
from svmqp.cli.commands.compare import run_compare
from svmqp.cli.commands.crosscheck import run_crosscheck
from svmqp.cli.commands.demo import run_demo
from svmqp.cli.commands.replay import run_replay
from svmqp.cli.commands.report import run_report
from svmqp.cli.commands.solve import run_solve
from svmqp.cli.commands.test import run_test
from svmqp.cli.commands.vectors import run_vectors
from svmqp.cli.commands.verify import run_verify
from svmqp.cli.error_reporting import report_error
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.invocation import start_invocation
from svmqp.cli.option_groups import flatten_option_groups

# The released command names, in the order of the help text.
COMMANDS: dict[str, Callable[..., ExitCode]] = {
    "demo": run_demo,
    "crosscheck": run_crosscheck,
    "verify": run_verify,
    "compare": run_compare,
    "test": run_test,
    "replay": run_replay,
    "vectors": run_vectors,
    "solve": run_solve,
    "check": run_check,
    "report": run_report,
}
_HELP_OPTIONS = ["-h", "--help"]


def run_command_line(arguments: Sequence[str] | None = None) -> int:
    """Run `svmqp` and return its exit code. Every exception becomes a message and an exit code."""
    argv = list(sys.argv[1:] if arguments is None else arguments)
    console.configure_streams()
    with start_invocation(shlex.join(["svmqp", *argv])) as invocation:
        try:
            with use_progress_callback(invocation.progress_printer.print_progress):
                return int(_dispatch_command(argv))
        except (Exception, KeyboardInterrupt) as error:
            return int(report_error(error, invocation))


def _dispatch_command(argv: list[str]) -> int:
    # Typer's own main loop would exit with 1, which means "fail", on a closed pipe or a truncated stream.
    group = typer.main.get_command(_build_app())
    try:
        with group.make_context("svmqp", list(argv)) as context:
            return group.invoke(context)
    except typer.Exit as exit_request:
        return exit_request.exit_code
    except typer.TyperException as usage_error:
        if not argv:
            print(usage_error.format_message(), file=sys.stderr)  # the message is the help text
            return ExitCode.INVALID_INPUT
        command = f"svmqp {argv[0]}" if argv[0] in COMMANDS else "svmqp"
        raise InputError(f"{usage_error.format_message().rstrip('.')}; see {command} --help") from None
    except BrokenPipeError:
        if set(_HELP_OPTIONS).isdisjoint(argv):
            raise
        # Typer printed the help text to a closed pipe. Printing once more discards the stream.
        console.print_result("")
        return ExitCode.PASS


def _build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": _HELP_OPTIONS}
    )
    app.callback(no_args_is_help=True)(_declare_global_options)
    for name, command in COMMANDS.items():
        # Without an explicit short_help, typer would truncate a long first line.
        first_line = (command.__doc__ or "").partition("\n")[0]
        app.command(name, short_help=first_line)(flatten_option_groups(command))
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        console.print_result(f"svmqp {svmqp.__version__}")
        raise typer.Exit


def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Verify an SVM model or solver against a proved optimum.

    To see an example, run `svmqp demo`.

    Exit codes: 0 pass, 1 fail, 2 invalid input, 3 undecided, 4 internal error, 130 interrupted.
    """

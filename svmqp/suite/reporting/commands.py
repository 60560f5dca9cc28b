"""The command lines and the Python code with which a user repeats a run or a case."""

import os
import pprint
import shlex
import subprocess
from collections.abc import Sequence

from svmqp.core.report import to_json_value
from svmqp.suite.cases import Case
from svmqp.suite.execution.options import DEFAULT_TIMEOUT, SuiteOptions
from svmqp.suite.generation.grid import DEFAULT_MAX_ROWS
from svmqp.suite.properties import PROPERTIES

_MAX_INLINE_CASE_CHARACTERS = 4000
_SNIPPET_WIDTH = 100


def format_test_command(solver_arguments: Sequence[str], options: SuiteOptions, examples: int | None) -> str:
    """Return the `svmqp test` command that repeats a run. Options at their default value are omitted."""
    criteria = options.criteria
    argv = ["test", *solver_arguments, "--seed", str(options.seed)]
    if examples:
        argv += ["--examples", str(examples)]
    if options.max_rows != DEFAULT_MAX_ROWS:
        argv += ["--max-rows", str(options.max_rows)]
    if options.timeout != DEFAULT_TIMEOUT:
        argv += ["--timeout", str(options.timeout)]
    if criteria.is_strict:
        argv.append("--strict")
    if options.fail_fast:
        argv.append("--fail-fast")
    for key, reason in criteria.known_failures.items():
        argv += ["--known", f"{key}={reason}"]
    if len(criteria.properties) < len(PROPERTIES):
        for property_id in criteria.properties:
            argv += ["--property", property_id]
    return _format_command(argv)


def format_replay_command(case_path: str, solver_arguments: Sequence[str]) -> str:
    return _format_command(["replay", case_path, *solver_arguments])


def format_replay_snippet(case: Case, case_path: str | None, solver_arguments: Sequence[str] | None) -> str:
    """Return a Python program that replays `case`."""
    document = to_json_value(case.to_dict())
    if len(repr(document)) <= _MAX_INLINE_CASE_CHARACTERS:
        case_source = pprint.pformat(document, width=_SNIPPET_WIDTH, compact=True, sort_dicts=False)
    elif case_path is not None:
        case_source = repr(case_path)
    else:
        case_source = 'failure["case"]  # of this entry of report.details["failures"]'
    match solver_arguments:
        case ["--command", command_line]:
            statement = f"print(svmqp.suite.replay(case, svmqp.Command({command_line!r})))"
        case [solver_name]:
            statement = f"print(svmqp.suite.replay(case, {solver_name!r}))"
        case _:
            statement = "print(svmqp.suite.replay(case, solver))  # put your solver here"
    return f"import svmqp\n\ncase = {case_source}\n{statement}\n"


def _format_command(argv: Sequence[str]) -> str:
    """Quote the arguments of `svmqp` for the shell of this platform."""
    if os.name == "nt":
        return subprocess.list2cmdline(["svmqp", *argv])
    return shlex.join(["svmqp", *argv])

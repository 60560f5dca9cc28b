"""The validation of output paths, before the work starts."""

import os
from collections.abc import Iterable
from pathlib import Path

from svmqp.base.errors import InputError

type PathArgument = str | os.PathLike[str]

_STANDARD_STREAM = "-"


def validate_paths(
    input_paths: Iterable[PathArgument | None], output_paths: Iterable[PathArgument | None]
) -> None:
    """Raise InputError unless each output can be written without replacing an input or another output.

    None stands for an option that was not given.
    """
    inputs = [os.fspath(path) for path in input_paths if path is not None]
    outputs = [os.fspath(path) for path in output_paths if path is not None]
    if inputs.count(_STANDARD_STREAM) > 1:
        raise InputError("only one file can come from standard input (-); give the others by name")
    for index, path in enumerate(outputs):
        if path == _STANDARD_STREAM:
            raise InputError("cannot write to -; give a file name, or use --json for the standard output")
        _validate_distinct(path, inputs, "an input")
        _validate_distinct(path, outputs[:index], "another output")
        _validate_writable(path)


def _validate_distinct(path: str, other_paths: Iterable[str], role: str) -> None:
    if any(_is_same_file(path, other_path) for other_path in other_paths):
        raise InputError(f"cannot write {path}: it is also {role} of this command; choose another name")


def _is_same_file(path: str, other_path: str) -> bool:
    """Return whether both paths name one file, through symbolic or hard links. It need not exist yet."""
    if Path(os.path.realpath(path)) == Path(os.path.realpath(other_path)):
        return True
    return os.path.exists(path) and os.path.exists(other_path) and os.path.samefile(path, other_path)


def _validate_writable(path: str) -> None:
    resolved = Path(os.path.realpath(path))
    if os.path.isdir(resolved):
        raise InputError(f"cannot write {path}: it is a directory; give a file name")
    if os.path.exists(path) and not os.path.isfile(path):
        return  # a pipe or a device is written directly, not replaced
    if not os.path.isdir(resolved.parent):
        raise InputError(f"cannot write {path}: the directory {Path(path).parent} does not exist")
    is_read_only = os.path.exists(resolved) and not os.access(resolved, os.W_OK)
    if is_read_only or not os.access(resolved.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")

"""Atomic file output: a failed write leaves the previous file unchanged."""

import os
import secrets
import shutil
from pathlib import Path

from svmqp.base.errors import InputError


def write_atomic(path: str | os.PathLike[str], text: str) -> None:
    """Write `text` as UTF-8 to a temporary file in the directory of `path`, then rename it to `path`."""
    data = text.encode("utf-8", "backslashreplace")
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced
        else:
            _replace_file(Path(os.path.realpath(path)), data)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {os.fspath(path)}: {reason}") from None


def remove_file(path: str | os.PathLike[str]) -> bool:
    """Remove the file that `write_atomic` would replace. Return whether there was one."""
    try:
        file_exists = Path(path).is_file()
        if file_exists:
            os.unlink(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"cannot remove the outdated {os.fspath(path)}: {error.strerror}") from None
    return file_exists


def _replace_file(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError("the file is read-only")  # a rename would ignore the file's mode
    temporary_path = target.with_name(f".svmqp-{secrets.token_hex(8)}.part")
    try:
        with temporary_path.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary_path)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)

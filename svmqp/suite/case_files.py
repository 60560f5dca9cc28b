"""Read and write the files of failing cases."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from svmqp import formats
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.formats.files import prefix_errors_with_path
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.generation.families import DERIVED_FAMILIES

_KEY_DIGEST_LENGTH = 8


def load_case(source: Problem | Mapping[str, Any] | str | os.PathLike[str]) -> Case:
    """Return a `Case` from `source`: a `Problem`, a case or problem document, or the path of a JSON file."""
    if isinstance(source, Problem):
        return Case(SolverCall(source))
    if not isinstance(source, str | os.PathLike):
        return _parse_case(source)
    document = formats.read_json(source)
    with prefix_errors_with_path(source):
        return _parse_case(document)


def load_known_cases(output_directory: Path, solver_name: str, key: str) -> list[Case]:
    """Return the saved cases of one known failure of one solver."""
    paths = output_directory.glob(f"{compute_known_case_prefix(solver_name, key)}-*.json")
    return [load_case(path) for path in sorted(paths)]


def compute_known_case_prefix(solver_name: str, key: str) -> str:
    """Return the file name prefix of the cases that show the known failure `key` of a solver."""
    digest = hashlib.sha256(repr((solver_name, key)).encode()).hexdigest()
    return f"known-{digest[:_KEY_DIGEST_LENGTH]}"


def save_case(case: Case, output_directory: Path, prefix: str) -> str:
    """Write `case` to `output_directory`, and return the file's path as a command-line argument."""
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the directory {output_directory}: {error.strerror}") from None
    path = output_directory / f"{prefix}-{case.compute_digest()}.json"
    formats.write_json(path, case.to_dict())
    if str(path).startswith("-"):
        return os.path.join(".", path)  # otherwise the command would read it as an option
    return str(path)


def validate_output_directory(output_directory: object) -> Path | None:
    """Validate the `save` argument of `verify_solver`. The directory is created later, by `save_case`."""
    if output_directory is None:
        return None
    if not isinstance(output_directory, str | os.PathLike):
        raise InputError(f"save must be the path of a directory, not {inputs.format_value(output_directory)}")
    directory = Path(output_directory)
    existing_path = next(path for path in (directory, *directory.absolute().parents) if os.path.lexists(path))
    if not existing_path.is_dir() or not os.access(existing_path, os.W_OK):
        raise InputError(
            f"cannot save failing cases in {output_directory}: {existing_path} is not a writable directory"
        )
    return directory


def _parse_case(document: object) -> Case:
    case = Case.from_dict(document)
    if case.family is None:
        return case
    return case.replace(family=inputs.validate_choice("law", case.family, DERIVED_FAMILIES))

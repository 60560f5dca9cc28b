"""The loading of a Python solver, and the choice of its adapter.

A solver spec is a string that names a solver: "module:name", "file.py:name" or the name of a known tool.
Keyword options can follow, as in "sklearn.svm:SVC(tol=1e-6)".
"""

import ast
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.signatures import get_signature
from svmqp.harness.adapters.base import Adapter
from svmqp.harness.adapters.estimator import EstimatorAdapter
from svmqp.harness.adapters.function import FunctionAdapter

# The module in `svmqp.harness.adapters` and the class of each tool's adapter. They are imported on demand.
TOOLS = {
    "libsvm": ("libsvm", "LibsvmBindingAdapter"),
    "svm-train": ("libsvm", "LibsvmProgramAdapter"),
    "liblinear": ("liblinear", "LiblinearBindingAdapter"),
    "liblinear-train": ("liblinear", "LiblinearProgramAdapter"),
    "opencv": ("opencv", "OpenCVAdapter"),
}
_MAX_LISTED_NAMES = 20


class _SolverSpec(NamedTuple):
    name: str  # everything before the options
    location: str  # a module or a file; empty for a tool
    attribute: str  # a dotted path in that module
    options_text: str  # with its parentheses; empty if there are none


def validate_solver(solver: Any) -> None:
    """Raise InputError if `solver` cannot be a Python solver or a solver spec. This imports nothing."""
    if isinstance(solver, str):
        spec = _split_spec(solver)
        if spec.name not in TOOLS and not (spec.location and spec.attribute):
            raise InputError(
                f"{solver!r} does not name a solver; pass module:name, such as sklearn.svm:SVC, or one of "
                f"{', '.join(TOOLS)}. Pass a program with --command, or as svmqp.Command(...)"
            )
    elif not _is_function_or_estimator(solver):
        raise InputError(
            "a solver is a function of a Problem, an estimator or module:name, "
            f"not {inputs.format_value(solver)}"
        )


def create_adapter(solver: Any) -> Adapter:
    """Return the adapter of a function, an estimator or a solver spec."""
    if isinstance(solver, str):
        spec = _split_spec(solver)
        if spec.name in TOOLS:
            return _create_tool_adapter(spec)
        solver = _load_solver(spec)
    if hasattr(solver, "fit"):
        return EstimatorAdapter(solver)
    return FunctionAdapter(solver)


def parse_options(text: str) -> dict[str, Any]:
    """Parse keyword arguments with literal values, such as "(tol=1e-6)". No code is executed."""
    try:
        call = ast.parse(f"f{text}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except SyntaxError, ValueError:
        pass
    raise InputError(f"cannot parse the options {text}; pass literal values by keyword, as in (tol=1e-6)")


def _is_function_or_estimator(solver: object) -> bool:
    return callable(solver) or hasattr(solver, "fit")


def _split_spec(text: str) -> _SolverSpec:
    name = text.partition("(")[0]
    location, _, attribute = name.rpartition(":")
    return _SolverSpec(name, location.strip(), attribute.strip(), text.removeprefix(name))


def _create_tool_adapter(spec: _SolverSpec) -> Adapter:
    module_name, class_name = TOOLS[spec.name]
    adapter_class = getattr(importlib.import_module(f"svmqp.harness.adapters.{module_name}"), class_name)
    options = parse_options(spec.options_text or "()")
    inputs.validate_keys(spec.name, options, get_signature(adapter_class).parameters)
    return adapter_class(**options)


def _load_solver(spec: _SolverSpec) -> Any:
    """Return the object that `spec` names, or the result of calling it with the options."""
    solver: Any = _import_location(spec.location)
    for name in spec.attribute.split("."):
        if not hasattr(solver, name):
            raise InputError(
                f"{spec.location} has no {spec.attribute!r}; it has {_format_callable_names(solver)}"
            )
        solver = getattr(solver, name)
    if spec.options_text:
        solver = solver(**parse_options(spec.options_text))
    if not _is_function_or_estimator(solver):
        raise InputError(
            f"{spec.name}{spec.options_text} is {inputs.format_value(solver)}, "
            "which is neither a function nor an estimator"
        )
    return solver


def _format_callable_names(namespace: object) -> str:
    names = [name for name, value in vars(namespace).items() if callable(value) and not name.startswith("_")]
    return ", ".join(names[:_MAX_LISTED_NAMES]) or "no function"


def _import_location(location: str) -> ModuleType:
    if location.endswith(".py"):
        return _import_file(location)
    sys.path.insert(0, os.getcwd())
    try:
        return importlib.import_module(location)
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; run svmqp in the directory that contains it, or install it") from None


def _import_file(location: str) -> ModuleType:
    path = Path(location).resolve()
    module_spec = importlib.util.spec_from_file_location(Path(location).stem, path)
    if module_spec is None or module_spec.loader is None or not path.is_file():
        raise InputError(f"there is no file {location}")
    sys.path.insert(0, str(path.parent))
    module = importlib.util.module_from_spec(module_spec)
    sys.modules.setdefault(module_spec.name, module)
    module_spec.loader.exec_module(module)
    return module

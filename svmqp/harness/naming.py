"""A Python solver's name in reports, and the solver spec from which `loading` loads it again."""

import functools
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from svmqp.base.errors import InputError
from svmqp.base.signatures import get_signature
from svmqp.harness.loading import parse_options
from svmqp.harness.pickling import is_importable


def get_solver_name(solver: Any) -> str:
    """Return the spec of `solver` if it has one, and otherwise the name of its function or class."""
    if isinstance(solver, functools.partial):
        return get_solver_name(solver.func)
    spec = get_solver_spec(solver)
    if spec is not None:
        return spec
    qualified_name = getattr(solver, "__qualname__", type(solver).__qualname__)
    return str(qualified_name).rpartition("<locals>.")[2]


def get_solver_spec(solver: Any) -> str | None:
    """Return the string from which another process loads `solver`, or None if there is none."""
    if isinstance(solver, str):
        return solver
    if hasattr(solver, "get_params") and not isinstance(solver, type):
        return _get_estimator_spec(solver)
    return _get_definition_spec(solver)


def _get_estimator_spec(estimator: Any) -> str | None:
    """Return the spec of the estimator's class, followed by the parameters that are not at their defaults."""
    class_spec = _get_definition_spec(type(estimator))
    if class_spec is None:
        return None
    try:
        parameters = estimator.get_params(deep=False)
    except NameError:
        # scikit-learn evaluates the annotations of __init__, which can use names that are not imported.
        return None
    default_texts = {
        name: repr(parameter.default) for name, parameter in get_signature(type(estimator)).parameters.items()
    }
    options = [
        f"{name}={value!r}" for name, value in parameters.items() if repr(value) != default_texts.get(name)
    ]
    if not options:
        return class_spec
    options_text = f"({', '.join(options)})"
    try:
        parse_options(options_text)
    except InputError:
        return None  # a value is not a literal
    return class_spec + options_text


def _get_definition_spec(definition: Any) -> str | None:
    """Return "module:name" or "file.py:name" for a function or a class that is an attribute of its module."""
    module = sys.modules.get(getattr(definition, "__module__", None) or "")
    if module is None or module.__name__ == "__main__" or not getattr(module, "__file__", None):
        return None
    qualified_name = getattr(definition, "__qualname__", "")
    attribute: Any = module
    for name in qualified_name.split("."):
        attribute = getattr(attribute, name, None)
    if attribute is not definition:
        return None
    path = Path(str(module.__file__))
    if path.suffix == ".py" and not is_importable(module):
        if path.is_relative_to(Path.cwd()):
            path = path.relative_to(Path.cwd())
        return f"{path.as_posix()}:{qualified_name}"
    return f"{_find_public_module_name(module, qualified_name, definition)}:{qualified_name}"


def _find_public_module_name(module: ModuleType, name: str, definition: object) -> str:
    """Return the outermost package that re-exports `definition`, such as sklearn.svm for SVC."""
    module_name = module.__name__
    while "." in module_name:
        package_name = module_name.rpartition(".")[0]
        if vars(sys.modules[package_name]).get(name) is not definition:
            break
        module_name = package_name
    return module_name

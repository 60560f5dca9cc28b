"""The transfer of a Python solver to the worker, which never runs the user's script or test module again.

Pickles are sent only to the worker. Nothing that a tested process sends is unpickled.
"""

import annotationlib
import io
import marshal
import os
import pickle
import sys
import sysconfig
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from svmqp.base.errors import InputError

_INSTALLATION_DIRECTORIES = tuple(
    sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")
)
_SETTING_TYPES = (bool, int, float, str)


class UnpicklableError(InputError):
    """The solver cannot be sent to another process."""


def pack_solver(solver: Any) -> bytes:
    """Return `solver` as a pickle for `unpack_solver`.

    A module that the worker can import is pickled by name, with the settings that were assigned to it. All
    other code is pickled by value.
    """
    if isinstance(solver, str):
        return pickle.dumps((solver, {}))
    import cloudpickle

    user_modules = {
        name: module for name, module in list(sys.modules.items()) if _is_user_module(name, module)
    }
    by_value_names = {name for name, module in user_modules.items() if not is_importable(module)}
    module_settings = {
        name: _collect_settings(module, by_value_names)
        for name, module in user_modules.items()
        if name not in by_value_names
    }
    unregistered_names = by_value_names - cloudpickle.list_registry_pickle_by_value()
    try:
        for name in unregistered_names:
            cloudpickle.register_pickle_by_value(user_modules[name])
        return dump_pickle((solver, module_settings))
    except Exception as error:
        raise _build_unpicklable_error(str(error)) from None
    finally:
        for name in unregistered_names & cloudpickle.list_registry_pickle_by_value():
            cloudpickle.unregister_pickle_by_value(user_modules[name])


def unpack_solver(payload: bytes) -> Any:
    """Return the solver that `pack_solver` pickled, and restore the settings of its modules."""
    try:
        solver, module_settings = pickle.loads(payload)
    except Exception as error:
        raise _build_unpicklable_error(repr(error)) from None
    for name in module_settings.keys() & sys.modules.keys():
        vars(sys.modules[name]).update(module_settings[name])
    return solver


def dump_pickle(value: Any) -> bytes:
    """Return `cloudpickle.dumps(value)`, with file names kept and unresolvable annotations as strings."""
    import cloudpickle

    class CodePickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, CodeType):
                # cloudpickle's reducer drops the file name, which tracebacks need.
                return marshal.loads, (marshal.dumps(item),)
            if isinstance(item, annotationlib.ForwardRef):
                # The type of a dataclass field, for example. It holds all the globals of its module.
                return annotationlib.ForwardRef, (item.__forward_arg__,)
            if not isinstance(item, FunctionType):
                return super().reducer_override(item)
            try:
                return super().reducer_override(item)
            except Exception:
                # cloudpickle evaluates the annotations of a function that it pickles by value. That raises
                # if one uses a name that is imported only under TYPE_CHECKING.
                return super().reducer_override(_copy_with_string_annotations(item))

    buffer = io.BytesIO()
    CodePickler(buffer).dump(value)
    return buffer.getvalue()


def is_importable(module: ModuleType) -> bool:
    """Return whether a new interpreter finds `module` by its name, and can safely execute all of it."""
    top_name, *submodule_names = module.__name__.split(".")
    if top_name == "__main__" or _is_test_module(module):
        return False
    if getattr(module.__spec__, "_initializing", False):
        # The module calls svmqp while it is imported, so importing it in the worker would do so again.
        return False
    specs = (finder.find_spec(top_name, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    spec = next(filter(None, specs), None)
    if spec is None:
        return False
    candidate_paths = []
    for location in spec.submodule_search_locations or ():
        stem = Path(location, *submodule_names)
        candidate_paths += [f"{stem}.py", str(stem / "__init__.py")]
    if not candidate_paths:
        candidate_paths.append(str(spec.origin))
    return os.path.realpath(module.__file__ or "") in map(os.path.realpath, candidate_paths)


def _copy_with_string_annotations(function: FunctionType) -> FunctionType:
    duplicate = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    duplicate.__qualname__ = function.__qualname__
    duplicate.__module__ = function.__module__
    duplicate.__doc__ = function.__doc__
    duplicate.__dict__.update(function.__dict__)
    duplicate.__annotations__ = annotationlib.get_annotations(function, format=annotationlib.Format.STRING)
    return duplicate


def _build_unpicklable_error(reason: str) -> UnpicklableError:
    return UnpicklableError(
        f"the solver cannot be copied to a worker process ({reason}); "
        'define it in a module and pass "module:name"'
    )


def _is_test_module(module: ModuleType) -> bool:
    name = module.__name__.rpartition(".")[2]
    return name.startswith("test_") or name.endswith("_test") or name == "conftest"


def _is_user_module(name: str, module: object) -> bool:
    """Return whether `module` is Python source that is neither installed nor a part of svmqp."""
    # Reading an attribute of a lazy module, which is a subclass, would import it.
    if type(module) is not ModuleType or name.partition(".")[0] == "svmqp":
        return False
    path = vars(module).get("__file__")
    if not isinstance(path, str) or vars(module).get("__name__") != name:
        return False
    is_installed = path.startswith(_INSTALLATION_DIRECTORIES) or "site-packages" in path
    return path.endswith(".py") and not is_installed


def _collect_settings(module: ModuleType, by_value_names: set[str]) -> dict[str, Any]:
    """Return the values that a script or a test may have assigned to `module`, which a new import loses."""

    def is_setting(name: str, value: object) -> bool:
        if isinstance(value, FunctionType):
            return value.__module__ == "__main__" or value.__module__ in by_value_names
        return not name.startswith("_") and type(value) in _SETTING_TYPES

    return {name: value for name, value in vars(module).items() if is_setting(name, value)}

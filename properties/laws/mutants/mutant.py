"""A mutant, which is one module of svmqp with one deliberate error, and its temporary installation."""

import contextlib
import inspect
import sys
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from unittest import mock

import numba


@dataclass(frozen=True, kw_only=True)
class Mutant:
    """The mutated source of a module, and the laws that must detect the mutation.

    Attributes
    ----------
    name : str
        The location and a description of the mutation.
    module_name : str
    source : str
        The complete source of the module after the mutation.
    law_topic : str
        One of the laws in the file test_<law_topic>.py must fail.
    method : str
        The key of `METHODS` that runs the mutated code.
    kinds : tuple of str
        The problem kinds that run the mutated code.
    """

    name: str
    module_name: str
    source: str
    law_topic: str
    method: str
    kinds: tuple[str, ...]


def read_module_source(module_name):
    return inspect.getsource(import_module(module_name))


@contextlib.contextmanager
def apply_mutant(mutant):
    """Replace the module's functions and classes with the mutant's, wherever svmqp has imported them.

    No file changes. A module that is first imported inside the context keeps the mutant afterwards.
    """
    original_namespace = vars(import_module(mutant.module_name))
    mutated_namespace = _execute_source(mutant)
    replacements_by_id = {
        id(value): mutated_namespace[name]
        for name, value in original_namespace.items()
        if getattr(value, "__module__", None) == mutant.module_name
    }
    svmqp_modules = [module for name, module in sys.modules.items() if name.startswith("svmqp.")]
    with contextlib.ExitStack() as patches:
        for module in svmqp_modules:
            for name, value in list(vars(module).items()):
                if id(value) in replacements_by_id:
                    patches.enter_context(mock.patch.object(module, name, replacements_by_id[id(value)]))
        yield


def _execute_source(mutant):
    """Execute the mutated source, and return its global namespace."""
    namespace = {"__name__": mutant.module_name}
    # numba's cache is keyed by the source file, so it would return the original compiled loops.
    compile_without_cache = partial(numba.njit, error_model="numpy")
    with mock.patch("svmqp.base.jit.compile_loop", compile_without_cache):
        exec(compile(mutant.source, mutant.name, "exec"), namespace)
    return namespace

"""The private names of numba that svmqp uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba

from svmqp.compat.errors import import_private_name

_Compiler = import_private_name("numba", "numba.core.compiler:Compiler")
_compile_function = import_private_name("numba", "numba.core.compiler:Compiler.compile_extra")
_compiler_lock = import_private_name("numba", "numba.core.compiler_lock:global_compiler_lock")

# Options of `numba.njit` for a function that allocates no array, so that calls skip reference counting.
import_private_name("numba", "numba.core.cpu:CPUTargetOptions._nrt")
NO_REFERENCE_COUNTING = {"_nrt": False}

# A thread's stack has a frame of this module while numba compiles a function or loads it from the cache.
DISPATCHER_MODULE_NAME = import_private_name("numba", "numba.core.dispatcher:Dispatcher.compile").__module__


def get_host_cpu_features() -> str:
    """Return LLVM's feature string for this processor, such as "+avx2,-avx512f"."""
    return str(import_private_name("numba", "numba.core.codegen:get_host_cpu_features")())


@contextmanager
def enable_jit() -> Iterator[None]:
    """Override NUMBA_DISABLE_JIT, which is for debugging a user's loops: ours cannot run as plain Python."""
    config: Any = numba.config
    with _compiler_lock:
        was_disabled = config.DISABLE_JIT
        config.DISABLE_JIT = False
        try:
            yield
        finally:
            config.DISABLE_JIT = was_disabled


class NotifyingCompiler(_Compiler):  # type: ignore[misc, valid-type]
    """A `pipeline_class` for `numba.njit`. numba calls it only on a cache miss, and only for our loops."""

    @staticmethod
    def on_compile() -> None:
        """Subclasses override this. numba calls it before it compiles a function."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.on_compile()
        with enable_jit():
            return _compile_function(self, func)

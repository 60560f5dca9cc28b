"""Compile loops with numba: without the GIL, cached where possible, and with one notice on a cache miss."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numba.extending

from svmqp.compat.numba import NotifyingCompiler, enable_jit


def compile_loop(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return `numba.njit` with our default options.

    numba's cache misses edits to a callee in another file, so keep a loop and its callees in one file.
    """
    options = {"nogil": True, "error_model": "numpy", "pipeline_class": _LoopCompiler, **options}

    def decorate_loop(function: Callable[..., Any]) -> Any:
        with enable_jit():
            try:
                return numba.njit(cache=True, **options)(function)
            except RuntimeError:  # no cache directory is writable
                return numba.njit(**options)(function)

    return decorate_loop


def define_intrinsic(definition: Callable[..., Any]) -> Any:
    """Define an operation by its LLVM instructions. Callers omit the first parameter, the typing context."""
    return numba.extending.intrinsic(definition)


@define_intrinsic
def fma(_typing_context: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """Fused multiply-add: a·b + c in float64, rounded once."""

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    float64 = numba.float64
    return float64(float64, float64, float64), generate_code


class _LoopCompiler(NotifyingCompiler):
    @staticmethod
    def on_compile() -> None:
        _print_compilation_notice()


@cache
def _print_compilation_notice() -> None:
    print("svmqp: compiling the loops that this job needs; later runs reuse them", file=sys.stderr)

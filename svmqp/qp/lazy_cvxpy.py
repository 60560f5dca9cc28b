"""cvxpy as `cp`, imported on first use. The import takes a second, and most runs never build a program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["cp"]

if TYPE_CHECKING:
    import cvxpy as cp
else:

    class _LazyCvxpy:
        def __getattr__(self, name: str) -> Any:
            return getattr(import_module("cvxpy"), name)

    cp = _LazyCvxpy()

"""Signatures of users' functions and classes."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def get_signature(function: Callable[..., Any], *, follow_wrapped: bool = True) -> inspect.Signature:
    """Return the signature of `function`, with its annotations as strings.

    By default `inspect.signature` evaluates annotations, which raises for a name that is imported only
    under `TYPE_CHECKING`.
    """
    return inspect.signature(function, follow_wrapped=follow_wrapped, annotation_format=Format.STRING)

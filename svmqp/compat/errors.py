"""The error for a private name that a library no longer has."""

import importlib
import importlib.metadata
from typing import Any


class CompatibilityError(RuntimeError):
    """The installed version of a library lacks a private name that svmqp depends on."""


def build_compatibility_error(distribution: str, name: str) -> CompatibilityError:
    """Return the error for `name`, which the installed version of `distribution` lacks."""
    version = importlib.metadata.version(distribution)
    return CompatibilityError(
        f"svmqp needs {name}, which {distribution} {version} does not provide; "
        f"upgrade svmqp or install an earlier {distribution}"
    )


def import_private_name(distribution: str, qualified_name: str) -> Any:
    """Return the object at `qualified_name`, written as "module:attribute", from the library `distribution`.

    The attribute may be dotted. Raise CompatibilityError if the attribute or the module does not exist.
    """
    module_name, _, attribute_path = qualified_name.partition(":")
    try:
        target = importlib.import_module(module_name)
        for attribute in attribute_path.split("."):
            target = getattr(target, attribute)
    except (ImportError, AttributeError) as error:
        raise build_compatibility_error(distribution, qualified_name) from error
    return target

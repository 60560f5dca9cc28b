"""Groups of options that commands share. Typer itself reads only the parameters of one function."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


class OptionGroup:
    """The base of a dataclass whose fields are annotated as typer options."""


def flatten_option_groups[Result](command: Callable[..., Result]) -> Callable[..., Result]:
    """Return `command` with each `OptionGroup` parameter replaced by the fields of that group.

    The field names must be unique among a command's groups and its other parameters.
    """
    flat_parameters: list[inspect.Parameter] = []
    group_classes: dict[str, type] = {}
    field_names: dict[str, list[str]] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, OptionGroup):
            fields = inspect.signature(parameter.annotation).parameters
            flat_parameters.extend(fields.values())
            group_classes[name] = parameter.annotation
            field_names[name] = list(fields)
        else:
            flat_parameters.append(parameter)

    @functools.wraps(command)
    def run_flat_command(**arguments: Any) -> Result:
        groups = {}
        for name, group_class in group_classes.items():
            groups[name] = group_class(**{field: arguments.pop(field) for field in field_names[name]})
        return command(**arguments, **groups)

    # Keyword-only parameters may come in any order, with or without defaults.
    keyword_parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat_parameters]
    run_flat_command.__signature__ = inspect.Signature(keyword_parameters)  # type: ignore[attr-defined]
    run_flat_command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat_parameters}
    return run_flat_command

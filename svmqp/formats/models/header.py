"""The keys of a text model, each with its values and its line number."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, NoReturn

from svmqp import kernels
from svmqp.base.inputs import format_value
from svmqp.formats.models.lines import LineReader

_C_INT_LIMIT = 2**31


class _Field(NamedTuple):
    line_number: int
    tokens: list[str]


class Header:
    """Parses the values of keys on demand. An error names the line of the key concerned."""

    def __init__(self, reader: LineReader) -> None:
        self._reader = reader
        self._fields: dict[str, _Field] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def add_field(self, key: str, tokens: list[str]) -> None:
        """Store a new key of the reader's current line."""
        if key in self._fields:
            self._reader.raise_error(f"{key} already occurs on line {self.get_line_number(key)}")
        self.set_field(key, tokens)

    def set_field(self, key: str, tokens: list[str]) -> None:
        self._fields[key] = _Field(self._reader.line_number, tokens)

    def get_line_number(self, key: str) -> int:
        return self._fields[key].line_number

    def raise_error(self, key: str, message: str) -> NoReturn:
        self._reader.raise_error(message, self.get_line_number(key))

    def get_tokens(self, key: str, value_count: int) -> list[str]:
        """Return the values of `key`, of which there must be exactly `value_count`."""
        if key not in self._fields:
            self._reader.raise_error(f"the key {key} is missing")
        tokens = self._fields[key].tokens
        if len(tokens) != value_count:
            noun = "value" if value_count == 1 else "values"
            self.raise_error(key, f"{key} needs {value_count} {noun}, and has {len(tokens)}")
        return tokens

    def get_token(self, key: str) -> str:
        return self.get_tokens(key, 1)[0]

    def parse_floats(self, key: str, value_count: int) -> list[float]:
        tokens = self.get_tokens(key, value_count)
        line_number = self.get_line_number(key)
        return [self._reader.parse_float(token, key, line_number) for token in tokens]

    def parse_float(self, key: str) -> float:
        return self.parse_floats(key, 1)[0]

    def parse_integers(self, key: str, value_count: int, minimum: int, maximum: int) -> list[int]:
        tokens = self.get_tokens(key, value_count)
        line_number = self.get_line_number(key)
        return [self._reader.parse_integer(token, key, minimum, maximum, line_number) for token in tokens]

    def parse_integer(self, key: str, minimum: int, maximum: int) -> int:
        return self.parse_integers(key, 1, minimum, maximum)[0]

    def parse_labels(self, key: str, class_count: int) -> tuple[int, ...]:
        labels = self.parse_integers(key, class_count, -_C_INT_LIMIT, _C_INT_LIMIT)
        if len(set(labels)) < class_count:
            self.raise_error(key, f"a label is repeated in {format_value(labels)}")
        return tuple(labels)

    def parse_choice[T](self, key: str, choices: Mapping[str, T]) -> T:
        """Return the entry of `choices` that the value of `key` names, in any letter case."""
        token = self.get_token(key)
        for name, value in choices.items():
            if token.lower() == name.lower():
                return value
        self.raise_error(
            key, f"svmqp cannot verify the {key} {format_value(token)}; it supports {', '.join(choices)}"
        )

    def parse_kernel(self, name: str) -> kernels.Kernel:
        """Return the kernel `name`, with the values of those of gamma, coef0 and degree that it has."""
        parameters = {key: self.parse_float(key) for key in kernels.KERNEL_CLASSES[name].parameters}
        for key, value in parameters.items():
            # The polynomial kernel has all three. Validating one at a time gives an error the right line.
            with self._reader.prefix_errors(self.get_line_number(key)):
                kernels.Polynomial(**{key: value})  # type: ignore[arg-type]
        return kernels.make_kernel(name, **parameters)


def read_header(
    reader: LineReader, keys: Collection[str], end_marker: str, two_line_keys: Collection[str] = ()
) -> Header:
    """Read lines of `key value ...`, up to a line that holds only `end_marker`.

    The values of a key in `two_line_keys` may be on the following line.
    """
    header = Header(reader)
    for key, *tokens in reader:
        if key == end_marker and not tokens:
            return header
        if key not in keys and key not in two_line_keys:
            reader.raise_error(
                f"expected {end_marker} alone or one of {', '.join(keys)}, not {format_value(key)}"
            )
        if key in two_line_keys and not tokens:
            tokens = next(iter(reader), [])
        header.add_field(key, tokens)
    reader.raise_error(f"the file ends before the line {end_marker!r}; it is truncated")

"""Read a file's bytes or text, decompressed and within the size limit."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError, LimitError
from svmqp.base.file_log import get_file_log
from svmqp.formats import unsupported

type FilePath = str | os.PathLike[str]

STANDARD_INPUT = "-"
_READ_CHUNK_BYTES = 1 << 22
_LINE_CHUNK_CHARACTERS = 1 << 16
# Numeric text compresses by a factor of 3 to 40, and a decompression bomb by 1,000 or more.
_MAX_COMPRESSION_RATIO = 200
_RATIO_EXEMPT_BYTES = 128 << 20
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {  # by the pattern of the file's first bytes
    b"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}


def describe_path(path: FilePath) -> str:
    if os.fspath(path) == STANDARD_INPUT:
        return "standard input"
    return os.fspath(path)


@contextmanager
def prefix_errors_with_path(path: FilePath) -> Iterator[None]:
    """Prefix the message of an InputError with the file's name, unless a nested block has done so."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file is given by its path, not by {inputs.format_value(path)}")
    name = describe_path(path)
    try:
        yield
    except InputError as error:
        if error.filename == name:
            raise
        prefixed_error = type(error)(f"{name}: {error}")
        prefixed_error.filename = name
        raise prefixed_error from None


def read_bytes(path: FilePath) -> bytes:
    """Return the file's content. gzip, bzip2 and xz are detected by their first bytes, and decompressed."""
    with prefix_errors_with_path(path):
        try:
            data = _read_and_log_bytes(os.fspath(path))
        except LimitError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
        for signature, open_compressed in _DECOMPRESSORS.items():
            if re.match(signature, data):
                return _decompress_bytes(open_compressed, data)
    return data


def read_text(path: FilePath) -> str:
    """Return the file as text, with every line ending in \\n."""
    with prefix_errors_with_path(path):
        return decode_text(read_bytes(path))


def decode_text(data: bytes) -> str:
    unsupported.reject_known_formats(data)
    if b"\0" in data:
        raise InputError("is not UTF-8 text, nor a binary format that svmqp knows; export it as CSV UTF-8")
    # Numbers are ASCII, so a name in another encoding only has to remain distinct from the other names.
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="backslashreplace").read()


def enforce_decompression_limit(compressed_size: int, decompressed_size: int) -> None:
    """Reject a decompression bomb long before it reaches the size limit."""
    limits.enforce_limit("bytes after decompression", decompressed_size, limits.MAX_FILE_BYTES)
    limits.enforce_limit(
        f"bytes decompressed from {compressed_size:,}",
        decompressed_size,
        max(_RATIO_EXEMPT_BYTES, _MAX_COMPRESSION_RATIO * compressed_size),
        "if the file is valid, store it without compression",
    )


def enumerate_lines(text: str, first_line: int = 1) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, counted from `first_line`, without copying the entire text."""
    line_number = first_line
    start = 0
    while start < len(text):
        end = text.find("\n", start + _LINE_CHUNK_CHARACTERS)
        if end < 0:
            end = len(text)
        lines = text[start:end].split("\n")
        yield from enumerate(lines, line_number)
        line_number += len(lines)
        start = end + 1


def _enforce_file_limit(size: int) -> None:
    limits.enforce_limit("bytes in the file", size, limits.MAX_FILE_BYTES)


def _read_and_log_bytes(path: str) -> bytes:
    file_log = get_file_log()
    if file_log is None:
        return _read_raw_bytes(path)
    if path in file_log.stream_contents:
        return file_log.stream_contents[path]
    content = _read_raw_bytes(path)
    file_log.add_file(path, content, is_stream=path == STANDARD_INPUT or not os.path.isfile(path))
    return content


def _read_raw_bytes(path: FilePath) -> bytes:
    if os.fspath(path) == STANDARD_INPUT:
        if sys.stdin is None:
            return b""
        return _read_stream(sys.stdin.buffer, _enforce_file_limit)
    with open(path, "rb") as file:
        _enforce_file_limit(os.fstat(file.fileno()).st_size)
        return _read_stream(file, _enforce_file_limit)  # a pipe reports no size


def _decompress_bytes(open_compressed: Callable[[Any], Any], data: bytes) -> bytes:
    source = io.BytesIO(data)
    try:
        with open_compressed(source) as stream:
            return _read_stream(stream, lambda size: enforce_decompression_limit(source.tell(), size))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"is damaged or truncated ({error}); download or compress it again") from None


def _read_stream(stream: IO[bytes], enforce_size: Callable[[int], None]) -> bytes:
    """Read to the end in chunks, and call `enforce_size` with the total size after each one."""
    content = io.BytesIO()
    while chunk := stream.read(_READ_CHUNK_BYTES):
        content.write(chunk)
        enforce_size(content.tell())
    return content.getvalue()

"""The SHA-256 of each file that a verification reads, taken from the bytes that were read."""

import dataclasses
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class FileDigest(NamedTuple):
    """A file's path, "-" for standard input, and the SHA-256 of its bytes before any decompression."""

    path: str
    sha256: str


@dataclasses.dataclass
class FileLog:
    """The files that have been read.

    Attributes
    ----------
    digests : list of FileDigest
        In the order of reading. A file that changed between two reads has two entries.
    stream_contents : dict
        The bytes of standard input and of each pipe, by path, because these cannot be read again.
    """

    digests: list[FileDigest] = dataclasses.field(default_factory=list)
    stream_contents: dict[str, bytes] = dataclasses.field(default_factory=dict)

    def add_file(self, path: str, content: bytes, *, is_stream: bool) -> None:
        digest = FileDigest(path, hashlib.sha256(content).hexdigest())
        if digest not in self.digests:
            self.digests.append(digest)
        if is_stream:
            self.stream_contents[path] = content


_current_log: ContextVar[FileLog | None] = ContextVar("file_log", default=None)


def get_file_log() -> FileLog | None:
    return _current_log.get()


@contextmanager
def log_file_reads() -> Iterator[FileLog]:
    """Log each file that is read inside the `with` block. Nested blocks share the outermost log."""
    file_log = _current_log.get() or FileLog()
    with _current_log.set(file_log):
        yield file_log

"""The undocumented names of Hypothesis that svmqp uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hypothesis.configuration import set_hypothesis_home_dir

from svmqp.compat.errors import import_private_name


def get_home_directory() -> Path:
    """Return the directory in which Hypothesis stores its files. It has a public setter, but no getter."""
    locate_storage = import_private_name("hypothesis", "hypothesis.configuration:storage_directory")
    return Path(locate_storage(intent_to_write=False).path)


@contextmanager
def disable_storage() -> Iterator[None]:
    """Keep Hypothesis from writing files inside the `with` block.

    Even with `database=None`, it caches the constants of loaded modules under ./.hypothesis. It has no
    setting to turn that off, but it ignores a home directory that cannot be created.
    """
    home_directory = get_home_directory()
    set_hypothesis_home_dir(os.devnull)
    try:
        yield
    finally:
        set_hypothesis_home_dir(home_directory)

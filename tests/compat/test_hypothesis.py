import os
import subprocess
import sys

import hypothesis.configuration
import pytest

from svmqp.compat.errors import CompatibilityError
from svmqp.compat.hypothesis import disable_storage, get_home_directory

# Hypothesis caches the constants of local modules, such as this script's helper, when it draws an integer.
DRAWING_SCRIPT = """
import contextlib, sys
import helper
from hypothesis import given, settings, strategies
from svmqp.compat.hypothesis import disable_storage

@settings(database=None)
@given(strategies.integers())
def draw_integer(value):
    pass

with disable_storage() if sys.argv[1] == "disabled" else contextlib.nullcontext():
    draw_integer()
"""


@pytest.fixture
def home_directory(tmp_path):
    original_directory = get_home_directory()
    hypothesis.configuration.set_hypothesis_home_dir(tmp_path)
    yield tmp_path
    hypothesis.configuration.set_hypothesis_home_dir(original_directory)


def test_get_home_directory_returns_configured_path(home_directory):
    assert get_home_directory() == home_directory


def test_disable_storage_after_exception_restores_home_directory(home_directory):
    with pytest.raises(KeyError), disable_storage():
        raise KeyError

    assert get_home_directory() == home_directory


@pytest.mark.parametrize(("mode", "expects_files"), [("disabled", False), ("enabled", True)])
def test_disable_storage_prevents_cache_files(mode, expects_files, tmp_path):
    (tmp_path / "helper.py").write_text("CONSTANT = 12345\n")
    environment = {
        name: value for name, value in os.environ.items() if name != "HYPOTHESIS_STORAGE_DIRECTORY"
    }

    subprocess.run([sys.executable, "-c", DRAWING_SCRIPT, mode], cwd=tmp_path, env=environment, check=True)

    assert (tmp_path / ".hypothesis").exists() == expects_files


def test_disable_storage_without_storage_directory_raises(monkeypatch):
    monkeypatch.delattr(hypothesis.configuration, "storage_directory")

    with pytest.raises(CompatibilityError, match="storage_directory"), disable_storage():
        pass

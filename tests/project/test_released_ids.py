"""The commands, options and ids of release 0.2.0, as listed in its ids.json, are still accepted."""

import re
import subprocess
import sys

import pytest

import svmqp
from svmqp.suite import strategies
from svmqp.suite.transforms import TRANSFORMS
from tests.support.manual import REPOSITORY_ROOT
from tests.support.released_samples import SAMPLES_0_2, read_json

IDS = read_json(SAMPLES_0_2 / "ids.json")


def read_help_options(*argv):
    """Return the options that `python -m ARGV --help` lists."""
    help_text = subprocess.check_output([sys.executable, "-m", *argv, "--help"], encoding="utf-8")
    return set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", help_text))


@pytest.mark.parametrize("command", IDS["commands"])
def test_command_keeps_options(command):
    assert read_help_options("svmqp", command) >= set(IDS["commands"][command])


def test_pytest_plugin_keeps_options():
    assert read_help_options("pytest") >= set(IDS["pytest_options"])


def test_transforms_keep_ids():
    assert TRANSFORMS.keys() >= set(IDS["transforms"])


def test_strategies_keep_kernels_and_features():
    assert set(strategies.KERNELS) >= set(IDS["strategy_kernels"])
    assert set(strategies.FEATURES) >= set(IDS["strategy_features"])


@pytest.mark.parametrize("corner", IDS["corners"])
def test_strategies_accept_corner(corner):
    strategies.problems(corners=[corner], features=IDS["strategy_features"]).validate()


def test_verify_solver_accepts_properties_and_families():
    properties = IDS["properties"] + IDS["families"]

    assert svmqp.verify_solver("svmqp.smo:solve", examples=3, properties=properties).status == "pass"


def test_verify_solver_accepts_known_failure_words():
    groups = ("properties", "families", "causes", "topics", "traits")
    known = {f"{word}:only": "released word" for group in groups for word in IDS[group]}

    assert svmqp.verify_solver("svmqp.smo:solve", examples=3, known=known).status == "pass"


@pytest.mark.parametrize(
    ("key", "value"), [(key, value) for key, values in IDS["capabilities"].items() for value in values]
)
def test_solver_decorator_accepts_capability(key, value):
    assert callable(svmqp.solver(**{key: value}))


def test_solver_decorator_accepts_numeric_and_name_keys():
    options = {"bias_scale": 2, "tol": 1e-4, "digits": 6, "feasibility": 1e-6}

    assert callable(svmqp.solver(name="mysvm", versions={"mysvm": "1.2"}, **options))


@pytest.mark.parametrize("tool", IDS["tools"])
def test_tool_name_is_recognized(tool):
    # Options are validated before the tool is loaded, so it need not be installed.
    with pytest.raises(svmqp.InputError, match="unknown key 'no_such_option'"):
        svmqp.verify_solver(f"{tool}(no_such_option=1)")


@pytest.mark.parametrize("file_name", IDS["laws"])
def test_law_file_exists(file_name):
    assert (REPOSITORY_ROOT / "properties" / "laws" / file_name).is_file()

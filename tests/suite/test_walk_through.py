"""The steps of docs/library.md, run as a reader would run them."""

import re
import shlex
from pathlib import Path

import pytest

from svmqp.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")


def extract_from_page(pattern):
    """Return the first group of the first match of `pattern`."""
    return re.search(pattern, PAGE, re.DOTALL)[1]


@pytest.mark.slow
def test_documented_wrapper_fails_as_printed_and_passes_once_fixed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wrapper_source = extract_from_page(r"```python\n(.*?)```")
    Path("wrapper.py").write_text(wrapper_source, encoding="utf-8")
    test_argv = shlex.split(extract_from_page(r"\$ svmqp (.*?)\n"))

    assert main(test_argv) == 1
    output = capsys.readouterr().out
    for label in ("problem", "data", "seen"):
        assert extract_from_page(rf"\n(  {label} .*?)\n") in output

    known_failure = extract_from_page(r'--known "(.*?)"')
    assert main([*test_argv, "--examples", "10", "--known", known_failure]) == 0

    missing_argument = extract_from_page("Pass `(.*?)`")
    fixed_source = wrapper_source.replace("kernel.name)", f"kernel.name, {missing_argument})")
    Path("fixed.py").write_text(fixed_source, encoding="utf-8")
    replay_argv = shlex.split(extract_from_page(r"  svmqp (replay .*?) wrapper:solve"))
    assert main([*replay_argv, "wrapper:solve"]) == 1
    assert main([*replay_argv, "fixed:solve"]) == 0

"""`svmqp test` and `svmqp replay`."""

import contextlib
import errno
import json
import os
import shlex
import signal
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from svmqp.cli import main
from tests.support.waiting import TIMEOUT_SECONDS, wait_until, wait_until_exited

ZERO_MODEL_PROGRAM = """
import json, sys
print(json.dumps({"protocol": 1, "formulations": ["c-svc"], "kernels": ["linear"]}), flush=True)
for line in sys.stdin:
    print(json.dumps({"coef": [0] * len(json.loads(line)["y"]), "bias": 0}), flush=True)
"""
BLOCKING_SOLVER = """
import os, threading
def solve(problem):
    open(f"called-{os.getpid()}", "w").close()
    threading.Event().wait()
"""
INTERRUPTED_EXIT_CODE = 130


@pytest.fixture
def solver_arguments(tmp_path, monkeypatch):
    """The arguments that name a faulty program, whose path needs quoting."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zero model.py").write_text(ZERO_MODEL_PROGRAM)
    return ["--command", f'"{sys.executable}" "zero model.py"']


def run_and_read_failure(solver_arguments):
    assert main(["test", *solver_arguments, "--examples", "5", "--report", "run.json"]) == 1
    return json.loads(Path("run.json").read_text(encoding="utf-8"))["details"]["failures"][0]


def test_printed_replay_command_reproduces_failure(solver_arguments, capsys):
    failure = run_and_read_failure(solver_arguments)

    assert failure["replay"] in capsys.readouterr().out
    assert main(shlex.split(failure["replay"])[1:]) == 1


def test_saved_case_works_with_correct_solver_and_solve_command(solver_arguments):
    failure = run_and_read_failure(solver_arguments)

    assert main(["replay", failure["path"], "svmqp.smo:solve"]) == 0
    assert main(["solve", failure["path"]]) == 0


@pytest.mark.parametrize("known", ["known.json", "optimal=not written yet"])
def test_known_option_passes_run_and_saves_known_case(known, solver_arguments, tmp_path):
    (tmp_path / "known.json").write_text('{"optimal": "not written yet"}')

    assert main(["test", *solver_arguments, "--examples", "3", "--known", known]) == 0
    assert {path.name.partition("-")[0] for path in (tmp_path / "svmqp-cases").iterdir()} == {"known"}


def test_no_save_option_writes_no_case(solver_arguments, tmp_path):
    assert main(["test", *solver_arguments, "-x", "--no-save"]) == 1
    assert not (tmp_path / "svmqp-cases").exists()


@pytest.mark.parametrize(
    "argv",
    [
        ["test"],
        ["test", "a:b", "--command", "c"],
        ["test", "no_such_module:solve"],
        ["test", "svmqp.smo:solve", "--known", "optimal"],
        ["test", "svmqp.smo:solve", "--jobs", "0"],
        ["replay", "absent.json", "svmqp.smo:solve"],
    ],
    ids=" ".join,
)
def test_invalid_arguments_exit_with_2(argv, capsys):
    assert main(argv) == 2
    assert "Traceback" not in capsys.readouterr().err


def test_small_failing_case_is_printed_with_both_answers(solver_arguments, capsys):
    assert main(["test", *solver_arguments, "-x", "--no-save"]) == 1

    output = capsys.readouterr().out
    assert "C-SVC, C = 1, linear kernel" in output
    assert "X = [[0], [" in output
    assert "its answer  coef = [0, 0], bias = 0" in output
    assert "an optimum  coef = [" in output


def test_full_disk_still_gives_report_with_inline_case(solver_arguments, monkeypatch, capsys):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)

    assert main(["test", *solver_arguments, "-x", "--json"]) == 1

    failure = json.loads(capsys.readouterr().out)["details"]["failures"][0]
    assert "not saved" in failure["message"]
    assert "No space left" in failure["message"]
    assert failure["replay"] is None
    assert "'X':" in failure["snippet"]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGINT"])
def test_signal_leaves_no_process_or_temporary_directory(signal_name, tmp_path):
    (tmp_path / "blocking.py").write_text(BLOCKING_SOLVER)
    temporary_directory = tmp_path / "tmp"
    temporary_directory.mkdir()
    process = psutil.Popen(
        [sys.executable, "-m", "svmqp", "test", "blocking:solve", "-j", "2", "--timeout", "3600"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(temporary_directory)},
        # A shell's background job ignores SIGINT, and its children would inherit that.
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.default_int_handler),
    )
    descendants = []
    try:
        wait_until(lambda: len(list(tmp_path.glob("called-*"))) >= 2)
        descendants = process.children(recursive=True)

        process.send_signal(getattr(signal, signal_name))

        assert process.wait(TIMEOUT_SECONDS) == INTERRUPTED_EXIT_CODE
        assert wait_until_exited([descendant.pid for descendant in descendants], timeout=20)
        assert list(temporary_directory.iterdir()) == []
    finally:
        for started_process in (process, *descendants):
            with contextlib.suppress(psutil.Error):
                started_process.kill()

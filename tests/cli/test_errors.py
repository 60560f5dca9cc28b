"""Each error ends the command with one message and the exit code of its kind."""

import errno
import os
import tempfile

import pytest

from svmqp.reference import driver


@pytest.fixture
def make_solve_raise(monkeypatch):
    """A function that makes every later call of `solve` raise the given exception."""

    def install_error(error):
        def raise_error(*arguments, **options):
            raise error

        monkeypatch.setattr(driver, "solve", raise_error)

    return install_error


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("solv data.txt", "Did you mean 'solve'"),
        ("solve", "DATA"),
        ("solve absent.txt", "absent.txt"),
        ("solve .", "cannot be read"),
        ("solve data.txt --colour", "--colour"),
        ("solve data.txt -C ten", "valid number"),
        ("solve data.txt -C -1", "C must be"),
        ("solve data.txt -C nan", "C must be"),
        ("solve data.txt --kernel rbg", "--kernel must be one of"),
        ("solve data.txt --epsilon 1", "has no epsilon"),
        ("solve data.txt --method guess", "method"),
        ("solve data.txt --threads 0", "threads"),
        ("solve data.txt --class-weight 7=2", "'7'"),
        ("solve data.txt --class-weight 1", "LABEL=WEIGHT"),
        ("solve data.txt --class-weight 1=x", "must be a number"),
        ("solve data.txt --class-weight 1=0", "at most one class has a positive weight"),
        ("solve data.csv --target nothing", "nothing"),
        ("solve sklearn:mnist", "sklearn:breast_cancer"),
        ("solve sklearn:iris --target 0", "no columns to choose"),
        ("verify problem.json absent.model", "absent.model"),
        ("verify problem.json correct.json --precision half", "precision"),
        ("verify problem.json correct.json --label 1", "CLASS=LABEL"),
        ("verify - -", "only one file"),
        ("compare problem.json correct.json", "two models"),
        ("crosscheck sklearn:iris", "the rows of two classes"),
        ("check data.txt", "solve --certificate"),
        ("report problem.json out.html", "not an svmqp report"),
    ],
)
def test_invalid_input_prints_one_line(run_svmqp, command_line, expected_message):
    result = run_svmqp(command_line, "--quiet")

    assert result.exit_code == 2
    assert result.stdout == ""
    assert expected_message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--report out.pdf", ".html"),
        ("--report absent/out.html", "the directory absent does not exist"),
        ("--certificate .", "is a directory"),
        ("--report ./problem.json", "an input"),
        ("--solution hard-link.json", "an input"),
        ("--certificate a.json --report a.json", "another output"),
    ],
)
def test_invalid_output_path_fails_before_solving(
    run_svmqp, make_solve_raise, working_directory, options, expected_message
):
    os.link("problem.json", "hard-link.json")
    original_files = {path: path.read_bytes() for path in working_directory.iterdir()}
    make_solve_raise(RuntimeError("solve was called"))

    result = run_svmqp(f"solve problem.json {options}")

    assert result.exit_code == 2
    assert expected_message in result.stderr
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == original_files


@pytest.mark.parametrize(
    "command_line",
    [
        "verify problem.json correct.json --report correct.json",
        "check correct.json --report correct.json",
        "report correct.json correct.json",
    ],
)
def test_output_path_equal_to_input_is_rejected(run_svmqp, command_line):
    assert "also an input" in run_svmqp(command_line).stderr


@pytest.mark.parametrize(
    ("error", "expected_exit_code"),
    [(KeyboardInterrupt(), 130), (EOFError(), 4), (ValueError("a bug"), 4), (MemoryError(), 4)],
)
def test_unexpected_exception_prints_no_verdict(run_svmqp, make_solve_raise, error, expected_exit_code):
    make_solve_raise(error)

    result = run_svmqp("solve data.txt")

    assert result.exit_code == expected_exit_code
    assert result.stdout == ""
    assert "Traceback" not in result.stderr


def test_interrupt_wrapped_by_compiled_loop_exits_130(run_svmqp, make_solve_raise):
    error = SystemError("returned a result with an exception set")
    error.__cause__ = KeyboardInterrupt()
    make_solve_raise(error)

    assert run_svmqp("solve data.txt").exit_code == 130


def test_error_message_escapes_control_characters(run_svmqp):
    assert "\x1b" not in run_svmqp("solve", "\x1b[2Jabsent").stderr


def test_missing_temporary_directory_is_not_internal_error(run_svmqp, make_solve_raise, monkeypatch):
    error = FileNotFoundError(errno.ENOENT, "No usable temporary directory found in ['/tmp']")

    def raise_error():
        raise error

    make_solve_raise(error)
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "gettempdir", raise_error)
        result = run_svmqp("solve data.txt")

    assert result.exit_code == 2
    assert error.strerror in result.stderr
    assert "internal error" not in result.stderr


def test_unexpected_missing_file_is_internal_error(run_svmqp, make_solve_raise):
    make_solve_raise(FileNotFoundError(errno.ENOENT, "No such file or directory"))

    assert run_svmqp("solve data.txt").exit_code == 4


def test_full_disk_is_not_internal_error(run_svmqp, make_solve_raise):
    error = OSError(errno.ENOSPC, "No space left on device")
    make_solve_raise(error)

    result = run_svmqp("solve data.txt")

    assert result.exit_code == 2
    assert error.strerror in result.stderr
    assert "internal error" not in result.stderr

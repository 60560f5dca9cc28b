import pytest

from svmqp.base.progress import Progress, report_progress
from svmqp.cli import console
from svmqp.reference import driver

TASK = "test task"


@pytest.fixture
def solve_reports_progress(monkeypatch):
    """Make `solve` report progress once, and the command print it without delay."""
    original_solve = driver.solve

    def solve_with_progress(*arguments, **options):
        report_progress(TASK)
        return original_solve(*arguments, **options)

    monkeypatch.setattr(console, "PROGRESS_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(driver, "solve", solve_with_progress)


@pytest.mark.usefixtures("solve_reports_progress")
@pytest.mark.parametrize(("option", "is_printed"), [("", True), ("--quiet", False)])
def test_progress_goes_to_stderr_unless_quiet(run_svmqp, option, is_printed):
    result = run_svmqp(f"solve data.txt {option}")

    assert (TASK in result.stderr) == is_printed
    assert TASK not in result.stdout


@pytest.mark.usefixtures("solve_reports_progress")
def test_progress_after_command_ends_is_not_printed(run_svmqp, capsys):
    run_svmqp("solve data.txt")

    report_progress(TASK)

    assert capsys.readouterr().err == ""


def test_progress_printer_prints_once_per_interval(capsys):
    times = [0.0]
    printer = console.ProgressPrinter(clock=lambda: times[-1])

    for step, time in enumerate([0.5, 1.0, 1.9, 2.1]):
        times.append(time)
        printer.print_progress(Progress(TASK, step, None, {}))

    assert capsys.readouterr().err.splitlines() == [f"svmqp: {TASK}: 1", f"svmqp: {TASK}: 3"]

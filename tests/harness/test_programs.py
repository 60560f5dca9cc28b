"""Solvers that are programs: the protocol, and the ways in which a program can violate it."""

import json
import math
import sys

import numpy as np
import psutil
import pytest
from scipy import sparse

from svmqp import InputError, Problem
from svmqp.base import limits
from svmqp.harness import Command, FitOptions, ResultKind, start_solver
from svmqp.harness.results import MAX_STDERR_BYTES
from tests.support.shared_clock import SharedClock
from tests.support.waiting import TIMEOUT_SECONDS, ManualClock

PROBLEM = Problem.svc([[0.1], [1.0]], ["a", "b"], C=10)
PRINT_FIRST_LINE = "import os, sys, time; print('{\"protocol\": 1}')\n"
VALID_REPLY = json.dumps({"coef": [-2, 2], "bias": -1})
# Only a program that never answers gets this timeout, so the result does not depend on the machine's speed.
HANG_TIMEOUT = 0.2
MAX_MESSAGE_LENGTH = 400


def make_program(source):
    return Command([sys.executable, "-uS", "-c", source])


def make_looping_program(statement):
    """Return a program that executes `statement` for each `line` of its input."""
    return make_program(f"{PRINT_FIRST_LINE}for line in sys.stdin:\n    {statement}")


def run_program(command, problem=PROBLEM, timeout=TIMEOUT_SECONDS, **options):
    with start_solver(command, timeout, warm_up_seconds=0, **options) as client:
        return client.solve(problem)


def test_request_is_problem_document_with_signs():
    result = run_program(make_looping_program("import json; print(json.dumps({'refused': line}))"))

    assert result.kind == ResultKind.REFUSED
    assert json.loads(result.message) == {**PROBLEM.to_dict(), "y": [-1, 1]}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_string_command_runs_in_shell():
    command_line = str(make_looping_program(f"print({VALID_REPLY!r})"))

    assert run_program(Command(command_line)).solution.coef.tolist() == [-2, 2]


def test_reply_with_blank_line_crlf_and_non_finite_numbers_is_parsed():
    reply = b'\r\n{"coef": [null, "-Inf"], "bias": NaN}\r\n'

    solution = run_program(make_looping_program(f"os.write(1, {reply!r})")).solution

    assert math.isnan(solution.coef[0])
    assert solution.coef[1] == -math.inf
    assert math.isnan(solution.bias)


def test_reply_with_other_data_under_prediction_keys_is_parsed():
    # Programs that were written before these keys had a meaning must keep working.
    reply = json.dumps({"coef": [-2, 2], "bias": -1, "labels": ["a", "b"], "support_vectors": [0, 1]})

    assert run_program(make_looping_program(f"print({reply!r})")).solution.coef.tolist() == [-2, 2]


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("print('optimization finished')", "print anything else to stderr"),
        ("print('[1, 2]')", "not one JSON object"),
        ("print('[' * 50000)", "not one JSON object"),
        ("os.write(1, b'\\x80\\x04\\xff\\n')", "not one JSON object"),
        ('print(\'{"coef": [1], "bias": 0}\')', "1 entries"),
        ("while True: os.write(1, b'x' * 65536)", "longer than the limit"),
        ("while True: print('y')", "not one JSON object"),
    ],
)
def test_invalid_reply_is_malformed(statement, expected_message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROTOCOL_LINE_BYTES", 100_000)

    result = run_program(make_looping_program(statement))

    assert result.kind == ResultKind.MALFORMED
    assert expected_message in result.message
    assert len(result.message) < MAX_MESSAGE_LENGTH
    assert len(result.stderr) <= MAX_STDERR_BYTES


@pytest.mark.parametrize(
    ("statement", "expected_message", "expected_stderr"),
    [
        ("sys.exit('no licence')", "the solver exited with status 1", "no licence"),
        ("sys.exit(0)", "the solver exited with status 0", ""),
        ("os.close(1); time.sleep(600)", "the solver closed its output", ""),
    ],
)
def test_end_of_output_is_crash(statement, expected_message, expected_stderr):
    result = run_program(make_looping_program(statement))

    assert result.kind == ResultKind.CRASH
    assert result.message == expected_message
    assert result.stderr.strip() == expected_stderr


@pytest.mark.parametrize(
    "statement",
    ["while True: print()", "while True: os.write(2, b'x' * 65536)", "os.write(1, b'{\"coef\": [')"],
)
def test_output_without_reply_is_timeout(statement):
    result = run_program(make_looping_program(statement), timeout=HANG_TIMEOUT)

    assert result.kind == ResultKind.TIMEOUT
    assert "no answer" in result.message
    assert len(result.message) < MAX_MESSAGE_LENGTH
    assert len(result.stderr) <= MAX_STDERR_BYTES


def test_unread_request_larger_than_pipe_is_timeout():
    large_problem = Problem.svc(np.random.default_rng(0).normal(size=(2000, 10)), [0, 1] * 1000)

    result = run_program(make_program(PRINT_FIRST_LINE + "time.sleep(600)"), large_problem, HANG_TIMEOUT)

    assert result.kind == ResultKind.TIMEOUT


def test_large_stderr_output_does_not_block_answer():
    program = make_looping_program(f"sys.stderr.write('x' * 3000000); print({VALID_REPLY!r})")

    assert run_program(program).kind == ResultKind.ANSWER


def test_program_exiting_after_each_reply_is_restarted():
    with start_solver(make_program(f"{PRINT_FIRST_LINE}input(); print({VALID_REPLY!r})")) as client:
        kinds = [client.solve(PROBLEM).kind for _ in range(3)]

    assert kinds == [ResultKind.ANSWER] * 3


def test_start_slower_than_timeout_succeeds(tmp_path):
    timeout = 1
    source = (
        f"import sys; sys.path[:] = {sys.path!r}\n"
        "from tests.support.shared_clock import SharedClock\n"
        f"SharedClock({str(tmp_path)!r}).advance_and_wait({5 * timeout})\n"
        f"{PRINT_FIRST_LINE}input(); print({VALID_REPLY!r})"
    )

    result = run_program(
        Command([sys.executable, "-uc", source]), timeout=timeout, clock=SharedClock(tmp_path)
    )

    assert result.kind == ResultKind.ANSWER


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        (Command(["no-such-program-anywhere"]), "no-such-program-anywhere"),
        (make_program("raise SystemExit('needs a licence')"), "(?s)status 1.*needs a licence"),
        (make_program("print('Welcome!')"), "Welcome"),
        (make_program("print('{}')"), "lacks the key 'protocol'"),
        (make_program('print(\'{"protocol": 1, "features": ["seed"]}\')'), "seed"),
    ],
)
def test_start_solver_without_valid_first_line_raises(command, expected_message):
    with pytest.raises(InputError, match=expected_message):
        start_solver(command)


def test_start_solver_with_silent_program_raises():
    with pytest.raises(InputError, match="printed no first line"):
        start_solver(make_program("input()"), clock=ManualClock(step=5))


def run_until_status(statement, status, marker_directory):
    """Run a program whose call times out once it has executed "{mark}" in `statement` and has `status`."""
    write_marker = f"os.mkdir(os.path.join({str(marker_directory)!r}, str(os.getpid())))"
    program = make_looping_program(statement.format(mark=write_marker))
    clock = ManualClock()

    def read_clock():
        for marker in marker_directory.iterdir():
            if clock.time == 0 and psutil.Process(int(marker.name)).status() == status:
                clock.advance(10 * TIMEOUT_SECONDS)
        return clock()

    return run_program(program, clock=read_clock)


def test_timeout_of_idle_program_suggests_flushing(tmp_path):
    result = run_until_status("print('[]', end=''); {mark}", psutil.STATUS_SLEEPING, tmp_path)

    assert "newline, and flush" in result.message


def test_timeout_of_busy_program_does_not_suggest_flushing(tmp_path):
    result = run_until_status("{mark}; sum(range(10**18))", psutil.STATUS_RUNNING, tmp_path)

    assert result.kind == ResultKind.TIMEOUT
    assert "flush" not in result.message


ECHOING_PROGRAM = """
import json

print(json.dumps({"protocol": 1, "features": ["points", "multiclass", "sparse"]}))
request = json.loads(input())
point_count = request["points"]["shape"][0]
print(json.dumps({"labels": request["y"], "point_labels": request["classes"][:point_count]}))
"""


def test_request_has_declared_points_and_classes():
    X = sparse.csr_array(([1.0, 2.0, 3.0], ([0, 1, 2], [0, 5, 69_999])))

    with start_solver(make_program(ECHOING_PROGRAM)) as client:
        result = client.solve(Problem.svc(X, [0, 0, 1]), FitOptions(classes=[7, -1, 4], points=X[:2]))

    assert result.predictions.labels.tolist() == [7, -1, 4]
    assert result.predictions.point_labels.tolist() == [-1, 4]

import pytest

from svmqp import InputError
from svmqp.harness import ResultKind, SolverResult, TimeoutPolicy
from svmqp.harness.timeouts import MAX_EXCLUDED_SECONDS, SMALL_PROBLEM_ROWS
from tests.support.waiting import ManualClock

TIMEOUT = 10.0
TIMEOUT_RESULT = SolverResult(ResultKind.TIMEOUT)
# A power of two, so that the clock's sums are exact.
SAMPLE_INTERVAL_SECONDS = 0.125


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def policy(clock):
    return TimeoutPolicy(TIMEOUT, clock=clock)


def measure_allowed_seconds(timer, clock, *, cpu_share=0.0, is_runnable=False):
    """Return the time at which `timer` expires for a solver that gets `cpu_share` of a processor."""
    start_time = clock.time
    for _ in range(10_000):
        if timer.poll_seconds == 0:
            return clock.time - start_time
        clock.advance(SAMPLE_INTERVAL_SECONDS)
        timer.record_activity(cpu_share * clock.time, is_runnable)
    pytest.fail("the timer never expired")


def record_answer(policy, row_count, seconds, *, is_first_call=False):
    result = SolverResult(ResultKind.ANSWER, seconds=seconds)
    policy.record_call(result, row_count, is_shortened=False, is_first_call=is_first_call)


def record_timeouts(policy, count, *, is_shortened=False):
    for _ in range(count):
        policy.record_call(TIMEOUT_RESULT, 2, is_shortened=is_shortened, is_first_call=False)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [({"timeout": 0}, "timeout"), ({"timeout": 1, "warm_up_seconds": -1}, "warm_up_seconds")],
)
def test_policy_with_invalid_seconds_raises(options, parameter):
    with pytest.raises(InputError, match=parameter):
        TimeoutPolicy(**options)


@pytest.mark.parametrize(
    ("cpu_share", "is_runnable", "expected_seconds"),
    [
        pytest.param(0.0, False, TIMEOUT, id="idle"),
        pytest.param(1.0, True, TIMEOUT, id="one-processor"),
        pytest.param(4.0, True, TIMEOUT, id="four-processors"),
        pytest.param(0.5, True, 2 * TIMEOUT, id="half-starved"),
        pytest.param(0.0, True, 3 * TIMEOUT, id="starved"),
    ],
)
def test_call_timer_excludes_limited_starvation(policy, clock, cpu_share, is_runnable, expected_seconds):
    timer = policy.start_call_timer(TIMEOUT, is_warm=True)

    allowed_seconds = measure_allowed_seconds(timer, clock, cpu_share=cpu_share, is_runnable=is_runnable)

    assert allowed_seconds == pytest.approx(expected_seconds, abs=SAMPLE_INTERVAL_SECONDS)


@pytest.mark.parametrize(("reported_seconds", "excluded_seconds"), [(30, 30), (1000, MAX_EXCLUDED_SECONDS)])
def test_call_timer_excludes_limited_compilation(policy, clock, reported_seconds, excluded_seconds):
    timer = policy.start_call_timer(TIMEOUT, is_warm=True)

    timer.exclude_time(reported_seconds)

    assert measure_allowed_seconds(timer, clock) == TIMEOUT + excluded_seconds


def test_call_timer_counts_elapsed_minus_excluded_time(policy, clock):
    timer = policy.start_call_timer(TIMEOUT, is_warm=True)

    clock.advance(5)
    timer.exclude_time(3)

    assert timer.counted_seconds == 2


@pytest.mark.parametrize(("timeout", "expected_seconds"), [(1, 10), (30, 30)])
def test_startup_timer_limits_idle_time(clock, timeout, expected_seconds):
    timer = TimeoutPolicy(timeout, clock=clock).start_startup_timer()

    assert measure_allowed_seconds(timer, clock) == expected_seconds


def test_startup_timer_excludes_limited_work(policy, clock):
    timer = policy.start_startup_timer()

    assert measure_allowed_seconds(timer, clock, is_runnable=True) == TIMEOUT + MAX_EXCLUDED_SECONDS


@pytest.mark.parametrize(("timeout", "expected_seconds"), [(1, 11), (10, 30)])
def test_first_call_gets_warm_up_allowance(clock, timeout, expected_seconds):
    timer = TimeoutPolicy(timeout, clock=clock).start_call_timer(timeout, is_warm=False)

    assert measure_allowed_seconds(timer, clock) == expected_seconds


@pytest.mark.parametrize(
    ("kinds", "expected_warm_up_seconds"),
    [
        ([ResultKind.ANSWER], 6),
        ([ResultKind.ANSWER, ResultKind.TIMEOUT], 6),
        ([ResultKind.TIMEOUT], 0),
        ([ResultKind.REFUSED], 2 * TIMEOUT),
    ],
)
def test_warm_up_allowance_follows_first_calls(policy, clock, kinds, expected_warm_up_seconds):
    for kind in kinds:
        policy.record_warm_up(SolverResult(kind, seconds=3))

    timer = policy.start_call_timer(TIMEOUT, is_warm=False)

    assert measure_allowed_seconds(timer, clock) == TIMEOUT + expected_warm_up_seconds


def test_record_call_keeps_slowest_answer_except_first_call(policy):
    record_answer(policy, 5, 9.0, is_first_call=True)
    record_answer(policy, 5, 0.2)
    record_answer(policy, 5, 0.1)

    assert policy.slowest_seconds == {5: 0.2}


def test_record_call_counts_full_and_short_timeouts(policy):
    record_timeouts(policy, 1)
    record_timeouts(policy, 2, is_shortened=True)

    assert policy.timeout_count == 3


@pytest.mark.parametrize(
    ("timeout_count", "is_shortened", "expected"), [(1, False, False), (2, False, True), (5, True, False)]
)
def test_should_shorten_small_problem_after_two_full_timeouts(policy, timeout_count, is_shortened, expected):
    record_timeouts(policy, timeout_count, is_shortened=is_shortened)

    assert policy.should_shorten(SMALL_PROBLEM_ROWS) == expected


@pytest.mark.parametrize("is_hang", [False, True])
def test_should_shorten_large_problem_only_after_hang(policy, is_hang):
    record_timeouts(policy, 2)
    policy.record_timeout(2, is_hang=is_hang, is_shortened=False)

    assert policy.should_shorten(SMALL_PROBLEM_ROWS + 1) == is_hang


def test_forced_short_timeout_shortens_every_call(policy):
    policy.is_short_timeout_forced = True

    assert policy.should_shorten(5000)


def test_forced_short_timeout_records_no_hang(policy):
    policy.is_short_timeout_forced = True

    policy.record_timeout(2, is_hang=True, is_shortened=True)

    assert not policy.has_confirmed_hang


@pytest.mark.parametrize(
    ("durations", "expected_seconds"), [([], 0.5), ([0.001], 0.5), ([0.01, 0.1, 5.0], 3.0), ([1.0], TIMEOUT)]
)
def test_short_timeout_follows_median_duration(policy, durations, expected_seconds):
    for seconds in durations:
        record_answer(policy, 5, seconds)

    assert policy.get_short_timeout(5) == pytest.approx(expected_seconds)


@pytest.mark.parametrize(("row_count", "expected_seconds"), [(49, 0.5), (50, 6), (200, 6), (201, 0.5)])
def test_short_timeout_of_large_problem_follows_similar_sizes(policy, row_count, expected_seconds):
    policy.slowest_seconds[100] = 0.2

    assert policy.get_short_timeout(row_count) == pytest.approx(expected_seconds)


@pytest.mark.parametrize(
    ("slowest_seconds", "row_count", "expected"),
    [
        ({}, SMALL_PROBLEM_ROWS, True),
        ({}, 100, False),
        ({49: 0.001}, 100, False),
        ({50: 0.04}, 100, True),
        ({50: 0.04, 200: 0.06}, 100, False),
    ],
)
def test_timeout_is_conclusive_after_fast_similar_sizes(policy, slowest_seconds, row_count, expected):
    policy.slowest_seconds.update(slowest_seconds)

    assert policy.is_timeout_conclusive(row_count) == expected


@pytest.mark.parametrize(
    ("slowest_seconds", "row_count", "expected"),
    [({}, 5000, False), ({40: 5.0}, 5000, False), ({100: 5.0}, 200, False), ({100: 5.0}, 201, True)],
)
def test_expected_duration_grows_quadratically(policy, slowest_seconds, row_count, expected):
    policy.slowest_seconds.update(slowest_seconds)

    assert policy.is_too_slow_for(row_count) == expected


def test_full_timeout_rules_out_larger_problems(policy):
    policy.record_timeout(100, is_hang=False, is_shortened=False)

    assert not policy.is_too_slow_for(99)
    assert policy.is_too_slow_for(100)


@pytest.mark.parametrize(
    ("row_count", "is_hang", "is_shortened"),
    [(SMALL_PROBLEM_ROWS, False, False), (100, True, False), (100, False, True)],
)
def test_timeout_not_caused_by_size_rules_out_no_problem(policy, row_count, is_hang, is_shortened):
    policy.record_timeout(row_count, is_hang=is_hang, is_shortened=is_shortened)

    assert not policy.is_too_slow_for(5000)

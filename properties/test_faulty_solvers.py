"""The suite fails faulty solvers. `python -m properties.faulty.campaign faulty` runs all, on more seeds."""

import pytest

import svmqp
from properties.faulty import shrinking
from svmqp.suite import replay
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.realistic_faults import REALISTIC_FAULTS, REQUIRED_RUN_OPTIONS

pytestmark = pytest.mark.slow


def assert_fails_on_few_rows(solver, expected_property):
    """Assert that `solver` fails `expected_property` on at most four rows, and return that failure."""
    report = svmqp.verify_solver(solver, fail_fast=True)
    assert report.status == "fail"
    failure = report.details["failures"][0]
    assert failure["property"] == expected_property
    assert failure["rows"] <= 4
    return failure


# One solver for each way in which a run can fail.
@pytest.mark.parametrize(
    ("name", "expected_property"),
    [
        ("StopsAtThreeTimesTol", "optimal"),
        ("ReportedCapOf3", "optimal"),
        ("UndeclaredFloat32Kernel", "optimal"),
        ("WrongAtDegreeSeven", "optimal"),
        ("CrashesOnZeroRow", "answers"),
        ("RefusesSingleRowClass", "answers"),
        ("InfiniteRhoAtNuOne", "constraints"),
        ("ShiftsRowsAfterFiltering", "constraints"),
        ("ValuesWithoutBias", "values"),
        ("WInReverseOrder", "w"),
        ("SwapsAlphaAndAlphaHat", "multipliers"),
        ("ObjectiveWithoutTheLoss", "objective"),
        ("HardMarginAsALargeC", "infeasible"),
    ],
)
def test_stateless_fault_fails_on_few_rows(name, expected_property):
    failure = assert_fails_on_few_rows(FAULTY_SOLVERS[name].make_solver(), expected_property)

    assert not failure["calls_before"]


def test_stateful_fault_replays_with_earlier_calls():
    solver = FAULTY_SOLVERS["WrongOnTheHundredthCall"].make_solver()

    failure = assert_fails_on_few_rows(solver, "no-state")

    assert failure["calls_before"]
    assert replay(failure["case"], solver).status == "fail"


@pytest.mark.parametrize(
    ("name", "expected_key_word", "expected_threshold"),
    [
        ("WrongAbove3200Rows", "many-rows", {"rows": 3201}),
        ("IndexOverflowsAt46341Rows", "many-rows", {"rows": 46_341}),
        ("SixteenBitColumnIndex", "sparse", {"features": 65_537}),
        ("AbsoluteCoef0", "poly", {}),
        ("RbfFloored", "rbf", {}),
        ("IgnoresARefit", "refit", {}),
        ("WrongLabelsFromFiveClasses", "multiclass", {}),
        ("PicklingLosesTheBias", "pickle", {}),
        ("PredictsZeroAfterRow4096", "batch", {"predictions": 4097}),
    ],
)
def test_realistic_fault_is_reported_with_key_and_threshold(name, expected_key_word, expected_threshold):
    options = REQUIRED_RUN_OPTIONS.get(name, {})

    report = svmqp.verify_solver(REALISTIC_FAULTS[name](), fail_fast=True, **options)

    failure = report.details["failures"][0]
    assert expected_key_word in failure["kind"].split(":")
    assert failure["starts_at"] == expected_threshold


@pytest.mark.parametrize("name", ["GammaOffByOnePercent", "WrongAtDegreeSeven", "BiasFromEverySupportVector"])
def test_hypothesis_shrinks_failure_to_few_rows(name):
    assert min(shrinking.measure_failing_row_counts(name)) <= shrinking.TARGET_ROW_COUNT

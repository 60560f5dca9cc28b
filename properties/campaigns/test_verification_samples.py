"""Small samples of the campaigns that calibrate the verification on real solvers."""

import pytest

from properties.campaigns import real_data, real_solvers
from tests.support.unscaled_data import make_unscaled_rows

ROW_COUNTS = (2, 3, 5, 10, 30)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["magic", "calhousing"])
def test_real_data_sample_has_no_fault(name):
    X, y = make_unscaled_rows(name, 90)

    counts = real_data.run_campaign(X[:60], y[:60], X[60:], name == "calhousing")

    assert [outcome for outcome in counts if outcome.startswith("FAULT")] == []
    assert sum(count for outcome, count in counts.items() if outcome.endswith(": pass")) >= 6


@pytest.mark.parametrize(
    ("solver", "case_count", "is_well_scaled", "min_pass_fraction"),
    [
        ("libsvm", 120, False, 0.7),
        ("libsvm", 60, True, 0.9),
        ("clarabel", 40, True, 0.9),
        ("scs", 20, True, 0.75),
    ],
)
def test_correct_solver_is_never_wrong_or_undecided(solver, case_count, is_well_scaled, min_pass_fraction):
    counts = real_solvers.run_campaign(solver, range(case_count), is_well_scaled, ROW_COUNTS)

    assert [outcome for outcome in counts if outcome.startswith(("wrong", "undecided"))] == []
    decidable_count = case_count - counts["refused"] - counts[real_solvers.NO_MARGIN]
    assert counts["pass"] >= min_pass_fraction * decidable_count


def test_liblinear_wrong_answers_are_all_confirmed():
    counts = real_solvers.run_campaign("liblinear", range(100), True, ROW_COUNTS)

    assert counts["pass"] >= 25
    assert "wrong, NOT CONFIRMED" not in counts

"""Each interval operation encloses the exact result."""

import operator
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from svmqp.proof.arithmetic import BallArithmetic, IntervalArithmetic, RationalArithmetic
from svmqp.proof.interval import Interval, RationalInterval, round_down, round_up
from tests.support.intervals import are_overlapping

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_library_function = pytest.mark.parametrize("name", ["exp", "tanh", "cos"])
BALLS = BallArithmetic()
VALUES = np.random.default_rng(1).normal(size=50)


def draw_extreme_values(rng, size):
    """Return values of which half are of unit scale, and half span the range of float64."""
    return rng.normal(size=size) * 10.0 ** (rng.uniform(-320, 307, size) * (rng.random(size) < 0.5))


def evaluate_in_balls(name, x):
    with ctx.workprec(200):
        return BALLS.to_interval(BALLS.apply_function(name, BALLS.convert_values(x)))


def is_sum_enclosed(values):
    return are_overlapping(Interval.from_value(values).sum(), RationalInterval.from_value(values).sum())


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@pytest.mark.parametrize("size", [50, 250, 2000])
def test_operator_extreme_values_encloses_exact_result(operation, size):
    rng = np.random.default_rng(0)
    a = draw_extreme_values(rng, size)
    b = draw_extreme_values(rng, size)
    c = abs(draw_extreme_values(rng, size))

    enclosure = operation(Interval.from_value(a) * b, Interval.from_value(c) + c[::-1])

    exact = operation(RationalInterval.from_value(a) * b, RationalInterval.from_value(c) + c[::-1])
    assert are_overlapping(enclosure, exact)


@pytest.mark.parametrize("sign", [1, -1])
def test_sum_short_array_encloses_exact_result(sign):
    assert is_sum_enclosed(sign * VALUES)


def test_square_encloses_exact_result():
    assert are_overlapping(Interval.from_value(VALUES).square(), RationalInterval.from_value(VALUES).square())


def test_sqrt_encloses_exact_result():
    roots = Interval.from_value(abs(VALUES)).sqrt()

    for lo, value, hi in zip(roots.lo, abs(VALUES), roots.hi, strict=True):
        assert Fraction(lo) ** 2 <= value <= Fraction(hi) ** 2


def test_rational_sqrt_rounds_up():
    assert RationalInterval.from_value(2.0).sqrt().hi ** 2 >= 2


@pytest.mark.parametrize("scale", [1.0, 1e-300, 1e-320, 1e250])
def test_sum_long_array_encloses_exact_result(scale):
    rng = np.random.default_rng(4)
    for _ in range(10):
        values = rng.normal(size=500) * 10.0 ** rng.uniform(-5, 40, 500) * scale
        cancelling_values = rng.permutation(np.concatenate([values, -values, [scale]]))

        assert is_sum_enclosed(values)
        assert is_sum_enclosed(cancelling_values)


def test_sum_long_array_is_narrow():
    lower, upper = Interval.from_value(np.full(100_000, 0.1)).sum().get_endpoints()

    assert upper - lower < 1e-11


def test_sum_cancelling_past_double_double_is_enclosed():
    total = Interval.from_value(np.array([1e40, 1e20, 1, -1e20, -1e40, *[0] * 100])).sum()

    assert total.lo <= 1 <= total.hi


def test_sum_overflow_is_unbounded():
    assert Interval.from_value(np.array([1e308, 1e308, -1e308])).sum().get_endpoints() == (-np.inf, np.inf)


def test_division_by_possible_zero_is_unbounded():
    assert (Interval.from_value(1.0) / Interval(-0.0, 1.0)).get_endpoints()[1] == np.inf


@each_library_function
def test_numpy_function_meets_assumed_accuracy(name):
    rng = np.random.default_rng(2)
    x = np.concatenate(
        [rng.uniform(-760, 20, 1500), rng.normal(size=1500), -abs(draw_extreme_values(rng, 200))]
    )

    assert are_overlapping(getattr(Interval.from_value(x), name)(), evaluate_in_balls(name, x))


@each_library_function
def test_library_error_of_four_ulps_is_enclosed(name, monkeypatch):
    x = np.array([-0.7, -720.0, -744.0])
    function = getattr(np, name)
    monkeypatch.setattr(np, name, lambda values: function(values) + 4 * np.spacing(function(values)))

    assert are_overlapping(getattr(Interval.from_value(x), name)(), evaluate_in_balls(name, x))


def test_cos_wide_interval_covers_interior_maximum():
    assert Interval(np.array(-1.0), np.array(1.0)).cos().hi >= 1


def test_ball_exp_huge_negative_argument_stays_positive():
    ball = BALLS.apply_function("exp", np.array([arb(-1e300)]))

    assert BALLS.to_interval(ball).hi[0] > 0


@pytest.mark.parametrize(
    ("midpoint", "radius"), [(0, 0), (0.3, 0), (0, 1e300), (50, 100), (1e300, 1e290), (-1e300, 0), (-200, 1)]
)
def test_ball_tanh_any_radius_encloses_endpoints(midpoint, radius):
    with ctx.workprec(128):
        enclosure = BALLS.to_interval(BALLS.apply_function("tanh", np.array([arb(midpoint, radius)])))

    with ctx.workprec(2048):
        for endpoint in (midpoint - radius, midpoint + radius):
            value = arb(np.clip(endpoint, -500.0, 500.0)).tanh()
            assert arb(enclosure.lo[0]) <= value <= arb(enclosure.hi[0])


@pytest.mark.parametrize("scale", [1.0, 1e-162])
@pytest.mark.parametrize(
    "compute",
    [
        lambda arithmetic, X: arithmetic.compute_inner_products(X, X),
        lambda arithmetic, X: arithmetic.compute_distances(X, X, 1),
        lambda arithmetic, X: arithmetic.compute_distances(X, X, 2),
        lambda arithmetic, X: arithmetic.compute_squared_norms(X),
    ],
    ids=["inner products", "1-norm distances", "squared distances", "squared norms"],
)
def test_feature_sums_enclose_exact_result(compute, scale):
    X = np.random.default_rng(3).normal(size=(8, 200)) * scale

    enclosure = compute(IntervalArithmetic(), X)

    exact = RationalInterval.from_value(compute(RationalArithmetic(), X).ravel())
    assert are_overlapping(Interval(enclosure.lo.ravel(), enclosure.hi.ravel()), exact)


def test_directed_rounding_gives_adjacent_floats():
    third = Fraction(1, 3)

    assert round_down(third) < third < round_up(third)
    assert round_up(third) == np.nextafter(round_down(third), 1)


def test_directed_rounding_handles_overflow_and_underflow():
    assert round_down(Fraction(10**400)) == np.finfo(float).max
    assert round_up(Fraction(10**400)) == np.inf
    assert round_up(Fraction(1, 10**400)) == 5e-324


def test_round_outward_long_array_matches_nextafter():
    magnitudes = [0.0, 5e-324, 2.0**-1022, 0.1, 1.0, np.finfo(float).max, np.inf, np.nan]
    values = np.tile([*magnitudes, *np.negative(magnitudes)], (9, 1)).T

    with np.errstate(all="ignore"):
        rounded = Interval.round_outward(values, values)

        assert np.array_equal(rounded.lo, np.nextafter(values, -np.inf), equal_nan=True)
        assert np.array_equal(rounded.hi, np.nextafter(values, np.inf), equal_nan=True)

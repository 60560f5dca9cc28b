"""`svmqp.solve`: its statuses and bounds on known, hostile and extreme problems."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp import InputError, Problem, SolverError, formats, kernels, proof
from svmqp.core.results.reference import InfeasibilityCause, Stage, StopReason
from tests.support.hostile_problems import make_hostile_problem

FIRST_SOLVERS = ["primal", "dual", "smo"]
METHODS = ["auto", *FIRST_SOLVERS]
rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3))
LABELS = np.where(X[:, 0] + 0.5 * rng.normal(size=40) > 0, 1, -1)
# The terms of its decision values cancel by far more digits than float64 has.
ILL_CONDITIONED = Problem.svc(X + 1e5, LABELS, C=1e6, kernel=kernels.Polynomial(degree=3, coef0=1))


def assert_gap_proved(optimum, case_id=None):
    assert optimum.status == "optimal", case_id
    assert optimum.upper - optimum.lower <= 1e-9 * max(-optimum.lower, optimum.upper), case_id


def assert_brackets_intersect(optima, case_id=None):
    max_lower = max(optimum.bracket[0] for optimum in optima)
    min_upper = min(optimum.bracket[1] for optimum in optima)
    assert max_lower <= min_upper, case_id


def assert_known_optima_reached(path, method):
    for line in path.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)

        optimum = svmqp.solve(Problem.from_dict(case["problem"]), method)

        assert optimum.status == case["status"], case["id"]
        if case["status"] == "optimal":
            assert_gap_proved(optimum, case["id"])
            assert optimum.stages[0] == method, case["id"]
            assert optimum.lower <= case["upper"], case["id"]
            assert optimum.upper >= case["lower"], case["id"]


@pytest.mark.parametrize("method", FIRST_SOLVERS)
def test_solve_bundled_cases_reaches_known_optima(method):
    assert_known_optima_reached(Path(__file__).with_name("optima.jsonl"), method)


@pytest.mark.parametrize("method", FIRST_SOLVERS)
@pytest.mark.parametrize("name", ["optima", "formulations"])
def test_solve_shared_cases_reaches_known_optima(shared, name, method):
    assert_known_optima_reached(shared / "cases" / f"{name}.jsonl", method)


@pytest.mark.parametrize("first_seed", [0, 50])
def test_solve_hostile_problems_all_methods_agree_with_valid_certificates(first_seed):
    for seed in range(first_seed, first_seed + 50):
        optima = [svmqp.solve(make_hostile_problem(seed), method) for method in FIRST_SOLVERS]

        assert len({optimum.status for optimum in optima}) == 1, seed
        assert optima[0].status != "unproved", seed
        assert_brackets_intersect(optima, seed)
        for optimum in optima:
            assert proof.check(json.loads(json.dumps(optimum.certificate()))).valid, seed


@pytest.mark.parametrize("method", METHODS)
def test_solve_heart_scale_matches_reference_values(shared, method):
    data = formats.read_data(shared / "data/small/heart_scale")

    optimum = svmqp.solve(Problem.svc(data.X, data.y, kernel=kernels.RBF(1 / 13)), method)

    assert_gap_proved(optimum)
    assert optimum.lower == pytest.approx(100.877292, abs=5e-7)
    assert optimum.solution.bias == pytest.approx(-0.424508, abs=1e-6)
    assert len(optimum.support) == 132
    assert (optimum.roles == "bound").sum() == 107


@pytest.mark.parametrize(
    ("is_scaled", "C", "gamma", "expected_correct_count"),
    [(False, 1, 0.25, 2677), (True, 1, 0.25, 3846), (True, 2, 2, 3875)],
)
def test_solve_svmguide1_matches_published_accuracy(shared, is_scaled, C, gamma, expected_correct_count):
    training = formats.read_data(shared / "data/bench/svmguide1.libsvm.xz")
    test = formats.read_data(shared / "data/bench/svmguide1.t.libsvm.xz")
    X_train = training.X
    X_test = test.X
    if is_scaled:
        minima = training.X.min(axis=0)
        ranges = np.ptp(training.X, axis=0)
        X_train = 2 * (X_train - minima) / ranges - 1
        X_test = 2 * (X_test - minima) / ranges - 1

    optimum = svmqp.solve(Problem.svc(X_train, training.y, C=C, kernel=kernels.RBF(gamma)))

    assert_gap_proved(optimum)
    assert abs((optimum.predict(X_test) == test.y).sum() - expected_correct_count) <= 2


@pytest.mark.parametrize("method", METHODS)
def test_solve_transcendental_optimum_proves_thirty_digits(method):
    # The optimum is 1 + exp(−4). This partial sum of the series is just below it.
    expected = 1 + sum(Fraction(-4) ** k / math.factorial(k) for k in range(150))

    optimum = svmqp.solve(Problem.svc([[-1], [1]], [-1, 1], kernel=kernels.RBF(1)), method, gap=1e-30)

    lower, upper = optimum.bracket
    assert optimum.status == "optimal"
    assert lower <= expected + Fraction(1, 10**120)
    assert upper >= expected
    assert upper - lower < Fraction(1, 10**30)
    assert [str(bound) for bound in optimum.decimals(30)] == [
        "1.01831563888873418029371802127",
        "1.01831563888873418029371802128",
    ]


def test_solve_ill_conditioned_problem_escalates_to_multiprecision():
    optimum = svmqp.solve(ILL_CONDITIONED)

    assert_gap_proved(optimum)
    assert optimum.stage_records[-1].stage is Stage.MULTIPRECISION_PROOF
    assert optimum.stages[-1] == f"proof at {optimum.bounds.bits} bits"


def test_solve_expired_time_limit_returns_true_unproved_bounds():
    expected = svmqp.solve(ILL_CONDITIONED)

    optimum = svmqp.solve(ILL_CONDITIONED, time_limit=1e-9)

    assert optimum.status == "unproved"
    assert optimum.stop_reason is StopReason.TIME_LIMIT
    assert "time limit" in optimum.reason
    assert optimum.lower <= expected.lower
    assert optimum.upper >= expected.upper
    assert proof.check(optimum.certificate()).status == "unproved"


def test_solve_max_iter_reached_reports_limit_without_refining():
    optimum = svmqp.solve(Problem.svc(X, LABELS), max_iter=5)

    assert optimum.status == "unproved"
    assert optimum.stop_reason is StopReason.MAX_ITER
    assert "max_iter=5" in optimum.reason
    assert optimum.stages == ("smo", "proof")


def test_solve_max_iter_reached_with_gap_proved_has_no_stop_reason():
    problem = Problem.svc(X, LABELS, kernel=kernels.RBF(0.5))
    assert not svmqp.smo.solve(problem, tol=1e-3, max_iter=30).converged

    optimum = svmqp.solve(problem, gap=0.5, max_iter=30)

    assert optimum.status == "optimal"
    assert optimum.stop_reason is None
    assert optimum.reason == ""


@pytest.mark.parametrize("bias", ["free", "none", "penalised"])
@pytest.mark.parametrize("C", [1, np.inf])
def test_solve_targets_exactly_fill_tube_proves_zero_optimum(bias, C):
    problem = Problem.svr(X[:3], [-0.1, 0.1, 0], C=C, epsilon=0.1, bias=bias, kernel=kernels.RBF(1))

    optimum = svmqp.solve(problem)

    assert optimum.status == "optimal"
    assert optimum.bracket == (0, 0)


def test_solve_large_infeasible_problem_has_sparse_witness():
    rng = np.random.default_rng(1)

    optimum = svmqp.solve(Problem.svc(rng.normal(size=(1500, 4)), rng.random(1500) < 0.5, C=np.inf))

    assert optimum.status == "infeasible"
    assert np.count_nonzero(optimum.witness.ray) <= 20


@pytest.mark.parametrize("kernel", [kernels.Linear(), kernels.RBF(1)])
def test_solve_nu_svc_without_margin_is_degenerate(kernel):
    problem = Problem.nu_svc(np.tile(X[:5], (2, 1)), [1] * 5 + [-1] * 5, nu=0.3, kernel=kernel)

    optimum = svmqp.solve(problem)

    assert optimum.status == "degenerate"
    assert optimum.bracket == (0, 0)
    assert optimum.rho == 0


def test_solve_nu_at_limit_is_optimal():
    assert svmqp.solve(Problem.nu_svc(X[:4], [1, -1, -1, -1], nu=0.5)).status == "optimal"


def test_solve_nu_one_ulp_above_limit_is_infeasible():
    optimum = svmqp.solve(Problem.nu_svc(X[:4], [1, -1, -1, -1], nu=np.nextafter(0.5, 1)))

    assert optimum.witness.cause is InfeasibilityCause.NU_TOO_LARGE
    assert optimum.witness.max_nu == 0.5
    assert "at most 0.5" in optimum.reason


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_solve_extreme_scale_gives_rescaled_optimum(scale):
    expected = svmqp.solve(Problem.svc(X, LABELS))

    optimum = svmqp.solve(Problem.svc(X * scale, LABELS, C=scale**-2))

    assert_gap_proved(optimum)
    assert optimum.lower * scale**2 == pytest.approx(expected.lower, rel=1e-8)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "newton"),
        ("gap", -1),
        ("gap", 2),
        ("gap", np.nan),
        ("time_limit", 0),
        ("max_iter", -1),
        ("start", 3),
    ],
)
def test_solve_invalid_option_raises_with_option_name(name, value):
    with pytest.raises(InputError, match=name):
        svmqp.solve(Problem.svc(X, LABELS), **{name: value})


@pytest.mark.parametrize("kernel", [kernels.Linear(), kernels.RBF(1)], ids=["linear", "rbf"])
def test_solve_millions_of_empty_columns_reaches_same_tiny_gap(kernel):
    narrow = sparse.csr_array([[1.0, 0, 0], [0, 2, 0], [0, 0, 3], [0, 1, 0]])
    wide = sparse.csr_array((narrow.data, narrow.indices * 20_000_000, narrow.indptr), shape=(4, 49_000_000))

    optima = [
        svmqp.solve(Problem.svc(rows, [1, 1, -1, -1], kernel=kernel), gap=1e-30) for rows in (narrow, wide)
    ]

    assert [optimum.status for optimum in optima] == ["optimal", "optimal"]
    assert_brackets_intersect(optima)


def test_solve_optimum_overflows_float64_keeps_bracket_and_raises_for_solution():
    optimum = svmqp.solve(Problem.nu_svc([[1e200], [3e200], [-1e200], [-3e200]], [1, 1, -1, -1]))

    assert optimum.status == "unproved"
    assert optimum.stop_reason is StopReason.FLOAT64_RANGE
    assert "outside the range of float64" in optimum.reason
    assert optimum.bracket[0] <= -2 * Fraction(1e200) ** 2 <= optimum.bracket[1]
    with pytest.raises(SolverError, match="too large for float64"):
        _ = optimum.solution


def test_solve_large_separable_problem_with_large_c_needs_one_proof():
    problem = Problem.svc(np.random.default_rng(1).normal(size=(600, 700)), np.arange(600) % 2, C=1e6)

    optimum = svmqp.solve(problem)

    assert optimum.status == "optimal"
    assert optimum.stages == ("smo", "proof")
    assert_brackets_intersect([optimum, svmqp.solve(problem.replace(C="inf"))])
    assert not optimum.slacks.any()
    assert svmqp.verify(problem, optimum.solution, tol=1e-9).status == "pass"


def test_solve_concurrent_precisions_match_sequential_results():
    problem = Problem.svc(X[:15], LABELS[:15], kernel=kernels.RBF(0.5))
    gaps = [1e-20, 1e-200]

    def compute_bracket(gap):
        return svmqp.solve(problem, gap=gap).bracket

    with ThreadPoolExecutor(4) as pool:
        brackets = list(pool.map(compute_bracket, gaps * 6))

    assert brackets == [compute_bracket(gap) for gap in gaps] * 6

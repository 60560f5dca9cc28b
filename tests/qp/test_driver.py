import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

import svmqp
from svmqp import InputError, LimitError, Problem, SolverError, kernels, proof, qp
from svmqp.base import limits
from svmqp.reference.assessment import assess_solution

for_each_program = pytest.mark.parametrize("solve", [qp.solve_primal, qp.solve_dual])
TEXTBOOK = Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C="inf")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3))
Y = np.sign(X[:, 0] + RNG.normal(size=30))
ORDINARY = Problem.svc(X, Y, C=3, kernel=kernels.RBF(0.5))
UNSOLVABLE = {
    "indefinite": ORDINARY.replace(kernel=kernels.Sigmoid(1, -1)),
    "negative definite": ORDINARY.replace(X=-np.eye(30), kernel="precomputed"),
    "inseparable": Problem.svc(X, Y, C="inf"),
    "nu too large": Problem.nu_svc(X[:4], [1, -1, -1, -1], nu=0.9),
    "kernel overflows": ORDINARY.replace(X=X * 1e120, kernel=kernels.Polynomial()),
    "features overflow": Problem.svc(X * 1e200, Y),
    "cost overflows": Problem.svc(X, Y, C=1e300, weights=np.full(30, 1e300)),
    "bias overflows": Problem.svc(X, Y, bias="penalised", bias_scale=1e200),
    "lost in rounding": ORDINARY.replace(X=X + 1e5, kernel=kernels.Polynomial()),
}


def load_cases(shared, name):
    return [json.loads(line) for line in (shared / "cases" / f"{name}.jsonl").read_text().splitlines()]


def assert_matches_reference(case, solution):
    bounds = assess_solution(Problem.from_dict(case["problem"]), solution, proof.DOUBLE_DOUBLE_SUMS)
    assert bounds.objective[1] == pytest.approx(case["upper"], rel=1e-4), case["id"]
    assert bounds.dual == pytest.approx(case["lower"], rel=1e-4), case["id"]


@for_each_program
@pytest.mark.parametrize("solver", ["OSQP", "clarabel", "SCS", "HIGHS"])
def test_solve_textbook_example_with_each_solver(solve, solver):
    solution = solve(TEXTBOOK, solver)
    assert [*solution.coef, solution.bias] == pytest.approx([0.25, 0, -0.25, -2], abs=1e-5)
    assert solution.converged


@for_each_program
def test_solve_ordinary_reference_cases_reach_optimum(solve, shared):
    for case in [*load_cases(shared, "optima")[:60], *load_cases(shared, "formulations")]:
        assert_matches_reference(case, solve(Problem.from_dict(case["problem"])))


@for_each_program
def test_solve_hostile_cases_reach_optimum_or_raise(solve, shared):
    cases = load_cases(shared, "optima")[60::7]
    refused_ids = []
    for case in cases:
        try:
            solution = solve(Problem.from_dict(case["problem"]))
        except SolverError:
            refused_ids.append(case["id"])
        else:
            assert case["status"] == "optimal"
            assert_matches_reference(case, solution)
    # OSQP stops on its iteration limit and not on the clock, so the machine's speed cannot change this.
    assert len(refused_ids) <= len(cases) // 4, refused_ids


@for_each_program
@pytest.mark.parametrize("name", UNSOLVABLE)
def test_solve_unsolvable_problem_raises_or_returns_unconverged_silently(solve, name, capfd, recwarn):
    with pytest.raises(SolverError):
        solve(UNSOLVABLE[name])
    start = solve(UNSOLVABLE[name], strict=False)
    assert start.converged is False
    assert np.isfinite([*start.coef, start.bias]).all()
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list


@for_each_program
def test_solve_optimal_status_with_large_gap_raises(solve, monkeypatch):
    loose = [{"eps_abs": 0.1, "eps_rel": 0.1, "polishing": False, "check_termination": 1}]
    monkeypatch.setattr("svmqp.qp.backend._get_solver_options", lambda *_: loose)
    with pytest.raises(SolverError, match='status "optimal" and reached a relative gap of'):
        solve(ORDINARY)


@for_each_program
def test_solve_expired_time_limit_stops(solve):
    ill_conditioned = Problem.svc(np.tile(X, (10, 1)) + RNG.normal(size=(300, 3)), np.tile(Y, 10), C=1e7)
    with pytest.raises(SolverError, match="exceeded time_limit=0 s"):
        solve(ill_conditioned, time_limit=0)
    assert solve(ill_conditioned, strict=False, time_limit=0).converged is False


def test_osqp_sigint_status_raises_keyboard_interrupt(monkeypatch):
    interrupted = SimpleNamespace(info=SimpleNamespace(status_val=10))
    monkeypatch.setattr("osqp.OSQP.solve", lambda *_, **__: interrupted)
    with pytest.raises(KeyboardInterrupt):
        qp.solve_dual(ORDINARY)


def test_scs_sigint_status_raises_keyboard_interrupt(monkeypatch):
    import scs

    monkeypatch.setattr("scs.solve", lambda *_, **__: {"info": {"status_val": scs.SIGINT}})
    with pytest.raises(KeyboardInterrupt):
        qp.solve_dual(ORDINARY, "SCS")


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
@pytest.mark.parametrize("solver", ["OSQP", "CLARABEL", "SCS", "HIGHS"])
def test_run_keeps_raw_values_and_status(build_program, solver):
    program = build_program(TEXTBOOK)
    assert qp.run(program, solver).status == "optimal"
    assert program.read_answer().coef == pytest.approx([0.25, 0, -0.25], abs=1e-6)
    if solver != "HIGHS":  # its regularisation gives an unbounded program an optimum
        assert qp.run(build_program(UNSOLVABLE["inseparable"]), solver).status in ("infeasible", "unbounded")


def test_run_expired_time_limit_reports_user_limit():
    assert qp.run(qp.primal(ORDINARY.replace(C=1e7, kernel="linear")), time_limit=0).status == "user_limit"


@for_each_program
@pytest.mark.parametrize(
    "problem",
    [
        Problem.svr(X, np.full(30, 2.5), epsilon=0),
        Problem.svr(X, X[:, 0] + 9, epsilon=8, C="inf"),
        Problem.nu_svr(X, np.zeros(30)),
        Problem.nu_svr(X[:5], np.full(5, -2.5), C=0.13, nu=0.15, kernel=kernels.RBF(0.3)),
        Problem.one_class(X - X.mean(axis=0)),
        Problem.nu_svc(X, Y, nu=0.05),
    ],
    ids=repr,
)
def test_solve_zero_optimum_succeeds(solve, problem):
    solution = solve(problem)
    assert np.abs(problem.X.T @ solution.coef).max() < 1e-6
    assert np.abs(solution.coef).max() <= 1


@for_each_program
def test_solve_float32_gram_matrix_accepted(solve):
    linear = Problem.svc(X, Y)
    rounded = linear.replace(X=linear.gram().astype(np.float32), kernel="precomputed")
    assert X.T @ solve(rounded).coef == pytest.approx(X.T @ solve(linear).coef, abs=1e-4)


@for_each_program
def test_solve_million_sparse_features_matches_dense(solve):
    wide = csr_array((X.ravel(), np.tile([0, 500, 999_999], 30), np.arange(0, 91, 3)))
    assert X.T @ solve(Problem.svc(wide, Y)).coef == pytest.approx(X.T @ solve(Problem.svc(X, Y)).coef)


@pytest.mark.parametrize("call", [qp.primal, qp.dual, qp.solve_primal, qp.solve_dual])
def test_row_limit_error_suggests_smo(call):
    with pytest.raises(LimitError, match="smo"):
        call(Problem.one_class(np.zeros((limits.MAX_QP_ROWS + 1, 1))))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": "nothing"}, "solver must be one of .*OSQP"),
        ({"solver": "SCIPY"}, "cannot solve quadratic"),
        ({"time_limit": -1}, "time_limit"),
        ({"problem": {"X": []}}, "svmqp.Problem"),
    ],
)
def test_solve_invalid_argument_names_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        qp.solve_dual(**{"problem": TEXTBOOK, **arguments})


def test_qp_imports_cvxpy_lazily_and_no_other_solver():
    script = """
import sys
from svmqp import Problem, qp
assert "cvxpy" not in sys.modules
problem = Problem.svc([[0], [1]], [0, 1])
for _ in range(2):
    qp.solve_primal(problem), qp.solve_dual(problem), qp.primal(problem), qp.dual(problem)
assert not {"svmqp.smo", "svmqp.proof"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@for_each_program
def test_solve_zero_w_returns_zero_bias(solve):
    assert solve(Problem.one_class([[0], [0], [0]], nu=0.1, weights=[1, 1, 2])).bias == 0


def test_make_feasible_respects_nu_budget():
    problem = Problem.nu_svr([[0], [1], [2]], [0, 1, 3], C=1.5, nu=0.4)
    for start in np.random.default_rng(0).uniform(-1.5, 1.5, size=(300, 3)):
        coef = qp.accuracy.make_feasible(problem, qp.program.ProgramAnswer(start, 0.0)).coef
        assert abs(coef.sum()) < 1e-12
        assert abs(coef).sum() <= 1.5 * 0.4 * 3 + 1e-12


def test_solve_primal_inaccurate_answer_not_marked_converged():
    problem = Problem.svc([[4098], [1], [0], [4095], [-1]], [1, 1, -1, -1, 1], C=0.27)
    assert svmqp.verify(problem, qp.solve_primal(problem), diagnose=False).findings[0].cause != "wrong"

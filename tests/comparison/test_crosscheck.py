"""`crosscheck`: the primal QP, the dual QP and SMO beside the proved optimum."""

import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.svm import SVC

import svmqp
from svmqp import InputError, LimitError, Problem, Solution, cli, kernels, render
from svmqp.base import limits
from tests.support.example_problems import PROBLEM_KINDS, make_example_problem

METHOD_NAMES = ["primal", "dual", "SMO"]
SQUARE_PROBLEM = Problem.svc([[-1, 0], [-1, 1], [1, 0], [1, 1]], [-1, -1, 1, 1], C=10)
INFEASIBLE_PROBLEMS = {
    "inseparable": Problem.svc([[0], [1], [2]], [0, 1, 0], C="inf"),
    "nu too large": Problem.nu_svc([[0], [1], [2]], [0, 1, 1], nu=0.9),
}
# The reference cases after this many are hostile.
ORDINARY_CASE_COUNT = 60


def list_statuses(report):
    return [part.status for part in report.parts]


@pytest.mark.parametrize("solver", ["OSQP", "clarabel"])
@pytest.mark.parametrize("kind", PROBLEM_KINDS)
def test_each_formulation_passes(kind, solver):
    report = svmqp.crosscheck(make_example_problem(kind, weights=[1, 2, 0.5, 1, 0] * 4), solver=solver)

    assert report.status == "pass", report
    assert [part.subject for part in report.parts] == METHOD_NAMES
    assert abs(report.figures["duality"]["gap"]) < 1e-6
    assert max(column["distance"] for column in report.figures["routes"]) < 1e-4


@pytest.mark.parametrize("variant", [{"loss": "squared", "bias": "penalised"}, {"bias": "none"}], ids=str)
@pytest.mark.parametrize("kind", ["c-svc", "epsilon-svr"])
def test_loss_and_bias_variants_pass(kind, variant):
    assert svmqp.crosscheck(make_example_problem(kind, **variant)).status == "pass"


def test_table_has_figures_of_each_method():
    report = svmqp.crosscheck(Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=10))

    columns = report.figures["routes"]
    assert [column["said"] for column in columns] == ["OSQP: optimal", "OSQP: optimal", "converged"]
    for column in columns:
        assert column["steps"] > 0
        assert column["support_vectors"] == 2
        assert [column[key] for key in ("objective", "norm", "bias")] == pytest.approx([0.25, 0.5**0.5, -2])
        assert max(column[key] for key in ("gap", "violation", "balance", "box", "distance")) < 1e-8
    assert "strong duality" in str(report).splitlines()[-1]


def test_inaccurate_answer_claimed_optimal_is_wrong(monkeypatch):
    solver_options = {"eps_abs": 0.1, "eps_rel": 0.1, "polishing": False, "check_termination": 1}
    monkeypatch.setattr("svmqp.qp.driver.SOLVER_TOL", 0.1)
    monkeypatch.setattr("svmqp.qp.backend._get_solver_options", lambda *_: [solver_options])

    dual = svmqp.crosscheck(make_example_problem("c-svc")).figures["routes"][1]

    assert dual["said"] == "OSQP: optimal"
    assert dual["status"] == "fail"
    assert dual["cause"] == "wrong"


def test_method_at_iteration_limit_is_unconverged(monkeypatch):
    monkeypatch.setattr("svmqp.qp.backend._get_solver_options", lambda *_: [{"max_iter": 5}])

    report = svmqp.crosscheck(make_example_problem("c-svc"))

    assert [column["cause"] for column in report.figures["routes"]] == ["unconverged", "unconverged", None]
    assert "did not converge" in report.summary
    assert "wrong" not in report.summary
    assert "CLARABEL" in str(report)


@pytest.mark.parametrize("time_limit", [None, np.inf])
@pytest.mark.parametrize("solver", ["OSQP", "CLARABEL"])
def test_unlimited_time_limit_passes(solver, time_limit):
    answers = {"mine": Solution(coef=[0, -0.5, 0, 0.5])}

    report = svmqp.crosscheck(SQUARE_PROBLEM, answers, solver=solver, time_limit=time_limit)

    assert list_statuses(report) == ["pass"] * 4


def test_summary_names_failures_passes_and_optimum():
    report = svmqp.crosscheck(SQUARE_PROBLEM, {"mine": Solution(coef=[0, -0.5, 0, 0.5], bias=1)})

    assert report.summary == "mine is wrong. Passed: primal, dual, SMO. The proved optimum is 0.5."


def test_large_features_with_tiny_multipliers_pass():
    X = np.random.default_rng(0).integers(0, 256, size=(40, 200))

    assert svmqp.crosscheck(Problem.svc(X, X[:, 0] > 128)).status == "pass"


@pytest.mark.parametrize(
    ("problem", "answer", "variable"),
    [
        (SQUARE_PROBLEM, Solution(coef=[0, -0.5, 0, 0.5]), "multipliers"),
        (Problem.svc([[-1], [1]], [-1, 1], C=0.25), Solution(coef=[-0.25, 0.25], bias=0.5), "biases"),
    ],
)
def test_non_unique_optimum_is_reported_as_difference(problem, answer, variable):
    report = svmqp.crosscheck(problem, {"mine": answer})

    assert report.status == "pass"
    assert [difference["in"] for difference in report.figures["differences"]] == [variable]


def test_unique_optimum_has_no_differences():
    assert svmqp.crosscheck(make_example_problem("c-svc")).figures["differences"] == []


def test_user_answers_are_verified_beside_methods():
    problem = make_example_problem("c-svc", kernel="linear")
    optimum = svmqp.solve(problem)
    answers = {
        "w": (optimum.w, optimum.solution.bias),
        "values": {"values": optimum.values},
        "fitted": SVC(C=2, kernel="linear").fit(problem.X, problem.y),
        "other C": SVC(C=0.05, kernel="linear").fit(problem.X, problem.y),
        "NaN": Solution(coef=np.full(20, np.nan)),
    }

    report = svmqp.crosscheck(problem, answers)

    assert list_statuses(report) == ["pass"] * 6 + ["fail"] * 2
    assert report.figures["routes"][0]["distance"] > 0.1
    assert all(name in str(report) for name in answers)


def test_user_model_with_other_kernel_raises():
    model = SVC(kernel="rbf").fit(SQUARE_PROBLEM.X, SQUARE_PROBLEM.y)

    with pytest.raises(InputError, match=r"mine: .*use verify_model.*kernel"):
        svmqp.crosscheck(SQUARE_PROBLEM, {"mine": model})


@pytest.mark.parametrize("name", INFEASIBLE_PROBLEMS)
def test_infeasible_problem_passes_without_claimed_optimum(name):
    report = svmqp.crosscheck(INFEASIBLE_PROBLEMS[name])

    assert report.status == "pass"
    assert "proved infeasible" in report.summary


@pytest.mark.parametrize("name", INFEASIBLE_PROBLEMS)
def test_infeasible_problem_fails_with_claimed_optimum(name):
    # HiGHS regularises the program, which gives it an optimum.
    assert svmqp.crosscheck(INFEASIBLE_PROBLEMS[name], solver="HIGHS").status == "fail"


@pytest.mark.parametrize(
    "problem",
    [
        Problem.svr([[0], [1], [2]], [1, 1.1, 1], epsilon=0.5),
        Problem.nu_svc(np.arange(6.0)[:, None], [1, -1] * 3, nu=0.4),
        Problem.one_class([[-1], [0], [1], [2]], nu=0.25),
    ],
    ids=["constant fit", "no margin", "around the origin"],
)
def test_zero_optimum_passes(problem):
    assert svmqp.crosscheck(problem).status == "pass"


def test_indefinite_kernel_is_undecided():
    report = svmqp.crosscheck(make_example_problem("c-svc", kernel=kernels.Sigmoid(1, -1)))

    assert list_statuses(report) == ["undecided"] * 3
    assert "indefinite" in str(report)


@pytest.fixture(scope="module")
def stored_report():
    """The report of SQUARE_PROBLEM, read back from its JSON record."""
    return render.from_record(json.loads(render.text(svmqp.crosscheck(SQUARE_PROBLEM), "json")))


@pytest.mark.parametrize("report_format", ["terminal", "markdown", "junit", "html"])
def test_each_format_has_table(report_format, stored_report):
    text = render.text(stored_report, report_format)

    assert "OSQP: optimal" in text
    assert "largest KKT violation" in text
    assert "strong duality" in text


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_html_has_boundary_of_each_method(name, stored_report):
    assert f'aria-label="{name}"' in render.text(stored_report, "html")


def test_plot_legend_names_each_method(stored_report):
    legend = stored_report.plot(Figure().add_subplot()).get_legend()

    assert [entry.get_text() for entry in legend.get_texts()] == METHOD_NAMES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problem": [[0]]}, "svmqp.Problem"),
        ({"solver": "nothing"}, "solver must be one of"),
        ({"answers": {"dual": Solution(coef=[0] * 4)}}, "names primal, dual, SMO are reserved"),
        ({"answers": {"short": Solution(coef=[0])}}, "short: .*4 rows"),
        ({"tol": 1e-3}, "only to your own answers"),
        ({"time_limit": 0}, "time_limit"),
    ],
)
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises(InputError, match=message):
        svmqp.crosscheck(**{"problem": SQUARE_PROBLEM, **arguments})


def test_row_limit_error_suggests_solve():
    with pytest.raises(LimitError, match=r"svmqp\.solve"):
        svmqp.crosscheck(Problem.one_class(np.zeros((limits.MAX_QP_ROWS + 1, 1))))


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The arguments that crosscheck a small data file in the working directory."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.txt").write_text("1 1:3 2:3\n1 1:4 2:3\n-1 1:1 2:1\n")
    return ["crosscheck", "data.txt", "--kernel", "linear", "-C", "10"]


def test_command_writes_report(command, tmp_path):
    assert cli.main([*command, "--report", "report.md"]) == 0

    assert "strong duality" in (tmp_path / "report.md").read_text("utf-8")


def test_command_fails_wrong_model_file(command, tmp_path, capsys):
    (tmp_path / "mine.json").write_text('{"coef": [0.25, 0, -0.25], "bias": -1}')

    assert cli.main([*command, "mine.json"]) == 1

    assert "mine.json is wrong" in capsys.readouterr().out


def test_verify_and_importing_crosscheck_do_not_load_cvxpy():
    script = """
import sys, svmqp
svmqp.verify(svmqp.Problem.svc([[0], [1]], [0, 1]), ([1], -0.5))
svmqp.crosscheck
assert "cvxpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture(scope="module")
def reference_cases(shared):
    return [json.loads(line) for line in (shared / "cases/optima.jsonl").read_text().splitlines()]


def test_ordinary_reference_cases_pass(reference_cases):
    for case in reference_cases[:ORDINARY_CASE_COUNT:2]:
        assert svmqp.crosscheck(Problem.from_dict(case["problem"])).status == "pass", case["id"]


def test_passing_method_has_optimal_objective_on_hostile_cases(reference_cases):
    passing_columns = []
    for case in reference_cases[ORDINARY_CASE_COUNT::16]:
        columns = svmqp.crosscheck(Problem.from_dict(case["problem"])).figures["routes"]
        if case["status"] == "optimal":
            passing_columns += [(case, column) for column in columns if column["status"] == "pass"]

    assert passing_columns
    for case, column in passing_columns:
        assert column["objective"] == pytest.approx(case["upper"], rel=1e-4), case["id"]

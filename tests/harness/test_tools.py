"""The adapters of LIBSVM, LIBLINEAR and OpenCV."""

import shutil
import sys
from types import ModuleType

import numpy as np
import pytest

from svmqp import InputError, Problem, kernels
from svmqp.harness import FitOptions, ResultKind
from tests.support.in_process_client import InProcessClient, verify_status

RNG = np.random.default_rng(1)
X = RNG.normal(size=(12, 2))
TARGETS = RNG.normal(size=12)
# The first label is the smaller one, so the tools' f has the opposite sign to svmqp's.
LABELS = np.array([3, 8] * 6)
WEIGHTS = np.where(LABELS == 3, 2.5, 1)
POLY = kernels.Polynomial(gamma=0.3, coef0=2, degree=2)
RBF = kernels.RBF(1 / 3)
KERNEL_PROBLEMS = [
    Problem.svc(X, LABELS, C=0.1, kernel=POLY, weights=WEIGHTS),
    Problem.svc(X, LABELS[::-1], kernel=RBF).to_precomputed(),
    Problem.nu_svc(X, LABELS, nu=0.8, kernel=RBF),
    Problem.svr(X, TARGETS, C=3, epsilon=0.2),
    Problem.nu_svr(X, TARGETS, nu=0.3, kernel=RBF),
    Problem.one_class(X, nu=0.25, kernel=RBF),
]
LINEAR_PROBLEMS = [
    Problem.svc(X, LABELS, C=0.3, bias="penalised", bias_scale=2, weights=WEIGHTS),
    Problem.svc(X, LABELS[::-1], loss="squared", bias="none"),
    Problem.svc(X[1:], LABELS[1:], loss="squared", bias="none"),
    Problem.svr(X, TARGETS, C=0.3, epsilon=0.2, bias="penalised"),
    Problem.svr(X, TARGETS, loss="squared", bias="none"),
    Problem.one_class(X + 3, nu=0.3),
]
INFEASIBLE_PROBLEM = Problem.nu_svc([[0], [1], [2]], [0, 1, 1], nu=0.9)

KERNEL_TOOLS = ["libsvm", "svm-train", "opencv"]
LINEAR_TOOLS = ["liblinear", "liblinear-train"]
ALL_TOOLS = KERNEL_TOOLS + LINEAR_TOOLS
# The other tools are programs.
BINDING_MODULES = {"libsvm": "libsvm", "liblinear": "liblinear", "opencv": "cv2"}


def create_client(tool):
    """Return a client of `tool`. Skip the test if it is not installed."""
    if tool in BINDING_MODULES:
        pytest.importorskip(BINDING_MODULES[tool])
    elif not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return InProcessClient(tool)


def get_supported_problems(client):
    """OpenCV has no precomputed kernel, and an old LIBLINEAR has no one-class solver."""
    problems = LINEAR_PROBLEMS if client.name in LINEAR_TOOLS else KERNEL_PROBLEMS
    supported_problems = list(filter(client.capabilities.supports, problems))
    assert len(supported_problems) >= len(problems) - 1
    return supported_problems


def solve_with_points(client, problem):
    """Return the result with predictions on two new rows, and the f that its coefficients give there."""
    points = problem.X[:2] / 2
    result = client.solve(problem, FitOptions(points=points))
    return result, result.solution.decision_function(problem, points)


@pytest.mark.parametrize("tool", ALL_TOOLS)
def test_tool_solves_each_supported_problem(tool):
    client = create_client(tool)

    for problem in get_supported_problems(client):
        result, _ = solve_with_points(client, problem)

        assert verify_status(problem, result) == "pass", problem
        assert result.faults == (), problem
        assert result.conventions == (), problem


@pytest.mark.parametrize("tool", ALL_TOOLS)
def test_tool_values_match_coefficients(tool):
    client = create_client(tool)
    problems = get_supported_problems(client)
    if tool not in BINDING_MODULES:
        # The programs print decision values only in regression.
        problems = [problem for problem in problems if problem.is_regression]
    assert problems

    for problem in problems:
        result, expected_values = solve_with_points(client, problem)

        np.testing.assert_allclose(result.predictions.point_values, expected_values, atol=1e-4)


@pytest.mark.parametrize("tool", ALL_TOOLS)
def test_tool_labels_match_coefficients(tool):
    client = create_client(tool)
    problems = [problem for problem in get_supported_problems(client) if not problem.is_regression]
    assert problems

    for problem in problems:
        result, expected_values = solve_with_points(client, problem)

        assert result.predictions.point_labels.tolist() == np.sign(expected_values).tolist()


@pytest.mark.parametrize("tool", ALL_TOOLS)
def test_tool_solves_three_weighted_classes(tool):
    client = create_client(tool)
    problem = get_supported_problems(client)[0].replace(weights=[1, 2, 0.5] * 4)

    result = client.solve(problem, FitOptions(classes=[4, 7, -1] * 4, class_weights=True))

    assert [verify_status(part.problem, part) for part in result.parts] == ["pass"] * 3
    assert result.faults == ()


@pytest.mark.parametrize("tool", KERNEL_TOOLS)
def test_kernel_tool_refuses_infeasible_nu(tool):
    assert create_client(tool).solve(INFEASIBLE_PROBLEM).kind == ResultKind.REFUSED


@pytest.mark.parametrize("tool", LINEAR_TOOLS)
def test_linear_tool_does_not_support_nu_svc(tool):
    assert not create_client(tool).capabilities.supports(INFEASIBLE_PROBLEM)


def test_tool_spec_sets_options():
    pytest.importorskip("libsvm")

    result = InProcessClient("libsvm(tol=1e-5, shrinking=False)").solve(KERNEL_PROBLEMS[0])

    assert result.tolerance.tol == 1e-5


def test_tool_spec_with_unknown_option_raises():
    with pytest.raises(InputError, match="tol, shrinking"):
        InProcessClient("libsvm(cost=1)")


def test_missing_program_raises(monkeypatch):
    monkeypatch.setenv("PATH", "")

    with pytest.raises(InputError, match="not on the PATH"):
        InProcessClient("svm-train")


@pytest.mark.parametrize("cv2_module", [None, ModuleType("cv2")], ids=["not-installed", "without-ml"])
def test_opencv_without_ml_names_distribution(cv2_module, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", cv2_module)

    with pytest.raises(InputError, match=r"pip install opencv-contrib-python-headless$"):
        InProcessClient("opencv")


def test_opencv_reports_installed_version():
    cv2 = pytest.importorskip("cv2")

    (version,) = InProcessClient("opencv").capabilities.versions.values()

    assert version.startswith(cv2.__version__)

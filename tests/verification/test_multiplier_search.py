"""A report says that the stopping rule holds for a w alone only if multipliers exist that satisfy it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, preprocessing, svm

from svmqp import Problem, Solution, smo, verify, verify_model
from svmqp.core.promise import Promise
from tests.support.answers import LINEAR, get_failures, make_problem

RULE_HOLDS = "stopping rule holds"
NO_MULTIPLIERS = "No multipliers"
PROJECTED_GRADIENT = Promise(stopping="projected-gradient")


@pytest.fixture(scope="module")
def cancer_data():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    return preprocessing.scale(X), y


@pytest.fixture(scope="module")
def small_C_model(cancer_data):
    return svm.LinearSVC(C=0.1, dual=True, tol=0.1, random_state=0).fit(*cancer_data)


def test_liblinear_w_for_other_C_is_wrong(cancer_data, small_C_model):
    problem = Problem.svc(*cancer_data, C=1, loss="squared", bias="penalised")
    answer = Solution(w=small_C_model.coef_, bias=small_C_model.intercept_)

    report = verify(problem, answer, 0.1, promise=PROJECTED_GRADIENT, diagnose=False)

    assert get_failures(report) == {"optimality": "wrong"}
    assert NO_MULTIPLIERS in report.findings[0].message


@pytest.mark.parametrize("convert_rows", [np.asarray, sparse.csr_array])
def test_liblinear_file_for_other_C_is_wrong(cancer_data, small_C_model, convert_rows, tmp_path):
    X, y = cancer_data
    weights = [*small_C_model.coef_[0], *small_C_model.intercept_]
    header = "solver_type L2R_L2LOSS_SVC_DUAL\nnr_class 2\nlabel 1 0\nnr_feature 30\nbias 1\nw\n"
    path = tmp_path / "model"
    path.write_text(header + "".join(f"{weight:.17g}\n" for weight in weights))

    report = verify_model(path, convert_rows(X), y, C=1, diagnose=False)

    assert get_failures(report) == {"optimality": "wrong"}


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("seed", range(3))
def test_liblinear_fit_at_loose_tol_is_tolerance(cancer_data, loss, seed):
    model = svm.LinearSVC(C=0.5, loss=loss, dual=True, tol=0.1, random_state=seed).fit(*cancer_data)

    report = verify_model(model, *cancer_data, within=1e-3, diagnose=False)

    assert get_failures(report) == {"optimality": "tolerance"}


@pytest.mark.parametrize(
    "kind", ["c-svc", "epsilon-svr", "one-class", "squared-hinge", "no-bias", "penalised"]
)
def test_w_of_smo_at_loose_tol_satisfies_rule(kind):
    problem = make_problem(kind, LINEAR, n=60, d=5)
    solution = smo.solve(problem, tol=0.3)
    answer = Solution(w=problem.X.T @ solution.coef, bias=solution.bias)

    finding = verify(problem, answer, 0.3, within=1e-4, diagnose=False).findings[0]

    assert finding.cause == "tolerance"
    assert RULE_HOLDS in finding.message


def test_negated_w_with_tiny_C_has_no_multipliers():
    problem = Problem.svc([[-2], [-1], [1], [2]], [-1, -1, 1, 1], C=1e-5)

    finding = verify(problem, Solution(w=[-6e-5]), X_test=problem.X, diagnose=False).findings[0]

    assert finding.cause == "wrong"
    assert NO_MULTIPLIERS in finding.message


def test_nu_svc_w_within_objective_limit_leaves_rule_undecided():
    problem = Problem.nu_svc([[-1], [1], [3]], [-1, 1, 1], nu=0.002)

    finding = verify(problem, ([1], 0.08), diagnose=False).findings[0]

    assert RULE_HOLDS not in finding.message


def test_values_alone_never_satisfy_rule():
    problem = Problem.svr([[0.0], [1.0], [2.0]], [0, 1e-4, 2e-4], epsilon=0)

    finding = verify(problem, Solution(values=[1e-4] * 3), diagnose=False).findings[0]

    assert finding.status == "fail"
    assert RULE_HOLDS not in finding.message

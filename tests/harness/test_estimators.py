import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.harness import ResultKind, start_solver
from tests.support.in_process_client import InProcessClient, solve_in_process, verify_status

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 3)).round(1) * (RNG.random((12, 3)) < 0.8)
LABELS = np.array(["yes", "no"] * 6)
TARGETS = RNG.normal(size=12)
WEIGHTS = RNG.integers(1, 4, 12)
THREE_CLASSES = [4, 7, -1] * 4
POLY = kernels.Polynomial(gamma=0.5, coef0=2, degree=2)
RBF = kernels.RBF(0.3)
SVC_PROBLEM = Problem.svc(X, LABELS, C=2, kernel=POLY, weights=WEIGHTS)
RBF_PROBLEM = Problem.svc(X, LABELS, kernel=RBF)

LABEL_CASES = [
    (svm.SVC, SVC_PROBLEM),
    (svm.SVC, SVC_PROBLEM.to_precomputed()),
    (svm.SVC(kernel="linear"), SVC_PROBLEM.replace(X=sparse.csr_array(X), kernel="linear")),
    (svm.NuSVC, Problem.nu_svc(X, LABELS, nu=0.7, kernel=RBF, weights=WEIGHTS)),
    (svm.OneClassSVM, Problem.one_class(X, nu=0.3, kernel=RBF)),
    (svm.LinearSVC, Problem.svc(X, LABELS, C=2, bias="penalised", bias_scale=3, weights=WEIGHTS)),
    (svmqp.SVC, SVC_PROBLEM),
]
REGRESSION_CASES = [
    (svm.SVR, Problem.svr(X, TARGETS, C=3, epsilon=0.2, kernel=POLY)),
    (svm.NuSVR, Problem.nu_svr(sparse.csr_array(X), TARGETS, C=3, nu=0.3, kernel=POLY)),
    (svm.LinearSVR, Problem.svr(X, TARGETS, C=2, loss="squared", bias="none")),
]


@pytest.mark.parametrize(("estimator", "problem"), LABEL_CASES + REGRESSION_CASES)
def test_known_estimator_solves_problem(estimator, problem):
    result = solve_in_process(estimator, problem, points=np.full((2, problem.d), 0.25))

    assert verify_status(problem, result) == "pass"
    assert result.faults == ()
    assert result.conventions == ()


@pytest.mark.parametrize(("estimator", "problem"), LABEL_CASES + REGRESSION_CASES)
def test_known_estimator_values_match_coefficients(estimator, problem):
    points = np.full((2, problem.d), 0.25)

    result = solve_in_process(estimator, problem, points=points)

    expected_values = result.solution.decision_function(problem)
    expected_point_values = result.solution.decision_function(problem, points)
    np.testing.assert_allclose(result.solution.values, expected_values, atol=1e-9)
    np.testing.assert_allclose(result.predictions.point_values, expected_point_values, atol=1e-9)
    assert result.predictions.single_row_value[0] == pytest.approx(expected_values[0], abs=1e-9)


@pytest.mark.parametrize(("estimator", "problem"), LABEL_CASES)
def test_known_estimator_labels_match_signs(estimator, problem):
    result = solve_in_process(estimator, problem)

    assert (result.predictions.labels * result.solution.decision_function(problem) > -1e-9).all()


@pytest.mark.parametrize(("estimator", "problem"), REGRESSION_CASES)
def test_regressor_has_no_labels(estimator, problem):
    assert solve_in_process(estimator, problem).predictions.labels is None


def test_configured_instance_keeps_parameters_in_worker():
    with start_solver(svm.SVC(kernel="poly", tol=1e-5, max_iter=1)) as client:
        result = client.solve(SVC_PROBLEM)

    assert client.arguments == ["sklearn.svm:SVC(kernel='poly', max_iter=1, tol=1e-05)"]
    assert client.capabilities.kernels == ("poly",)
    assert "scikit-learn" in client.capabilities.versions
    assert result.tolerance.tol == 1e-5
    assert result.solution.converged is False


class TolRaisingSVC(svm.SVC):
    def fit(self, X, y, sample_weight=None):
        self.tol = 1.0
        return super().fit(X, y, sample_weight)


def test_tol_changed_during_fit_is_ignored():
    assert verify_status(SVC_PROBLEM, solve_in_process(TolRaisingSVC, SVC_PROBLEM)) == "fail"


class KeywordForwardingSVC(svm.SVC):
    def __init__(self, **options):
        super().__init__(**options)


@pytest.mark.parametrize(
    "make_estimator",
    [
        pytest.param(lambda: KeywordForwardingSVC(tol=1e-5), id="forwards-keywords"),
        pytest.param(lambda: svm.SVC(tol=1e-5).fit([[0], [1]], [0, 1]), id="already-fitted"),
    ],
)
def test_instance_parameters_are_read(make_estimator):
    result = solve_in_process(make_estimator(), SVC_PROBLEM)

    assert verify_status(SVC_PROBLEM, result) == "pass"
    assert result.tolerance.tol == 1e-5


def test_linear_estimator_parameters_restrict_variants():
    capabilities = InProcessClient("sklearn.svm:LinearSVC(dual=False, fit_intercept=False)").capabilities

    assert capabilities.losses == ("squared",)
    assert capabilities.biases == ("none",)


class ClassWeightIgnoringSVC(svm.SVC):
    def fit(self, X, y, sample_weight=None):
        self.class_weight = None
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize(
    ("estimator", "class_weights", "expected_status"),
    [
        (svm.SVC, True, "pass"),
        (ClassWeightIgnoringSVC, False, "pass"),
        (ClassWeightIgnoringSVC, True, "fail"),
    ],
)
def test_class_weights_option_uses_class_weight_parameter(estimator, class_weights, expected_status):
    problem = SVC_PROBLEM.replace(C=0.05, weights=np.where(LABELS == "no", 4, 1))

    result = solve_in_process(estimator, problem, class_weights=class_weights)

    assert verify_status(problem, result) == expected_status


@pytest.mark.parametrize(("estimator", "bias"), [(svm.SVC, "free"), (svm.LinearSVC, "penalised")])
def test_multiclass_fit_returns_binary_parts(estimator, bias):
    result = solve_in_process(estimator, Problem.svc(X, LABELS, bias=bias), classes=THREE_CLASSES)

    assert [verify_status(part.problem, part) for part in result.parts] == ["pass"] * 3
    assert result.faults == ()


class ShiftedSupportSVC(svm.SVC):
    def fit(self, X, y, sample_weight=None):
        super().fit(X, y, sample_weight)
        self.support_ = (self.support_ + 1) % len(y)
        return self


class FailingPredictSVC(svm.SVC):
    def predict(self, X):
        raise RuntimeError("no vectors")


class ShortPredictSVC(svm.SVC):
    def predict(self, X):
        return super().predict(X)[1:]


@pytest.mark.parametrize(
    ("estimator", "expected_topic", "expected_message"),
    [
        (ShiftedSupportSVC, "support", "support_ names"),
        (FailingPredictSVC, "cannot-predict", "cannot predict: RuntimeError: no vectors"),
        (ShortPredictSVC, "cannot-predict", "11 values for 12 rows"),
    ],
)
def test_inconsistent_model_has_fault(estimator, expected_topic, expected_message):
    (fault,) = solve_in_process(estimator, SVC_PROBLEM).faults

    assert fault.topic == expected_topic
    assert expected_message in fault.message


class SignedEstimator:
    """An estimator of a class that svmqp does not know, which can negate each of its outputs."""

    def __init__(self, C=1.0, kernel="rbf", gamma=1.0, coef_sign=1, value_sign=1, label_sign=1):
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.coef_sign = coef_sign
        self.value_sign = value_sign
        self.label_sign = label_sign

    def fit(self, X, y):
        self.svc = svm.SVC(C=self.C, kernel=self.kernel, gamma=self.gamma).fit(X, y)
        self.support_ = self.svc.support_
        self.dual_coef_ = self.coef_sign * self.svc.dual_coef_
        self.intercept_ = self.coef_sign * self.svc.intercept_

    def decision_function(self, X):
        return self.value_sign * self.svc.decision_function(X)

    def predict(self, X):
        return self.label_sign * self.svc.predict(X)


@pytest.mark.parametrize("problem", [RBF_PROBLEM, Problem.svc([[0], [0]], [0, 1])], ids=["rbf", "zero-f"])
@pytest.mark.parametrize("coef_sign", [1, -1])
@pytest.mark.parametrize("value_sign", [1, -1])
def test_negated_coefficients_are_convention(problem, coef_sign, value_sign):
    result = solve_in_process(SignedEstimator(coef_sign=coef_sign, value_sign=value_sign), problem)

    assert verify_status(problem, result) == "pass"
    assert any("coefficients" in note for note in result.conventions) == (coef_sign < 0)


@pytest.mark.parametrize("coef_sign", [1, -1])
@pytest.mark.parametrize("value_sign", [1, -1])
def test_negated_values_are_convention(coef_sign, value_sign):
    result = solve_in_process(SignedEstimator(coef_sign=coef_sign, value_sign=value_sign), RBF_PROBLEM)

    assert any("decision values" in note for note in result.conventions) == (value_sign < 0)


def test_negated_labels_fail():
    assert verify_status(RBF_PROBLEM, solve_in_process(SignedEstimator(label_sign=-1), RBF_PROBLEM)) == "fail"


def test_infeasible_nu_is_refused():
    result = solve_in_process(svm.NuSVC, Problem.nu_svc([[0], [1], [2]], [0, 1, 1], nu=0.9))

    assert result.kind == ResultKind.REFUSED
    assert "infeasible" in result.message


@pytest.mark.parametrize(
    ("estimator", "expected_message"),
    [
        (LogisticRegression, "not an SVM"),
        (make_pipeline(svm.SVC()), "last step"),
        (svm.LinearSVC(penalty="l1"), "l2"),
    ],
)
def test_unsupported_estimator_raises(estimator, expected_message):
    with pytest.raises(InputError, match=expected_message):
        InProcessClient(estimator)

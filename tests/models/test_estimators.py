"""Each kind of fitted estimator passes verification, and fails after its attributes are corrupted."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_diabetes, make_classification
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDOneClassSVM, SGDRegressor
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

import svmqp
from svmqp import InputError, verify_model
from svmqp.core.problem_options import NOT_GIVEN
from tests.support.model_data import get_finding, get_model_status

LIBLINEAR_OPTIONS = {"max_iter": 200_000, "random_state": 0}
SGD_OPTIONS = {"tol": None, "max_iter": 20_000, "average": 400_000, "random_state": 0}
KERNEL_ESTIMATORS = {
    "SVC": SVC(C=3),
    "SVC poly": SVC(kernel="poly", degree=2, coef0=1, gamma="auto", class_weight="balanced"),
    "NuSVC": NuSVC(nu=0.4),
    "SVR": SVR(C=2, epsilon=0.2),
    "NuSVR": NuSVR(nu=0.3, kernel="linear"),
    "OneClassSVM": OneClassSVM(nu=0.3),
}
LINEAR_ESTIMATORS = {
    "LinearSVC": LinearSVC(class_weight="balanced"),
    "LinearSVC hinge": LinearSVC(loss="hinge", intercept_scaling=3, class_weight={7: 2}, **LIBLINEAR_OPTIONS),
    "LinearSVC no bias": LinearSVC(dual=True, fit_intercept=False, **LIBLINEAR_OPTIONS),
    "LinearSVR": LinearSVR(epsilon=0.1, **LIBLINEAR_OPTIONS),
    "LinearSVR squared": LinearSVR(loss="squared_epsilon_insensitive"),
}
ESTIMATORS = KERNEL_ESTIMATORS | LINEAR_ESTIMATORS
# An estimator, and the field of the sample data that is its target.
SGD_ESTIMATORS = {
    "hinge": (SGDClassifier(alpha=0.03, class_weight={3: 2}, **SGD_OPTIONS), "binary_labels"),
    "squared hinge": (
        SGDClassifier(
            "squared_hinge", alpha=0.3, class_weight="balanced", fit_intercept=False, **SGD_OPTIONS
        ),
        "multiclass_labels",
    ),
    "epsilon": (SGDRegressor("epsilon_insensitive", alpha=0.3, epsilon=0.2, **SGD_OPTIONS), "targets"),
    "squared epsilon": (SGDRegressor("squared_epsilon_insensitive", alpha=0.3, **SGD_OPTIONS), "targets"),
    "one-class": (SGDOneClassSVM(nu=0.33, **SGD_OPTIONS), None),
}
INPUT_CONVERSIONS = {"dense": np.array, "sparse": sparse.csr_array, "float32": lambda X: X.astype(np.float32)}
SAMPLE_WEIGHTS = np.arange(80) % 4 / 2
SVMQP_ESTIMATORS = [
    ("SVC", "multiclass_labels"),
    ("NuSVC", "multiclass_labels"),
    ("SVR", "targets"),
    ("NuSVR", "targets"),
    ("OneClassSVM", "targets"),
]


def fit_estimator(name, sample_data, input_form="dense", sample_weight=None):
    """Return a fitted copy of the entry `name` of ESTIMATORS, with its X and y."""
    estimator = clone(ESTIMATORS[name])
    X, y = sample_data.select("binary_labels" if is_classifier(estimator) else "targets")
    X = INPUT_CONVERSIONS[input_form](X)
    return estimator.fit(X, y, sample_weight=sample_weight), X, y


def count_shared_letters(first_texts, second_texts):
    return np.array([[len(set(a) & set(b)) for b in second_texts] for a in first_texts], dtype=float)


@pytest.fixture(scope="module")
def large_fit():
    """An SVC with so many support vectors that its output is checked on a sample of the rows."""
    random = np.random.default_rng(0)
    X = random.normal(size=(1600, 6))
    y = random.integers(2, size=1600)
    return SVC(gamma=30).fit(X, y), X, y


@pytest.fixture
def dataframe_fit(sample_data):
    X = pd.DataFrame(sample_data.X, columns=list("abcd"), index=np.arange(80)[::-1])
    class_names = {5: "fig", 2: "pear", 9: "apple", 4: "lime"}
    y = pd.Series(sample_data.multiclass_labels, index=X.index).map(class_names)
    return SVC(class_weight={"fig": 3}).fit(X, y), X, y


@pytest.fixture(params=["precomputed", laplacian_kernel], ids=["precomputed", "callable"])
def gram_kernel(request):
    return request.param


@pytest.fixture(params=["binary_labels", "multiclass_labels"])
def gram_fit(request, gram_kernel, sample_data):
    X, y = sample_data.select(request.param)
    if gram_kernel == "precomputed":
        X = laplacian_kernel(X)
    return SVC(kernel=gram_kernel).fit(X, y), X, y


@pytest.fixture(scope="module", params=SGD_ESTIMATORS)
def sgd_fit(request, sample_data):
    estimator, target_name = SGD_ESTIMATORS[request.param]
    if target_name is None:
        # With data around the origin, the linear one-class optimum is w = 0.
        X = sample_data.X + 1
        y = None
    else:
        X, y = sample_data.select(target_name)
    weights = 1 + np.arange(80) % 2
    return clone(estimator).fit(X, y, sample_weight=weights), X, y, weights


@pytest.fixture(params=[np.float64, np.float32])
def onedal_dtype(request):
    return request.param


@pytest.fixture(
    params=[
        ("SVC", "binary_labels"),
        ("SVC", "multiclass_labels"),
        ("NuSVC", "binary_labels"),
        ("SVR", "targets"),
        ("NuSVR", "targets"),
    ],
    ids="-".join,
)
def onedal_fit(request, onedal_dtype, sample_data):
    svm = pytest.importorskip("sklearnex.svm", reason="scikit-learn-intelex is not installed")
    name, target_name = request.param
    X, y = sample_data.select(target_name)
    X = X.astype(onedal_dtype)
    return getattr(svm, name)().fit(X, y), X, y


@pytest.mark.parametrize("input_form", INPUT_CONVERSIONS)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator_unmodified_passes(name, input_form, sample_data):
    assert get_model_status(*fit_estimator(name, sample_data, input_form)) == "pass"


@pytest.mark.parametrize("name", ESTIMATORS)
def test_weighted_estimator_with_weights_passes(name, sample_data):
    estimator, X, y = fit_estimator(name, sample_data, sample_weight=SAMPLE_WEIGHTS)

    assert get_model_status(estimator, X, y, SAMPLE_WEIGHTS) == "pass"


@pytest.mark.parametrize("name", ESTIMATORS)
def test_weighted_estimator_without_weights_fails(name, sample_data):
    assert get_model_status(*fit_estimator(name, sample_data, sample_weight=SAMPLE_WEIGHTS)) == "fail"


@pytest.mark.parametrize("input_form", INPUT_CONVERSIONS)
@pytest.mark.parametrize("name", LINEAR_ESTIMATORS)
def test_linear_estimator_with_scaled_coef_fails(name, input_form, sample_data):
    estimator, X, y = fit_estimator(name, sample_data, input_form)

    estimator.coef_ = estimator.coef_ * 1.3

    assert get_model_status(estimator, X, y) == "fail"


@pytest.mark.parametrize("input_form", INPUT_CONVERSIONS)
@pytest.mark.parametrize("name", KERNEL_ESTIMATORS)
def test_kernel_estimator_with_shifted_intercept_fails(name, input_form, sample_data):
    estimator, X, y = fit_estimator(name, sample_data, input_form)

    estimator.intercept_ = estimator.intercept_ + 0.05
    # The private copy of a binary classifier has the opposite sign.
    estimator._intercept_ = estimator._intercept_ + (-0.05 if is_classifier(estimator) else 0.05)

    assert get_model_status(estimator, X, y) == "fail"


@pytest.mark.parametrize("attribute", ["_intercept_", "_dual_coef_"])
def test_estimator_with_changed_private_copy_fails_decision_values(attribute, sample_data):
    X, y = sample_data.select("binary_labels")
    estimator = SVC().fit(X, y)
    setattr(estimator, attribute, getattr(estimator, attribute) * 1.2)

    report = verify_model(estimator, X, y)

    assert report.status == "fail"
    assert report.findings[0].id == "decision-values"
    assert report.findings[0].cause == "wrong"


def test_large_estimator_is_checked_on_sample(large_fit):
    report = verify_model(*large_fit)

    assert report.status == "pass"
    assert "a sample of" in get_finding(report, "decision-values").message
    assert get_finding(report, "labels").figures["checked"] < 250


def test_large_estimator_with_one_changed_private_coefficient_names_row(large_fit, monkeypatch):
    estimator, X, y = large_fit
    monkeypatch.setattr(estimator, "_dual_coef_", estimator._dual_coef_.copy())

    estimator._dual_coef_[0, 777] /= 2

    assert verify_model(estimator, X, y).findings[0].rows == (estimator.support_[777],)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimator_at_max_iter_is_unconverged(sample_data):
    X, y = sample_data.select("binary_labels")

    report = verify_model(SVC(max_iter=5).fit(X, y), X, y)

    assert report.status == "fail"
    assert report.findings[0].cause == "unconverged"


@pytest.mark.parametrize(
    ("options", "expected_status"),
    [
        ({"C": 1, "gamma": 0.5, "kernel": "rbf"}, "pass"),
        ({"C": 2}, "fail"),
        ({"tol": 1e-6}, "fail"),
        ({"gamma": 0.5001}, "fail"),
        ({"kernel": "linear"}, "fail"),
        ({"class_weight": {3: 2}}, "fail"),
    ],
)
def test_option_overrides_estimator_parameter(options, expected_status, sample_data):
    X, y = sample_data.select("binary_labels")

    assert get_model_status(SVC(gamma=0.5, tol=0.015).fit(X, y), X, y, **options) == expected_status


def test_tol_option_overrides_invalid_estimator_tol(sample_data):
    X, y = sample_data.select("binary_labels")
    estimator = SVC().fit(X, y)

    estimator.tol = None

    assert get_model_status(estimator, X, y, tol=1e-3) == "pass"


def test_estimator_with_named_classes_names_parts(dataframe_fit):
    assert verify_model(*dataframe_fit).parts[0].subject == "'apple' vs 'fig'"


def test_estimator_with_categorical_labels_passes(dataframe_fit):
    estimator, X, y = dataframe_fit

    assert get_model_status(estimator, X, y.astype("category")) == "pass"


def test_estimator_fitted_on_dataframe_with_lists_passes(dataframe_fit):
    estimator, X, y = dataframe_fit

    assert get_model_status(estimator, X.values.tolist(), list(y)) == "pass"


def test_estimator_with_reordered_columns_is_rejected(dataframe_fit):
    estimator, X, y = dataframe_fit

    with pytest.raises(InputError, match="fitted on the columns"):
        verify_model(estimator, X[list("bacd")], y)


def test_gram_kernel_estimator_unmodified_passes(gram_fit):
    assert get_model_status(*gram_fit) == "pass"


def test_gram_kernel_estimator_has_test_score(gram_fit):
    estimator, X, y = gram_fit

    report = verify_model(estimator, X, y, X_test=X[:30], y_test=y[:30])

    assert report.status == "pass"
    assert report.figures["test_score"] == estimator.score(X[:30], y[:30])


def test_gram_kernel_estimator_with_other_c_fails(gram_fit):
    estimator, X, y = gram_fit

    assert get_model_status(estimator.set_params(C=0.5), X, y) == "fail"


def test_callable_kernel_on_texts_passes():
    X = ["abc", "abd", "xyz", "xyb", "acd", "wxz"]
    y = [0, 0, 1, 1, 0, 1]

    assert get_model_status(SVC(kernel=count_shared_letters).fit(X, y), X, y) == "pass"


def test_nu_svc_with_class_weights_fails_with_hint(sample_data):
    X, y = sample_data.select("binary_labels")

    report = verify_model(NuSVC(nu=0.3, class_weight={3: 2}).fit(X, y), X, y, diagnose=False)

    assert report.status == "fail"
    assert "ignores it" in report.findings[0].figures["advice"]


def test_nu_svc_with_class_weights_solves_unweighted_problem(sample_data):
    X, y = sample_data.select("binary_labels")

    assert get_model_status(NuSVC(nu=0.3, class_weight={3: 2}).fit(X, y), X, y, class_weight={}) == "pass"


@pytest.mark.parametrize(
    ("class_weight", "expected_status"),
    [(NOT_GIVEN, "pass"), ({1: 1, 2: 10}, "pass"), ({}, "fail"), (None, "fail")],
)
@pytest.mark.parametrize("estimator_type", [SVC, LinearSVC])
def test_class_weights_of_string_labels_are_read(estimator_type, class_weight, expected_status, sample_data):
    X = sample_data.X
    y = np.where(sample_data.binary_labels == 3, "1", "2")
    estimator = estimator_type(class_weight={"1": 1, "2": 10}).fit(X, y)

    assert get_model_status(estimator, X, y, class_weight=class_weight) == expected_status


@pytest.mark.parametrize("class_weight", [NOT_GIVEN, "balanced"])
@pytest.mark.parametrize("estimator_type", [SVC, LinearSVC])
def test_balanced_class_weights_with_sample_weights_pass(estimator_type, class_weight, sample_data):
    X = sample_data.X
    y = np.where(sample_data.binary_labels == 3, "1", "2")
    weights = np.where(y == "1", 4, 1)
    estimator = estimator_type(class_weight="balanced").fit(X, y, weights)

    assert get_model_status(estimator, X, y, weights, class_weight=class_weight) == "pass"


def test_sgd_estimator_after_many_epochs_passes(sgd_fit):
    assert get_model_status(*sgd_fit) == "pass"


def test_sgd_estimator_with_other_parameter_fails(sgd_fit):
    options = {"nu": 0.6} if isinstance(sgd_fit[0], SGDOneClassSVM) else {"C": 0.002}

    assert get_model_status(*sgd_fit, **options) == "fail"


def test_sgd_estimator_after_one_epoch_is_unconverged(sgd_fit):
    estimator, X, y, weights = sgd_fit

    estimator = clone(estimator).set_params(max_iter=1, average=False).fit(X, y, sample_weight=weights)

    assert verify_model(estimator, X, y, weights).findings[0].cause == "unconverged"


def test_newton_solver_on_imbalanced_classes_with_other_c_fails():
    # LIBLINEAR multiplies the tolerance by the smaller class's share. Without that factor this would pass.
    X, y = make_classification(5000, 20, weights=[0.99], flip_y=0, random_state=0)

    assert get_model_status(LinearSVC(C=0.2).fit(X, y), X, y, C=1) == "fail"


@pytest.mark.parametrize("estimator_type", [SVC, svmqp.SVC])
def test_estimator_with_reversed_rows_passes(estimator_type, sample_data):
    X, y = sample_data.select("multiclass_labels")

    assert get_model_status(estimator_type().fit(X, y), X[::-1], y[::-1]) == "pass"


@pytest.mark.parametrize(
    ("change", "expected_evidence"),
    [
        (lambda X, y: (X[:70], y[:70]), "it had 80 rows"),
        (lambda X, y: (X[:, :3], y), "it had 4 features"),
        (lambda X, y: (X * 1.01, y), "matches a row of the data"),
        (lambda X, y: (X, y + 1), "the model has the classes"),
    ],
)
def test_estimator_with_other_data_is_rejected(change, expected_evidence, sample_data):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match=f"not the data that the model was trained on.*{expected_evidence}"):
        verify_model(SVC().fit(X, y), *change(X, y))


@pytest.mark.parametrize(
    ("estimator", "expected_message"),
    [
        (LinearSVC(penalty="l1"), "L1 penalty"),
        (LinearSVC(multi_class="crammer_singer", tol=0.1), "Crammer-Singer"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "LogisticRegression"),
        (GridSearchCV(SVC(), {"C": [1]}, cv=2, refit=False), "refit"),
        (SGDClassifier("log_loss"), "log_loss"),
        (SGDClassifier(penalty="elasticnet"), "penalty"),
        (SGDClassifier(early_stopping=True), "early_stopping"),
    ],
)
def test_unsupported_estimator_error_names_cause(estimator, expected_message, sample_data):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match=expected_message):
        verify_model(clone(estimator).fit(X, y), X, y)


@pytest.mark.parametrize("model", [SVC(), make_pipeline(StandardScaler(), SVC()), SVC])
def test_unfitted_estimator_is_rejected(model, sample_data):
    with pytest.raises(InputError, match="fitted"):
        verify_model(model, *sample_data.select("binary_labels"))


@pytest.mark.parametrize(("intercept_shift", "expected_status"), [(0, "pass"), (0.05, "fail")])
@pytest.mark.parametrize(("name", "target_name"), SVMQP_ESTIMATORS)
def test_svmqp_estimator_is_verified(name, target_name, intercept_shift, expected_status, sample_data):
    X, y = sample_data.select(target_name)
    estimator = getattr(svmqp, name)().fit(X, y, SAMPLE_WEIGHTS)

    estimator.intercept_ = estimator.intercept_ + intercept_shift

    assert get_model_status(estimator, X, y, SAMPLE_WEIGHTS) == expected_status


def test_onedal_estimator_unmodified_passes(onedal_fit):
    assert get_model_status(*onedal_fit) == "pass"


def test_onedal_estimator_with_other_parameter_fails(onedal_fit):
    options = {"nu": 0.4} if type(onedal_fit[0]).__name__.startswith("Nu") else {"C": 1.1}

    assert get_model_status(*onedal_fit, **options) == "fail"


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_estimator_without_support_vectors_passes(convert, sample_data):
    X = convert(sample_data.X)
    y = sample_data.targets

    assert get_model_status(SVR(epsilon=100).fit(X, y), X, y) == "pass"


def test_estimator_with_nan_coefficient_fails(sample_data):
    X, y = sample_data.select("multiclass_labels")
    estimator = SVC().fit(X, y)

    estimator.dual_coef_[0, 0] = np.nan

    assert get_model_status(estimator, X, y) == "fail"


def test_loose_tolerance_is_not_diagnosed_as_smaller_c():
    X, y = load_diabetes(return_X_y=True, scaled=False)

    report = verify_model(LinearSVR(loss="squared_epsilon_insensitive", dual=False).fit(X, y), X, y)

    assert report.findings[0].cause == "tolerance"
    assert not [finding for finding in report.findings if finding.id.startswith("diagnosis")]

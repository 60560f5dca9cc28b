"""An option that is given overrides the model's value, in `verify_model` and `compare`."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

import svmqp
from svmqp import InputError, verify_model

GENERATOR = np.random.default_rng(0)
X = 3 * GENERATOR.normal(size=(50, 3))
Y = (X[:, 0] + 2 * GENERATOR.normal(size=50) > 2.5).astype(int)
WEIGHTS = np.where(np.abs(X[:, 1]) > 3, 5.0, 1.0)


def get_status(model, *arguments, **options):
    return verify_model(model, X, Y, *arguments, diagnose=False, **options).status


@pytest.mark.parametrize(
    "model",
    [
        SVC(class_weight="balanced"),
        LinearSVC(class_weight={1: 5}),
        make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
    ],
    ids=["kernel", "linear", "pipeline"],
)
def test_verify_model_class_weight_none_overrides_model(model):
    model.fit(X, Y)

    assert get_status(model) == "pass"
    assert get_status(model, class_weight=None) == "fail"


@pytest.mark.parametrize("model", [SVC(), SVR()])
def test_verify_model_class_weight_none_passes_unweighted_model(model):
    assert get_status(model.fit(X, Y), class_weight=None) == "pass"


def test_compare_class_weight_none_overrides_models():
    models = [SVC(class_weight="balanced").fit(X, Y), SVC().fit(X, Y)]

    report = svmqp.compare(X, Y, *models, class_weight=None, diagnose=False)

    assert [part.status for part in report.parts] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (SVR(epsilon=0.3), {"epsilon": 0}),
        (SVC(kernel="poly", coef0=1), {"coef0": 0}),
        (LinearSVC(), {"bias": "none"}),
        (LinearSVC(), {"loss": "linear"}),
    ],
)
def test_verify_model_zero_or_default_option_overrides_model(model, options):
    assert get_status(model.fit(X, Y), **options) == "fail"


@pytest.mark.parametrize("fitted_gamma", ["scale", "auto"])
@pytest.mark.parametrize("given_gamma", ["scale", "auto"])
def test_verify_model_named_gamma_passes_only_if_fitted_with_it(fitted_gamma, given_gamma):
    status = get_status(SVC(gamma=fitted_gamma).fit(X, Y), gamma=given_gamma)

    assert status == ("pass" if fitted_gamma == given_gamma else "fail")


@pytest.mark.filterwarnings("ignore:.*gamma='scale'")
@pytest.mark.parametrize("estimator_class", [SVC, svmqp.SVC])
def test_verify_model_gamma_scale_with_weights_has_estimator_definition(estimator_class):
    model = estimator_class().fit(X, Y, WEIGHTS)

    assert get_status(model, WEIGHTS, gamma="scale") == "pass"


def test_verify_model_gamma_scale_uses_transformed_rows():
    model = make_pipeline(StandardScaler(), SVC()).fit(X, Y)

    assert get_status(model, gamma="scale") == "pass"


def test_verify_model_gamma_scale_with_sparse_rows_passes():
    rows = sparse.csr_array(X * (X > 0))

    assert verify_model(SVC().fit(rows, Y), rows, Y, gamma="scale").status == "pass"


def test_verify_model_unknown_gamma_name_raises():
    with pytest.raises(InputError, match="gamma"):
        get_status(SVC().fit(X, Y), gamma="median")

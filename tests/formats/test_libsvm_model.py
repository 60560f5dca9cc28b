"""The LIBSVM writer stores a `DecisionModel` so that reading it gives the same functions."""

import numpy as np
import pytest
from sklearn.svm import SVC

from svmqp import kernels
from svmqp.core.libsvm_layout import build_kernel_model, build_linear_model, pack_dual_coef
from svmqp.formats.libsvm_model import write_libsvm_model
from svmqp.formats.models import read_model
from tests.support.model_data import make_sample_data

SAMPLE_DATA = make_sample_data()
TARGET_NAMES = ["binary_labels", "multiclass_labels"]


def fit_model(target_name):
    """Return a fitted SVC, and the model that is built from its attributes."""
    estimator = SVC(gamma=0.5, decision_function_shape="ovo").fit(*SAMPLE_DATA.select(target_name))
    model = build_kernel_model(
        "c-svc",
        kernels.RBF(0.5),
        estimator.support_vectors_,
        estimator.dual_coef_,
        estimator.intercept_,
        estimator.classes_.tolist(),
        estimator.n_support_.tolist(),
    )
    return estimator, model


@pytest.mark.parametrize("target_name", TARGET_NAMES)
def test_pack_dual_coef_inverts_build_kernel_model(target_name):
    estimator, model = fit_model(target_name)

    assert np.array_equal(pack_dual_coef(model), estimator.dual_coef_)


@pytest.mark.parametrize("target_name", TARGET_NAMES)
def test_written_model_has_estimator_values_and_labels(target_name, tmp_path):
    estimator, model = fit_model(target_name)
    X = SAMPLE_DATA.X

    write_libsvm_model(tmp_path / "model", model)

    stored_model = read_model(tmp_path / "model")
    assert stored_model.decision_function(X).ravel() == pytest.approx(estimator.decision_function(X).ravel())
    assert np.array_equal(stored_model.predict(X), estimator.predict(X))


@pytest.mark.parametrize("target_name", TARGET_NAMES)
def test_rewritten_model_file_is_identical(target_name, tmp_path):
    write_libsvm_model(tmp_path / "first", fit_model(target_name)[1])

    write_libsvm_model(tmp_path / "second", read_model(tmp_path / "first"))

    assert (tmp_path / "second").read_text() == (tmp_path / "first").read_text()


def test_linear_model_with_string_labels_is_written_with_positions(tmp_path):
    w = np.array([[1.0, 0], [0, 2], [3, 4]])
    model = build_linear_model("c-svc", w, np.array([0.5, 0, -1]), ["a", "b", "c"])

    label_numbers = write_libsvm_model(tmp_path / "model", model)

    assert label_numbers == {"a": 0, "b": 1, "c": 2}
    assert read_model(tmp_path / "model").decision_function([[1, 1]]).tolist() == [[1.5, 2, 6]]

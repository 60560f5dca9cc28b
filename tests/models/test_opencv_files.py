"""Model files that OpenCV wrote pass verification, and fail after they are corrupted."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

from svmqp import InputError, verify_model
from svmqp.formats.models import read_model
from tests.support.model_data import get_model_status
from tests.support.model_files import perturb_number

SUFFIXES = ["yml", "xml", "json"]
KERNELS = ["LINEAR", "RBF", "POLY"]
# OpenCV's SVM type, the field of the sample data that is the target, and the arguments of its setters.
MODELS = [
    ("C_SVC", "binary_labels", {"C": 2, "ClassWeights": np.array([1.0, 3.0])}),
    ("C_SVC", "multiclass_labels", {"C": 2}),
    ("NU_SVC", "binary_labels", {"Nu": 0.6}),
    ("ONE_CLASS", "binary_labels", {"Nu": 0.25}),
    ("EPS_SVR", "targets", {"C": 2, "P": 0.2}),
    ("NU_SVR", "targets", {"C": 1, "Nu": 0.4}),
]
# Written by OpenCV 4.14, whose matrices have `rows` and `cols`, as OpenCV 3's do. OpenCV 5's have `sizes`.
OPENCV4_DIRECTORY = Path(__file__).parent / "opencv4"
OPENCV4_X = [[0, 1], [1, 0], [2, 2.5], [3, 1]]
OPENCV4_Y = [1, 2, 3, 3]


def select_training_data(sample_data, svm_type, target_name):
    X, y = sample_data.select(target_name)
    if svm_type == "ONE_CLASS":
        # With data around the origin, the linear one-class optimum is w = 0.
        return X + 1, y
    return X, y


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("svm_type", "target_name", "parameters"), MODELS)
def test_opencv_file_unmodified_passes(
    svm_type, target_name, parameters, kernel, suffix, sample_data, train_opencv
):
    X, y = select_training_data(sample_data, svm_type, target_name)

    assert get_model_status(train_opencv(X, y, svm_type, kernel, suffix, **parameters), X, y) == "pass"


@pytest.mark.parametrize(("kernel", "suffix"), list(zip(KERNELS, SUFFIXES, strict=True)))
@pytest.mark.parametrize(("svm_type", "target_name", "parameters"), MODELS)
def test_opencv_file_with_changed_rho_fails(
    svm_type, target_name, parameters, kernel, suffix, sample_data, train_opencv
):
    X, y = select_training_data(sample_data, svm_type, target_name)
    path = train_opencv(X, y, svm_type, kernel, suffix, **parameters)

    perturb_number(path, r"rho\W+?(?=[-\d])", lambda rho: repr(rho * 1.5 + 0.5))

    assert get_model_status(path, X, y) == "fail"


@pytest.mark.parametrize("kernel", KERNELS)
def test_opencv_file_compressed_passes(kernel, sample_data, train_opencv):
    X, y = sample_data.select("targets")

    assert get_model_status(train_opencv(X, y, "EPS_SVR", kernel, "yml.gz", C=2, P=0.2), X, y) == "pass"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_read_model_opencv_classifier_predicts_as_opencv(suffix, sample_data, train_opencv):
    X, y = sample_data.select("multiclass_labels")
    path = train_opencv(X, y, "C_SVC", "RBF", suffix)
    svm = pytest.importorskip("cv2").ml.SVM_load(str(path))

    expected_labels = svm.predict(X.astype(np.float32))[1].ravel()

    assert read_model(path).predict(X).tolist() == expected_labels.tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_read_model_opencv4_file_has_labels_and_class_weights(suffix):
    model = read_model(OPENCV4_DIRECTORY / f"c_svc.{suffix}")

    assert model.labels == (1, 2, 3)
    assert model.class_weights.tolist() == [1, 2, 3]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_opencv4_file_unmodified_passes(suffix):
    assert get_model_status(OPENCV4_DIRECTORY / f"c_svc.{suffix}", OPENCV4_X, OPENCV4_Y) == "pass"


def test_opencv_nu_svr_with_large_c_fails_with_hint(sample_data, train_opencv):
    X, y = sample_data.select("targets")

    report = verify_model(train_opencv(X, y, "NU_SVR", C=10, Nu=0.4), X, y, diagnose=False)

    assert report.status == "fail"
    assert "only for C = 1" in report.findings[0].figures["advice"]


def test_opencv_file_at_iteration_limit_is_unconverged(sample_data, train_opencv):
    X, y = sample_data.select("binary_labels")

    report = verify_model(train_opencv(X, y, "C_SVC", max_iterations=5), X, y, diagnose=False)

    assert report.status == "fail"
    assert report.findings[0].cause == "unconverged"


def test_opencv_file_with_chi2_kernel_is_rejected(sample_data, train_opencv):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="CHI2"):
        verify_model(train_opencv(abs(X), y, "C_SVC", "CHI2"), X, y)


def test_opencv_file_with_current_sigmoid_is_undecided(sample_data, train_opencv):
    X, y = sample_data.select("binary_labels")

    assert get_model_status(train_opencv(X, y, "C_SVC", "SIGMOID", Gamma=0.1, Coef0=0), X, y) == "undecided"


def test_opencv_file_with_negated_sigmoid_is_rejected(sample_data, tmp_path):
    X, y = sample_data.select("binary_labels")
    estimator = SVC(kernel="precomputed", tol=1e-5).fit(-np.tanh(0.1 * X @ X.T), y)
    vector_count = len(estimator.support_)
    fields = {
        "svmType": "C_SVC",
        "type": "SIGMOID",
        "gamma": 0.1,
        "coef0": 0,
        "C": 1,
        "epsilon": 1e-4,
        "var_count": 4,
        "class_count": 2,
        "class_labels": [3, 7],
        "sv_total": vector_count,
        "support_vectors": X[estimator.support_].tolist(),
        "sv_count": vector_count,
        "rho": estimator.intercept_[0],
        "alpha": (-estimator.dual_coef_[0]).tolist(),
        "index": list(range(vector_count)),
    }
    path = tmp_path / "model.json"
    path.write_text(json.dumps({"opencv_ml_svm": fields}, sort_keys=True))

    with pytest.raises(InputError, match="until early 2019"):
        verify_model(path, X, y)


def test_opencv_object_untrained_is_rejected(sample_data):
    svm = pytest.importorskip("cv2").ml.SVM_create()

    with pytest.raises(InputError, match="not trained"):
        verify_model(svm, *sample_data.select("binary_labels"))

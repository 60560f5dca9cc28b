"""A fitted estimator as a LIBSVM model and as an estimator of scikit-learn."""

import pickle
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.datasets import dump_svmlight_file

import svmqp
from svmqp import InputError, kernels
from svmqp.estimators import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

GENERATOR = np.random.default_rng(0)
X, X_TEST = GENERATOR.normal(size=(2, 60, 3)).round(3)
ALL_ROWS = np.vstack([X, X_TEST])
LABELS = 3 * (X @ GENERATOR.normal(size=(3, 4)) + GENERATOR.normal(size=(60, 4))).argmax(axis=1) - 2
STRING_LABELS = np.where(LABELS > 1, "yes", "no")
TARGETS = np.sin(X[:, 0]) + X[:, 1]
CASES = [
    (SVC(), STRING_LABELS),
    (SVC(kernel="poly", coef0=1, degree=2), LABELS),
    (SVC(kernel="linear", class_weight="balanced"), LABELS),
    (NuSVC(nu=0.2), LABELS),
    (SVR(), TARGETS),
    (NuSVR(kernel="linear"), TARGETS),
    (OneClassSVM(nu=0.21), None),
    (LinearSVC(), LABELS),
    (LinearSVC(fit_intercept=False), STRING_LABELS),
    (LinearSVR(), TARGETS),
]
each_estimator = pytest.mark.parametrize(
    ("estimator", "y"), CASES, ids=[repr(estimator) for estimator, _ in CASES]
)
each_matrix_type = pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_array])


@pytest.fixture
def run_svm_predict(tmp_path):
    """A function that exports an estimator, and returns what svm-predict predicts for some rows."""
    if not shutil.which("svm-predict"):
        pytest.skip("svm-predict is not installed")

    def predict_rows(estimator, rows, zero_based=False):
        number_by_label = estimator.write_libsvm(tmp_path / "model")
        dump_svmlight_file(rows, np.zeros(len(rows)), str(tmp_path / "rows"), zero_based=zero_based)
        subprocess.run(["svm-predict", "-q", "rows", "model", "out"], cwd=tmp_path, check=True)
        predictions = np.loadtxt(tmp_path / "out")
        if not number_by_label:
            return predictions
        label_by_number = {number: label for label, number in number_by_label.items()}
        return np.array([label_by_number[number] for number in predictions])

    return predict_rows


def assert_same_predictions(estimator, predictions, rows=ALL_ROWS, atol=1e-9):
    if is_regressor(estimator):
        assert_allclose(np.ravel(predictions), estimator.predict(rows), atol=atol)
    else:
        assert_array_equal(np.ravel(predictions), estimator.predict(rows))


@each_matrix_type
@each_estimator
def test_write_libsvm_after_unpickling_keeps_predictions(estimator, y, matrix_type, run_svm_predict):
    restored = pickle.loads(pickle.dumps(clone(estimator).fit(matrix_type(X), y)))

    assert_same_predictions(restored, run_svm_predict(restored, ALL_ROWS))


def test_write_libsvm_precomputed_kernel_keeps_predictions(run_svm_predict):
    estimator = SVC(kernel="precomputed").fit(X @ X.T, LABELS)
    kernel_rows = ALL_ROWS @ X.T
    rows_with_serial_numbers = np.column_stack([np.ones(len(ALL_ROWS)), kernel_rows])

    predictions = run_svm_predict(estimator, rows_with_serial_numbers, zero_based=True)

    assert_same_predictions(estimator, predictions, kernel_rows)


@pytest.mark.parametrize("estimator_class", [SVC, LinearSVC])
@pytest.mark.parametrize("zero_weight_labels", [[1], [1, 4]])
def test_write_libsvm_zero_weight_class_keeps_predictions(
    estimator_class, zero_weight_labels, run_svm_predict
):
    estimator = estimator_class().fit(X, LABELS, ~np.isin(LABELS, zero_weight_labels))

    assert_same_predictions(estimator, run_svm_predict(estimator, ALL_ROWS))


@pytest.mark.parametrize(("C", "expected_status"), [(10, "pass"), (1, "fail")])
def test_write_libsvm_model_passes_only_at_fitted_c(tmp_path, C, expected_status):
    SVC(C=10).fit(X, LABELS).write_libsvm(tmp_path / "model")

    assert svmqp.verify_model(tmp_path / "model", X, LABELS, C=C).status == expected_status


@each_matrix_type
@each_estimator
def test_to_sklearn_keeps_outputs_without_svmqp(estimator, y, matrix_type):
    fitted = clone(estimator).fit(matrix_type(X), y)
    rows = matrix_type(ALL_ROWS)

    pickled = pickle.dumps(fitted.to_sklearn())

    exported = pickle.loads(pickled)
    assert b"svmqp" not in pickled
    assert type(exported).__name__ == type(fitted).__name__
    assert_same_predictions(fitted, exported.predict(rows))
    for method in ("decision_function", "score_samples"):
        if hasattr(fitted, method):
            assert_allclose(getattr(exported, method)(rows), getattr(fitted, method)(ALL_ROWS), atol=1e-6)
    assert svmqp.verify_model(exported, X, y).status == "pass"


@pytest.mark.parametrize(
    ("kernel", "rows", "test_rows"),
    [
        (kernels.RBF(0.3), X, ALL_ROWS),
        (lambda A, B: A @ B.T, X, ALL_ROWS),
        ("precomputed", X @ X.T, ALL_ROWS @ X.T),
    ],
    ids=["object", "callable", "precomputed"],
)
def test_to_sklearn_supported_kernel_keeps_decision_values(kernel, rows, test_rows):
    estimator = SVC(kernel=kernel).fit(rows, LABELS)

    values = estimator.to_sklearn().decision_function(test_rows)

    assert_allclose(values, estimator.decision_function(test_rows), atol=1e-9)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@each_estimator
def test_to_sklearn_converts_to_onnx(estimator, y):
    skl2onnx = pytest.importorskip("skl2onnx")
    onnxruntime = pytest.importorskip("onnxruntime")
    fitted = clone(estimator).fit(X, y)
    rows = X_TEST.astype(np.float32)

    graph = skl2onnx.to_onnx(fitted.to_sklearn(), rows).SerializeToString()

    predictions = onnxruntime.InferenceSession(graph).run(None, {"X": rows})[0]
    assert_same_predictions(fitted, predictions, X_TEST, atol=1e-4)


def test_export_linear_model_with_cancellation_uses_w(run_svm_predict):
    rows = np.array([[900000001.0, 2], [800001, 2], [80000003, 3]])
    labels = [0, 0, 1]

    estimator = SVC(kernel="linear", C=10).fit(rows, labels)

    assert_allclose(estimator.coef_, [[0, 2]], atol=1e-6)
    assert run_svm_predict(estimator, rows).tolist() == labels
    assert_allclose(estimator.to_sklearn().decision_function(rows), [-1, -1, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "rows", "y", "expected_message"),
    [
        (SVC(kernel="laplacian"), X, STRING_LABELS, "no laplacian"),
        (
            SVC(C=np.inf, kernel="poly", degree=2, gamma=1, coef0=1),
            1e9 + np.arange(4.0)[:, None],
            [0, 1, 1, 0],
            "too large",
        ),
    ],
    ids=["kernel", "cancellation"],
)
def test_export_unsupported_model_raises(tmp_path, estimator, rows, y, expected_message):
    estimator.fit(rows, y)

    with pytest.raises(InputError, match=expected_message):
        estimator.write_libsvm(tmp_path / "model")
    with pytest.raises(InputError, match=expected_message):
        estimator.to_sklearn()

    assert not list(tmp_path.iterdir())

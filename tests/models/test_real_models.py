"""Models that other people trained: their verdicts, and the predictions that were stored with them."""

import re
from itertools import combinations

import numpy as np
import pytest
from sklearn.svm import SVC, LinearSVC

from svmqp import InputError, verify_model
from svmqp.base.inputs import to_dense
from svmqp.formats import read_bytes, read_data
from svmqp.formats.models import read_model
from svmqp.verification.thresholds import DEFAULT_WITHIN
from tests.support.libsvm_oracle import compute_class_probabilities, compute_kkt_violations

# Paths are relative to the directory of the models.
HEART_DATA = "../small/heart_scale"
FFSVM_PARAMETERS = {
    "csvm": {"C": 1},
    "nusvm": {"nu": 0.5},
    "e_svr": {"C": 1, "epsilon": 0.1},
    "nu_svr": {"C": 1, "nu": 0.5},
}
FFSVM_CASES = [
    (f"libsvm_ffsvm/{layout}/m_{svm_type}_{kernel}.libsvm", f"libsvm_ffsvm/{layout}/problem.in", parameters)
    for layout in ("dense", "sparse")
    for svm_type, parameters in FFSVM_PARAMETERS.items()
    for kernel in ("linear", "poly", "rbf", "rbf_prob", "sigmoid")
]
SVMLIGHT_C = 1.00670015


@pytest.fixture(scope="module")
def model_directory(shared):
    return shared / "data" / "models"


@pytest.mark.parametrize(
    ("model_name", "data_name", "predictions_name"),
    [
        ("libsvm_heart/heart_scale.model", HEART_DATA, "libsvm_heart/heart_scale_out"),
        ("libsvm_bob/heart.svmmodel", HEART_DATA, "libsvm_bob/heart.out"),
        ("libsvm_bob/iris.svmmodel", "libsvm_bob/iris.svmdata", "libsvm_bob/iris.out"),
        (
            "libsvm_java317/svmguide1.model.xz",
            "../bench/svmguide1.t.libsvm.xz",
            "libsvm_java317/svmguide1.predict",
        ),
        *((model_name, data_name, f"{model_name}-predicted") for model_name, data_name, _ in FFSVM_CASES),
    ],
)
def test_libsvm_model_reproduces_stored_predictions(model_name, data_name, predictions_name, model_directory):
    model_path = model_directory / model_name
    predictions_path = model_directory / predictions_name
    model = read_model(model_path)
    X = read_data(model_directory / data_name).X

    if predictions_path.read_text().startswith("labels"):
        probabilities = compute_class_probabilities(model_path, model.decision_function(X), len(model.labels))
        # LIBSVM stops its own coupling at an error of 0.005 / classes in the optimality condition.
        assert probabilities == pytest.approx(np.loadtxt(predictions_path, skiprows=1)[:, 1:], abs=0.005)
    else:
        assert model.predict(X) == pytest.approx(np.loadtxt(predictions_path), rel=5e-6)


def test_svmlight_model_reproduces_stored_predictions(model_directory):
    X = read_data(model_directory / "svmlight/example3.test.dat").X

    predictions = read_model(model_directory / "svmlight/example3.model").predict(X)

    assert predictions == pytest.approx(
        np.loadtxt(model_directory / "svmlight/example3.predictions"), rel=1e-7
    )


def assert_status_matches_violation(report, violation, model_path, X):
    is_nu_svc = "nusvm" in model_path.name
    if report.status == "pass":
        assert violation <= (report.figures["allowed"] if is_nu_svc else 0.0011)
    elif report.status == "fail":
        # LIBSVM's nu-SVC stops before it divides by the margin, and these margins are tiny.
        assert is_nu_svc
        assert report.findings[0].cause == "tolerance"
        assert violation > 0.02
    else:
        assert "sigmoid" in model_path.name
        gram = read_model(model_path).parameters["kernel"](X)
        assert np.linalg.eigvalsh(gram)[0] < 0


@pytest.mark.parametrize(
    ("model_name", "data_name", "parameters"),
    [
        ("libsvm_heart/heart_scale.model", HEART_DATA, {"C": 1}),
        ("libsvm_bob/heart.svmmodel", HEART_DATA, {"C": 1}),
        ("libsvm_bob/heart_no_probs.svmmodel", HEART_DATA, {"C": 1}),
        ("libsvm_bob/heart_one_class.svmmodel", HEART_DATA, {"nu": 0.5}),
        ("libsvm_bob/iris.svmmodel", "libsvm_bob/iris.svmdata", {"C": 1}),
        ("libsvm_java317/svmguide1.model.xz", "../bench/svmguide1.libsvm.xz", {"C": 1}),
        *FFSVM_CASES,
    ],
)
def test_libsvm_verdict_agrees_with_independent_kkt_check(
    model_name, data_name, parameters, model_directory, tmp_path
):
    model_path = model_directory / model_name
    dataset = read_data(model_directory / data_name)
    rows = dataset.y > 0 if "one_class" in model_name else slice(None)
    X = to_dense(dataset.X)[rows]
    y = dataset.y[rows]
    uncompressed_path = tmp_path / "model"
    uncompressed_path.write_bytes(read_bytes(model_path))
    violations = compute_kkt_violations(uncompressed_path, X, y, parameters)

    report = verify_model(model_path, X, y, diagnose=False, **parameters)

    for part, violation in zip(report.parts or [report], violations, strict=True):
        assert_status_matches_violation(part, violation, model_path, X)


@pytest.mark.parametrize("version", [2, 3])
def test_opencv_model_at_iteration_limit_is_unconverged(version, model_directory):
    path = model_directory / f"opencv/digits_hog_v{version}.yml.xz"
    dataset = read_data(model_directory / "opencv/digits_hog.libsvm.xz")
    X = to_dense(dataset.X)
    y = dataset.y

    report = verify_model(path, X, y, diagnose=False)

    assert report.status == "fail"
    assert report.findings[0].cause == "unconverged"
    pair_values = read_model(path).decision_function(X).T
    for part, f, (i, j) in zip(report.parts, pair_values, combinations(range(10), 2), strict=True):
        rows = (y == i) | (y == j)
        # The same problem on features of size 1, solved to convergence.
        converged = SVC(kernel="linear", C=2.67e8, tol=1e-7).fit(X[rows] / 1e4, y[rows] == i)
        error = abs(converged.decision_function(X[rows] / 1e4) - f[rows]).max()
        if part.status == "pass":
            assert error < DEFAULT_WITHIN * abs(f[rows]).max(), part.subject
        else:
            assert error > 1e-3, part.subject


def test_liblinear_model_passes_only_at_trained_c(model_directory):
    dataset = read_data(model_directory / HEART_DATA)
    path = model_directory / "liblinear/heart_scale.s1.model"
    accurate = LinearSVC(fit_intercept=False, tol=1e-10).fit(dataset.X, dataset.y)
    assert abs(accurate.coef_ - np.loadtxt(path, skiprows=6)).max() < 0.005

    assert verify_model(path, dataset, C=1).status == "pass"
    assert verify_model(path, dataset, C=0.01).status == "fail"


@pytest.mark.parametrize("model_name", ["heart_scale.s4_B1.model", "glass.scale.model"])
def test_liblinear_crammer_singer_model_is_refused(model_name, model_directory):
    with pytest.raises(InputError, match="Crammer-Singer"):
        verify_model(model_directory / "liblinear" / model_name, read_data(model_directory / HEART_DATA), C=1)


def test_liblinear_one_class_bias_is_read_exactly(model_directory):
    model = read_model(model_directory / "liblinear/splice_one_class.model")

    assert model.functions[0].bias == -15000.187654292313


def test_svmlight_model_passes_only_at_trained_c(model_directory):
    path = model_directory / "svmlight/example1.model.xz"
    dataset = read_data(model_directory / "../bench/reuters_acq.t.libsvm.xz")
    accurate = SVC(kernel="linear", C=SVMLIGHT_C, tol=1e-6).fit(dataset.X, dataset.y)
    values = read_model(path).decision_function(dataset.X)[:, 0]
    assert values == pytest.approx(accurate.decision_function(dataset.X), abs=0.005)

    assert verify_model(path, dataset, C=SVMLIGHT_C).status == "pass"
    assert verify_model(path, dataset, C=2, diagnose=False).status == "fail"


def test_svmlight_ranking_model_is_refused(model_directory):
    directory = model_directory / "svmlight"

    with pytest.raises(InputError, match="ranking"):
        verify_model(directory / "example3.model", directory / "example3.train.dat", C=1)


def assert_fails_with_worst_rows(report):
    assert report.status == "fail"
    assert len(report.findings[0].rows) > 1


@pytest.mark.parametrize(
    ("data_name", "flags", "parameters"),
    [("phoneme", "-c 10", {"C": 10}), ("abalone", "-s 3 -c 10 -p 0.5", {"C": 10, "epsilon": 0.5})],
)
class TestLibsvmOnRealData:
    @pytest.fixture
    def training_data(self, data_name, shared):
        dataset = read_data(shared / f"data/bench/{data_name}.libsvm.xz")
        return to_dense(dataset.X)[::6], dataset.y[::6]

    def test_default_fit_passes(self, flags, parameters, training_data, train_libsvm):
        path = train_libsvm(*training_data, flags)

        assert verify_model(path, *training_data, **parameters).status == "pass"

    def test_other_parameter_value_fails(self, flags, parameters, training_data, train_libsvm):
        path = train_libsvm(*training_data, flags)

        for name, value in parameters.items():
            changed_parameters = {**parameters, name: 1.2 * value}
            assert_fails_with_worst_rows(
                verify_model(path, *training_data, **changed_parameters, diagnose=False)
            )

    def test_shifted_bias_fails(self, flags, parameters, training_data, train_libsvm):
        path = train_libsvm(*training_data, flags)
        path.write_text(re.sub(r"rho (\S+)", lambda match: f"rho {float(match[1]) + 0.01}", path.read_text()))

        assert_fails_with_worst_rows(verify_model(path, *training_data, **parameters, diagnose=False))

    def test_loose_tolerance_fails(self, flags, parameters, training_data, train_libsvm):
        path = train_libsvm(*training_data, f"{flags} -e 0.05")

        assert_fails_with_worst_rows(verify_model(path, *training_data, **parameters, diagnose=False))

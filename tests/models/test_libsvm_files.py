"""Model files that LIBSVM and its ports wrote pass verification, and fail after they are corrupted."""

import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import svmqp
from svmqp import InputError, verify_model
from tests.support.model_data import get_finding, get_model_status
from tests.support.model_files import perturb_number

# svm-train's flags, the field of the sample data that is the target, and the options that the file omits.
MODELS = [
    ("-c 3", "binary_labels", {"C": 3}),
    ("-c 3 -t 0 -w3 2 -b 1", "binary_labels", {"C": 3, "class_weight": {"3": 2}}),
    ("-t 1 -d 2 -r 1", "multiclass_labels", {"C": 1}),
    ("-s 1 -n 0.4", "multiclass_labels", {"nu": 0.4}),
    ("-s 2 -n 0.3", "binary_labels", {"nu": 0.3}),
    ("-s 3 -c 2 -p 0.2", "targets", {"C": 2, "epsilon": 0.2}),
    ("-s 4 -c 2 -n 0.3", "targets", {"C": 2, "nu": 0.3}),
]
for_each_model = pytest.mark.parametrize(("flags", "target_name", "options"), MODELS)
for_each_parameter = pytest.mark.parametrize(
    ("flags", "target_name", "options", "name"),
    [(*model, name) for model in MODELS for name in model[2] if name != "class_weight"],
)
GRAM_FORMS = ["square", "serial numbers", "file"]


def convert_to_svm_net(path):
    """Rewrite a model as SVM.NET writes it: with upper-case types, and six decimals in every real number."""
    text = re.sub(r"(?<=_type )\w+", lambda match: match[0].upper().replace("NOMIAL", ""), path.read_text())
    lines = []
    for line in text.splitlines():
        if not re.match("deg|nr_|tot|lab", line):
            line = re.sub(r"(?<![\w.])-?\d[-\d.e]*+(?!:)", lambda match: f"{float(match[0]):.6f}", line)
        lines.append(line)
    path.write_text("\n".join(lines))
    return path


def add_serial_numbers(gram):
    return np.column_stack([np.arange(1, len(gram) + 1), gram])


def make_gram_arguments(form, gram, y, directory):
    """Return X, y, X_test and y_test. Except in the square form, the training rows are reversed."""
    table = add_serial_numbers(gram)
    if form == "square":
        return gram, y, gram, y
    if form == "serial numbers":
        return table[::-1], y[::-1], table, y
    path = directory / "gram"
    dump_svmlight_file(table[::-1], y[::-1], str(path))
    return path, None, path, None


@pytest.fixture
def precomputed_model(sample_data, train_libsvm):
    """The path of a model with a precomputed kernel, its Gram matrix and its labels."""
    gram = rbf_kernel(sample_data.X)
    y = sample_data.multiclass_labels
    rows = [dict(enumerate(row)) for row in add_serial_numbers(gram).tolist()]
    return train_libsvm(rows, y, "-t 4"), gram, y


@for_each_model
def test_libsvm_file_unmodified_passes(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)

    assert get_model_status(train_libsvm(X, y, flags), X, y, **options) == "pass"


@for_each_model
def test_libsvm_file_with_sparse_reversed_rows_passes(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)

    assert (
        get_model_status(train_libsvm(X, y, flags), sparse.csr_array(X[::-1]), y[::-1], **options) == "pass"
    )


@for_each_parameter
def test_libsvm_file_with_other_parameter_fails(flags, target_name, options, name, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)
    changed_options = options | {name: options[name] * 1.1}

    assert get_model_status(train_libsvm(X, y, flags), X, y, **changed_options) == "fail"


@for_each_parameter
def test_libsvm_file_without_parameter_suggests_value(
    flags, target_name, options, name, sample_data, train_libsvm
):
    X, y = sample_data.select(target_name)

    with pytest.raises(InputError, match=rf"give {name} \(-.*suggest {name} = {options[name]}\b"):
        verify_model(train_libsvm(X, y, flags), X, y, **options | {name: None})


@for_each_model
@pytest.mark.parametrize("prefix", ["rho ", "SV\n"], ids=["rho", "coefficient"])
def test_libsvm_file_with_changed_number_fails(
    prefix, flags, target_name, options, sample_data, train_libsvm
):
    X, y = sample_data.select(target_name)

    path = perturb_number(train_libsvm(X, y, flags), prefix)

    assert get_model_status(path, X, y, **options) == "fail"


@for_each_model
def test_libsvm_file_with_loose_tolerance_fails(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)

    assert get_model_status(train_libsvm(X, y, f"{flags} -e 0.5"), X, y, **options) == "fail"


@for_each_model
def test_libsvm_file_with_six_digit_header_passes(flags, target_name, options, sample_data, train_libsvm):
    # LIBSVM before 3.23 printed its header with %g.
    X, y = sample_data.select(target_name)
    path = train_libsvm(X, y, f"{flags} -g 0.123456549 -e 1e-7")
    header, body = path.read_text().split("SV\n")
    header = re.sub(r"\d+\.\d+", lambda match: f"{float(match[0]):g}", header)
    path.write_text(f"{header}SV\n{body}")

    assert get_model_status(path, X, y, tol=1e-7, **options) == "pass"


def test_libsvm_file_with_float32_options_passes(sample_data, train_libsvm):
    X, y = sample_data.select("targets")

    path = train_libsvm(X, y, f"-s 4 -c {float(np.float32(0.1))} -n {float(np.float32(0.3))}")

    assert get_model_status(path, X, y, C=0.1, nu=0.3) == "pass"


def test_suggested_c_has_enough_digits_to_pass(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")
    path = train_libsvm(X, y, f"-c {1 / 3}")
    with pytest.raises(InputError) as error:
        verify_model(path, X, y)

    suggested_C = float(re.search(r"C = ([\d.]+)", str(error.value))[1])

    assert get_model_status(path, X, y, C=suggested_C) == "pass"


def test_libsvm_file_with_unequal_bounds_suggests_class_weights(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="C = 1 for one class and C = 2 for another"):
        verify_model(train_libsvm(X, y, "-w3 2"), X, y)


def test_libsvm_file_with_other_gamma_fails_kernel_check(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    report = verify_model(train_libsvm(X, y), X, y, C=1, gamma=0.2501)

    assert get_finding(report, "kernel").status == "fail"


def test_libsvm_file_with_swapped_labels_fails(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")
    path = train_libsvm(X, y)

    path.write_text(re.sub(r"label (\d) (\d)", r"label \2 \1", path.read_text()))

    assert get_model_status(path, X, y, C=1) == "fail"


def test_libsvm_file_with_fractional_labels_passes(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")
    fractional_y = y + np.resize([0.2, 0.7], len(y))

    assert get_model_status(train_libsvm(X, fractional_y), X, fractional_y, C=1) == "pass"


@pytest.mark.parametrize(
    ("flags", "target_name", "options"),
    [
        ("-c 2", "binary_labels", {"C": 2}),
        ("-c 2", "multiclass_labels", {"C": 2}),
        ("-c 2 -s 3", "targets", {"C": 2, "epsilon": 0.1}),
    ],
)
def test_duplicate_rows_with_conflicting_targets_pass(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)
    X = np.round(X[:, :2])

    assert get_model_status(train_libsvm(X, y, flags), X[::-1], y[::-1], **options) == "pass"


@pytest.mark.parametrize("first_column_scale", [1, 0], ids=["index 0 used", "index 0 unused"])
def test_libsvm_file_with_zero_based_indices_passes(first_column_scale, sample_data, train_libsvm):
    X = sample_data.X * [first_column_scale, 1, 1, 1]
    y = sample_data.binary_labels
    rows = [{index: value for index, value in enumerate(row) if value} for row in X.tolist()]

    assert get_model_status(train_libsvm(rows, y), X, y, C=1) == "pass"


@pytest.mark.parametrize("form", GRAM_FORMS)
def test_precomputed_model_in_each_form_passes(form, precomputed_model, tmp_path):
    path, gram, y = precomputed_model
    X, y, _, _ = make_gram_arguments(form, gram, y, tmp_path)

    assert get_model_status(path, X, y, C=1) == "pass"


@pytest.mark.parametrize("form", GRAM_FORMS)
def test_precomputed_model_in_each_form_has_test_score(form, precomputed_model, tmp_path):
    path, gram, y = precomputed_model
    expected_score = SVC(kernel="precomputed").fit(gram, y).score(gram, y)
    X, y, X_test, y_test = make_gram_arguments(form, gram, y, tmp_path)

    report = verify_model(path, X, y, C=1, X_test=X_test, y_test=y_test)

    assert report.figures["test_score"] == expected_score


def test_precomputed_model_with_changed_rho_fails(precomputed_model):
    path, gram, y = precomputed_model

    assert get_model_status(perturb_number(path, "rho "), gram, y, C=1) == "fail"


def test_eight_digit_vectors_far_from_origin_fail_for_precision(sample_data, tmp_path):
    y = sample_data.binary_labels
    estimator = SVC(gamma=0.25).fit(sample_data.X, y)
    X = sample_data.X + 3e7
    lines = [
        "svm_type c_svc\nkernel_type rbf\ngamma 0.25\nnr_class 2\nlabel 7 3",
        f"total_sv {len(estimator.support_)}",
        f"rho {-float(estimator.intercept_[0])!r}",
        f"nr_sv {estimator.n_support_[1]} {estimator.n_support_[0]}",
        "SV",
    ]
    for coef, row in zip(estimator.dual_coef_[0, ::-1].tolist(), estimator.support_[::-1], strict=True):
        pairs = [f"{index}:{value:.8g}" for index, value in enumerate(X[row], start=1)]
        lines.append(" ".join([repr(coef), *pairs]))
    path = tmp_path / "model"
    path.write_text("\n".join(lines))

    report = verify_model(path, X, y, C=1, diagnose=False)

    assert get_finding(report, "decision-values").cause == "precision"


@pytest.mark.parametrize("change", [lambda X: X * 2, lambda X: X[:, :3]], ids=["scaled", "narrower"])
def test_libsvm_file_with_other_data_is_rejected(change, sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="not the data that the model was trained on"):
        verify_model(train_libsvm(X, y), change(X), y, C=1)


def test_predictions_file_that_follows_votes_passes(sample_data, train_libsvm, tmp_path):
    X, y = sample_data.select("multiclass_labels")
    np.savetxt(tmp_path / "predicted", SVC(gamma=0.25).fit(X, y).predict(X), fmt="%.1f")

    assert get_model_status(train_libsvm(X, y), X, y, C=1, predictions=tmp_path / "predicted") == "pass"


def test_predictions_that_differ_from_votes_fail(sample_data, train_libsvm):
    X, y = sample_data.select("multiclass_labels")

    assert get_model_status(train_libsvm(X, y), X, y, C=1, predictions=y) == "fail"


def test_libsvm_file_of_badly_scaled_problem_is_unconverged(sample_data, train_libsvm):
    X = sample_data.X[:20] * 300
    y = sample_data.binary_labels[:20]

    finding = verify_model(train_libsvm(X, y, "-t 0 -c 1e4 -h 0"), X, y, C=1e4).findings[0]

    assert finding.cause == "unconverged"
    assert "10,000,000" in finding.figures["advice"]


def test_libsvm_file_of_well_scaled_problem_with_changed_rho_is_wrong(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    report = verify_model(perturb_number(train_libsvm(X, y), "rho "), X, y, C=1)

    assert report.findings[0].cause == "wrong"


@for_each_model
def test_svm_net_file_unmodified_passes(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)

    path = convert_to_svm_net(train_libsvm(X, y, f"{flags} -g {1 / 13}"))

    assert get_model_status(path, X, y, **options) == "pass"


@for_each_model
def test_svm_net_file_with_changed_rho_fails(flags, target_name, options, sample_data, train_libsvm):
    X, y = sample_data.select(target_name)
    path = convert_to_svm_net(train_libsvm(X, y, f"{flags} -g {1 / 13}"))

    perturb_number(path, "rho ", lambda rho: f"{rho + 0.3:.6f}")

    assert get_model_status(path, X, y, **options) == "fail"


@pytest.mark.parametrize(("C", "expected_status"), [(1, "pass"), (2, "fail")])
def test_thundersvm_file_with_extra_w_is_verified(C, expected_status, sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")
    path = train_libsvm(X, y, "-t 0")

    path.write_text(path.read_text().replace("SV\n", "coef \n0.5 -1 2 0 \nSV \n"))

    assert get_model_status(path, X, y, C=C) == expected_status


@pytest.mark.parametrize(("C", "expected_status"), [(10, "pass"), (0.1, "fail")])
@pytest.mark.parametrize("export", ["write_libsvm", "to_sklearn"])
def test_linear_model_with_w_as_vector_is_verified(export, C, expected_status, tmp_path):
    X = np.array([[900000001.0, 2], [800001, 2], [80000003, 3]])
    y = [0, 0, 1]
    estimator = svmqp.SVC(kernel="linear", C=10).fit(X, y)
    estimator.write_libsvm(tmp_path / "model")
    models = {"write_libsvm": tmp_path / "model", "to_sklearn": estimator.to_sklearn()}

    assert get_model_status(models[export], X, y, C=C) == expected_status


def test_libsvm_model_object_passes(sample_data):
    svmutil = pytest.importorskip("libsvm.svmutil", reason="libsvm-official is not installed")
    X, y = sample_data.select("binary_labels")

    assert get_model_status(svmutil.svm_train(y * 1.0, X, "-q -c 2"), X, y, C=2) == "pass"


def test_verify_model_of_files_imports_no_heavy_library(sample_data, train_libsvm, tmp_path):
    X, y = sample_data.select("binary_labels")
    dump_svmlight_file(X, y, str(tmp_path / "data"), zero_based=False)
    script = "import sys, svmqp; print(svmqp.verify_model(*sys.argv[1:], C=1).status, *sys.modules)"
    command = [sys.executable, "-c", script, train_libsvm(X, y), tmp_path / "data"]

    output = subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout

    status, *module_names = output.split()
    assert status == "pass"
    assert {"sklearn", "cvxpy", "pandas", "cv2", "onnx"}.isdisjoint(module_names)


def test_zero_function_with_rounding_noise_is_undecided(sample_data, train_libsvm):
    X = sample_data.X[:, :1]

    path = train_libsvm(X, np.ones(80), "-s 2 -t 0 -n 0.2 -e 1e-9")

    assert get_model_status(path, X, nu=0.2, tol=1e-9) == "undecided"


@pytest.mark.parametrize(("flags", "options"), [("", {"C": 1}), ("-s 2", {"nu": 0.5})])
def test_libsvm_file_with_extra_rows_fails_with_hint(flags, options, sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    report = verify_model(train_libsvm(X[:60], y[:60], flags), X, y, diagnose=False, **options)

    assert report.status == "fail"
    assert "the training rows" in report.findings[0].figures["advice"]


def test_libsvm_file_without_support_vectors_passes(sample_data, train_libsvm):
    X, y = sample_data.select("targets")

    assert get_model_status(train_libsvm(X, y, "-s 3 -p 100"), X, y, C=1, epsilon=100) == "pass"


@pytest.mark.parametrize("change", [np.copy, lambda X: np.round(X[:, :1])], ids=["distinct", "duplicates"])
def test_libsvm_file_with_nan_coefficient_fails(change, sample_data, train_libsvm):
    X = change(sample_data.X)
    y = sample_data.targets

    path = perturb_number(train_libsvm(X, y, "-s 3"), "SV\n", lambda _: "-nan")

    assert get_model_status(path, X, y, C=1, epsilon=0.1) == "fail"


def test_negative_rho_with_equal_rows_of_both_classes_is_not_wrong(train_libsvm):
    X = np.array(
        [[-3.5, -1.5], [-3.5, -2.5], [-0.5, -2.5], [-3.5, -1.5], [-2.5, -2.5], [-1.5, -2.5], [-3.5, -2.5]]
    )
    y = [-1, -1, 1, 1, 1, 1, 1]

    report = verify_model(train_libsvm(X, y, "-s 1 -n 0.26 -t 1 -g 0.24 -r 1 -d 2"), X, y, nu=0.26)

    assert "wrong" not in [finding.cause for finding in report.findings]

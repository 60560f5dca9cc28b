"""`verify_model` of a model that was exported as scikit-learn's attributes, or as decision values."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

from svmqp import InputError, verify_model
from svmqp.formats.models import read_model
from tests.support.model_data import get_finding, get_model_status

KERNEL_CASES = {
    "SVC": (SVC(C=2, class_weight={3: 2}), "binary_labels"),
    "linear SVC": (SVC(kernel="linear"), "binary_labels"),
    "multiclass SVC": (SVC(kernel="poly", degree=2, coef0=1, class_weight="balanced"), "multiclass_labels"),
    "NuSVC": (NuSVC(nu=0.4, gamma="auto"), "binary_labels"),
    "SVR": (SVR(C=3), "targets"),
    "NuSVR": (NuSVR(), "targets"),
    "OneClassSVM": (OneClassSVM(nu=0.33, tol=1e-6), "targets"),
}
LINEAR_SVC_OPTIONS = {"C": 1, "loss": "squared", "bias": "penalised"}


def dump_attributes(estimator, *names):
    return {name: getattr(estimator, name) for name in names}


def dump_arrays(estimator):
    return dump_attributes(estimator, "support_vectors_", "dual_coef_", "intercept_")


def write_json(tmp_path, document):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(document, default=lambda value: value.tolist()))
    return path


@pytest.fixture(scope="module")
def binary_data(sample_data):
    return sample_data.select("binary_labels")


@pytest.fixture(scope="module")
def three_class_data(sample_data):
    return sample_data.X, np.minimum(sample_data.multiclass_labels, 5)


@pytest.fixture(scope="module")
def svc(binary_data):
    return SVC(C=2, gamma=0.5).fit(*binary_data)


@pytest.fixture
def export(svc):
    return dump_arrays(svc) | {"kernel": "rbf", "gamma": 0.5, "C": 2}


@pytest.mark.parametrize("form", ["vars", "get_params"])
@pytest.mark.parametrize("case", KERNEL_CASES)
def test_export_of_kernel_estimator_passes_without_options(case, form, sample_data, tmp_path):
    estimator, target_name = KERNEL_CASES[case]
    X, y = sample_data.select(target_name)
    estimator.fit(X, y)
    documents = {
        "vars": vars(estimator),
        "get_params": dump_arrays(estimator)
        | {"n_support": estimator.n_support_, "params": estimator.get_params()},
    }

    assert get_model_status(write_json(tmp_path, documents[form]), X, y) == "pass"


@pytest.mark.parametrize(
    "form", ["plain names", "camel case", "flat", "column", "float32", "six digits", "npz"]
)
def test_export_in_each_form_passes(form, svc, binary_data, tmp_path):
    vectors, coef, bias = dump_arrays(svc).values()
    round_digits = np.vectorize(lambda value: float(f"{value:g}"))
    arrays = {
        "flat": (vectors.ravel(), coef[0], bias[0]),
        "column": (vectors, coef.T, bias),
        "float32": tuple(array.astype(np.float32) for array in (vectors, coef, bias)),
        "six digits": tuple(map(round_digits, (vectors, coef, bias))),
    }.get(form, (vectors, coef, bias))
    names = (
        ("supportVectors", "dualCoef", "b")
        if form == "camel case"
        else ("support_vectors", "dual_coef", "intercept")
    )
    document = dict(zip(names, arrays, strict=True))
    path = write_json(tmp_path, document)
    if form == "npz":
        path = tmp_path / "model.npz"
        np.savez(path, **document)

    assert get_model_status(path, *binary_data, C=2, kernel="rbf", gamma=0.5) == "pass"


def test_export_with_sparse_arrays_passes(binary_data):
    X = sparse.csr_array(binary_data[0])
    estimator = SVC(kernel="linear").fit(X, binary_data[1])

    assert get_model_status(dump_arrays(estimator), X, binary_data[1], C=1, kernel="linear") == "pass"


def test_export_with_gamma_takes_kernel_name_from_option(export, binary_data):
    del export["kernel"]

    assert get_model_status(export, *binary_data, kernel="rbf") == "pass"


def test_export_with_other_gamma_than_option_fails(export, binary_data):
    report = verify_model(export, *binary_data, gamma=0.6, diagnose=False)

    assert get_finding(report, "kernel").status == "fail"


@pytest.mark.parametrize(
    "change",
    [
        lambda export: {"intercept_": -export["intercept_"]},
        lambda export: {"dual_coef_": abs(export["dual_coef_"])},
        lambda export: {"classes": [7, 3]},
        lambda export: {"C": 1},
        lambda export: {"gamma": 0.25},
    ],
    ids=["rho", "unsigned", "swapped classes", "C", "gamma"],
)
def test_export_with_wrong_field_fails(change, export, binary_data):
    assert get_model_status(export | change(export), *binary_data) == "fail"


def test_export_with_wrong_w_beside_correct_multipliers_fails(binary_data):
    estimator = SVC(kernel="linear").fit(*binary_data)
    export = dump_arrays(estimator) | {"coef_": 2 * estimator.coef_}

    assert get_model_status(export, *binary_data, C=1, kernel="linear") == "fail"


def test_export_with_scaler_is_verified_on_raw_rows(binary_data):
    X = 30 * binary_data[0] + 5
    scaler = StandardScaler().fit(X)
    estimator = SVC().fit(scaler.transform(X), binary_data[1])
    export = vars(estimator) | {"mean": scaler.mean_, "scale": scaler.scale_}

    assert get_model_status(export, X, binary_data[1], X_test=X[:9] + 1) == "pass"


def test_export_with_unknown_key_names_key(export, binary_data):
    report = verify_model(export | {"class_wieght": {3: 2}}, *binary_data)

    assert "'class_wieght'" in get_finding(report, "export").message


def test_read_model_of_export_predicts_as_estimator(sample_data, tmp_path):
    X, y = sample_data.select("multiclass_labels")
    estimator = SVC().fit(X, y)

    assert (
        read_model(write_json(tmp_path, vars(estimator))).predict(X).tolist() == estimator.predict(X).tolist()
    )


@pytest.mark.parametrize(
    ("change", "expected_message"),
    [
        ({"C": None}, "does not record C.*C = 2"),
        ({"kernel": None}, "--kernel"),
        ({"gamma": None}, "--gamma"),
        ({"intercept_": None, "rho": 1}, "rho is −intercept"),
        ({"intercept_": [1, 2]}, "intercept has 2 entries"),
        ({"dual_coef_": [[1, -1]]}, "one column for each vector"),
        ({"dual_coef_": None}, "needs support_vectors with dual_coef"),
        ({"dual_coef_": [[1], [1, 2]]}, "dual_coef"),
        ({"support_vectors_": "none"}, "support_vectors"),
        ({"dual_coef": [1]}, "dual_coef twice"),
        ({"classes": [3, 3]}, "distinct labels"),
        ({"classes": [0, 1]}, "the model has the classes"),
        ({"classes": [3, 5, 7]}, "neither one for each pair"),
        ({"kernel": "precomputed"}, "precomputed kernel has no support_vectors"),
        ({"x_scale": [1, 1, 1, 1]}, "needs both x_center and x_scale"),
        ({"x_center": [1], "x_scale": [1]}, "the model scales 1"),
        ({"x_center": [1] * 4, "x_scale": [1] * 4}, "none of its .* support vectors matches"),
        ({"y_center": 0, "y_scale": 2}, "y_scale need the formulation"),
        ({"features": [{"column": "a"}]}, "a feature must be a name"),
        ({"functions": [{"w": [1]}]}, r"functions\[0\]: gives no intercept"),
        ({"functions": [{"w": [1], "b": 0}, {"w": [1, 2], "b": 0}]}, "differ in the length of w"),
        ({"penalty": "l1"}, "penalty"),
        ({"multi_class": "crammer_singer"}, "multi_class"),
    ],
)
def test_export_malformed_names_fault(change, expected_message, export, binary_data):
    with pytest.raises(InputError, match=expected_message):
        verify_model(export | change, *binary_data)


def test_weight_vector_named_coef_gets_advice(binary_data):
    with pytest.raises(InputError, match="name it w or coef_"):
        verify_model({"coef": [[1, 2, 3, 4]], "bias": 0}, *binary_data, C=1, kernel="linear")


def test_multiclass_export_without_n_support_names_key(sample_data):
    X, y = sample_data.select("multiclass_labels")

    with pytest.raises(InputError, match="n_support is needed"):
        verify_model(dump_arrays(SVC(kernel="linear").fit(X, y)), X, y, C=1, kernel="linear")


@pytest.mark.parametrize("class_count", [3, 4])
@pytest.mark.parametrize(
    ("estimator", "options", "expected_first_part"),
    [(LinearSVC(), LINEAR_SVC_OPTIONS, "2 vs the rest"), (SVC(kernel="linear"), {"C": 1}, "2 vs 4")],
    ids=["ovr", "ovo"],
)
def test_multiclass_pair_passes_under_matching_scheme(
    estimator, options, expected_first_part, class_count, sample_data
):
    y = np.minimum(sample_data.multiclass_labels, 5 if class_count == 3 else 9)
    estimator.fit(sample_data.X, y)

    report = verify_model((estimator.coef_, estimator.intercept_), sample_data.X, y, **options)

    assert (report.status, report.parts[0].subject) == ("pass", expected_first_part)


def test_three_class_pair_reports_inferred_scheme(three_class_data):
    estimator = SVC(kernel="linear").fit(*three_class_data)

    report = verify_model((estimator.coef_, estimator.intercept_), *three_class_data, C=1)

    assert "read as one-vs-one" in get_finding(report, "export").message


@pytest.mark.parametrize("row_order", [[1, 0, 2], [0, 2, 1], [2, 0, 1]])
def test_three_class_pair_with_permuted_rows_fails(row_order, three_class_data):
    estimator = LinearSVC().fit(*three_class_data)
    pair = (estimator.coef_[row_order], estimator.intercept_[row_order])

    assert get_model_status(pair, *three_class_data, **LINEAR_SVC_OPTIONS) == "fail"


def test_three_class_export_with_other_stated_scheme_fails(three_class_data):
    export = dump_attributes(SVC(kernel="linear").fit(*three_class_data), "coef_", "intercept_")

    assert (
        get_model_status(export | {"multi_class": "ovr"}, *three_class_data, C=1, loss="linear", bias="free")
        == "fail"
    )


def test_three_class_pair_that_fits_both_schemes_asks_for_scheme(three_class_data):
    estimator = LinearSVC(C=1e-5).fit(*three_class_data)

    with pytest.raises(InputError, match="multi_class"):
        verify_model((estimator.coef_, estimator.intercept_), *three_class_data, C=1e-5)


def test_one_vs_rest_pair_without_loss_and_bias_names_options(three_class_data):
    estimator = LinearSVC().fit(*three_class_data)

    with pytest.raises(InputError, match=r"--loss.*--bias"):
        verify_model((estimator.coef_, estimator.intercept_), *three_class_data, C=1)


@pytest.mark.parametrize(
    ("estimator", "target_name"),
    [
        (LinearSVC(fit_intercept=False), "multiclass_labels"),
        (LinearSVC(loss="hinge", intercept_scaling=2, max_iter=10**5, random_state=0), "binary_labels"),
        (LinearSVR(max_iter=10**5, random_state=0), "targets"),
    ],
)
def test_export_of_linear_estimator_passes_without_options(estimator, target_name, sample_data, tmp_path):
    X, y = sample_data.select(target_name)

    assert get_model_status(write_json(tmp_path, vars(estimator.fit(X, y))), X, y) == "pass"


@pytest.mark.parametrize(("offset", "expected_status"), [(0, "pass"), (0.3, "fail")])
@pytest.mark.parametrize("form", ["json", "column", "table"])
def test_file_of_values_is_verified(form, offset, expected_status, svc, binary_data, tmp_path):
    values = (svc.decision_function(binary_data[0]) + offset).tolist()
    texts = {
        "json": json.dumps({"values": values}),
        "column": "\n".join(map(str, ["values", *values])),
        "table": "\n".join(["label,b,values", *(f"cat,{row},{value}" for row, value in enumerate(values))]),
    }
    path = tmp_path / "values.txt"
    path.write_text(texts[form])

    assert get_model_status(path, *binary_data, C=2, kernel="rbf", gamma=0.5) == expected_status


@pytest.mark.parametrize(("sign", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_file_of_test_values_is_verified(sign, expected_status, svc, binary_data, tmp_path):
    X, y = binary_data
    X_test = X[:9] + 0.1
    document = {"values": svc.decision_function(X), "test_values": sign * svc.decision_function(X_test)}

    status = get_model_status(
        write_json(tmp_path, document), X, y, X_test=X_test, C=2, kernel="rbf", gamma=0.5
    )

    assert status == expected_status

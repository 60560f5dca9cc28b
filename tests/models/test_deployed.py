"""`verify_model(deployed=...)`: the forms of a deployed model, and the rule that it must meet."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from svmqp import InputError, render, verify_model
from svmqp.base.deadline import Deadline
from svmqp.core.results.deployed import DeployedTimeout
from svmqp.models.deployed.compared_rows import ComparedRows
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.sources import run_deployed
from tests.support.deployed_ports import FittedCase, fit_case
from tests.support.model_data import get_finding

TASKS = ["binary", "multiclass", "regression", "one-class"]


@pytest.fixture
def binary():
    return fit_case("binary")


def flip_labels(labels, rows):
    labels = labels.copy()
    labels[rows] = np.where(labels[rows] == "yes", "no", "yes")
    return labels


@pytest.mark.parametrize("task", TASKS)
def test_deployed_predict_passes(task):
    case = fit_case(task)

    report = case.verify(case.model.predict)

    assert report.status == "pass"
    assert get_finding(report, "deployed").figures["compared"] == 80


@pytest.mark.parametrize("task", TASKS)
def test_deployed_float32_values_pass(task):
    case = fit_case(task)

    assert case.verify(lambda X: case.compute_values(X).astype(np.float32)).status == "pass"


@pytest.mark.parametrize("task", TASKS)
def test_deployed_onnx_export_passes(task, export_onnx):
    case = fit_case(task)

    finding = get_finding(case.verify(export_onnx(case.model, case.X)), "deployed")

    assert finding.status == "pass"
    assert finding.figures["value_error"] < 1e-4


def test_deployed_onnx_graph_without_svm_node_passes(binary, export_onnx):
    case = binary.refit(LinearSVC())

    assert case.verify(export_onnx(case.model, case.X)).status == "pass"


def test_deployed_onnx_export_of_other_model_fails(binary, export_onnx):
    other_model = binary.refit(SVC(gamma=3)).model

    assert binary.verify(export_onnx(other_model, binary.X)).status == "fail"


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_deployed_port_of_onnx_model_passes(task, export_onnx):
    case = fit_case(task)
    class_weight = case.model[-1].class_weight
    onnx_case = case._replace(model=export_onnx(case.model, case.X))

    assert onnx_case.verify(case.compute_values, C=1, class_weight=class_weight).status == "pass"


def test_deployed_class_scores_of_pairwise_model_pass():
    case = fit_case("multiclass")
    scoring_model = case.refit(make_pipeline(StandardScaler(), SVC())).model

    finding = get_finding(case.verify(scoring_model.decision_function), "deployed")

    assert finding.status == "pass"
    assert finding.figures["values_read_as"] == "class-scores"


@pytest.mark.parametrize(("column", "expected_status"), [(slice(None), "pass"), (1, "pass"), (0, "fail")])
def test_deployed_probabilities_are_compared_by_class(binary, column, expected_status):
    case = binary.refit(CalibratedClassifierCV(SVC(), cv=2))

    assert case.verify(lambda X: case.model.predict_proba(X)[:, column]).status == expected_status


def test_deployed_probabilities_that_model_lacks_are_not_checked(binary):
    report = binary.verify(lambda X: (binary.model.predict(X), np.tile([0.3, 0.7], (len(X), 1))))

    assert report.status == "pass"
    assert "deployed-values" in report.not_checked


@pytest.mark.parametrize("codes", [(0, 1), (-1, 1), (False, True), (1, 2), ("No", "YES")])
def test_deployed_label_encoding_passes_only_in_class_order(binary, codes):
    class_indices = (binary.model.predict(binary.X_test) == "yes").astype(int)

    assert binary.verify(np.array(codes)[class_indices]).status == "pass"
    assert binary.verify(np.array(codes)[1 - class_indices]).status == "fail"


def test_deployed_numeric_labels_off_by_one_fail(binary):
    case = binary._replace(y=(binary.y == "yes").astype(int)).refit(SVC())

    assert case.verify(lambda X: case.model.predict(X) + 1).status == "fail"


def test_deployed_one_label_far_from_boundary_fails_and_is_listed(binary):
    row = int(np.abs(binary.compute_values(binary.X_test)).argmax())

    report = binary.verify(flip_labels(binary.model.predict(binary.X_test), [row]))

    assert report.status == "fail"
    assert get_finding(report, "deployed").rows == (row,)
    assert [(entry["set"], entry["row"]) for entry in report.details["deployed"]] == [("test", row)]


@pytest.mark.parametrize(("flip_count", "expected_status"), [(2, "pass"), (3, "fail")])
def test_deployed_labels_near_boundary_follow_count_limit(flip_count, expected_status):
    X = np.array([[-2.0], [-1], [1], [2]])
    y = np.array(["no", "no", "yes", "yes"])
    case = FittedCase(SVC(kernel="linear").fit(X, y), X, y, np.linspace(0.01, 0.03, 6)[:, None])

    finding = get_finding(case.verify(flip_labels(np.full(6, "yes"), range(flip_count))), "deployed")

    assert finding.status == expected_status
    assert len(finding.rows) == flip_count


@pytest.mark.parametrize(("break_ties", "expected_status"), [(False, "pass"), (True, "fail")])
def test_deployed_other_tied_class_fails_only_if_model_breaks_ties(break_ties, expected_status):
    case = fit_case("multiclass")
    port = case.refit(SVC(kernel="linear", break_ties=not break_ties)).model
    case = case.refit(SVC(kernel="linear", break_ties=break_ties))
    rows = np.random.default_rng(0).normal(size=(5000, 4))
    case = case._replace(X_test=rows[port.predict(rows) != case.model.predict(rows)])

    finding = get_finding(case.verify(port.predict), "deployed")

    assert finding.status == expected_status
    assert finding.figures["test_differing"] == len(case.X_test)


@pytest.mark.parametrize(("factor", "expected_status"), [(1.04, "pass"), (1.2, "fail")])
def test_deployed_values_with_right_labels_follow_within(binary, factor, expected_status):
    assert binary.verify(lambda X: factor * binary.compute_values(X)).status == expected_status


def test_deployed_regression_offset_breaks_rms_limit():
    case = fit_case("regression")

    finding = get_finding(case.verify(lambda X: case.model.predict(X) + 0.02), "deployed")

    assert finding.figures["violation"] == "rms-error"


@pytest.mark.parametrize(("number_format", "expected_status"), [("%.2f", "pass"), ("%.0f", "undecided")])
def test_deployed_printed_digits_decide_status(number_format, expected_status, tmp_path):
    case = fit_case("regression")
    np.savetxt(tmp_path / "outputs.txt", case.model.predict(case.X_test), fmt=number_format)

    assert case.verify(tmp_path / "outputs.txt").status == expected_status


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, scipy.sparse.csr_array])
def test_deployed_function_of_one_row_passes(binary, convert):
    case = binary._replace(X=convert(binary.X), X_test=convert(binary.X_test)).refit(LinearSVC())
    w = case.model.coef_[0].tolist()

    def compute_score(row):
        return sum(row[index] * w[index] for index in range(4)) + case.model.intercept_[0]

    assert case.verify(compute_score).status == "pass"


def test_deployed_function_cannot_modify_rows(binary):
    original_rows = np.vstack([binary.X, binary.X_test])

    def predict_and_overwrite(X):
        labels = binary.model.predict(X)
        X[:] = 0
        return labels

    assert binary.verify(predict_and_overwrite).status == "pass"
    assert np.array_equal(np.vstack([binary.X, binary.X_test]), original_rows)


@pytest.mark.parametrize(
    ("function", "expected_cause", "expected_text"),
    [
        (lambda X: {}["weights"], "crash", "KeyError: 'weights'"),
        (lambda X: np.full(len(X), np.nan), "wrong", "NaN"),
        (lambda X: np.zeros(49), "wrong", "shape (49, 1) for 50 rows"),
        (lambda X: np.asarray(X) + 0.5, "wrong", "4 numbers in each row"),
        (lambda X: None, "wrong", "None"),
    ],
)
def test_deployed_function_without_usable_outputs_fails(binary, function, expected_cause, expected_text):
    report = binary.verify(function)

    assert report.findings[0].cause == expected_cause
    assert expected_text in report.summary


def test_run_deployed_function_of_one_row_stops_at_deadline():
    rows = np.zeros((3, 2))
    expired_deadline = Deadline(1, clock=iter([0, *[2] * 10]).__next__)

    result = run_deployed(
        lambda row: 0.5, ClassTable((), ()), [ComparedRows(False, rows, rows)], expired_deadline
    )

    assert isinstance(result, DeployedTimeout)


@pytest.mark.parametrize(
    ("rows", "expected_counts"), [(slice(50), (50, None)), (slice(50, 80), (None, 30)), (slice(80), (50, 30))]
)
def test_deployed_array_is_assigned_to_rows_by_count(binary, rows, expected_counts):
    labels = binary.model.predict(np.vstack([binary.X, binary.X_test]))[rows]

    figures = get_finding(binary.verify(labels), "deployed").figures

    assert (figures["training_rows"], figures["test_rows"]) == expected_counts
    assert figures["differing"] == 0


def test_deployed_array_of_wrong_length_is_rejected(binary):
    with pytest.raises(InputError, match="outputs for 29 rows, but X has 50 rows and X_test has 30"):
        binary.verify(binary.model.predict(binary.X_test)[1:])


def test_deployed_training_outputs_with_as_many_test_rows_are_ambiguous(binary):
    case = binary._replace(X_test=binary.X[::-1])

    with pytest.raises(InputError, match="ambiguous"):
        case.verify(case.model.predict(case.X))


@pytest.mark.parametrize("target_name", ["binary_labels", "multiclass_labels"])
@pytest.mark.parametrize(("sign", "expected_status"), [(1, "pass"), (-1, "fail")])
def test_deployed_values_of_libsvm_file_have_libsvm_signs(
    sample_data, train_libsvm, target_name, sign, expected_status
):
    svmutil = pytest.importorskip("libsvm.svmutil")
    X, y = sample_data.select(target_name)
    # LIBSVM orders the classes by their first rows, so these two orders give opposite signs.
    for order in (np.argsort(y), np.argsort(-y)):
        path = train_libsvm(X[order], y[order])
        values = np.array(svmutil.svm_predict([], X, svmutil.svm_load_model(str(path)), "-q")[2])

        assert verify_model(path, X, y, C=1, deployed=sign * values).status == expected_status


def test_deployed_scores_of_liblinear_file_have_liblinear_order(sample_data, train_liblinear):
    util = pytest.importorskip("liblinear.liblinearutil")
    X, y = sample_data.select("multiclass_labels")
    path = train_liblinear(X, y, "-s 2 -e 1e-6")
    scores = util.predict([], X, util.load_model(str(path)), "-q")[2]

    assert verify_model(path, X, y, C=1, deployed=scores).status == "pass"


def test_deployed_function_receives_rows_before_scale(sample_data, train_libsvm, tmp_path):
    X, y = sample_data.select("binary_labels")
    (tmp_path / "range").write_text("x\n-1 1\n" + "".join(f"{index} 0 20\n" for index in range(1, 5)))
    port = SVC(gamma=0.25).fit(X, y)

    report = verify_model(
        train_libsvm(X, y),
        10 * X + 10,
        y,
        C=1,
        scale=tmp_path / "range",
        deployed=lambda rows: port.predict(rows / 10 - 1),
    )

    assert report.status == "pass"


def test_deployed_port_of_bare_coefficients_passes(sample_data):
    X, y = sample_data.select("binary_labels")
    port = SVC(kernel="linear").fit(X, y)
    answer = {"w": port.coef_[0], "bias": port.intercept_[0]}

    assert verify_model(answer, X, y, C=1, deployed=port.predict).status == "pass"


def test_deployed_with_answer_of_values_is_rejected(sample_data):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="only decision values"):
        verify_model({"values": X[:, 0]}, X, y, C=1, kernel="linear", deployed=y)


def test_deployed_agreement_does_not_rescue_wrong_model(binary):
    report = binary.verify(binary.model.predict, C=100, diagnose=False)

    assert report.status == "fail"
    assert get_finding(report, "deployed").status == "pass"


def test_deployed_rows_survive_record_and_appear_on_page(binary, tmp_path):
    report = binary.verify(flip_labels(binary.model.predict(binary.X_test), [7]))

    render.from_record(report.to_dict()).write(tmp_path / "report.md")

    assert "| test | 7 |" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_predictions_file_is_read_like_deployed_file(binary, tmp_path):
    pd.DataFrame({"prediction": binary.model.predict(binary.X)}).to_csv(tmp_path / "labels.csv")

    assert (
        verify_model(binary.model, binary.X, binary.y, predictions=tmp_path / "labels.csv").status == "pass"
    )

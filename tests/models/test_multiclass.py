"""`verify_model` on multiclass models: each binary problem, and the labels that their votes give."""

import pickle

import numpy as np
import pytest
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC, NuSVC

from svmqp import InputError, verify_model
from svmqp.base.progress import use_progress_callback
from svmqp.core.multiclass import find_possible_winners
from svmqp.formats.models import read_model


@pytest.fixture(scope="module")
def X(sample_data):
    return sample_data.X


@pytest.fixture(scope="module")
def y(sample_data):
    """The classes are 2, 4, 5 and 9."""
    return sample_data.multiclass_labels


def get_failed_ids(report):
    return [finding.id for finding in report.findings if finding.status == "fail"]


@pytest.mark.parametrize(
    ("estimator", "part_count"),
    [
        (SVC(class_weight={9: 4}), 6),
        (SVC(break_ties=True), 6),
        (NuSVC(decision_function_shape="ovo"), 6),
        (LinearSVC(class_weight={9: 4, 2: 0.5}), 4),
    ],
)
def test_correct_model_passes_in_each_part(estimator, part_count, X, y):
    weights = 1 + np.arange(80) % 3

    report = verify_model(estimator.fit(X, y, weights), X, y, weights)

    assert report.status == "pass"
    assert [part.status for part in report.parts] == ["pass"] * part_count
    assert report.provenance["data_hash"] not in {part.provenance["data_hash"] for part in report.parts}
    assert {"labels", "decision-values"} <= {finding.id for finding in report.findings}


def test_wrong_pair_is_reported_with_original_row_numbers(X, y):
    model = SVC().fit(X, y)
    model.intercept_[5] += 0.3
    model._intercept_[5] += 0.3

    report = verify_model(model, X, y)

    assert report.status == "fail"
    assert report.findings[0].message.startswith("5 vs 9")
    (failed_part,) = [part for part in report.parts if part.status != "pass"]
    finding = failed_part.findings[0]
    assert finding.rows
    assert set(y[list(finding.rows)]) <= {5, 9}
    assert str(finding.rows[0]) in finding.message
    assert set(y[failed_part.details["rows"]["row"]]) == {5, 9}


@pytest.mark.parametrize("zero_weight_class", [2, 5])
@pytest.mark.parametrize("estimator_class", [SVC, LinearSVC])
def test_zero_weight_class_that_shifts_labels_fails(estimator_class, zero_weight_class, X, y):
    weights = (y != zero_weight_class).astype(float)
    model = estimator_class().fit(X, y, weights)
    assert zero_weight_class in model.predict(X)  # scikit-learn's fault

    report = verify_model(model, X, y, weights)

    assert [part.status for part in report.parts] == ["pass"] * 3
    assert report.status == "fail"
    assert get_failed_ids(report) == ["labels"]


@pytest.mark.parametrize("estimator_class", [SVC, LinearSVC])
def test_zero_weight_last_class_passes(estimator_class, X, y):
    weights = (y != 9).astype(float)
    model = estimator_class().fit(X, y, weights)
    assert 9 not in model.predict(X)

    report = verify_model(model, X, y, weights)

    assert [part.status for part in report.parts] == ["pass"] * 3
    assert report.status == "pass"
    assert get_failed_ids(report) == []


def test_labels_that_ignore_votes_fail(X, y):
    class ClassMergingSVC(SVC):
        def predict(self, X):
            labels = super().predict(X)
            return np.where(labels == 9, 5, labels)

    report = verify_model(ClassMergingSVC().fit(X, y), X, y)

    assert report.status == "fail"
    assert report.findings[0].id == "labels"
    assert "gets 5, and should get 9" in report.findings[0].message


def test_support_vector_of_foreign_class_fails(X, y):
    model = SVC().fit(X, y)
    row = model.support_[0]
    changed_y = y.copy()
    changed_y[row] = 9

    report = verify_model(model, X, changed_y, diagnose=False)

    assert report.status == "fail"
    part_findings = [finding for part in report.parts for finding in part.findings]
    assert {finding.rows for finding in part_findings if finding.id == "classes"} == {(row,)}


@pytest.mark.parametrize(
    "make_estimator",
    [
        lambda tol: SVC(C=5, tol=tol),
        lambda tol: SVC(C=5, tol=tol, break_ties=True),
        lambda tol: LinearSVC(tol=tol),
        lambda tol: OneVsOneClassifier(SVC(C=5, tol=tol)),
        lambda tol: OneVsRestClassifier(SVC(C=5, tol=tol)),
    ],
    ids=["SVC", "break_ties", "LinearSVC", "one-vs-one", "one-vs-rest"],
)
def test_changed_labels_match_difference_from_accurate_fit(make_estimator, X, y):
    rng = np.random.default_rng(0)
    X_test = rng.normal(size=(500, 4))
    y_test = rng.choice(y, 500)
    inaccurate = make_estimator(1.5).fit(X, y)
    accurate = make_estimator(1e-9).fit(X, y)
    changed_rows = np.flatnonzero(inaccurate.predict(X_test) != accurate.predict(X_test))

    report = verify_model(inaccurate, X, y, X_test=X_test, y_test=y_test, diagnose=False)
    report = pickle.loads(pickle.dumps(report))

    assert report.status == "fail"
    assert report.summary.startswith(f"{len(changed_rows)} of 500 test labels differ")
    assert "test labels differ" in report._repr_html_()
    figures = report.figures
    assert figures["changed"] == (inaccurate.predict(X) != accurate.predict(X)).sum()
    assert figures["test_rows"] == 500
    assert figures["test_score"] == inaccurate.score(X_test, y_test)
    assert figures["optimum_test_score"] == accurate.score(X_test, y_test)
    assert figures["test_value_error"] == max(part.figures["test_value_error"] for part in report.parts)
    listed = [(row["row"], row["optimum_label"]) for row in report.details["changed"] if row["set"] == "test"]
    assert listed == list(zip(changed_rows, accurate.predict(X_test[changed_rows]), strict=True))[:50]


def test_passing_parts_with_many_changed_labels_fail(X, y):
    inaccurate = LinearSVC(tol=0.003).fit(X, y)
    accurate = LinearSVC(tol=1e-10).fit(X, y)
    # Rows at which the predicted class changes although no decision value changes sign.
    rows = np.random.default_rng(0).normal(size=(50_000, 4))
    rows = rows[inaccurate.predict(rows) != accurate.predict(rows)]
    has_same_sign = np.sign(inaccurate.decision_function(rows)) == np.sign(accurate.decision_function(rows))

    report = verify_model(inaccurate, X, y, X_test=rows[has_same_sign.all(axis=1)])

    assert {part.status for part in report.parts} == {"pass"}
    assert report.status == "fail"
    assert report.findings[0].cause == "tolerance"


def test_expired_time_limit_leaves_every_part_undecided(X, y):
    report = verify_model(SVC().fit(X, y), X, y, time_limit=1e-9)

    assert {part.status for part in report.parts} == {"undecided"}


@pytest.mark.parametrize("time_limit", [None, np.inf])
def test_unlimited_time_limit_passes(time_limit, X, y):
    assert verify_model(SVC().fit(X, y), X, y, time_limit=time_limit).status == "pass"


def test_progress_counts_binary_problems(X, y):
    updates = []

    with use_progress_callback(updates.append):
        verify_model(SVC().fit(X, y), X, y)

    counts = [
        (update.completed, update.total) for update in updates if update.task == "binary problems verified"
    ]
    assert counts == [(index, 6) for index in range(6)]


def test_discarded_details_are_recomputed(X, y, monkeypatch):
    model = SVC().fit(X, y)
    expected_rows = verify_model(model, X, y).parts[5].details["rows"]["row"]
    monkeypatch.setattr("svmqp.models.bound_verification._MAX_RETAINED_ENTRIES", 0)

    report = verify_model(model, X, y)

    assert report.parts[5].details["rows"]["row"] == expected_rows


def test_within_applies_to_parts(X, y):
    assert verify_model(SVC().fit(X, y), X, y, within=1e-6).status == "fail"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X_test": np.zeros((2, 3))}, "3 columns"),
        ({"X_test": np.zeros((2, 4)), "y_test": [22, 24]}, "none of"),
        ({"y_test": [2, 4]}, "needs X_test"),
    ],
)
def test_invalid_test_data_raises(options, message, X, y):
    with pytest.raises(InputError, match=message):
        verify_model(SVC().fit(X, y), X, y, **options)


def test_possible_winners_include_ties_and_boundary_rows():
    pairs = [(1, 0), (2, 0), (2, 1)]
    values = np.array([[1.0, 1, 1], [1, -1, 1], [1e-9, -1, -1]])

    is_possible = find_possible_winners(pairs, 3, values, np.full((3, 3), 1e-6))

    assert is_possible.tolist() == [[False, False, True], [True, True, True], [True, True, False]]


def test_float32_rounding_hides_no_changed_label(train_opencv, X, y):
    X_train = (X + 300).astype(np.float32)
    X_test = X_train + np.float32(0.3)
    path = train_opencv(X_train, y, "C_SVC", max_iterations=8)
    optimum_labels = SVC(gamma=0.4, tol=1e-9).fit(X_train, y).predict(X_test)
    expected_count = np.count_nonzero(read_model(path).predict(X_test) != optimum_labels)
    assert expected_count > 5

    report = verify_model(path, X_train, y, X_test=X_test)

    assert report.figures["test_changed"] == expected_count


def test_undecided_model_gives_reason_and_no_label_counts(X, y):
    report = verify_model(SVC(kernel="sigmoid").fit(X, y), X, y, X_test=X)

    assert report.status == "undecided"
    assert "indefinite" in report.summary
    assert report.figures["changed"] is None
    assert report.figures["test_changed"] is None

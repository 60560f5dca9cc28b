"""A model's report identifies its data and its model, and gives rows by the DataFrame's index."""

import copy
import json
import pickle

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import svmqp
from svmqp import render
from svmqp.core import Status
from svmqp.models.pipeline_steps import list_pipeline_steps
from tests.support.saved_pipelines import FEATURE_NAMES, fit_customer_pipeline, make_customer_table

TABLE = make_customer_table()
TEST_TABLE = make_customer_table(20, seed=1)
NUMBERS = TABLE[["age", "income"]].fillna(50) / 20


def verify_pipeline(pipeline, table=TABLE, test_table=TEST_TABLE, **options):
    test_data = {"X_test": test_table[FEATURE_NAMES], "y_test": test_table["churn"]}
    return svmqp.verify_model(
        pipeline, table[FEATURE_NAMES], table["churn"], **test_data, diagnose=False, **options
    )


@pytest.fixture(scope="module")
def pipeline():
    return fit_customer_pipeline(TABLE)


@pytest.fixture(scope="module")
def failed_report(pipeline):
    return verify_pipeline(pipeline, C=100)


def test_provenance_lists_steps_with_parameters(failed_report):
    steps = {step["name"]: step for step in failed_report.provenance["pipeline"]}

    assert steps["svc"]["class"] == "sklearn.svm.SVC"
    assert steps["columntransformer__pipeline__simpleimputer"]["parameters"]["strategy"] == "mean"


def test_provenance_has_version_of_library(failed_report):
    assert failed_report.provenance["versions"]["scikit-learn"] == sklearn.__version__


def test_list_pipeline_steps_has_no_memory_address():
    svm = SVC(kernel=lambda X, Z: X @ Z.T, random_state=np.random.RandomState(0))
    steps = list_pipeline_steps(make_pipeline(FunctionTransformer(np.log, kw_args={"out": object()}), svm))

    assert "0x" not in json.dumps([step.to_dict() for step in steps])


def test_list_pipeline_steps_of_search_has_winner():
    search = GridSearchCV(SVC(), {"C": [7]}, cv=2).fit(NUMBERS, TABLE["churn"])

    assert {step.name: step for step in list_pipeline_steps(search)}["best_estimator_"].parameters["C"] == 7


def list_changed_hashes(report, other_report):
    keys = ("training_data_hash", "test_data_hash", "coefficients_hash")
    return [key for key in keys if report.provenance[key] != other_report.provenance[key]]


def test_changed_test_word_changes_only_test_hash(pipeline, failed_report):
    report = verify_pipeline(pipeline, test_table=TEST_TABLE.replace("Oslo", "Bergen"))

    assert list_changed_hashes(report, failed_report) == ["test_data_hash"]


def test_changed_bias_changes_only_coefficients_hash(pipeline, failed_report):
    changed_pipeline = copy.deepcopy(pipeline)
    changed_pipeline[-1].intercept_ += 1e-12

    assert list_changed_hashes(verify_pipeline(changed_pipeline), failed_report) == ["coefficients_hash"]


def test_changed_weight_changes_training_hash():
    model = SVC().fit(NUMBERS, TABLE["churn"])

    reports = [svmqp.verify_model(model, NUMBERS, TABLE["churn"], weight) for weight in (1, 1.0001)]

    assert reports[0].provenance["training_data_hash"] != reports[1].provenance["training_data_hash"]


def test_finding_gives_index_of_its_rows(failed_report):
    finding = failed_report.findings[0]

    assert finding.index == tuple(f"c0-{row}" for row in finding.rows)
    assert f"row {finding.rows[0]} is 'c0-{finding.rows[0]}'" in finding.message


def test_changed_rows_give_index_of_their_set(failed_report):
    entries = failed_report.details["changed"]
    prefixes = {"training": "c0", "test": "c1"}
    assert {entry["set"] for entry in entries} == prefixes.keys()

    assert [entry["index"] for entry in entries] == [
        f"{prefixes[row['set']]}-{row['row']}" for row in entries
    ]


def test_deployed_finding_gives_index_of_test_rows(pipeline):
    outputs = pipeline.predict(TEST_TABLE[FEATURE_NAMES])
    outputs[4:9] = np.where(outputs[4:9] == "yes", "no", "yes")

    report = verify_pipeline(pipeline, deployed=outputs)

    assert set(report.findings[0].index) == {f"c1-{row}" for row in range(4, 9)}


def test_multiclass_part_gives_index_of_whole_table():
    y = np.arange(len(NUMBERS)) % 3

    report = svmqp.verify_model(SVC().fit(NUMBERS, y), NUMBERS, y, C=100, diagnose=False)

    finding = report.parts[2].findings[0]
    assert finding.rows
    assert finding.index == tuple(f"c0-{row}" for row in finding.rows)


def test_member_fitted_on_fold_gives_index_of_that_fold():
    X = NUMBERS + np.linspace(0, 0.01, len(NUMBERS))[:, None]
    model = CalibratedClassifierCV(SVC(), cv=2).fit(X, TABLE["churn"])
    fold_rows, _ = next(StratifiedKFold(2).split(X, TABLE["churn"]))

    report = svmqp.verify_model(model, X, TABLE["churn"], C=100, diagnose=False)

    finding = report.parts[0].findings[0]
    assert finding.rows
    assert finding.index == tuple(X.index[fold_rows[list(finding.rows)]])


class NegatedSVC(SVC):
    is_negated = False

    def decision_function(self, X):
        return super().decision_function(X) * (-1 if self.is_negated else 1)


def test_ensemble_repeats_output_finding_with_index_of_fold():
    X = NUMBERS + np.linspace(0, 0.01, len(NUMBERS))[:, None]
    model = CalibratedClassifierCV(NegatedSVC(), cv=2).fit(X, TABLE["churn"])
    model.calibrated_classifiers_[0].estimator.is_negated = True

    report = svmqp.verify_model(model, X, TABLE["churn"], diagnose=False)

    (finding,) = [finding for finding in report.findings if finding.id == "parts"]
    assert finding.rows
    assert finding.index == report.parts[0].findings[0].index


def test_default_index_is_not_repeated():
    X = NUMBERS.reset_index(drop=True)

    report = svmqp.verify_model(SVC().fit(X, TABLE["churn"]), X, TABLE["churn"], C=100, diagnose=False)

    assert "index" not in report.to_dict()["findings"][0]


def test_record_with_evidence_round_trips(failed_report):
    record = json.loads(render.text(failed_report, "json"))

    assert render.from_record(record).to_dict() == record


def test_report_with_index_can_be_pickled(failed_report):
    assert pickle.loads(pickle.dumps(failed_report)).to_dict() == failed_report.to_dict()


@pytest.mark.parametrize("report_format", ["markdown", "junit"])
def test_page_shows_evidence(report_format, failed_report):
    page = render.text(failed_report, report_format)

    assert failed_report.provenance["training_data_hash"] in page
    assert "sklearn.impute.SimpleImputer" in page
    assert failed_report.findings[0].index[0] in page


@pytest.mark.parametrize("report_format", ["terminal", "markdown", "junit"])
def test_not_checked_is_on_first_screen(report_format):
    report = svmqp.Report("model", Status.PASS, "Summary.", not_checked=("ensemble-vote",))

    assert "ensemble-vote" in "\n".join(render.text(report, report_format).splitlines()[:8])

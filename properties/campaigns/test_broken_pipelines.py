"""A seeded sample of the campaign of broken pipelines, on the data sets that scikit-learn bundles."""

import pytest

pytest.importorskip("tests.support.onnx_graphs")

from properties.campaigns import broken_pipelines
from properties.campaigns.pipelines.cases import CASES

pytestmark = pytest.mark.filterwarnings("ignore")
CASES_BY_NAME = {case.name: case for case in CASES}


@pytest.mark.parametrize("name", ["binary-table", "calibrated"])
def test_mutant_sample_has_no_fault(name):
    trials = list(broken_pipelines.generate_trials(CASES_BY_NAME[name], sample_fraction=0.4))

    assert [trial for trial in trials if trial.outcome.startswith("FAULT")] == []
    assert {trial.route for trial in trials if trial.outcome.startswith("caught")} == {"python", "onnx"}


def test_campaign_with_verifier_that_passes_everything_reports_false_pass(monkeypatch):
    case = CASES_BY_NAME["one-class"]
    estimator, split = case.fit(seed=0)
    passing_report = broken_pipelines.svmqp.verify_model(estimator, split.X)
    monkeypatch.setattr(broken_pipelines.svmqp, "verify_model", lambda *args, **options: passing_report)

    outcomes = {trial.outcome for trial in broken_pipelines.generate_trials(case, sample_fraction=0.4)}

    assert "FAULT: a false pass" in outcomes

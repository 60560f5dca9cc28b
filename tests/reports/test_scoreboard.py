"""The suite's generated problems expose the faults of real solvers, and the scoreboard lists them."""

import json
import re

import pytest

from reports.scoreboard import measurement, page
from reports.scoreboard.catalogue import ENTRIES, SOLVERS
from svmqp import InputError
from svmqp.harness import start_solver
from tests.support.in_process_client import InProcessClient

RESULTS = json.loads((page.DIRECTORY / "results.json").read_text(encoding="utf-8"))
PAGE_TEXT = (page.DIRECTORY / "README.md").read_text(encoding="utf-8")
SKLEARN_ENTRIES = [entry for entry in ENTRIES if entry.solvers[0].startswith("scikit")]


def has_zero_weight(call):
    return not call.problem.weights.all()


def create_client(name):
    """Return the client of a solver on the scoreboard. Skip the test if the solver is not installed."""
    try:
        if name.startswith(("scikit", "OpenCV")):
            return InProcessClient(SOLVERS[name])
        # scikit-learn-intelex needs a worker too, to isolate it from the scikit-learn of the other tests.
        return start_solver(SOLVERS[name])
    except InputError as error:
        pytest.skip(str(error).splitlines()[0])


# Each run uses only the calls that `select_call` accepts, and stops once it has found every fault.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "select_call", "expected_faults"),
    [
        (
            "scikit-learn SVC",
            has_zero_weight,
            {"support-rows", "precomputed-zero-weight", "weightless-class"},
        ),
        ("scikit-learn SVC", lambda call: abs(call.problem.X).max() > 1000, {"float32-kernel"}),
        ("scikit-learn SVR", has_zero_weight, {"support-rows"}),
        ("scikit-learn NuSVC", lambda call: call.fit_options.class_weights, {"nu-class-weight"}),
        ("scikit-learn LinearSVC", lambda call: call.problem.loss == "linear", {"early-stop"}),
        ("intelex NuSVC", lambda call: call.problem.n % 2, {"intelex-nu-svc"}),
        ("intelex SVR", lambda call: call.problem.n < 7, {"intelex-no-vector", "intelex-one-row"}),
        ("OpenCV", lambda call: not call.problem.is_classification, {"opencv-nu-svr", "opencv-one-class"}),
        ("kernlab C-bsvc", lambda call: call.problem.n < 5, {"kernlab-linear"}),
        ("Weka", lambda call: call.problem.n < 13, {"weka-bias", "weka-stall", "weka-regression"}),
        ("e1071", lambda call: call.problem.nu == 1, {"nu-one"}),
        ("ml-svm", lambda call: call.problem.n < 9, {"ml-svm-box", "ml-svm-zero-model"}),
    ],
)
def test_generated_problems_expose_faults(name, select_call, expected_faults):
    missing_faults = set(expected_faults)

    with create_client(name) as client:
        for checked_call, check in measurement.iter_grid_results(client, 0, select_call):
            missing_faults.discard(measurement.classify_result(name, checked_call, check))
            if not missing_faults:
                break

    assert missing_faults == set()


def test_page_matches_results():
    assert page.render_page(RESULTS) == PAGE_TEXT


def test_results_cover_catalogue():
    assert list(RESULTS["solvers"]) == list(SOLVERS)
    assert list(RESULTS["exhibits"]) == [entry.id for entry in ENTRIES]


def test_page_links_exist():
    for link in re.findall(r"\]\(([^#)]+)\)", PAGE_TEXT):
        assert (page.DIRECTORY / link).exists(), link


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.id)
def test_stored_case_matches_catalogue(entry):
    stored_case = json.loads((page.DIRECTORY / "cases" / f"{entry.id}.json").read_text(encoding="utf-8"))

    assert stored_case == json.loads(json.dumps(measurement.build_minimal_case(entry).to_dict()))


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.id)
def test_snippet_does_not_use_svmqp(entry):
    assert "svmqp" not in entry.snippet.read_text(encoding="utf-8")


@pytest.mark.parametrize("entry", SKLEARN_ENTRIES, ids=lambda entry: entry.id)
def test_sklearn_snippet_prints_recorded_output(entry, capsys):
    exec(entry.snippet.read_text(encoding="utf-8"), {})

    assert capsys.readouterr().out.rstrip() == RESULTS["exhibits"][entry.id]["output"]

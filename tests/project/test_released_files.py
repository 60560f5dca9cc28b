"""The files that each release wrote are still read in full."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sklearn.svm import SVC

import svmqp
from svmqp import formats, render
from tests.support.released_samples import (
    RELEASE_DIRECTORIES,
    RELEASED_DIRECTORY,
    SAMPLES_0_1,
    SAMPLES_0_2,
    format_sample_id,
    read_gzipped_json,
    read_json,
)

REPORT_RECORDS = {
    **{
        format_sample_id(path): read_json(path) for path in sorted(RELEASED_DIRECTORY.glob("*/*-report.json"))
    },
    **{
        format_sample_id(path): read_gzipped_json(path)
        for path in sorted(RELEASED_DIRECTORY.glob("*/*-report.json.gz"))
    },
}
RELEASED_VECTORS = read_json(SAMPLES_0_2 / "vectors.json")
KNOWN_FAILURE_SOLVER = """
import svmqp

@svmqp.solver(kernels=["linear"])
def solve(problem):
    return svmqp.smo.solve(problem){fault}
"""

for_each_release = pytest.mark.parametrize("directory", RELEASE_DIRECTORIES, ids=format_sample_id)


def run_svmqp(*argv, cwd):
    return subprocess.run(
        [sys.executable, "-m", "svmqp", *argv], cwd=cwd, capture_output=True, encoding="utf-8"
    )


@for_each_release
def test_problem_document_round_trips(directory):
    document = read_json(directory / "problem.json")

    assert svmqp.Problem.from_dict(document).to_dict() == document


@pytest.mark.parametrize(
    ("solution_path", "data_path"),
    [
        (SAMPLES_0_1 / "solution.json", SAMPLES_0_1 / "problem.json"),
        (SAMPLES_0_2 / "solution.json", SAMPLES_0_2 / "problem.json"),
        (SAMPLES_0_2 / "class-weight-solution.json", SAMPLES_0_2 / "binary.csv"),
        (SAMPLES_0_2 / "w-solution.json", SAMPLES_0_2 / "unscaled.csv"),
    ],
    ids=format_sample_id,
)
def test_solution_file_without_options_passes(solution_path, data_path):
    assert svmqp.verify_model(solution_path, formats.read_data(data_path)).status == "pass"


def test_version_1_solution_file_with_other_c_fails():
    problem = svmqp.Problem.from_dict(read_json(SAMPLES_0_1 / "problem.json"))

    assert svmqp.verify_model(SAMPLES_0_1 / "solution.json", problem.replace(C=1)).status == "fail"


def test_version_2_solution_file_with_other_c_fails():
    dataset = formats.read_data(SAMPLES_0_2 / "problem.json")

    assert svmqp.verify_model(SAMPLES_0_2 / "solution.json", dataset, C=0.1).status == "fail"


def test_multiclass_model_file_passes_every_pair():
    dataset = formats.read_data(SAMPLES_0_2 / "multiclass.csv")

    report = svmqp.verify_model(SAMPLES_0_2 / "multiclass.model", dataset, C=10)

    assert [part.status for part in report.parts] == ["pass", "pass", "pass"]


@for_each_release
def test_certificate_is_valid(directory):
    assert svmqp.proof.check(read_json(directory / "certificate.json")).valid


@for_each_release
def test_certificate_with_false_bound_is_invalid(directory):
    certificate = read_json(directory / "certificate.json")

    assert not svmqp.proof.check({**certificate, "lower": certificate["upper"]}).valid


def test_version_1_case_with_correct_solver_passes():
    assert svmqp.suite.replay(SAMPLES_0_1 / "failing-case.json", svmqp.smo.solve).status == "pass"


def test_version_1_case_with_faulty_solver_fails():
    def solve_with_zero_coef(problem):
        return svmqp.Solution(coef=[0] * problem.n, bias=5)

    assert svmqp.suite.replay(SAMPLES_0_1 / "failing-case.json", solve_with_zero_coef).status == "fail"


class RefitIgnoringSVC(SVC):
    def fit(self, X, y):
        if hasattr(self, "support_"):
            return self
        return super().fit(X, y)


@pytest.mark.parametrize(("estimator", "expected_status"), [(SVC, "pass"), (RefitIgnoringSVC, "fail")])
def test_version_2_case_replays_with_fit_options(estimator, expected_status):
    assert svmqp.suite.replay(SAMPLES_0_2 / "failing-case.json", estimator).status == expected_status


@pytest.mark.parametrize(
    ("fault", "expected_exit_code"), [(".replace(bias=0.0)", 0), ("", 1)], ids=["still-failing", "stale"]
)
def test_known_failure_is_stale_once_saved_case_passes(fault, expected_exit_code, tmp_path):
    # The name of a saved case depends on the solver's name and on the key, so both are as in 0.2.0.
    (tmp_path / "mysolver.py").write_text(KNOWN_FAILURE_SOLVER.format(fault=fault))
    shutil.copytree(SAMPLES_0_2 / "known-cases", tmp_path / "svmqp-cases")
    known_path = SAMPLES_0_2 / "known-failures.json"

    completed = run_svmqp("test", "mysolver:solve", "--examples", "10", "--known", known_path, cwd=tmp_path)

    assert completed.returncode == expected_exit_code, completed.stdout + completed.stderr


@pytest.mark.parametrize("case", RELEASED_VECTORS["cases"], ids=lambda case: case["id"])
def test_vector_band_contains_optimum(case):
    optimum = svmqp.solve(svmqp.Problem.from_dict(case["problem"]))

    values = optimum.decision_function(case["points"])

    assert np.all(values >= case["low"])
    assert np.all(values <= case["high"])


def test_vectors_command_writes_released_keys_and_ids(tmp_path):
    selection = ["--formulation", "c-svc,epsilon-svr", "--kernel", "linear", "--feature", "weights"]

    run_svmqp("vectors", "vectors.json", *selection, cwd=tmp_path).check_returncode()

    current = read_json(tmp_path / "vectors.json")
    assert current.keys() >= RELEASED_VECTORS.keys()
    assert current["cases"][0].keys() >= RELEASED_VECTORS["cases"][0].keys()
    assert {case["id"] for case in current["cases"]} >= {case["id"] for case in RELEASED_VECTORS["cases"]}


@pytest.mark.parametrize("sample_id", REPORT_RECORDS)
def test_report_record_round_trips(sample_id):
    record = REPORT_RECORDS[sample_id]

    assert render.from_record(record).to_dict() == record


@pytest.mark.parametrize("text_format", ["html", "markdown", "junit", "terminal"])
@pytest.mark.parametrize("sample_id", REPORT_RECORDS)
def test_report_record_renders_with_summary(sample_id, text_format):
    record = REPORT_RECORDS[sample_id]
    # A single word is unaffected by the escaping and the line wrapping of any format.
    longest_word = max(re.findall(r"[A-Za-z]+", record["summary"]), key=len)

    assert longest_word in render.text(render.from_record(record), text_format)


@pytest.mark.parametrize("path", sorted(SAMPLES_0_1.glob("*-report.json")), ids=format_sample_id)
def test_report_written_as_markdown_has_start_of_summary(path, tmp_path):
    record = read_json(path)

    render.from_record(record).write(tmp_path / "report.md")

    assert record["summary"].split(":")[0][:20] in (tmp_path / "report.md").read_text("utf-8")

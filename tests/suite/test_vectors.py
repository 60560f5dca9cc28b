"""The test vectors, their stored file, and the example runners in other languages."""

import json
import shutil
import subprocess
from functools import partial
from importlib import resources
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from sklearn.svm import SVC

import svmqp
from svmqp import Problem
from svmqp.cli import main
from svmqp.core.formulations import FORMULATIONS
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.vectors import serialize_vectors, vector_cases

ROOT = Path(__file__).parents[2]
STORED_PATH = ROOT / "reports" / "vectors.json"
STORED_DOCUMENT = json.loads(STORED_PATH.read_text(encoding="utf-8"))
STORED_IDS = [case["id"] for case in STORED_DOCUMENT["cases"]]
SCHEMA = json.loads(resources.files("svmqp.suite").joinpath("vectors.schema.json").read_text())
RUNNER_DIRECTORY = ROOT / "docs" / "examples" / "vectors"
JAVA_LIBRARIES = [Path("/usr/share/java", name) for name in ("libsvm.jar", "gson.jar")]
CPP_HEADERS = [Path("/usr/include", name) for name in ("libsvm/svm.h", "nlohmann/json.hpp")]
MIN_VECTOR_COUNT = 300


@pytest.fixture(scope="module")
def all_vectors():
    return vector_cases()


@pytest.fixture(scope="module")
def rbf_vector():
    vectors = svmqp.suite.vector_cases(["c-svc"], ["rbf"], [])
    return next(vector for vector in vectors if vector.id == "c-svc/rbf/plain-30")


def fit_svc(problem):
    return SVC(C=problem.C, gamma=problem.kernel.gamma).fit(problem.X, problem.y)


def test_stored_file_matches_schema():
    jsonschema.validate(STORED_DOCUMENT, SCHEMA)


def test_schema_rejects_missing_band():
    document = {**STORED_DOCUMENT, "cases": [{**STORED_DOCUMENT["cases"][0], "low": None}]}

    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, SCHEMA)


def test_stored_file_has_hundreds_of_unique_ids():
    assert len(set(STORED_IDS)) == len(STORED_IDS)
    assert len(STORED_IDS) > MIN_VECTOR_COUNT


def test_stored_file_is_below_two_megabytes():
    assert STORED_PATH.stat().st_size < 2_000_000


def test_stored_file_covers_each_corner_and_formulation():
    assert {part for vector_id in STORED_IDS for part in vector_id.split("/")} >= {*CORNERS, *FORMULATIONS}


@pytest.mark.slow
def test_stored_file_matches_generated_vectors(all_vectors):
    generated_cases = json.loads(serialize_vectors(all_vectors))["cases"]

    assert [case["id"] for case in generated_cases] == STORED_IDS, "regenerate it with `svmqp vectors`"
    for generated, stored in zip(generated_cases, STORED_DOCUMENT["cases"], strict=True):
        # Another processor may round a Gram matrix, or the last digit of a band, differently.
        np.testing.assert_allclose(generated["problem"]["X"], stored["problem"]["X"], rtol=1e-12, atol=1e-12)
        tolerance = 0.05 * np.subtract(stored["high"], stored["low"])
        assert (abs(np.subtract(generated["low"], stored["low"])) <= tolerance).all()
        assert (abs(np.subtract(generated["high"], stored["high"])) <= tolerance).all()


@pytest.mark.slow
def test_smo_passes_every_vector(all_vectors):
    for vector in all_vectors:
        solution = svmqp.smo.solve(vector.problem, tol=1e-3)
        vector.check(partial(solution.decision_function, vector.problem))


def test_vector_check_accepts_correct_model(rbf_vector):
    rbf_vector.check(fit_svc(rbf_vector.problem).decision_function)


@pytest.mark.parametrize("bias_error", [0.01, np.nan])
def test_vector_check_rejects_wrong_bias(bias_error, rbf_vector):
    model = fit_svc(rbf_vector.problem)

    with pytest.raises(AssertionError, match="should lie between"):
        rbf_vector.check(lambda points: model.decision_function(points) + bias_error)


def test_vectors_command_writes_selected_cases(tmp_path):
    path = tmp_path / "vectors.json"
    expected_problems = [
        case["problem"]
        for case in STORED_DOCUMENT["cases"]
        if case["id"].startswith("nu-svr/poly") and not case["needs"]
    ]

    exit_code = main(
        ["vectors", str(path), "--formulation", "nu-svr", "--kernel", "poly", "--feature", "none"]
    )

    problems = [case["problem"] for case in json.loads(path.read_text())["cases"]]
    assert exit_code == 0
    assert problems == expected_problems
    assert Problem.from_dict(problems[0]).formulation == "nu-svr"


@pytest.mark.parametrize(
    "options", [["--kernel", "gauss"], ["--kernel", "sigmoid"], ["--formulation", "none"]], ids=" ".join
)
def test_vectors_command_with_empty_selection_exits_with_2(options, tmp_path):
    assert main(["vectors", str(tmp_path / "vectors.json"), *options]) == 2
    assert list(tmp_path.iterdir()) == []


def require_program(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def prepare_cpp_runner(build_directory):
    require_program("g++")
    if not all(header.exists() for header in CPP_HEADERS):
        pytest.skip("libsvm-dev or nlohmann-json3-dev is not installed")
    executable = build_directory / "run"
    subprocess.run(["g++", RUNNER_DIRECTORY / "run.cpp", "-lsvm", "-o", executable], check=True)
    return [executable]


def prepare_java_runner(build_directory):
    require_program("java")
    if not all(library.exists() for library in JAVA_LIBRARIES):
        pytest.skip("libsvm-java or libgoogle-gson-java is not installed")
    return ["java", "-cp", ":".join(map(str, JAVA_LIBRARIES)), RUNNER_DIRECTORY / "Run.java"]


def prepare_node_runner(build_directory):
    require_program("node")
    if subprocess.run(["node", "-e", "require.resolve('libsvm-js')"], capture_output=True).returncode:
        pytest.skip("libsvm-js is not installed; install it with npm and set NODE_PATH")
    return ["node", RUNNER_DIRECTORY / "run.js"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "prepare_runner",
    [prepare_cpp_runner, prepare_java_runner, prepare_node_runner],
    ids=["c++", "java", "node"],
)
def test_example_runner_fails_only_shifted_band(prepare_runner, tmp_path):
    cases = STORED_DOCUMENT["cases"]
    high = cases[0]["high"]
    shifted_case = {**cases[0], "id": "shifted", "low": high, "high": [value + 1 for value in high]}
    path = tmp_path / "vectors.json"
    path.write_text(json.dumps({**STORED_DOCUMENT, "cases": [*cases, shifted_case]}))

    process = subprocess.run([*prepare_runner(tmp_path), path], capture_output=True, text=True)

    failure_line, summary_line = process.stdout.splitlines()
    assert process.returncode == 1
    assert "shifted" in failure_line
    assert int(summary_line.split()[0]) > MIN_VECTOR_COUNT

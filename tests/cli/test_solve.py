"""The problem that `svmqp solve` defines, and the files that it writes."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import dump_svmlight_file

import svmqp
from svmqp import Problem, kernels
from svmqp.base import settings
from svmqp.formats.models import read_model

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(40, 3)).round(3)
LABELS = 2 * (X + GENERATOR.normal(size=(40, 3))).argmax(axis=1) - 1
GRAM = X @ X.T
GRAM_WITH_SERIAL_NUMBERS = np.column_stack([np.arange(1, 41), GRAM])
INFEASIBLE_PROBLEM = {
    "formulation": "c-svc",
    "C": "inf",
    "kernel": {"name": "linear"},
    "X": [[0, 0], [0, 1], [1, 0], [1, 1]],
    "y": [0, 1, 1, 0],
}
requires_svm_predict = pytest.mark.skipif(
    not shutil.which("svm-predict"), reason="svm-predict is not installed"
)


def run_svm_predict(data_path, model_path):
    subprocess.run(["svm-predict", "-q", data_path, model_path, "predictions"], check=True)
    return np.loadtxt("predictions")


def test_solve_without_options_uses_libsvm_defaults(run_svmqp):
    result = run_svmqp("solve data.txt")

    assert result.exit_code == 0
    assert f"C-SVC, C = 1, RBF kernel, γ = {1 / 3}, 30 rows, 3 features" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "problem.json",
        "data.txt -C 10 --method dual",
        "data.csv --target kind --weights w -C 5",
        "data.csv --target 0 --ignore w -C 10",
        "data.txt -C 2 --class-weight 1=5 --class-weight -1=5",
    ],
)
def test_solve_equivalent_arguments_give_same_optimum(run_svmqp_json, arguments):
    expected = run_svmqp_json("solve data.txt -C 10")["figures"]["upper"]

    assert run_svmqp_json(f"solve {arguments}")["figures"]["upper"] == pytest.approx(expected, rel=2e-9)


def test_solve_applies_each_problem_option(run_svmqp_json):
    kernel = kernels.Polynomial(gamma=0.5, coef0=1, degree=2)
    expected = Problem.svr([[0]], [0], 2, 0.25, kernel=kernel, loss="squared", bias="penalised", bias_scale=3)

    record = run_svmqp_json(
        "solve data.txt --formulation epsilon-svr -C 2 --epsilon 0.25 --kernel poly --gamma 0.5 --coef0 1 "
        "--degree 2 --loss squared --bias penalised --bias-scale 3"
    )

    differing_keys = {
        key for key, value in expected.to_summary_dict().items() if record["problem"][key] != value
    }
    assert differing_keys == {"rows", "features", "data_hash"}


def test_solve_unused_kernel_option_warns(run_svmqp):
    result = run_svmqp("solve data.txt --kernel linear --gamma 2")

    assert result.exit_code == 0
    assert "--gamma has no effect on the linear kernel" in result.stderr


def test_solve_applies_gap_threads_and_memory(run_svmqp_json):
    record = run_svmqp_json("solve data.txt --gap 1e-20 --threads 3 --memory 64")

    assert record["figures"]["relative_gap"] <= 1e-15
    assert settings.get_thread_count() == 3
    assert settings.get_memory_limit_bytes() == 64 << 20


def test_solve_and_check_indefinite_kernel_are_undecided(run_svmqp):
    assert run_svmqp("solve data.txt --kernel sigmoid --coef0 -1 --certificate proof.json").exit_code == 3
    assert run_svmqp("check proof.json").exit_code == 3


def test_solve_and_check_infeasible_problem_pass(run_svmqp):
    Path("xor.json").write_text(json.dumps(INFEASIBLE_PROBLEM))

    results = [
        run_svmqp("solve xor.json --certificate proof.json --solution solution.json"),
        run_svmqp("check proof.json"),
    ]

    for result in results:
        assert result.exit_code == 0
        assert "infeasible" in result.stdout
    assert not Path("solution.json").exists()


def test_solve_infeasible_pair_summary_names_pair(run_svmqp_json):
    record = run_svmqp_json("solve sklearn:iris --kernel linear -C inf")

    assert record["figures"]["optimum_status"] == "infeasible"
    assert "proved for 2 of 3 class pairs" in record["summary"]
    assert "For class 1 vs 2, with row indices counted within that pair" in record["summary"]


@pytest.mark.parametrize("option", ["--solution", "--model"])
def test_solve_infeasible_problem_removes_earlier_output(run_svmqp, option):
    run_svmqp(f"solve data.txt --kernel linear {option} output")

    result = run_svmqp(f"solve data.txt --kernel linear -C inf {option} output -q")

    assert result.stdout.startswith("INFEASIBLE")
    assert "removed" in result.stderr
    assert not Path("output").exists()


@requires_svm_predict
@pytest.mark.parametrize(
    ("options", "omitted_options", "estimator", "y", "zero_based"),
    [
        ("-C 10", "", svm.SVC(C=10, gamma="auto"), LABELS, False),
        ("--gamma 0.5 --class-weight 3=4", "-C 1", svm.SVC(gamma=0.5, class_weight={3: 4}), LABELS, True),
        (
            "--formulation nu-svc --kernel poly",
            "--nu 0.5",
            svm.NuSVC(kernel="poly", gamma="auto"),
            LABELS,
            False,
        ),
        ("--kernel linear", "-C 1", svm.SVC(kernel="linear"), LABELS > 0, False),
        ("--formulation nu-svr", "-C 1 --nu 0.5", svm.NuSVR(gamma="auto"), X[:, 0] ** 2, False),
    ],
)
def test_model_file_matches_sklearn_and_passes(run_svmqp, options, omitted_options, estimator, y, zero_based):
    dump_svmlight_file(X, y.astype(float), "train", zero_based=zero_based)
    expected = estimator.set_params(tol=1e-8).fit(X, y).predict(X).astype(float)

    assert run_svmqp(f"solve train {options} --model model").exit_code == 0

    assert run_svm_predict("train", "model") == pytest.approx(expected, abs=1e-4)
    assert run_svmqp(f"verify train model {options} {omitted_options}").exit_code == 0


@requires_svm_predict
def test_model_file_precomputed_kernel_matches_sklearn_and_passes(run_svmqp):
    dump_svmlight_file(GRAM_WITH_SERIAL_NUMBERS, LABELS, "train", zero_based=True)
    expected = svm.SVC(kernel="precomputed", tol=1e-8).fit(GRAM, LABELS).predict(GRAM)

    assert run_svmqp("solve train --kernel precomputed --model model").exit_code == 0

    assert_array_equal(run_svm_predict("train", "model"), expected)
    assert run_svmqp("verify train model --kernel precomputed -C 1").exit_code == 0


def test_model_file_string_labels_prints_numbering_despite_quiet(run_svmqp):
    Path("pets.csv").write_text("a,kind\n0,dog\n0.1,dog\n2,cat\n2.1,cat\n5,eel\n5.1,eel\n")

    result = run_svmqp("solve pets.csv --model model -q")

    assert "0 is 'cat', 1 is 'dog', 2 is 'eel'" in result.stderr
    assert "label 0 1 2\n" in Path("model").read_text()
    assert result.stdout.startswith("OPTIMAL")
    assert "PASS" not in result.stdout
    assert "not proved" not in result.stdout


def test_model_file_one_class_equals_estimator(run_svmqp):
    dump_svmlight_file(X, np.ones(len(X)), "train", zero_based=False)
    estimator = svmqp.OneClassSVM(nu=0.3, gamma=2).fit(X)

    run_svmqp("solve train --formulation one-class --nu 0.3 --gamma 2 --model model")

    assert_array_equal(read_model("model").predict(X), estimator.predict(X))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("label", [-1, 1, 3])
def test_model_file_zero_weight_class_equals_svc(run_svmqp, label, kernel):
    dump_svmlight_file(X, LABELS, "train", zero_based=False)
    options = f"-C 10 --kernel {kernel} --class-weight {label}=0"
    estimator = svmqp.SVC(C=10, kernel=kernel, gamma="auto", class_weight={label: 0}).fit(X, LABELS)
    expected_values = estimator.set_params(decision_function_shape="ovo").decision_function(X)

    assert run_svmqp(f"solve train {options} --model model").exit_code == 0

    model = read_model("model")
    assert label not in model.predict(X)
    assert_array_equal(model.predict(X), estimator.predict(X))
    assert_allclose(model.decision_function(X), expected_values, atol=1e-4)
    assert run_svmqp(f"verify train model {options}").exit_code == 0


def test_solve_zero_weight_class_reports_only_remaining_pair(run_svmqp_json):
    record = run_svmqp_json("solve sklearn:iris --class-weight 1=0")

    assert [part["subject"] for part in record["parts"]] == ["class 0 vs 2"]
    assert record["problem"]["weighted"]
    assert record["summary"].endswith("never predicted: 1.")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("sklearn:diabetes", "--formulation epsilon-svr"),
        ("sklearn:iris --solution solution.json", "use --model"),
        ("data.txt --kernel laplacian --model model", "LIBSVM has no laplacian kernel"),
    ],
)
def test_solve_unsupported_request_fails_before_solving(run_svmqp, arguments, expected_message):
    result = run_svmqp(f"solve {arguments}")

    assert result.exit_code == 2
    assert result.stdout == ""
    assert expected_message in result.stderr


def test_solution_file_passes_at_small_tolerance(run_svmqp):
    assert run_svmqp("solve problem.json --solution solution.json").exit_code == 0
    assert run_svmqp("verify problem.json solution.json --tol 1e-8").exit_code == 0


@pytest.mark.parametrize(
    "options",
    [
        "-C 7 --kernel poly --degree 2 --class-weight 1=3",
        "-C inf --gamma 5",
        "--formulation nu-svr --nu 0.3 -C 2",
        "--formulation one-class",
        "--kernel linear --loss squared --bias penalised --bias-scale 2",
    ],
)
def test_solution_file_passes_without_options(run_svmqp, options):
    assert run_svmqp(f"solve data.txt {options} --solution solution.json").exit_code == 0
    assert run_svmqp("verify data.txt solution.json").exit_code == 0


def test_solution_file_option_overrides_stored_parameter(run_svmqp):
    run_svmqp("solve data.csv --target kind --weights w --solution solution.json")

    assert run_svmqp("verify data.csv solution.json --target kind --weights w -C 9").exit_code == 1


def test_solution_file_rejects_data_without_weights(run_svmqp):
    run_svmqp("solve data.csv --target kind --weights w --solution solution.json")

    result = run_svmqp("verify data.txt solution.json")

    assert result.exit_code == 2
    assert "with weights" in result.stderr


def test_solution_file_with_cancelling_multipliers_passes(run_svmqp, run_svmqp_json):
    Path("large.csv").write_text("900000001,2,-1\n800001,2,-1\n80000003,3,1\n")
    run_svmqp("solve large.csv --kernel linear -C 10 --solution solution.json")

    record = run_svmqp_json("verify large.csv solution.json")

    assert record["status"] == "pass"
    assert record["figures"]["objective"] == pytest.approx(2)

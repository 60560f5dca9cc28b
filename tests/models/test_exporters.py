"""The exporters in docs/examples write models that `svmqp verify` accepts with no option."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svmqp import InputError, verify_model
from svmqp.cli import main
from svmqp.formats.models import read_model
from tests.support.model_data import get_model_status

pytestmark = pytest.mark.slow

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "docs" / "examples"
SCRIPTS_DIRECTORY = Path(__file__).parent / "exporters"
CLASS_PATH = "/usr/share/java/weka.jar:/usr/share/java/gson.jar"
ROW_COUNT = 60
CLASSIFIERS = [
    *(f"e1071_{name}" for name in ("binary", "multiclass", "factors", "weights", "matrix")),
    *(f"kernlab_{name}" for name in ("binary", "multiclass", "weights", "matrix")),
    *(f"weka_{name}" for name in ("binary", "multiclass", "rbf", "poly")),
]
REGRESSORS = [
    *(f"{tool}_{name}" for tool in ("e1071", "kernlab") for name in ("regression", "nu_regression")),
    "weka_regression",
    "weka_rbf_regression",
]


def make_table():
    """Return unscaled features, factors and several targets, none of which is the last column."""
    random = np.random.default_rng(3)
    X = random.normal(size=(ROW_COUNT, 3))
    noisy_X = X + 0.5 * random.normal(size=X.shape)
    return pd.DataFrame(
        {
            "species": np.array(["wolf", "cat", "lynx"])[np.digitize(noisy_X[:, 1], [-0.5, 0.5])],
            "sick": np.where(noisy_X[:, 1] + noisy_X[:, 2] > 0.3, "yes", "no"),
            "price": 500 + 80 * np.sin(X[:, 1]) + 40 * noisy_X[:, 2],
            "body mass": 4000 + 500 * X[:, 0],
            "colour": random.choice(["red", "grey", "black"], ROW_COUNT),
            "length": 50 + 8 * X[:, 1],
            "grade": random.choice(["a", "b", "c"], ROW_COUNT),
            "tame": np.where(noisy_X[:, 2] > 0, "TRUE", "FALSE"),
            "legs": random.choice([2, 4], ROW_COUNT),
            "constant": 7,
            "width": 0.3 + 0.01 * X[:, 2],
        }
    )


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    """Run one R process and one Java process, which write the files of all cases."""
    directory = tmp_path_factory.mktemp("exporters")
    make_table().to_csv(directory / "data.csv", index=False)
    # Java runs one source file, and starts its first class.
    imports, declaration, body = (
        (EXAMPLES_DIRECTORY / "ExportWeka.java").read_text().partition("public class")
    )
    driver = (SCRIPTS_DIRECTORY / "FitModels.java").read_text()
    (directory / "FitModels.java").write_text(imports + driver + declaration + body)
    for command in (
        ["Rscript", SCRIPTS_DIRECTORY / "fit_models.R", EXAMPLES_DIRECTORY / "export.R"],
        ["java", "-XX:TieredStopAtLevel=1", "-cp", CLASS_PATH, "FitModels.java"],
    ):
        subprocess.run(command, cwd=directory, check=True)
    return directory


def read_predictions(directory, case):
    return (directory / f"{case}.predictions").read_text().split()


@pytest.mark.parametrize(
    "case", [*CLASSIFIERS, *REGRESSORS, "e1071_logical", "e1071_one_class", "kernlab_one_class"]
)
def test_exported_model_passes_without_options(case, output_directory):
    report = verify_model(output_directory / f"{case}.json", output_directory / "data.csv", diagnose=False)

    assert report.status == "pass", report.summary


@pytest.mark.parametrize("case", CLASSIFIERS)
def test_exported_classifier_predicts_as_tool(case, output_directory):
    labels = read_model(output_directory / f"{case}.json").predict(make_table())

    assert labels.tolist() == read_predictions(output_directory, case)


@pytest.mark.parametrize("case", REGRESSORS)
def test_exported_regressor_predicts_as_tool(case, output_directory):
    predictions = read_model(output_directory / f"{case}.json").predict(make_table())

    assert predictions == pytest.approx(list(map(float, read_predictions(output_directory, case))), rel=1e-9)


def test_exported_regressor_is_scored_in_units_of_targets(output_directory):
    data_path = output_directory / "data.csv"
    errors = (
        np.array(read_predictions(output_directory, "e1071_regression"), dtype=float) - make_table()["price"]
    )

    report = verify_model(output_directory / "e1071_regression.json", data_path, X_test=data_path)

    assert report.figures["test_score"] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("change", [{"C": 3}, {"class_weight": {"yes": 2}}], ids=["C", "class_weight"])
@pytest.mark.parametrize("case", ["e1071_weights", "kernlab_weights", "weka_binary"])
def test_exported_model_of_other_problem_fails(case, change, output_directory):
    export = json.loads((output_directory / f"{case}.json").read_text())

    assert get_model_status(export | change, output_directory / "data.csv") == "fail"


@pytest.mark.parametrize(
    ("case", "expected_exit_code"), [("e1071_factors", 0), ("e1071_loose", 1), ("weka_early_stop", 1)]
)
def test_verify_command_on_exported_model_exits_with_verdict(case, expected_exit_code, output_directory):
    paths = [str(output_directory / name) for name in ("data.csv", f"{case}.json")]

    assert main(["verify", *paths]) == expected_exit_code


def test_exported_model_with_unknown_test_level_names_level(output_directory):
    table = make_table()
    path = output_directory / "kernlab_multiclass.json"

    with pytest.raises(InputError, match="column 'colour' of X_test has 'blue' in row 0"):
        verify_model(path, table, table["species"], X_test=table.assign(colour="blue"))


@pytest.mark.parametrize(
    ("case", "expected_message"),
    [
        ("e1071_transformed", "the formula computes a variable"),
        ("e1071_inverse", "give class_weights as numbers"),
        ("kernlab_crammer_singer", "cannot verify the type spoc-svc"),
        ("kernlab_unknown_weights", "does not store class.weights"),
        ("weka_puk", "has no kernel for"),
    ],
)
def test_exporter_refuses_unsupported_model(case, expected_message, output_directory):
    assert expected_message in (output_directory / f"{case}.error").read_text()


@pytest.mark.parametrize(
    ("file_name", "expected_message"),
    [
        ("model.rds", r"R data file \(\.rds\).*export\.R"),
        ("ascii.rds", r"R data file \(\.rds\).*export\.R"),
        ("model.RData", r"R data file \(\.RData\).*export\.R"),
        ("weka_binary.model", r"Weka model.*ExportWeka\.java"),
    ],
)
def test_native_model_file_names_exporter(file_name, expected_message, output_directory):
    with pytest.raises(InputError, match=expected_message):
        verify_model(output_directory / file_name, output_directory / "data.csv")

"""The data arguments of `verify_model`: data files, test rows, scaling files and mapped labels."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM

from svmqp import InputError, cli, verify_model
from svmqp.formats.models import read_model
from tests.support import model_files
from tests.support.model_data import get_model_status

LABEL_ARGUMENTS = ["--label", "B=1", "--label", "M=-1"]
# Each function trains on X and y, and returns the path of the model. The number is the width of the test
# rows: LIBSVM and LIBLINEAR accept a feature that does not occur in training.
MODEL_WRITERS = {
    "LIBSVM": (model_files.write_libsvm_file, 5),
    "LIBLINEAR": (lambda path, X, y: model_files.write_liblinear_file(path, X, y, "-s 2 -e 1e-6"), 5),
    "OpenCV": (lambda path, X, y: model_files.write_opencv_file(path, X, y, "C_SVC"), 4),
    "ONNX": (
        lambda path, X, y: model_files.write_onnx_file(
            path, make_pipeline(StandardScaler(), SVC()).fit(X, y), X
        ),
        4,
    ),
}


def run_program(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


@pytest.fixture(
    params=[
        ([], "", "multiclass_labels", {}),
        (["-l", "0", "-y", "0", "1"], "-s 3", "targets", {"epsilon": 0.1}),
    ],
    ids=["features", "features and targets"],
)
def scaled_model(request, sample_data, train_libsvm, tmp_path):
    """A model that was trained on svm-scale's output: its path, the raw data, the range file and options."""
    scale_flags, train_flags, target_name, options = request.param
    X, y = sample_data.select(target_name)
    raw_path = str(tmp_path / "raw")
    range_path = str(tmp_path / "range")
    dump_svmlight_file(X * [1, 0, 100, 1e-3] + [2018, 5, 0, 0], y, raw_path, zero_based=False)
    (tmp_path / "scaled").write_text(run_program("svm-scale", *scale_flags, "-s", range_path, raw_path))
    model_path = train_libsvm(*load_svmlight_file(str(tmp_path / "scaled")), train_flags)
    return model_path, raw_path, range_path, options


@pytest.fixture(scope="module")
def e1071_models(sample_data, tmp_path_factory):
    """The directory of e1071's files `classifier`, `regressor`, `x_scale` and `y_scale`, with X and y."""
    directory = tmp_path_factory.mktemp("e1071")
    X = sample_data.X * 10 + 3
    names = np.where(sample_data.binary_labels == 3, "M", "B")
    pd.DataFrame(X).assign(name=names, target=sample_data.targets).to_csv(directory / "data.csv", index=False)
    script = f"""setwd('{directory}'); library(e1071); d <- read.csv('data.csv')
        write.svm(svm(d[1:4], factor(d$name)), 'classifier', 'x_scale')
        write.svm(svm(d[1:4], d$target), 'regressor', 'x_scale', 'y_scale')"""
    run_program("Rscript", "-e", script)
    return directory, X, names


@pytest.fixture
def named_class_arguments(sample_data, train_libsvm, tmp_path):
    """The command's arguments for a model with the labels ±1, and CSV files with the classes B and M."""
    X = sample_data.X
    y = np.where(sample_data.binary_labels == 3, 1, -1)
    table = pd.DataFrame(X).add_prefix("x").assign(label=np.where(y > 0, "B", "M"))
    table[:60].to_csv(tmp_path / "train.csv", index=False)
    table[60:].to_csv(tmp_path / "test.csv", index=False)
    return [
        str(tmp_path / "train.csv"),
        str(train_libsvm(X[:60], y[:60], "-w1 2")),
        *("-C", "1", "--class-weight", "B=2", "--json"),
        *("--test", str(tmp_path / "test.csv"), "--time-limit", "100"),
    ]


@pytest.fixture
def unlabelled_table(sample_data, tmp_path):
    path = str(tmp_path / "features.csv")
    pd.DataFrame(sample_data.X).add_prefix("x").to_csv(path, index=False)
    return path


@pytest.mark.parametrize(("C", "expected_status"), [(1, "pass"), (2, "fail")])
def test_range_file_scales_raw_data(C, expected_status, scaled_model):
    model_path, raw_path, range_path, options = scaled_model

    status = get_model_status(model_path, raw_path, C=C, scale=range_path, X_test=raw_path, **options)

    assert status == expected_status


def test_raw_data_without_range_file_suggests_scale_option(scaled_model):
    model_path, raw_path, _, options = scaled_model

    with pytest.raises(InputError, match="--scale"):
        verify_model(model_path, raw_path, C=1, **options)


def test_range_file_given_twice_is_rejected(scaled_model):
    model_path, raw_path, range_path, options = scaled_model

    with pytest.raises(InputError, match=r"scales [xy] twice"):
        verify_model(model_path, raw_path, C=1, scale=[range_path, range_path], **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "expected_status"), [({"B": 1, "M": 2}, "pass"), ({"B": 2, "M": 1}, "fail")]
)
def test_e1071_classifier_with_scale_file_is_verified(labels, expected_status, e1071_models):
    directory, X, names = e1071_models

    status = get_model_status(
        directory / "classifier", X, names, C=1, scale=directory / "x_scale", labels=labels
    )

    assert status == expected_status


@pytest.mark.slow
def test_e1071_regressor_with_two_scale_files_passes(e1071_models, sample_data):
    directory, X, _ = e1071_models
    scale = [directory / "x_scale", directory / "y_scale"]

    assert (
        get_model_status(directory / "regressor", X, sample_data.targets, C=1, epsilon=0.1, scale=scale)
        == "pass"
    )


def test_verify_command_with_label_map_scores_test_rows(named_class_arguments, sample_data, capsys):
    predictions = read_model(named_class_arguments[1]).predict(sample_data.X[60:])
    expected_score = (predictions == np.where(sample_data.binary_labels[60:] == 3, 1, -1)).mean()

    assert cli.main(["verify", *named_class_arguments, *LABEL_ARGUMENTS]) == 0
    assert json.loads(capsys.readouterr().out)["figures"]["test_score"] == expected_score


def test_compare_command_with_label_map_passes(named_class_arguments):
    model_path = named_class_arguments[1]

    assert cli.main(["compare", *named_class_arguments, model_path, *LABEL_ARGUMENTS]) == 0


def test_verify_command_with_label_map_obeys_within(named_class_arguments):
    assert cli.main(["verify", *named_class_arguments, *LABEL_ARGUMENTS, "--within", "1e-7"]) == 1


@pytest.mark.parametrize("label_arguments", [[], LABEL_ARGUMENTS[:2]], ids=["no class", "one class"])
def test_verify_command_with_incomplete_label_map_names_option(
    label_arguments, named_class_arguments, capsys
):
    assert cli.main(["verify", *named_class_arguments, *label_arguments]) == 2
    assert "--label" in capsys.readouterr().err


@pytest.mark.parametrize(("options", "expected_code"), [([], 0), (["--nu", "0.4"], 1)])
def test_one_class_solution_file_reads_table_without_target(
    options, expected_code, unlabelled_table, tmp_path
):
    solution_path = str(tmp_path / "solution.json")
    solve_options = ["--formulation", "one-class", "--nu", "0.3", "--solution", solution_path]
    assert cli.main(["solve", unlabelled_table, *solve_options]) == 0

    assert cli.main(["verify", unlabelled_table, solution_path, *options]) == expected_code


def test_one_class_model_file_reads_table_without_target(unlabelled_table, sample_data, train_libsvm):
    model_path = train_libsvm(*sample_data.select("binary_labels"), "-s 2")

    assert cli.main(["verify", unlabelled_table, str(model_path), "--nu", "0.5"]) == 0


def test_one_class_pipeline_reads_table_without_target(unlabelled_table, sample_data):
    pipeline = make_pipeline(StandardScaler(), OneClassSVM()).fit(sample_data.X)

    assert get_model_status(pipeline, unlabelled_table) == "pass"


@pytest.mark.parametrize("tool", MODEL_WRITERS)
def test_test_file_in_each_format_is_scored(tool, sample_data, tmp_path):
    write_model, feature_count = MODEL_WRITERS[tool]
    X, y = sample_data.select("multiclass_labels")
    model_path = write_model(tmp_path, X, y)
    X_test = np.random.default_rng(0).normal(size=(80, 5))[:, :feature_count]
    dump_svmlight_file(X, y, str(tmp_path / "train"), zero_based=False)
    dump_svmlight_file(
        X_test, read_model(model_path).predict(X_test), str(tmp_path / "test"), zero_based=False
    )

    report = verify_model(model_path, tmp_path / "train", C=1, X_test=tmp_path / "test")

    assert report.status == "pass"
    assert report.figures["test_score"] == 1
    assert len(report.provenance["read_as"]) == 2


@pytest.mark.parametrize(("labels", "is_scored"), [((3, 7), False), ((0, 1), False), ((-1, 1), True)])
def test_one_class_test_file_is_scored_only_with_signs(
    labels, is_scored, sample_data, train_libsvm, tmp_path
):
    X = sample_data.X
    path = tmp_path / "rows.txt"
    dump_svmlight_file(X, np.resize(labels, len(X)), str(path), zero_based=False)

    report = verify_model(train_libsvm(X, np.ones(len(X)), "-s 2"), path, X_test=path, nu=0.5)

    assert report.figures["test_changed"] is not None
    assert ("test_score" in report.figures) == is_scored


def test_dense_test_rows_of_other_width_are_rejected(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="X_test has 3 columns, but X has 4"):
        verify_model(train_libsvm(X, y), X, y, C=1, X_test=X[:, :3])


def test_test_labels_without_test_rows_are_rejected(sample_data, train_libsvm):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="y_test needs X_test"):
        verify_model(train_libsvm(X, y), X, y, C=1, y_test=y)

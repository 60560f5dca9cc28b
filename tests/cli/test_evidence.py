"""A command's report has the SHA-256 of its files, and `verify --certificate` writes a proof."""

import gzip
import hashlib
import io
import json
from pathlib import Path

import joblib
import pandas as pd
import pytest
import sklearn
from sklearn.svm import SVC

import svmqp
from svmqp.base.errors import InputError
from svmqp.formats import write_json


def hash_file(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def list_files(provenance):
    return [(file["role"], file["path"], file["sha256"]) for file in provenance["files"]]


def save_svm(target_count=2):
    table = pd.read_csv("data.csv")[["a", "b", "c"]].assign(label=[row % target_count for row in range(30)])
    table.to_csv("train.csv", index=False)
    model = SVC().fit(table[["a", "b", "c"]], table["label"])
    joblib.dump(model, "model.joblib")
    return model.predict(table[["a", "b", "c"]])


def test_verify_records_hash_of_each_file_as_stored(run_svmqp_json):
    Path("labels.txt").write_text("\n".join(map(str, save_svm())))
    Path("train.gz").write_bytes(gzip.compress(Path("train.csv").read_bytes()))
    options = "--trust-pickle --test train.csv --predictions labels.txt --deployed labels.txt"

    record = run_svmqp_json(f"verify train.gz model.joblib {options}")

    expected_paths = {
        "model": "model.joblib",
        "data": "train.gz",
        "test": "train.csv",
        "predictions": "labels.txt",
        "deployed": "labels.txt",
    }
    assert list_files(record["provenance"]) == [
        (role, path, hash_file(path)) for role, path in expected_paths.items()
    ]


@pytest.mark.parametrize(
    ("arguments", "role", "path"),
    [("- correct.json", "data", "problem.json"), ("problem.json -", "model", "correct.json")],
)
def test_verify_records_hash_of_standard_input(arguments, role, path, run_svmqp_json, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(path).read_bytes())))

    record = run_svmqp_json(f"verify {arguments}")

    assert (role, "-", hash_file(path)) in list_files(record["provenance"])


@pytest.mark.parametrize(
    ("command_line", "paths"),
    [
        ("solve data.txt", ["data.txt"]),
        (
            "compare problem.json correct.json incorrect.json",
            ["correct.json", "incorrect.json", "problem.json"],
        ),
    ],
)
def test_command_records_hash_of_each_file(command_line, paths, run_svmqp_json):
    files = run_svmqp_json(command_line)["provenance"]["files"]

    assert [file["sha256"] for file in files] == list(map(hash_file, paths))


def test_verify_model_records_hash_of_scale_file():
    Path("range").write_text("x\n-1 1\n1 -1 1\n2 -1 1\n3 -1 1\n")

    report = svmqp.verify_model(
        "correct.json", Path("data.txt"), C=10, kernel="rbf", gamma=1 / 3, scale="range"
    )

    assert ("scale", "range", hash_file("range")) in list_files(report.provenance)


def test_verify_saved_model_records_its_writer(run_svmqp_json):
    save_svm()

    provenance = run_svmqp_json("verify train.csv model.joblib --trust-pickle")["provenance"]

    assert provenance["written_by"] == {"scikit-learn": sklearn.__version__}


def test_verify_model_of_other_version_records_warning(run_svmqp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.2.3")
        save_svm()

    result = run_svmqp("verify train.csv model.joblib --trust-pickle --report out.json")

    assert "saved with scikit-learn 1.2.3" in result.stdout
    assert json.loads(Path("out.json").read_text())["provenance"]["written_by"] == {"scikit-learn": "1.2.3"}


@pytest.mark.parametrize("model_path", ["correct.json", "incorrect.json"])
def test_verify_certificate_proves_optimum_of_report(model_path, run_svmqp_json):
    verdict = run_svmqp_json(f"verify problem.json {model_path} --certificate proof.json")

    proof = run_svmqp_json("check proof.json")

    assert proof["figures"]["optimum_status"] == "optimal"
    assert proof["problem"] == verdict["problem"]


def test_verify_certificate_of_multiclass_model_proves_each_pair(run_svmqp, run_svmqp_json):
    save_svm(target_count=3)
    run_svmqp("verify train.csv model.joblib --trust-pickle --certificate proof.json")

    assert [part["status"] for part in run_svmqp_json("check proof.json")["parts"]] == ["pass"] * 3


def test_check_bundle_with_one_false_bound_fails(run_svmqp):
    run_svmqp("verify problem.json correct.json --certificate proof.json")
    certificate = json.loads(Path("proof.json").read_text())
    false_certificate = {**certificate, "problem": {**certificate["problem"], "C": 1}}
    parts = [
        {"name": "true", "certificate": certificate},
        {"name": "false", "certificate": false_certificate},
    ]
    write_json("proof.json", {"format": "svmqp-certificate-bundle", "version": 1, "parts": parts})

    assert run_svmqp("check proof.json").exit_code == 1


def test_verify_certificate_at_input_path_is_refused(run_svmqp):
    assert (
        "it is also an input"
        in run_svmqp("verify problem.json correct.json --certificate correct.json").stderr
    )


def test_verify_model_certificate_at_input_path_raises():
    with pytest.raises(InputError, match="it is also an input"):
        svmqp.verify_model("correct.json", "problem.json", certificate="problem.json")

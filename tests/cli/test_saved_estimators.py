"""`svmqp verify` loads skops, joblib and pickle files, and unpickles nothing without --trust-pickle."""

import gzip
import os
import pickle
from pathlib import Path

import joblib
import pandas as pd
import pytest
import skops.io
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import svmqp
from svmqp.base.errors import InputError

VERIFY = "verify data.csv model.bin"


class DirectoryCreator:
    """Unpickling it creates the directory "unpickled"."""

    def __reduce__(self):
        return os.mkdir, ("unpickled",)


class ProcessTerminator:
    def __reduce__(self):
        return exit, (0,)


def fit_pipeline(*steps):
    table = pd.read_csv("data.csv")
    return make_pipeline(*steps, StandardScaler(), SVC()).fit(table[["a", "b", "c"]], table["kind"])


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "lzma", "xz"])
def test_verify_trusted_joblib_file_passes(compress, run_svmqp):
    joblib.dump(fit_pipeline(), "model.bin", compress=compress)

    assert run_svmqp(VERIFY, "--trust-pickle").exit_code == 0


@pytest.mark.parametrize("protocol", [0, 1, 5])
def test_verify_trusted_pickle_passes(protocol, run_svmqp):
    Path("model.bin").write_bytes(pickle.dumps(fit_pipeline(), protocol))

    assert run_svmqp(VERIFY, "--trust-pickle").exit_code == 0


def test_verify_skops_file_needs_no_flag(run_svmqp):
    skops.io.dump(fit_pipeline(), "model.bin")

    assert run_svmqp(VERIFY).exit_code == 0


def test_verify_saved_model_with_changed_bias_fails(run_svmqp):
    pipeline = fit_pipeline()
    pipeline[-1].intercept_ += 0.5
    pipeline[-1]._intercept_ -= 0.5
    skops.io.dump(pipeline, "model.bin")

    assert run_svmqp(VERIFY).exit_code == 1


@pytest.mark.parametrize("flags", [[], ["--trust-pickle"]])
def test_verify_skops_file_with_untrusted_type_names_it(flags, run_svmqp):
    skops.io.dump(fit_pipeline(FunctionTransformer(abs)), "model.bin")

    assert "does not trust by default: builtins.abs" in run_svmqp(VERIFY, *flags).stderr


@pytest.mark.parametrize("compress", [0, 1, 3, 6, 9, "gzip", "lzma"])
def test_verify_untrusted_joblib_file_names_flag_and_risk(compress, run_svmqp):
    joblib.dump(fit_pipeline(), "model.bin", compress=compress)

    result = run_svmqp(VERIFY)

    assert result.exit_code == 2
    assert "--trust-pickle" in result.stderr
    assert "arbitrary code" in result.stderr


@pytest.mark.parametrize("name", ["file.pkl", "file.skops", "file.onnx", "file.npz", "file.gz"])
@pytest.mark.parametrize(
    "command_line",
    [
        "verify data.txt {}",
        "verify {} correct.json",
        "verify problem.json correct.json --test {}",
        "verify problem.json correct.json --predictions {}",
        "compare problem.json correct.json {}",
    ],
)
def test_command_without_flag_unpickles_nothing(command_line, name, run_svmqp):
    content = pickle.dumps(DirectoryCreator())
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)

    assert run_svmqp(command_line.format(name)).exit_code == 2
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("trust_pickle", [False, "no"])
def test_verify_model_untrusted_path_raises(trust_pickle):
    joblib.dump(fit_pipeline(), "model.bin")

    with pytest.raises(InputError, match="trust_pickle=True"):
        svmqp.verify_model("model.bin", "data.csv", trust_pickle=trust_pickle)


def test_verify_model_trusted_path_passes():
    joblib.dump(fit_pipeline(), "model.bin")

    assert svmqp.verify_model(Path("model.bin"), "data.csv", trust_pickle=True)


@pytest.mark.parametrize(
    ("make_content", "expected_message"),
    [
        (lambda: b"\x80\x02cabsent_module\nModel\n)\x81.", "No module named 'absent_module'"),
        (lambda: pickle.dumps(fit_pipeline())[:200], "truncated"),
        (lambda: pickle.dumps(StandardScaler()), "holds a StandardScaler with no fitted SVM"),
        (lambda: pickle.dumps(SVC()), "no fitted SVM"),
        (lambda: pickle.dumps({"model": fit_pipeline()}), "holds a dict with an SVM at"),
        (lambda: pickle.dumps(ProcessTerminator()), "SystemExit"),
    ],
)
def test_verify_unloadable_pickle_names_cause(make_content, expected_message, run_svmqp):
    Path("model.bin").write_bytes(make_content())

    result = run_svmqp(VERIFY, "--trust-pickle")

    assert result.exit_code == 2
    assert expected_message in result.stderr


def test_compare_saved_models_passes(run_svmqp):
    joblib.dump(fit_pipeline(), "model.joblib")
    skops.io.dump(fit_pipeline(), "model.skops")

    assert run_svmqp("compare data.csv model.joblib model.skops --trust-pickle").exit_code == 0

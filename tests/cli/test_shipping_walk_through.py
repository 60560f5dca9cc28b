"""The steps of docs/shipping.md, run as a reader would run them."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.manual import REPOSITORY_ROOT, find_code_blocks, read_page, run_examples

pytest.importorskip("skl2onnx")
pytest.importorskip("onnxruntime")

PAGE = read_page(REPOSITORY_ROOT / "docs" / "shipping.md")


@pytest.fixture
def job_commands():
    """The arguments of each svmqp command of the CI job, after the page's files have been written."""
    run_examples(find_code_blocks(PAGE, "python")[:2], "shipping.md")
    (script,) = find_code_blocks(PAGE, "sh")
    lines = script.replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("svmqp ")]


def test_documented_job_passes_and_records_its_files(job_commands, run_svmqp):
    assert [run_svmqp(*arguments).exit_code for arguments in job_commands] == [0, 0]

    provenance = json.loads(Path("verdict.json").read_text())["provenance"]
    assert {file["path"] for file in provenance["files"]} == {
        "train.csv",
        "test.csv",
        "model.joblib",
        "model.onnx",
    }
    assert "onnxruntime" in provenance["versions"]
    assert 'failures="0" errors="0"' in Path("verdict.xml").read_text()
    assert "customer-" in Path("verdict.html").read_text("utf-8")


def test_verify_exported_graph_takes_table_by_names(job_commands, run_svmqp_json):
    record = run_svmqp_json("verify train.csv model.onnx -C 1 --test test.csv")

    assert record["status"] == "pass"
    assert "skl2onnx" in record["provenance"]["written_by"]

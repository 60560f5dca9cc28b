"""The commands `verify`, `compare`, `check`, `report` and `demo`, and what all commands share."""

import dataclasses
import io
import json
import re
import shlex
import shutil
import subprocess
import typing
from pathlib import Path

import pytest

from svmqp.cli.options import ProblemOptionGroup
from svmqp.core.formulations import FORMULATIONS

KERNEL_OPTIONS = f"--kernel rbf --gamma {1 / 3}"
COMMAND_MANUAL = Path(__file__).parents[2] / "docs" / "command.md"


@pytest.mark.parametrize(
    ("model", "expected_exit_code", "expected_verdict"),
    [("correct.json", 0, "PASS"), ("incorrect.json", 1, "FAIL")],
)
def test_verify_prints_verdict_first(run_svmqp, model, expected_exit_code, expected_verdict):
    result = run_svmqp(f"verify data.txt {model} -C 10 {KERNEL_OPTIONS}")

    assert result.exit_code == expected_exit_code
    assert result.stdout.split()[0] == expected_verdict
    assert "objective" in result.stdout
    assert "proved" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "expected_exit_code"),
    [("correct.json", 0), ("incorrect.json -C 1", 0), ("correct.json --tol 1e-9", 1)],
)
def test_verify_options_override_problem_document(run_svmqp, arguments, expected_exit_code):
    assert run_svmqp(f"verify problem.json {arguments}").exit_code == expected_exit_code


@pytest.fixture
def libsvm_model():
    """The file that svm-train writes for C = 10 and the weight 3 on class 1."""
    if not shutil.which("svm-train"):
        pytest.skip("svm-train is not installed")
    subprocess.run(["svm-train", "-q", "-c", "10", "-w1", "3", "data.txt", "model"], check=True)
    return "model"


@pytest.mark.parametrize(("options", "expected_exit_code"), [("-C 10 --class-weight 1=3", 0), ("-C 10", 1)])
def test_verify_libsvm_model_passes_only_with_class_weight(
    run_svmqp, libsvm_model, options, expected_exit_code
):
    assert run_svmqp(f"verify data.txt {libsvm_model} {options}").exit_code == expected_exit_code


def test_verify_libsvm_model_without_c_names_option(run_svmqp, libsvm_model):
    result = run_svmqp(f"verify data.txt {libsvm_model}")

    assert result.exit_code == 2
    assert "-C" in result.stderr


def test_verify_test_data_uses_training_columns(run_svmqp_json):
    rows = [line.split(",") for line in Path("data.csv").read_text().splitlines()]
    Path("test.csv").write_text("".join(f"{c};{a};{b}\n" for _, a, b, c, _ in rows))

    record = run_svmqp_json(
        f"verify data.csv incorrect.json --target kind --ignore w -C 10 {KERNEL_OPTIONS} --test test.csv"
    )

    assert record["figures"]["changed"] > 0
    assert record["figures"]["test_changed"] == record["figures"]["changed"]
    assert [line.split(":")[0] for line in record["provenance"]["read_as"]] == ["data.csv", "test.csv"]


def test_compare_identifies_correct_model(run_svmqp_json):
    record = run_svmqp_json("compare problem.json incorrect.json correct.json")

    statuses = [(part["subject"], part["status"]) for part in record["parts"]]
    assert statuses == [("incorrect.json", "fail"), ("correct.json", "pass")]
    assert record["figures"]["best"] == "correct.json"


def test_check_valid_certificate_prints_bounds(run_svmqp):
    run_svmqp("solve data.txt --certificate proof.json")

    result = run_svmqp("check proof.json")

    assert result.exit_code == 0
    assert "proved in" in result.stdout


def test_check_false_bounds_fails_without_printing_them(run_svmqp):
    run_svmqp("solve data.txt --certificate proof.json")
    certificate = json.loads(Path("proof.json").read_text())
    certificate["lower"] *= 0.9
    certificate["upper"] *= 0.9
    Path("proof.json").write_text(json.dumps(certificate))

    result = run_svmqp("check proof.json")

    assert result.exit_code == 1
    assert "proved in" not in result.stdout


def test_check_truncated_certificate_is_invalid_input(run_svmqp):
    run_svmqp("solve data.txt --certificate proof.json")
    Path("proof.json").write_text(Path("proof.json").read_text()[:100])

    assert run_svmqp("check proof.json").exit_code == 2


def test_check_problem_document_is_invalid_input(run_svmqp):
    assert run_svmqp("check problem.json").exit_code == 2


def test_report_reproduces_original_outputs(run_svmqp):
    original = run_svmqp(
        "verify problem.json incorrect.json --report run.json --report run.md --report run.xml"
    )

    assert run_svmqp("report run.json copy.json copy.md copy.xml").exit_code == 0

    for extension in ("json", "md", "xml"):
        assert Path(f"copy.{extension}").read_bytes() == Path(f"run.{extension}").read_bytes()
    assert run_svmqp("report run.json").stdout == original.stdout


def test_report_unequal_columns_is_invalid_input(run_svmqp, run_svmqp_json):
    record = run_svmqp_json("verify problem.json incorrect.json")
    record["details"]["rows"]["margin"].pop()
    Path("run.json").write_text(json.dumps(record))

    result = run_svmqp("report run.json run.html")

    assert result.exit_code == 2
    assert "run.json" in result.stderr
    assert not Path("run.html").exists()


def test_demo_prints_pass_then_fail(run_svmqp):
    result = run_svmqp("demo --report demo.md")

    assert result.exit_code == 0
    assert result.stdout.index("\nPASS") < result.stdout.index("\nFAIL")
    assert "FAIL" in Path("demo.md").read_text("utf-8")


def test_provenance_quotes_command_line(run_svmqp):
    name = "my data; $HOME's.txt"
    Path("data.txt").rename(name)

    record = json.loads(run_svmqp("solve --json", name).stdout)

    assert shlex.split(record["provenance"]["command"]) == ["svmqp", "solve", "--json", name]


@pytest.mark.parametrize("command", ["solve data.csv", "verify data.csv correct.json -C 10 --kernel linear"])
def test_each_output_format_describes_table_layout(run_svmqp, command):
    command_line = f"{command} --target kind --ignore w -q"
    report_names = [f"run.{extension}" for extension in ("html", "md", "xml", "json")]

    texts = [
        run_svmqp(command_line, *(f"--report={name}" for name in report_names)).stdout,
        run_svmqp(command_line, "--json").stdout,
        *(Path(name).read_text("utf-8") for name in report_names),
    ]

    for text in texts:
        assert "is the target" in " ".join(text.split())


def test_data_argument_dash_reads_standard_input(run_svmqp, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("data.txt").read_bytes())))

    assert "standard input: LIBSVM text, 30 rows" in run_svmqp("solve -").stdout


def test_data_argument_bundled_dataset_needs_no_file(run_svmqp_json):
    assert run_svmqp_json("solve sklearn:breast_cancer")["problem"]["rows"] == 569


def test_heart_scale_solve_and_verify_print_known_optimum(run_svmqp, shared):
    data_path = shared / "data/small/heart_scale"
    model_path = shared / "data/models/libsvm_heart/heart_scale.model"

    results = [run_svmqp("solve", data_path), run_svmqp("verify -C 1", data_path, model_path)]

    for result in results:
        assert result.exit_code == 0
        assert "100.877292" in result.stdout


def test_manual_commands_succeed(run_svmqp):
    command_lines = re.findall(r"^svmqp (.*)", COMMAND_MANUAL.read_text("utf-8"), re.MULTILINE)

    assert command_lines
    for command_line in command_lines:
        assert run_svmqp(command_line.split(" --report")[0]).exit_code == 0, command_line


def test_formulation_help_lists_each_formulation():
    """The help text cannot be generated from the table, whose import would load numpy."""
    annotations = {field.name: field.type for field in dataclasses.fields(ProblemOptionGroup)}
    _, option = typing.get_args(annotations["formulation"])

    assert set(re.split(", | or ", option.help.rstrip("."))) == set(FORMULATIONS)

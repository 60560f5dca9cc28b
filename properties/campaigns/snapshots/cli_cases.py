"""Cases of the command line, run in this process."""

import contextlib
import io
import json
import shlex
from functools import partial
from pathlib import Path

from sklearn import datasets

from properties.campaigns.snapshots.capture import read_output_file
from properties.campaigns.snapshots.data import ROWS, SPECIAL_PROBLEMS, TARGETS, TEST_ROWS, make_problem
from properties.campaigns.snapshots.file_cases import train_libsvm
from svmqp.cli import main as run_cli


def write_data_files():
    datasets.dump_svmlight_file(ROWS, TARGETS["binary"], "binary.txt", zero_based=False)
    datasets.dump_svmlight_file(TEST_ROWS, TARGETS["binary"][:20], "test.txt", zero_based=False)
    datasets.dump_svmlight_file(ROWS, TARGETS["regression"], "regression.txt", zero_based=False)
    lines = [
        ",".join(map(repr, row)) + f",{y}" for row, y in zip(ROWS.tolist(), TARGETS["named"], strict=True)
    ]
    Path("named.csv").write_text("\n".join(["a,b,c,d,label", *lines]) + "\n")
    Path("problem.json").write_text(json.dumps(make_problem("nu-svr", is_weighted=True).to_dict()))
    Path("xor.json").write_text(json.dumps(SPECIAL_PROBLEMS["infeasible-margin"]().to_dict()))
    Path("range").write_text("x\n-1 1\n" + "".join(f"{column} -1 1\n" for column in range(1, 5)))
    train_libsvm("binary", "-c 3")


def run_commands(*command_lines):
    """Run each command line in this process. Return the exit codes, outputs and files written."""
    write_data_files()
    inputs = set(Path().iterdir())
    results = []
    for command_line in command_lines:
        with (
            contextlib.redirect_stdout(io.StringIO()) as stdout,
            contextlib.redirect_stderr(io.StringIO()) as stderr,
        ):
            result = {"exit_code": run_cli(shlex.split(command_line))}
        if "--json" in command_line and stdout.getvalue():
            result["report"] = json.loads(stdout.getvalue())
        else:
            result["stdout"] = stdout.getvalue()
        if result["exit_code"] in (2, 4):
            result["stderr"] = stderr.getvalue()
        results.append(result)
    outputs = sorted(path for path in set(Path().iterdir()) - inputs if path.is_file())
    return {"commands": results, "files": {path.name: read_output_file(path) for path in outputs}}


def generate_cli_cases():
    verify = "verify binary.txt libsvm.model"
    sessions = {
        "solve-and-check": [
            "solve binary.txt -C 3 --certificate proof.json --solution best.json --model out.model --json",
            "check proof.json --json",
            "verify binary.txt best.json --json",
            "verify binary.txt best.json -C 1 --json",
        ],
        "solve-multiclass": [
            "solve named.csv --class-weight fig=2 --model out.model --json",
            "verify named.csv out.model -C 1 --class-weight fig=2 "
            "--label fig=0 --label lime=1 --label pear=2 --json",
        ],
        "solve-balanced": ["solve named.csv --class-weight balanced --formulation nu-svc --nu 0.3 --json"],
        "solve-regression": [
            "solve regression.txt --formulation epsilon-svr --kernel poly --degree 2 --json"
        ],
        "solve-one-class": ["solve binary.txt --formulation one-class --nu 0.3 --model out.model --json"],
        "solve-variants": [
            "solve binary.txt --kernel linear --loss squared --bias penalised --bias-scale 2 --json"
        ],
        "solve-exact": ["solve binary.txt --kernel linear --gap 0 --json"],
        "solve-dual": ["solve problem.json --method dual --json"],
        "solve-sigmoid": [
            "solve binary.txt --kernel sigmoid --certificate p.json --json",
            "check p.json --json",
        ],
        "solve-infeasible": ["solve xor.json --certificate p.json --json", "check p.json --json"],
        "solve-infeasible-pair": ["solve named.csv --kernel linear -C inf --model out.model --json"],
        "solve-iris": ["solve sklearn:iris -C 10 --json", "solve problem.json"],
        "verify": [f"{verify} -C 3 --test test.txt --json", f"{verify} -C 3"],
        "verify-wrong": [
            f"{verify} -C 1 --test test.txt --report run.json",
            "report run.json run.md run.xml",
        ],
        "verify-html": [f"{verify} -C 1 --report run.html"],
        "verify-options": [f"{verify} -C 3 --tol 1e-9 --precision float64 --within 1e-6 --json"],
        "verify-scale": [f"{verify} -C 3 --scale range --json"],
        "compare": [
            "solve binary.txt --model out.model",
            "compare binary.txt libsvm.model out.model -C 3 --json",
        ],
        "crosscheck": ["crosscheck problem.json --json", "crosscheck xor.json --json"],
        "crosscheck-multiclass": ["crosscheck named.csv --json"],
        "help": ["--help", "--version", "verify --help", ""],
        "bad-usage": ["train", "solve", "solve binary.txt --cost 1", "solve binary.txt -C x"],
        "bad-values": [
            "solve binary.txt -C -1",
            "solve binary.txt --kernel cubic",
            "solve binary.txt --nu 2",
        ],
        "bad-files": [
            "solve absent.txt",
            "check binary.txt",
            "report problem.json",
            "verify binary.txt range",
        ],
        "bad-outputs": ["solve binary.txt --model binary.txt", "solve named.csv --certificate p.json"],
        "bad-missing-C": [verify],
    }
    for name, command_lines in sessions.items():
        yield name, partial(run_commands, *command_lines)

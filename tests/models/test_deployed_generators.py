"""Ports that m2cgen and micromlgen generate, compiled and run."""

import runpy
import subprocess

import numpy as np
import pytest
from sklearn.svm import SVC

from tests.support.deployed_ports import fit_case, get_port_faults

pytestmark = pytest.mark.slow

JAVASCRIPT_MAIN = """
const rows = require("fs").readFileSync(0, "utf8").trim().split("\\n");
console.log(JSON.stringify(rows.map((row) => score(row.split(" ").map(Number)))));
"""
CPP_HEADERS = "#include <cmath>\n#include <cstdint>\n#include <cstdio>\n"
CPP_MAIN = """
int main() {
    Eloquent::ML::Port::SVM svm;
    float x[4];
    while (scanf("%f %f %f %f", x, x + 1, x + 2, x + 3) == 4) printf("%d\\n", svm.predict(x));
}
"""


def fit_svc(task):
    case = fit_case(task)
    return case.refit(SVC(gamma=0.3, class_weight=case.model[-1].class_weight))


def write_program_outputs(command, X, path):
    rows = "\n".join(" ".join(map(repr, row)) for row in np.asarray(X).tolist())
    path.write_text(subprocess.run(command, input=rows, capture_output=True, text=True, check=True).stdout)
    return path


def run_micromlgen_port(case, directory):
    micromlgen = pytest.importorskip("micromlgen")
    (directory / "port.cpp").write_text(CPP_HEADERS + micromlgen.port(case.model) + CPP_MAIN)
    subprocess.run(["g++", "-w", "port.cpp", "-o", "port"], cwd=directory, check=True)
    return write_program_outputs([directory / "port"], case.X_test, directory / "labels.txt")


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_m2cgen_python_function_passes(task, tmp_path):
    m2cgen = pytest.importorskip("m2cgen")
    case = fit_svc(task)
    (tmp_path / "port.py").write_text(m2cgen.export_to_python(case.model))

    assert case.verify(runpy.run_path(str(tmp_path / "port.py"))["score"]).status == "pass"


def test_m2cgen_javascript_outputs_pass(tmp_path):
    m2cgen = pytest.importorskip("m2cgen")
    case = fit_svc("multiclass")
    (tmp_path / "port.cjs").write_text(m2cgen.export_to_javascript(case.model) + JAVASCRIPT_MAIN)

    path = write_program_outputs(["node", tmp_path / "port.cjs"], case.X_test, tmp_path / "values.json")

    assert case.verify(path).status == "pass"


def test_micromlgen_multiclass_port_passes(tmp_path):
    case = fit_svc("multiclass")

    assert case.verify(run_micromlgen_port(case, tmp_path)).status == "pass"


def test_micromlgen_binary_port_subtracts_bias(tmp_path):
    case = fit_svc("binary")

    assert get_port_faults(case.verify(run_micromlgen_port(case, tmp_path))) == ["subtracted-bias"]

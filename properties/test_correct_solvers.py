"""The suite passes correct solvers. `python -m properties.faulty.campaign right` makes complete runs."""

import pytest

import svmqp
from properties.faulty.correct_solvers import CORRECT_SOLVERS, SVMQP_SOLVERS

SOLVER_FACTORIES = CORRECT_SOLVERS | SVMQP_SOLVERS
DEFAULT_EXAMPLE_COUNT = 60
EXAMPLE_COUNTS = {"smo-all": 500, "AllFormulations": 150}


@pytest.mark.parametrize("name", [*CORRECT_SOLVERS, "smo-all", "primal-all", "dual-all"])
def test_verify_solver_passes_correct_solver(name):
    example_count = EXAMPLE_COUNTS.get(name, DEFAULT_EXAMPLE_COUNT)

    report = svmqp.verify_solver(SOLVER_FACTORIES[name](), examples=example_count)

    assert report.status == "pass", report
    assert report.figures["passed"] > 3 * report.figures["limits"]

import re

import cvxpy as cp
import numpy as np
import pytest

from svmqp import Problem, kernels, qp
from svmqp.core.formulations import FORMULATIONS

X = [[3.0, 3.0], [4.0, 3.0], [1.0, 1.0]]
Y = [1, 1, -1]
TUBE = "below above slack slack_hat"
BOXES = "lower upper lower_hat upper_hat"


@pytest.mark.parametrize(
    ("problem", "primal", "dual"),
    [
        (Problem.svc(X, Y), "w b xi | margin slack", "alpha | lower upper balance"),
        (Problem.svc(X, Y, C="inf", bias="none"), "w | margin", "alpha | lower"),
        (Problem.svc(X, Y, loss="squared", bias="penalised"), "w b xi | margin", "alpha | lower"),
        (Problem.svr(X, Y), f"w b xi xi_hat | {TUBE}", f"alpha alpha_hat | {BOXES} balance"),
        (Problem.svr(X, Y, C="inf"), "w b | below above", "alpha alpha_hat | lower lower_hat balance"),
        (Problem.nu_svc(X, Y), "w b xi rho | margin slack", "alpha | lower upper balance total"),
        (
            Problem.nu_svr(X, Y),
            f"w b xi xi_hat epsilon | {TUBE} width",
            f"alpha alpha_hat | {BOXES} balance total",
        ),
        (Problem.one_class(X), "w xi rho | margin slack", "alpha | lower upper total"),
    ],
)
def test_program_names_match_and_objectives_agree(problem, primal, dual):
    values = []
    for program, names in ((qp.primal(problem), primal), (qp.dual(problem), dual)):
        assert [set(program.variables), set(program.constraints)] == [
            set(group.split()) for group in names.split("|")
        ]
        assert program.problem.is_qp()
        values.append(program.problem.solve(cp.CLARABEL))
    assert values[0] == pytest.approx(values[1], abs=1e-6)


def test_solve_program_keeps_variable_values():
    program = qp.primal(Problem.svc(X, Y, C=10))
    qp.solve_program(program)
    assert program.variables["w"].value == pytest.approx([0.5, 0.5])
    assert program.constraints["margin"].dual_value == pytest.approx([0.25, 0, 0.25])
    assert program.constraints["slack"].dual_value == pytest.approx([9.75, 10, 9.75])
    assert program.problem.value == pytest.approx(0.25)


def test_program_omits_zero_weight_rows():
    program = qp.dual(Problem.svc(X, Y, C="inf", weights=[0, 1, 1]))
    assert program.space.rows.tolist() == [1, 2]
    assert qp.solve_program(program).coef == pytest.approx([0, 2 / 13, -2 / 13])


def test_feature_factor_has_kernel_rank():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    problem = Problem.one_class(rows, kernel=kernels.Polynomial(coef0=1, degree=2))
    Phi = qp.primal(problem).space.Phi
    assert Phi.shape == (40, 6)
    assert Phi @ Phi.T == pytest.approx(problem.gram())


def test_program_prints_mathematical_statement():
    problem = Problem.svr([[0], [1]], [0, 1], C=2, epsilon=0.25, weights=[1, 3])
    assert str(qp.dual(problem)).splitlines() == [
        "maximise    Σ yᵢ cᵢ − ε Σ (αᵢ + α̂ᵢ) − ½ Σᵢ Σⱼ cᵢ cⱼ K(xᵢ, xⱼ)",
        "subject to  αᵢ ≥ 0   [lower]",
        "            αᵢ ≤ C sᵢ   [upper]",
        "            α̂ᵢ ≥ 0   [lower_hat]",
        "            α̂ᵢ ≤ C sᵢ   [upper_hat]",
        "            Σ αᵢ = Σ α̂ᵢ   [balance]",
        "where       cᵢ = α̂ᵢ − αᵢ,  C = 2,  ε = 0.25,  n = 2",
    ]
    variant = str(qp.primal(problem.replace(loss="squared", bias="penalised")))
    assert variant.startswith("minimise    ½‖w‖² + C Σ sᵢ (ξᵢ² + ξ̂ᵢ²) + ½ (b / B)²\n")
    assert "ξᵢ ≥ 0" not in variant


@pytest.mark.parametrize("build_program", [qp.primal, qp.dual])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_statement_lists_each_constraint_name(build_program, formulation):
    program = build_program(Problem(formulation, [[0], [1]], [0, 1]))
    assert re.findall(r"\[(\w+)\]", repr(program)) == list(program.constraints)

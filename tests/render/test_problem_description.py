import pytest

from svmqp import Problem, kernels
from svmqp.render import problem_description


@pytest.mark.parametrize(
    ("formulation", "options", "objective", "constraint"),
    [
        ("c-svc", {}, "½‖w‖² + C Σ ξᵢ", "yᵢ f(xᵢ) ≥ 1 − ξᵢ,  ξᵢ ≥ 0"),
        ("c-svc", {"C": "inf"}, "½‖w‖²", "yᵢ f(xᵢ) ≥ 1"),
        (
            "c-svc",
            {"loss": "squared", "bias": "penalised", "bias_scale": 2},
            "½‖w‖² + C Σ ξᵢ² + ½ (b / 2)²",
            "yᵢ",
        ),
        ("epsilon-svr", {"weights": [1, 2]}, "½‖w‖² + C Σ sᵢ ξᵢ", "|yᵢ − f(xᵢ)| ≤ ε + ξᵢ"),
        ("nu-svc", {}, "½‖w‖² − ν n ρ + Σ ξᵢ", "yᵢ f(xᵢ) ≥ ρ − ξᵢ"),
        ("nu-svr", {"weights": [1, 2]}, "½‖w‖² + C (ν (Σ sᵢ) ε + Σ sᵢ ξᵢ)", "|yᵢ − f(xᵢ)| ≤ ε + ξᵢ"),
        ("one-class", {}, "½‖w‖² − ν n ρ + Σ ξᵢ", "f(xᵢ) ≥ −ξᵢ"),
    ],
)
def test_formula_states_objective_and_constraint(formulation, options, objective, constraint):
    lines = problem_description.build_formula(
        Problem(formulation, [[0], [1]], [0, 1], **options).to_summary_dict()
    ).lines
    assert lines[0] == ("minimise", objective)
    assert lines[1][1].startswith(constraint)


def test_formula_expands_combined_kernel():
    kernel = kernels.Laplacian(0.5, norm=2) + 2 * kernels.Polynomial(coef0=1, degree=2)
    lines = problem_description.build_formula(
        Problem.svc([[0], [1]], [0, 1], kernel=kernel).to_summary_dict()
    ).lines
    assert ("", "φ(x)·φ(z) = exp(−0.5 ‖x − z‖₂) + (1 x·z + 1)^2 × 2") in lines

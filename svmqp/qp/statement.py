"""A program in mathematical notation, with the names of its constraints."""

from collections.abc import Iterable
from typing import NamedTuple

from svmqp.core import Problem
from svmqp.core.formulations import get_formulation

_PARAMETER_SYMBOLS = {"C": "C", "epsilon": "ε", "nu": "ν"}
_COEF_FORMULAS = {"classification": "αᵢ yᵢ", "regression": "α̂ᵢ − αᵢ", "one-class": "αᵢ"}
_KEYWORD_WIDTH = 12


class _Statement(NamedTuple):
    sense: str  # "minimise" or "maximise"
    objective: str
    constraints: dict[str, str]  # every constraint that a program of this kind can have, by name
    definition: str  # of f or of cᵢ, for the "where" line


def format_statement(problem: Problem, constraint_names: Iterable[str], *, is_dual: bool) -> str:
    """Return the primal or the dual of `problem`, with the named constraints in the order given."""
    weight_symbol = ""
    total_weight_symbol = "n"
    if (problem.weights != 1).any():
        weight_symbol = "sᵢ "
        total_weight_symbol = "(Σ sᵢ)"
    build_statement = _build_dual_statement if is_dual else _build_primal_statement
    statement = build_statement(problem, weight_symbol, total_weight_symbol)

    lines = [(statement.sense, statement.objective)]
    keyword = "subject to"
    for name in constraint_names:
        lines.append((keyword, f"{statement.constraints[name]}   [{name}]"))
        keyword = ""
    lines.append(("where", ",  ".join([statement.definition, *_format_parameters(problem)])))
    return "\n".join(f"{keyword:{_KEYWORD_WIDTH}}{text}" for keyword, text in lines)


def _format_parameters(problem: Problem) -> list[str]:
    values = {_PARAMETER_SYMBOLS[name]: f"{value:g}" for name, value in problem.parameters.items()}
    if problem.is_hard:
        values["C"] = "∞"
    if problem.bias == "penalised":
        values["B"] = f"{problem.bias_scale:g}"
    values["n"] = str(problem.n)
    return [f"{symbol} = {value}" for symbol, value in values.items()]


def _build_primal_statement(problem: Problem, weight_symbol: str, total_weight_symbol: str) -> _Statement:
    formulation = get_formulation(problem)
    constraints = {
        "below": "f(xᵢ) − yᵢ ≤ ε",
        "above": "yᵢ − f(xᵢ) ≤ ε",
        "slack": "ξᵢ ≥ 0",
        "slack_hat": "ξ̂ᵢ ≥ 0",
        "width": "ε ≥ 0",
    }
    if problem.is_hard:
        objective = "½‖w‖²"
        constraints["margin"] = formulation.hard_constraint
    else:
        exponent_symbol = "²" if problem.loss == "squared" else ""
        loss = (
            f"(ξᵢ{exponent_symbol} + ξ̂ᵢ{exponent_symbol})"
            if problem.is_regression
            else f"ξᵢ{exponent_symbol}"
        )
        objective = formulation.objective.format(n=total_weight_symbol, losses=f"Σ {weight_symbol}{loss}")
        constraints["margin"] = formulation.constraint.partition(",")[0]  # without the sign constraints
        constraints["below"] += " + ξᵢ"
        constraints["above"] += " + ξ̂ᵢ"
    if problem.bias == "penalised":
        objective += " + ½ (b / B)²"

    definition = "f(x) = w·φ(x)"
    if formulation.task == "one-class":
        definition += " − ρ"
    elif problem.bias != "none":
        definition += " + b"
    return _Statement("minimise", objective, constraints, definition)


def _build_dual_statement(problem: Problem, weight_symbol: str, total_weight_symbol: str) -> _Statement:
    formulation = get_formulation(problem)
    if "C" in problem.parameters:
        upper_bound = f"C {weight_symbol}".strip()
    else:
        upper_bound = weight_symbol.strip() or "1"
    constraints = {
        "lower": "αᵢ ≥ 0",
        "upper": f"αᵢ ≤ {upper_bound}",
        "lower_hat": "α̂ᵢ ≥ 0",
        "upper_hat": f"α̂ᵢ ≤ {upper_bound}",
    }
    if problem.is_regression:
        terms = ["Σ yᵢ cᵢ"]
        if not formulation.has_variable_epsilon:
            terms.append("− ε Σ (αᵢ + α̂ᵢ)")
        squares = "(αᵢ² + α̂ᵢ²)"
        constraints["balance"] = "Σ αᵢ = Σ α̂ᵢ"
        constraints["total"] = f"Σ (αᵢ + α̂ᵢ) ≤ C ν {total_weight_symbol}"
    else:
        terms = [] if formulation.has_rho else ["Σ αᵢ"]
        squares = "αᵢ²"
        constraints["balance"] = "Σ αᵢ yᵢ = 0"
        constraints["total"] = f"Σ αᵢ = ν {total_weight_symbol}"

    terms.append("− ½ Σᵢ Σⱼ cᵢ cⱼ K(xᵢ, xⱼ)")
    if problem.loss == "squared" and not problem.is_hard:
        terms.append(f"− Σ {squares} / (4 {upper_bound})")
    if problem.bias == "penalised":
        terms.append("− ½ (B Σ cᵢ)²")
    return _Statement("maximise", " ".join(terms), constraints, f"cᵢ = {_COEF_FORMULAS[formulation.task]}")

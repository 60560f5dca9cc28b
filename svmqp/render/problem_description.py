"""A problem in words and in mathematical notation, from its summary (`Problem.to_summary_dict`)."""

from svmqp import kernels
from svmqp.core.formulations import FORMULATIONS
from svmqp.render.blocks import Formula, Text
from svmqp.render.numbers import format_count, format_exact
from svmqp.render.records import Record

_PARAMETER_SYMBOLS = {"C": "C", "epsilon": "ε", "nu": "ν", "gamma": "γ", "coef0": "coef0", "degree": "degree"}
_BIAS_DESCRIPTIONS = {"none": "no bias", "penalised": "penalised bias"}
_TARGET_DESCRIPTIONS = {
    "classification": "yᵢ its class (+1 for the larger label, or −1)",
    "regression": "yᵢ its target",
}


def describe_problem(problem_summary: Record) -> str:
    """Return a line such as "C-SVC, C = 1, RBF kernel, γ = 0.5, 270 rows, 13 features"."""
    phrases = [FORMULATIONS[problem_summary["formulation"]].title, *_format_parameters(problem_summary)]
    if kernel := problem_summary.get("kernel"):
        title = getattr(kernels.KERNEL_CLASSES.get(kernel["name"]), "title", "") or kernel["name"]
        phrases += [f"{title} kernel", *_format_parameters(kernel)]
    if problem_summary.get("loss") == "squared":
        phrases.append("squared loss")
    if problem_summary.get("bias") in _BIAS_DESCRIPTIONS:
        phrases.append(_BIAS_DESCRIPTIONS[problem_summary["bias"]])
    if "rows" in problem_summary:
        noun = "weighted row" if problem_summary.get("weighted") else "row"
        phrases.append(format_count(problem_summary["rows"], noun))
    if "features" in problem_summary:
        phrases.append(format_count(problem_summary["features"], "feature"))
    return ", ".join(phrases)


def summarize_problem_document(document: Record) -> Record:
    """Return `document` with the keys "rows", "features" and "weighted" of a problem summary."""
    X = document["X"]
    if isinstance(X, dict):
        row_count, feature_count = X["shape"]
    else:
        row_count = len(X)
        feature_count = len(X[0])
    return {**document, "rows": row_count, "features": feature_count, "weighted": "weights" in document}


def build_formula(problem_summary: Record) -> Formula:
    """Return the primal problem in its textbook form."""
    formulation = FORMULATIONS[problem_summary["formulation"]]
    constraint = formulation.hard_constraint if problem_summary.get("C") == "inf" else formulation.constraint
    kernel = problem_summary.get("kernel") or {"name": "callable"}
    if formulation.task == "one-class":
        offset = " − ρ"
    elif problem_summary.get("bias") == "none":
        offset = ""
    else:
        offset = " + b"

    lines = [("minimise", _format_objective(problem_summary)), ("subject to", constraint)]
    if kernel["name"] == "linear":
        lines.append(("where", f"f(x) = w·x{offset}"))
    else:
        lines.append(("where", f"f(x) = w·φ(x){offset}"))
        lines.append(("", f"φ(x)·φ(z) = {_format_kernel(kernel, use_symbols=True)}"))
    lines.append(("", ",  ".join(_format_parameters(problem_summary) + _format_parameters(kernel))))
    return Formula(lines)


def _format_objective(problem_summary: Record) -> str:
    if problem_summary.get("C") == "inf":
        objective = "½‖w‖²"
    else:
        loss = "ξᵢ²" if problem_summary.get("loss") == "squared" else "ξᵢ"
        template = FORMULATIONS[problem_summary["formulation"]].objective
        if problem_summary.get("weighted"):
            objective = template.format(n="(Σ sᵢ)", losses=f"Σ sᵢ {loss}")
        else:
            objective = template.format(n="n", losses=f"Σ {loss}")
    if problem_summary.get("bias") != "penalised":
        return objective
    bias_scale = problem_summary.get("bias_scale", 1)
    if bias_scale == 1:
        return f"{objective} + ½ b²"
    return f"{objective} + ½ (b / {format_exact(bias_scale)})²"


def build_symbol_definitions(problem_summary: Record) -> Text:
    """Return the definitions of the symbols in `build_formula`."""
    definitions = ["xᵢ is row i"]
    task = FORMULATIONS[problem_summary["formulation"]].task
    if task in _TARGET_DESCRIPTIONS:
        definitions.append(_TARGET_DESCRIPTIONS[task])
    if problem_summary.get("weighted"):
        definitions.append("sᵢ its weight")
    if problem_summary.get("C") != "inf":
        definitions.append("ξᵢ its slack, by which it misses its constraint")
    return Text(", ".join(definitions) + ".", aside=True)


def _format_parameters(document: Record) -> list[str]:
    assignments = []
    for name, symbol in _PARAMETER_SYMBOLS.items():
        value = document.get(name)
        if value == "inf":
            assignments.append(f"{symbol} = ∞")
        elif value is not None:
            assignments.append(f"{symbol} = {format_exact(value)}")
    return assignments


def _format_kernel(kernel: Record, *, use_symbols: bool = False) -> str:
    """Return the kernel's formula. The parts of a combined kernel always show their parameters as numbers."""
    parts = kernel.get("kernels", ())
    match kernel["name"]:
        case "sum":
            return " + ".join(map(_format_kernel, parts))
        case "product":
            return " × ".join(map(_format_factor, parts))
        case "tensor":
            factors = zip(parts, kernel["groups"], strict=True)
            return " × ".join(f"({_format_kernel(part)} on features {group})" for part, group in factors)
        case "scaled":
            return f"g(x) ({_format_kernel(kernel['kernel'])}) g(z)"
    if kernel["name"] not in kernels.KERNEL_CLASSES:
        return str(kernel["name"])
    values = {key: format_exact(value) for key, value in kernel.items()}
    if use_symbols:
        values |= _PARAMETER_SYMBOLS
    values["norm"] = "₂" if kernel.get("norm") == 2 else "₁"
    return kernels.KERNEL_CLASSES[kernel["name"]].formula.format(**values)


def _format_factor(kernel: Record) -> str:
    if kernel["name"] == "sum":
        return f"({_format_kernel(kernel)})"
    return _format_kernel(kernel)

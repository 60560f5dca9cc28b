"""The sentences of the checks on the problem itself."""

from svmqp.base.inputs import format_value
from svmqp.core.results.verification import (
    Degeneracy,
    DegeneracyNote,
    InfeasibleProblemFailure,
    MercerCheck,
    SingleClassNote,
    Stationarity,
)
from svmqp.render.messages.findings import format_message, format_text_figures
from svmqp.render.numbers import format_lower_bound, format_upper_bound

_DEGENERACY_MESSAGES = {
    Degeneracy.ZERO_MARGIN: "The optimum has w = 0 and no margin, so it defines no labels; increase ν.",
    Degeneracy.TUBE_COVERS_TARGETS: (
        "ε covers every target, so the optimum is a constant with no support vector; decrease ε."
    ),
    Degeneracy.CONSTANT_TARGETS: "All targets are equal.",
}


@format_message.register
def _format_infeasible_problem(check: InfeasibleProblemFailure) -> str:
    return f"The problem has no solution, but the solver returned one: {check.reason}."


@format_text_figures.register
def _format_infeasibility_reason(check: InfeasibleProblemFailure) -> dict[str, str]:
    return {"reason": check.reason}


@format_message.register
def _format_mercer_check(check: MercerCheck) -> str:
    if not check.is_semidefinite:
        predicate = "is indefinite"
        if check.is_semidefinite is None:
            predicate = "could not be proved positive semidefinite"
        kernel_sentence = f"The Gram matrix {predicate}, so the problem may have local optima."
        return f"{kernel_sentence} {_describe_stationarity(check)}"
    clause = "The Gram matrix is positive semidefinite"
    if check.is_conditional:
        clause += " on Σβ = 0, which is enough with a free bias"
    if not check.shift:
        return f"{clause}."
    return (
        f"{clause}, up to rounding: no eigenvalue is below −{format_upper_bound(check.shift, 3)}. "
        "The bounds on the optimum include that effect."
    )


def _describe_stationarity(check: MercerCheck) -> str:
    limit = format_upper_bound(check.allowed_violation)
    match check.stationarity:
        case Stationarity.NOT_EVALUATED:
            return (
                "The answer has only decision values, so neither feasibility nor stationarity was evaluated."
            )
        case Stationarity.INFEASIBLE:
            return "The answer is not feasible."
        case Stationarity.STATIONARY:
            return f"The answer is feasible and stationary: no KKT violation exceeds {limit}."
        case Stationarity.NOT_STATIONARY:
            limit = format_lower_bound(check.allowed_violation)
            return f"The answer is feasible, but not stationary: a KKT violation exceeds {limit}."
        case Stationarity.UNDECIDED:
            return "The answer is feasible, but rounding leaves undecided whether it is stationary."


@format_text_figures.register
def _format_mercer_advice(check: MercerCheck) -> dict[str, str]:
    if check.is_semidefinite:
        return {}
    return {"advice": "Use a valid kernel, such as RBF."}


@format_message.register
def _format_degeneracy_note(note: DegeneracyNote) -> str:
    return _DEGENERACY_MESSAGES[note.degeneracy]


@format_message.register
def _format_single_class_note(note: SingleClassNote) -> str:
    return (
        f"The optimum predicts one class, {format_value(note.label)}, for every training row; "
        "try other parameters or class weights."
    )

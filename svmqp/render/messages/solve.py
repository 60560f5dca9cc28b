"""The sentence that states what a solve has proved."""

from svmqp.core.results.solve import SolveCheck
from svmqp.render.messages.findings import format_message
from svmqp.render.messages.reference import format_qp_note
from svmqp.render.numbers import format_bracketed_value, format_lower_bound, format_upper_bound

_OBJECTIVE_DIGITS = 9


@format_message.register
def _format_solve_check(check: SolveCheck) -> str:
    metrics = check.metrics
    reason = metrics.reason.removesuffix(".")
    match metrics.optimum_status:
        case "optimal":
            optimum = format_bracketed_value(metrics.lower, metrics.upper, _OBJECTIVE_DIGITS)
            message = f"The optimum is proved to be {optimum}."
            if metrics.qp_summary is not None and not metrics.qp_summary.did_the_work:
                message += f" But {format_qp_note(metrics.qp_summary)}."
            return message
        case "infeasible":
            return f"The problem is proved to have no solution: {reason}."
        case "degenerate":
            return f"The problem is proved degenerate: {reason}."
        case "stationary":
            return f"No optimum can be proved: {reason}."
        case _:
            lower = format_lower_bound(metrics.lower, _OBJECTIVE_DIGITS)
            upper = format_upper_bound(metrics.upper, _OBJECTIVE_DIGITS)
            return f"The optimum is only proved to lie between {lower} and {upper}: {reason}."

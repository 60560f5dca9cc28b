"""Check a solver's response to one call against every property that a single call can show."""

from collections.abc import Iterable
from dataclasses import replace

from svmqp.core import Solution
from svmqp.core.results.suite.call import PropertyResult, make_failure, make_pass
from svmqp.core.results.suite.reasons import InconsistentModel
from svmqp.core.results.verification import VerificationMetrics
from svmqp.harness import ResultKind, SolverResult
from svmqp.models.bound_model import SubproblemSolution
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.answers import iter_answer_results, verify_answer
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.evaluation.labels import iter_label_results
from svmqp.suite.evaluation.missing_answers import check_missing_answer
from svmqp.suite.evaluation.predictions import iter_prediction_results
from svmqp.suite.properties import CALL_PROPERTIES


def check_response(call: SolverCall, response: SolverResult, is_hang: bool = False) -> CheckedCall:
    """Return `call` with the worst result of each property that `response` allows to be checked.

    `is_hang` means that `response` is a timeout which the difficulty of the problem does not explain.
    """
    is_multiclass = call.fit_options.classes is not None
    fault_property_id = "multiclass" if is_multiclass else "model"
    results = [
        make_failure(fault_property_id, InconsistentModel(fault.message), topic=fault.topic)
        for fault in response.faults
    ]
    metrics = None
    if response.kind != ResultKind.ANSWER:
        # A fault of the model, if there is one, already explains why there is no answer.
        results = results or [check_missing_answer(call, response, is_hang)]
    elif is_multiclass:
        results += _check_multiclass_answer(call, response)
    elif response.solution is None:
        # The model exposes nothing but labels.
        results += [make_pass("answers"), *iter_label_results("optimal", call, response)]
    else:
        answer_results, metrics = _check_binary_answer(call, response, response.solution)
        results += answer_results
    worst_results = _select_worst_results(results)
    life_cycle = call.fit_options.life_cycle
    if life_cycle is not None:
        worst_results = [replace(result, life_cycle=life_cycle) for result in worst_results]
    return CheckedCall(call, response, worst_results, metrics)


def _check_binary_answer(
    call: SolverCall, response: SolverResult, solution: Solution
) -> tuple[list[PropertyResult], VerificationMetrics]:
    answer = SubproblemSolution(problem=call.problem, solution=solution, tolerance=response.tolerance)
    verification = verify_answer(answer)
    results = [make_pass("answers"), *iter_answer_results(answer, verification)]
    if response.predictions is not None:
        results.append(make_pass("model"))
        results += iter_prediction_results(call, answer, response.predictions, verification.optimum)
    return results, verification.metrics


def _check_multiclass_answer(call: SolverCall, response: SolverResult) -> list[PropertyResult]:
    results = [
        replace(result, id="multiclass", subproblem_name=answer.name)
        for answer in response.parts
        for result in iter_answer_results(answer, verify_answer(answer))
    ]
    return [*results, *iter_label_results("multiclass", call, response)]


def _select_worst_results(results: Iterable[PropertyResult]) -> list[PropertyResult]:
    """Return the most severe result of each property, in the order of `CALL_PROPERTIES`."""
    worst_by_id: dict[str, PropertyResult] = {}
    for result in sorted(results, key=lambda result: (not result.is_fault, result.rank)):
        worst_by_id.setdefault(result.id, result)
    return [worst_by_id[property_id] for property_id in CALL_PROPERTIES if property_id in worst_by_id]

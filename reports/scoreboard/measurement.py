"""Run a solver on the cases of a default `svmqp test`, and attribute each failure to a catalogue entry.

The mark of a result is what results.json stores for it: the id of a catalogue entry, `UNEXPLAINED`, or the
value of its `ResultCategory`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from reports.scoreboard.catalogue import ENTRIES, SOLVERS, CatalogueEntry
from reports.scoreboard.symptoms import CheckedProperty
from svmqp.core.results.suite.call import PropertyResult, ResultCategory
from svmqp.harness import SolverClient, start_solver
from svmqp.render.messages.suite.call import format_property_result
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.generation.families import DERIVED_FAMILIES
from svmqp.suite.planning.plan import CasePlan
from svmqp.suite.properties import PROPERTIES

# What results.json stores for one solver.
type SolverRecord = dict[str, Any]

UNEXPLAINED = "unexplained"
_MAX_STORED_UNEXPLAINED = 3
_MAX_ROWS = 600
# These properties compare an answer with another answer or with a planted optimum.
_COMPARISON_PROPERTIES = (*DERIVED_FAMILIES, "planted")


def measure_solver(solver_name: str, seed: int = 0) -> SolverRecord:
    """Return the marks of each property, and the smallest failures that match no catalogue entry."""
    marks_by_property = defaultdict(set)
    unexplained_failures = []
    with start_solver(SOLVERS[solver_name]) as client:
        for checked in iter_grid_results(client, seed):
            result_mark = classify_result(solver_name, checked.checked_call, checked.result)
            marks_by_property[checked.result.id].add(result_mark)
            if result_mark == UNEXPLAINED:
                unexplained_failures.append(checked)
    unexplained_failures.sort(key=lambda failure: failure.problem.n)
    return {
        "versions": dict(client.capabilities.versions),
        "tol": client.capabilities.tol,
        "properties": {
            property_id: sorted(marks_by_property[property_id])
            for property_id in PROPERTIES
            if property_id in marks_by_property
        },
        "unexplained": list(map(_serialize_failure, unexplained_failures[:_MAX_STORED_UNEXPLAINED])),
    }


def iter_grid_results(
    client: SolverClient, seed: int, select_call: Callable[[SolverCall], bool] | None = None
) -> Iterator[CheckedProperty]:
    """Yield every result on the grid of `svmqp test`, without shrinking or grouping.

    With `select_call`, only the cases whose first call it accepts are run.
    """
    plan = CasePlan(client.capabilities, seed, PROPERTIES, _MAX_ROWS)
    session = SolverSession(client)
    for index in range(len(plan)):
        case = plan.build_case(index)
        if not isinstance(case, Case):
            continue
        if select_call is not None and not select_call(case.call):
            continue
        if client.timeout_policy.is_too_slow_for(case.call.problem.n):
            continue
        results = [
            CheckedProperty(call, result) for call in session.run_case(case) for result in call.results
        ]
        yield from _replace_consequent_failures(results)


def classify_result(solver_name: str, checked_call: CheckedCall, result: PropertyResult) -> str:
    """Return the mark of `result`."""
    if result.category not in (ResultCategory.FAILED, ResultCategory.NUMERICAL_LIMIT):
        return result.category.value
    entry = _find_matching_entry(solver_name, CheckedProperty(checked_call, result))
    if entry is not None:
        return entry.id
    if result.is_fault:
        return UNEXPLAINED
    return result.category.value


def build_minimal_case(entry: CatalogueEntry) -> Case:
    # A numerical limit fails only a strict case.
    return Case(SolverCall(entry.problem, entry.fit_options), is_strict=entry.is_limit)


def reproduce_entry(entry: CatalogueEntry) -> PropertyResult | None:
    """Run the entry's minimal case on its first solver, and return the failure that matches the entry."""
    solver_name = entry.solvers[0]
    with start_solver(SOLVERS[solver_name]) as client:
        (checked_call,) = SolverSession(client).run_case(build_minimal_case(entry))
    for result in checked_call.results:
        if classify_result(solver_name, checked_call, result) == entry.id:
            return result
    return None


def _find_matching_entry(solver_name: str, failure: CheckedProperty) -> CatalogueEntry | None:
    for entry in ENTRIES:
        if solver_name not in entry.solvers:
            continue
        # A numerical limit is never evidence of a fault.
        if not failure.result.is_fault and not entry.is_limit:
            continue
        if entry.matches(failure):
            return entry
    return None


def _replace_consequent_failures(results: list[CheckedProperty]) -> Iterator[CheckedProperty]:
    """Yield the results of one case, with each failed comparison replaced by the failure that caused it.

    If an answer is wrong by itself, a comparison with that answer fails for the same reason. The replacement
    keeps the id of the comparison, so both properties are attributed to the same catalogue entry.
    """
    root_failures = [
        checked
        for checked in results
        if checked.result.is_fault and checked.result.id not in _COMPARISON_PROPERTIES
    ]
    for checked in results:
        if root_failures and checked.result.is_fault and checked.result.id in _COMPARISON_PROPERTIES:
            root_call, root_result = root_failures[0]
            yield CheckedProperty(root_call, root_result.with_id(checked.result.id))
        else:
            yield checked


def _serialize_failure(failure: CheckedProperty) -> dict[str, Any]:
    return {"message": format_property_result(failure.result), **failure.checked_call.call.to_dict()}

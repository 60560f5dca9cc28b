"""Find the tags that a failure requires.

Many tags can be removed from a call without changing its problem: a sparse X can be made dense, for
example, or the features rescaled. A failure that then disappears requires the tag, and has a different
cause from one that remains.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from svmqp import kernels
from svmqp.base.errors import InputError
from svmqp.base.inputs import to_dense
from svmqp.harness import ResultKind
from svmqp.harness.fit_options import LIFE_CYCLES
from svmqp.reference.driver import solve
from svmqp.suite import transforms
from svmqp.suite.call_edits import CallEdit, make_fit_options_edit, make_problem_edit, select_rows
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.evaluation.checked_call import CheckedCall
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.properties import CALL_PROPERTIES
from svmqp.suite.tags import COMMON_TAGS, compute_tags

_MAX_X_ENTRIES = 10_000  # further calls are too expensive if X has more entries
# Removing one of these changes the solver's steps or the meaning of its tol. A failure whose answer is
# near the optimum may then disappear by chance.
_INEXACTLY_REMOVABLE_TAGS = ("equal-rows", "offset", "unscaled-targets", "c-not-1")
_RELATIVE_PERTURBATION = 1e-3  # of the range of X
_PERTURBATION_SEEDS = range(3)
_MAX_FREE_FRACTION_OF_BOUND = 0.99


def _densify_features(call: SolverCall) -> SolverCall:
    return call.with_problem(call.problem.replace(X=to_dense(call.problem.X)))


def _normalize_labels(call: SolverCall) -> SolverCall:
    """Replace the user's labels with ±1."""
    return call.with_problem(call.problem.replace(y=call.problem.y))


def _drop_zero_weight_rows(call: SolverCall) -> SolverCall:
    return select_rows(np.flatnonzero(call.problem.weights), call)


def _perturb_rows(seed: int, call: SolverCall) -> SolverCall:
    """Add a little noise, so that no two rows are equal."""
    problem = call.problem
    rng = np.random.default_rng(seed)
    X = to_dense(problem.X)
    noise_scale = _RELATIVE_PERTURBATION * float(np.ptp(X) or np.abs(X).max() or 1.0)
    if problem.stored_gram is not None:
        # A positive diagonal keeps the Gram matrix positive semidefinite.
        return call.with_problem(problem.replace(X=X + np.diag(rng.uniform(1, 2, problem.n)) * noise_scale))
    perturbed = X + noise_scale * rng.standard_normal(X.shape)
    return call.with_problem(transforms.replace_features(problem, perturbed))


def _remove_offset(call: SolverCall) -> SolverCall:
    """Move the first row to the origin, if translation leaves the optimum unchanged."""
    problem = call.problem
    if not transforms.is_translation_invariant(problem):
        return call
    X = to_dense(problem.X)
    return call.with_problem(transforms.replace_features(problem, X - X[0]))


def _rescale_features(call: SolverCall) -> SolverCall:
    problem = call.problem
    if problem.kernel.name != "linear" and "gamma" not in problem.kernel.parameters:
        return call
    factor = 1 / transforms.compute_binary_scale(to_dense(problem.X))
    return call.with_problem(transforms.scale_features(problem, factor))


def _rescale_targets(call: SolverCall) -> SolverCall:
    factor = 1 / transforms.compute_binary_scale(call.problem.y)
    return call.with_problem(transforms.scale_targets(call.problem, factor))


def _set_unit_C(call: SolverCall) -> SolverCall:
    """Set C to 1 if no multiplier reaches its bound at either C, so that the optimum is unchanged."""
    problem = call.problem
    if "nu" in problem.parameters or problem.loss != "linear" or call.fit_options.classes:
        return call
    optimal_solution = solve(problem).solution
    if optimal_solution is None or optimal_solution.coef is None:
        return call
    bounds = min(1.0, problem.C) * problem.weights
    if (abs(optimal_solution.coef) <= _MAX_FREE_FRACTION_OF_BOUND * bounds).all():
        return call.with_problem(problem.replace(C=1.0))
    return call


# The edits that can remove each tag, in the order in which tags are tried. An edit that does not apply
# returns its call unchanged.
_REMOVAL_EDITS_BY_TAG: dict[str, list[CallEdit]] = {
    **{life_cycle: [make_fit_options_edit(life_cycle=None)] for life_cycle in LIFE_CYCLES},
    "batch": [make_fit_options_edit(batch_size=None)],
    "class-weights": [make_fit_options_edit(class_weights=False)],
    "sparse": [_densify_features],
    "labels": [_normalize_labels],
    "zero-weights": [_drop_zero_weight_rows],
    "offset": [_remove_offset],
    "unscaled": [_rescale_features],
    "unscaled-targets": [_rescale_targets],
    "equal-rows": [partial(_perturb_rows, seed) for seed in _PERTURBATION_SEEDS],
    "c-not-1": [_set_unit_C],
    "linear": [make_problem_edit(kernel=kernels.Polynomial(gamma=1.0, coef0=0.0, degree=1))],
}


def iter_calls_without_tag(tag: str, call: SolverCall, session: SolverSession) -> Iterator[SolverCall]:
    """Yield each equivalent of `call` that lacks `tag` and that the solver supports."""
    if call.problem.n * call.problem.d > _MAX_X_ENTRIES:
        return
    for edit in _REMOVAL_EDITS_BY_TAG[tag]:
        try:
            edited_call = edit(call)
        except InputError:
            continue
        if tag not in compute_tags(edited_call) and session.supports_call(edited_call):
            yield edited_call


def analyze_failure(
    session: SolverSession,
    criteria: FailureCriteria,
    case: Case,
    checked_call: CheckedCall,
    history: list[SolverCall],
) -> ObservedFailure:
    """Return the failure of `checked_call`, a call of `case`, without the tags that it does not require.

    `history` is `session.history` as it was bound when `case` started.
    """
    failure = ObservedFailure.from_checked_call(checked_call, criteria)
    if failure.result.id not in CALL_PROPERTIES:
        # The result belongs to a family, and only the whole case reproduces it.
        failure.case = case
    else:
        failure.earlier_calls = tuple(history[: checked_call.earlier_call_count])
        if checked_call.response.kind != ResultKind.TIMEOUT:
            for tag in _REMOVAL_EDITS_BY_TAG:
                if _should_try_removing_tag(tag, failure):
                    _try_removing_tag(tag, failure, session, criteria)
    call = failure.checked_call.call
    failure.known_keys = criteria.match_known_keys(failure.result.kind, call, failure.required_tags)
    return failure


def _should_try_removing_tag(tag: str, failure: ObservedFailure) -> bool:
    if tag in _INEXACTLY_REMOVABLE_TAGS and failure.checked_call.is_near:
        return False
    return tag in compute_tags(failure.case.call)


def _try_removing_tag(
    tag: str, failure: ObservedFailure, session: SolverSession, criteria: FailureCriteria
) -> None:
    """Mark `tag` as required by `failure`, or switch `failure` to a call that fails without it."""
    is_required = False
    for call in iter_calls_without_tag(tag, failure.case.call, session):
        history = session.history
        (checked_call,) = session.run_case(Case(call))
        failed_results = criteria.select_failures(checked_call)
        result = next((result for result in failed_results if result.kind == failure.result.kind), None)
        if result is None:
            is_required = True
            continue
        # A call is no simpler without a common tag, so only the removal of another tag replaces the case.
        if tag not in COMMON_TAGS:
            failure.case = Case(call)
            failure.result = result
            failure.checked_call = checked_call
            failure.earlier_calls = tuple(history[: checked_call.earlier_call_count])
        return
    if is_required:
        failure.required_tags |= {tag}

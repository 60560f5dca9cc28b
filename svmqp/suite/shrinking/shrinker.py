"""Shrink a failing case, and determine whether it fails alone, only after earlier calls, or at random."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from svmqp import proof
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.harness import ResultKind
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.suite.call_edits import CallEdit
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.criteria import FailureCriteria
from svmqp.suite.execution.required_tags import iter_calls_without_tag
from svmqp.suite.execution.session import SolverSession
from svmqp.suite.failures import ObservedFailure
from svmqp.suite.shrinking import simplifications
from svmqp.suite.shrinking.reproduction import FailingCase, FailureReproducer
from svmqp.suite.shrinking.simplifications import (
    SimplificationPass,
    SizeAxis,
    compute_complexity,
    get_sizes,
    slice_call,
)
from svmqp.suite.tags import COMMON_TAGS, compute_tags

# Budgets and costs are counted in calls on small problems, not in seconds, so that a busy machine
# produces the same shrunk case.
_SHRINK_BUDGET = 400
_REPEATED_CALLS_BUDGET = 2500  # for a case with earlier calls or several attempts
_STABILITY_BUDGET = 20
_ROWS_PER_COST_UNIT = 50
_COLUMNS_PER_ROW_COST = 500  # this many features or predictions cost as much as one row
_MAX_CALL_COST = 20
_TIMEOUT_COST = 25

_RANDOM_FAILURE_ATTEMPTS = 30
_SHORT_HISTORY_LENGTHS = (1, 8)
_BISECTION_THRESHOLD = SMALL_PROBLEM_ROWS  # a size above this is reduced by bisection

_ROWS_AND_PREDICTIONS = (SizeAxis.ROWS, SizeAxis.PREDICTIONS)
# Each pass in order, with the axes that are bisected before it.
_PASSES: tuple[tuple[SimplificationPass, tuple[SizeAxis, ...]], ...] = (
    (simplifications.iter_small_subset_edits, ()),
    (simplifications.iter_row_edits, _ROWS_AND_PREDICTIONS),
    (simplifications.iter_option_edits, _ROWS_AND_PREDICTIONS),
    (simplifications.iter_column_edits, _ROWS_AND_PREDICTIONS),
    (simplifications.iter_parameter_edits, (*_ROWS_AND_PREDICTIONS, SizeAxis.FEATURES)),
    (simplifications.iter_array_edits, _ROWS_AND_PREDICTIONS),
    (simplifications.iter_entry_edits, _ROWS_AND_PREDICTIONS),
)


class Shrinker:
    """Minimizes one failure. Call `isolate_failure`, and then `shrink_case`.

    Shrinking preserves the fault. The shrunk case fails in the same way, gains no tag such as
    "equal-rows", requires the tags that the original required, and still has wrong predictions if the
    original did.

    Attributes
    ----------
    best : FailingCase
        The smallest case so far. It is always a real failure, so shrinking can be interrupted at any time.
    required_tags : frozenset of str
        The tags without which the failure disappears.
    """

    def __init__(
        self, session: SolverSession, criteria: FailureCriteria, original: ObservedFailure, deadline: Deadline
    ) -> None:
        self.original = original
        self.best = FailingCase.from_observed(original)
        self.required_tags = original.required_tags
        self._session = session
        self._deadline = deadline
        self._reproduce = FailureReproducer(session, criteria, original).reproduce_failure
        self._is_hang = original.checked_call.response.kind == ResultKind.TIMEOUT
        self._remaining_budget = 0
        self._tried_digests: set[str] = set()
        # Each (axis, size, keep_suffix) at which a bisection has ended.
        self._finished_bisections: set[tuple[SizeAxis, int, bool]] = set()

    def isolate_failure(self, try_repeated_calls: bool = True) -> None:
        """Set `best` to a form of the case that fails on a restarted solver, or mark it as not reproducible.

        With `try_repeated_calls`, the form may have earlier calls or several attempts.
        """
        case = self.original.case
        # The run has waited for the full timeout once, and `shrink_case` does again for the shrunk case.
        self._session.timeout_policy.is_short_timeout_forced = self._is_hang
        failing = self._reproduce(case, restart=True)
        if failing is None:
            # If a failure is intermittent, its disappearance without a tag proves nothing.
            self.required_tags = frozenset()
            if try_repeated_calls:
                failing = self._reproduce_with_history() or self._reproduce_with_attempts(case)
        if failing is None:
            case_with_history = case.replace(history=self.original.earlier_calls)
            failing = replace(self.best, case=case_with_history, is_reproducible=False)
        self.best = failing

    def shrink_case(self) -> None:
        """Shrink `best`, and then confirm the result on a restarted solver with the full timeout."""
        isolated = self.best
        has_repeated_calls = bool(isolated.case.history) or isolated.case.max_attempts > 1
        self._remaining_budget = _REPEATED_CALLS_BUDGET if has_repeated_calls else _SHRINK_BUDGET
        try:
            # Any edit would invalidate a planted objective.
            if not isolated.is_reproducible or isolated.case.planted_objective is not None:
                return
            self._simplify_case()
            threshold_sizes = self._find_threshold_sizes()
            shrunk_case = self.best.case
        finally:
            self._session.timeout_policy.is_short_timeout_forced = False
            if self._is_hang:
                self.best = isolated  # a hang under a short timeout is not yet a real failure
        confirmed = self._confirm_failure(shrunk_case)
        if confirmed is not None:
            self.best = replace(confirmed, threshold_sizes=threshold_sizes)
        elif self._is_hang:
            self.best = FailingCase.from_observed(self.original)
        else:
            self.best = isolated

    def _reproduce_with_history(self) -> FailingCase | None:
        earlier_calls = self.original.earlier_calls
        if not earlier_calls:
            return None
        for length in sorted({*_SHORT_HISTORY_LENGTHS, len(earlier_calls)}):
            case = self.original.case.replace(history=earlier_calls[-length:])
            # A randomized solver may fail after a history by chance, but is unlikely to do so twice.
            if self._reproduce(case, restart=True) is None:
                continue
            failing = self._reproduce(case, restart=True)
            if failing is not None:
                return failing
        return None

    def _reproduce_with_attempts(self, case: Case) -> FailingCase | None:
        return self._reproduce(case.replace(max_attempts=_RANDOM_FAILURE_ATTEMPTS), restart=True)

    def _confirm_failure(self, case: Case) -> FailingCase | None:
        """Return the failure of `case` on a restarted solver, with several attempts if it is random."""
        failing = self._reproduce(case, restart=True)
        if self._is_hang or (failing is not None and self._is_failure_stable(case)):
            return failing
        if case.history:
            # A random failure may have followed the earlier calls by chance.
            failing_without_history = self._reproduce_with_attempts(case.replace(history=()))
            if failing_without_history is not None:
                return failing_without_history
        return self._reproduce_with_attempts(case) or failing

    def _is_failure_stable(self, case: Case) -> bool:
        """Return whether `case` fails every time. If not, a replay with one attempt could pass."""
        if case.max_attempts > 1:
            return True  # the case repeats its calls already
        if self.original.checked_call.response.kind in (ResultKind.CRASH, ResultKind.MALFORMED):
            return True  # each repetition would need a new process
        budget = min(_STABILITY_BUDGET, _REPEATED_CALLS_BUDGET // (1 + len(case.history)))
        repetition_count = budget // _compute_call_cost(case.call)
        return all(self._reproduce(case, restart=bool(case.history)) for _ in range(repetition_count))

    def _simplify_case(self) -> None:
        """Apply all passes repeatedly, until none of them improves `best`."""
        # If only the number of earlier calls matters, it is cheapest to reduce once the problem is small.
        if not self._try_uniform_history():
            self._accept_improving_candidates(self._iter_shorter_histories)
        previous_best = None
        while previous_best is not self.best:
            previous_best = self.best
            for simplification_pass, axes in _PASSES:
                for axis in axes:
                    self._bisect_size(axis, keep_suffix=False)
                    self._bisect_size(axis, keep_suffix=True)
                self._accept_improving_candidates(partial(self._iter_edited_cases, simplification_pass))
            self._accept_improving_candidates(self._iter_shorter_histories)

    def _find_threshold_sizes(self) -> dict[SizeAxis, int]:
        case = self.best.case
        threshold_sizes = {}
        for axis, size in get_sizes(case.call).items():
            if size <= _BISECTION_THRESHOLD:
                continue
            smaller_call = self._apply_edit(partial(slice_call, axis, range(size - 1)))
            if smaller_call is None:
                continue
            if self._reproduce(case.replace(call=smaller_call), restart=bool(case.history)) is None:
                threshold_sizes[axis] = size
        return threshold_sizes

    def _bisect_size(self, axis: SizeAxis, keep_suffix: bool) -> None:
        """Find the shortest prefix, or suffix if `keep_suffix`, of a large `axis` that still fails.

        Bisection needs few calls, so it is not charged to the budget.
        """
        failing_size = get_sizes(self.best.case.call)[axis]
        if (
            failing_size <= _BISECTION_THRESHOLD
            or (axis, failing_size, keep_suffix) in self._finished_bisections
        ):
            return
        initial_budget = self._remaining_budget
        passing_size = 1
        # The prefix is already minimal when the suffix is tried, so start by dropping one element.
        size = failing_size - 1 if keep_suffix else failing_size // 2
        while passing_size < size and not self._deadline.is_expired:
            indices = range(failing_size - size, failing_size) if keep_suffix else range(size)
            call = self._apply_edit(partial(slice_call, axis, indices))
            if call is not None and self._try_candidate(self.best.case.replace(call=call)):
                failing_size = size
            else:
                passing_size = size
            size = (passing_size + failing_size) // 2
        self._remaining_budget = initial_budget
        self._finished_bisections |= {(axis, failing_size, False), (axis, failing_size, keep_suffix)}

    def _accept_improving_candidates(self, iter_candidates: Callable[[], Iterator[Case]]) -> None:
        """Accept the first candidate that improves `best` and start again, until none does."""
        while any(map(self._try_candidate, iter_candidates())):
            pass

    def _is_budget_exhausted(self) -> bool:
        return self._remaining_budget <= 0 or self._deadline.is_expired

    def _iter_edited_cases(self, simplification_pass: SimplificationPass) -> Iterator[Case]:
        case = self.best.case
        for edit in simplification_pass(case.call):
            if self._is_budget_exhausted():
                return
            call = self._apply_edit(edit)
            if call is None:
                continue
            if case.history:
                yield case.replace(call=call, history=self._edit_history(case, edit, call))
            yield case.replace(call=call)

    def _iter_shorter_histories(self) -> Iterator[Case]:
        case = self.best.case
        for indices in simplifications.iter_chunk_deletions(len(case.history)):
            if self._is_budget_exhausted():
                return
            yield case.replace(history=tuple(case.history[index] for index in indices))

    def _apply_edit(self, edit: CallEdit) -> SolverCall | None:
        """Return the best call after `edit`, or None if that is not an acceptable simplification."""
        call = self.best.case.call
        try:
            edited = edit(call)
        except InputError:
            return None
        if not self.required_tags <= set(compute_tags(edited)) <= COMMON_TAGS.union(compute_tags(call)):
            return None
        if compute_complexity(edited) >= compute_complexity(call) or not self._session.supports_call(edited):
            return None
        if not proof.mercer(edited.problem).valid and proof.mercer(call.problem).valid:
            return None
        return edited

    def _edit_history(self, case: Case, edit: CallEdit, edited_call: SolverCall) -> tuple[SolverCall, ...]:
        """Apply `edit` to the earlier calls whose X has the same shape, as a stale cache may require."""

        @cache  # repeated calls must stay one object, which a case document stores once with a count
        def edit_earlier_call(call: SolverCall) -> SolverCall:
            if call is case.call:
                return edited_call
            if call.problem.X.shape != case.call.problem.X.shape:
                return call
            try:
                edited = edit(call)
            except InputError:
                return call
            return edited if self._session.supports_call(edited) else call

        return tuple(map(edit_earlier_call, case.history))

    def _try_uniform_history(self) -> bool:
        """Try replacing every earlier call with the failing call itself."""
        case = self.best.case
        if not case.history:
            return False
        return self._try_candidate(case.replace(history=(case.call,) * len(case.history)))

    def _try_candidate(self, case: Case) -> bool:
        """Make `case` the new `best` if it shows the same fault, and return whether it does."""
        digest = case.compute_digest()
        if digest in self._tried_digests:
            return False
        self._tried_digests.add(digest)
        session = self._session
        initial_call_count = session.call_count
        initial_timeout_count = session.timeout_policy.timeout_count
        is_accepted = False
        failing = self._reproduce(case, restart=bool(case.history))
        if failing is not None and self._is_same_fault(failing):
            self.best = failing
            is_accepted = True
        call_count = session.call_count - initial_call_count
        timeout_count = session.timeout_policy.timeout_count - initial_timeout_count
        self._remaining_budget -= call_count * _compute_call_cost(case.call) + timeout_count * _TIMEOUT_COST
        return is_accepted

    def _is_same_fault(self, failing: FailingCase) -> bool:
        case = failing.case
        if failing.is_near and not self.best.is_near:
            return False
        if case.history or case.max_attempts > 1 or case.family or self._is_hang:
            return True  # one further call cannot test the tags of such a case
        # A tag that shrinking introduces, such as "linear", may trigger a different fault.
        new_tags = set(compute_tags(case.call)) - set(compute_tags(self.best.case.call))
        return all(
            self._is_tag_required(tag, case.call) == (tag in self.required_tags)
            for tag in sorted(self.required_tags | new_tags)
        )

    def _is_tag_required(self, tag: str, call: SolverCall) -> bool:
        call_without_tag = next(iter_calls_without_tag(tag, call, self._session), None)
        if call_without_tag is None:
            return False
        return self._reproduce(Case(call_without_tag), restart=False, ignore_known_keys=True) is None


def _compute_call_cost(call: SolverCall) -> int:
    sizes = get_sizes(call)
    extra_rows = (sizes[SizeAxis.FEATURES] + sizes[SizeAxis.PREDICTIONS]) // _COLUMNS_PER_ROW_COST
    return min(1 + (sizes[SizeAxis.ROWS] + extra_rows) // _ROWS_PER_COST_UNIT, _MAX_CALL_COST)

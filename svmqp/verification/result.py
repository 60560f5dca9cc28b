"""The result of verifying one answer."""

from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.inputs import Matrix
from svmqp.core import Problem, Solution, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.verification import DiagnosisResult, ProximityFailure, VerificationMetrics
from svmqp.proof.interval import Interval
from svmqp.reference.optimum import Optimum
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.proximity import refinement


@dataclass(frozen=True, kw_only=True, eq=False)
class VerificationResult:
    """The outcome of `verify_solution`, as data. `render.verification_report` converts it to a Report.

    Attributes
    ----------
    problem : Problem
        The problem as the caller passed it.
    checks : tuple of CheckResult
        The failed checks, then their diagnoses, then the undecided, passed and skipped checks.
    metrics : VerificationMetrics
        The measured numbers.
    evidence : VerificationEvidence
        The arrays and the reference solve from which `checks` and `metrics` were computed.
    """

    problem: Problem
    checks: tuple[CheckResult, ...]
    metrics: VerificationMetrics
    evidence: VerificationEvidence

    @property
    def status(self) -> Status:
        return self.checks[0].status

    @property
    def solution(self) -> Solution:
        return self.evidence.solution

    @property
    def optimum(self) -> Optimum | None:
        """The tightest reference solve, if any was made."""
        return self.evidence.reference.optimum

    @property
    def diagnoses(self) -> tuple[DiagnosisResult, ...]:
        return tuple(check for check in self.checks if isinstance(check, DiagnosisResult))

    def __bool__(self) -> bool:
        # As for a Report, so that `if verify_solution(...)` cannot accept a wrong answer.
        return self.status == Status.PASS

    def get_check(self, check_id: str) -> CheckResult | None:
        """Return the most severe result with this id, or None if that check did not apply."""
        return next((check for check in self.checks if check.id == check_id), None)

    @property
    def not_checked(self) -> tuple[NotChecked, ...]:
        """What the verdict does not cover."""
        if not self.solution.has_function:
            return (NotChecked.STOPPING_RULE,)
        check = self.checks[0]
        if isinstance(check, ProximityFailure) and check.is_accuracy_promised and not check.is_rule_evaluated:
            return (NotChecked.STOPPING_RULE,)
        return ()

    @np.errstate(all="ignore")
    def refine_for_labels(self) -> None:
        """Tighten a reference solve that is too loose to count labels with `enclose_optimal_values`."""
        if self.evidence.comparison is not None:
            refinement.refine_for_labels(self.evidence.reference, self.evidence.comparison)

    @np.errstate(all="ignore")
    def enclose_optimal_values(self, X: Matrix) -> tuple[Interval, Interval]:
        """Enclose f at each row of `X`, for every optimum and for the nearest one; or else unbounded."""
        comparison = self.evidence.comparison
        if comparison is None:
            unbounded = Interval(np.full(X.shape[0], -np.inf), np.full(X.shape[0], np.inf))
            return unbounded, unbounded
        reference = self.evidence.reference
        tie_tolerance = refinement.get_tie_tolerance(self.evidence.tolerance)
        optimal_set = refinement.enclose_optimal_set(reference, X, tie_tolerance)
        optimal_set = replace(optimal_set, g=optimal_set.g[self.problem.n :])
        return (
            optimal_set.enclose_values(optimal_set.hull),
            optimal_set.enclose_nearest_optimum(comparison.nearest_offsets),
        )

"""A hypothesis about the cause of a failure, and its test by the real verification."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from svmqp.base.inputs import Matrix
from svmqp.core import Cause, Problem, Solution, Status
from svmqp.core.results.verification import DiagnosisResult, ParameterDiagnosis
from svmqp.core.tolerance import SolverTolerance
from svmqp.verification import nu_limits
from svmqp.verification.decision import run_checks
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.reference_solver import ReferenceSolver


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    """The changes that `diagnosis` states, with exactly the values that it prints.

    Attributes
    ----------
    problem, tolerance, X_test
        The changed arguments of the verification. None means unchanged.
    answers : tuple of Solution
        The changed answers, each of which must pass. Empty if the answer is unchanged.
    is_screened : bool
        Whether its generator has already screened it.
    """

    diagnosis: DiagnosisResult
    problem: Problem | None = None
    answers: tuple[Solution, ...] = ()
    tolerance: SolverTolerance | None = None
    X_test: Matrix | None = None
    is_screened: bool = False


def verify_hypothesis(
    hypothesis: Hypothesis, evidence: VerificationEvidence, within: float
) -> DiagnosisResult | None:
    """Return the diagnosis if the failed verification in `evidence` passes under `hypothesis`, or else None.

    A solver whose tol exceeds `within`, as LIBLINEAR's default does, can keep its promise for another
    parameter and still not be near. That diagnosis of a w states the `within` at which it passes.
    """
    diagnosis = hypothesis.diagnosis
    failed_evidence = _find_failure(hypothesis, evidence, within)
    if failed_evidence is None:
        return diagnosis
    if evidence.solution.coef is not None or not isinstance(diagnosis, ParameterDiagnosis):
        return None
    stopping_check = failed_evidence.stopping_check
    is_rule_met = stopping_check.is_evaluated and stopping_check.numerical_limit == Cause.TOLERANCE
    if not (is_rule_met and evidence.tolerance.tol > within) or failed_evidence.comparison is None:
        return None
    error = float(failed_evidence.comparison.relative_errors.max())
    larger_within = float(np.ceil(100 * error)) / 100
    if not within < larger_within < 1 or _find_failure(hypothesis, evidence, larger_within) is not None:
        return None
    return replace(diagnosis, within=larger_within)


def _find_failure(
    hypothesis: Hypothesis, evidence: VerificationEvidence, within: float
) -> VerificationEvidence | None:
    """Return the evidence of the first answer that does not pass under `hypothesis`; None if all pass."""
    tolerance = hypothesis.tolerance or evidence.tolerance
    X_test = evidence.X_test if hypothesis.X_test is None else hypothesis.X_test
    if hypothesis.problem is None:
        reference = copy.copy(evidence.reference)  # a refinement must not change the failure's figures
    else:
        problem = nu_limits.clamp_nu(hypothesis.problem, tolerance.promise)
        reference = ReferenceSolver(problem, evidence.reference.deadline)

    for answer in hypothesis.answers or (evidence.solution,):
        answer.validate_shape(reference.problem)
        checks, new_evidence = run_checks(
            answer, tolerance, reference, X_test=X_test, within=within, resolve_changed_labels=False
        )
        if Status.from_statuses(check.status for check in checks) != Status.PASS:
            return new_evidence
    return None

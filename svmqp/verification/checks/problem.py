"""The checks on the problem itself: a valid kernel, and an optimum that is not degenerate."""

from dataclasses import replace

import numpy as np

from svmqp.core import Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    Degeneracy,
    DegeneracyNote,
    MercerCheck,
    SingleClassNote,
    Stationarity,
)
from svmqp.verification import scores
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.reference_solver import ReferenceSolver


def check_problem(evidence: VerificationEvidence, *, is_feasible: bool) -> list[CheckResult]:
    checks = [
        _check_kernel(evidence, is_feasible),
        _check_degeneracy(evidence.reference, evidence.has_zero_margin),
        _check_predicted_classes(evidence),
    ]
    return [check for check in checks if check is not None]


def _check_kernel(evidence: VerificationEvidence, is_feasible: bool) -> MercerCheck | None:
    """Return None if the kernel's formula already proves the Gram matrix semidefinite."""
    reference = evidence.reference
    mercer = reference.mercer
    if not mercer.valid:
        return _check_nonconvex_answer(evidence, is_feasible)
    is_conditional = mercer.anchor is not None
    if mercer.shift or is_conditional or reference.problem.stored_gram is not None:
        return MercerCheck(
            status=Status.PASS, is_semidefinite=True, shift=mercer.shift, is_conditional=is_conditional
        )
    return None


def _check_nonconvex_answer(evidence: VerificationEvidence, is_feasible: bool) -> MercerCheck:
    """Return the undecided result for a kernel that is not proved valid, with the answer's stationarity."""
    check = MercerCheck(status=Status.UNDECIDED, is_semidefinite=evidence.reference.mercer.valid)
    measurement = evidence.measurement
    if measurement is None:
        return check
    if not is_feasible:
        return replace(check, stationarity=Stationarity.INFEASIBLE)
    allowed_violation = measurement.value_tol + evidence.stopping_check.rounding_allowance
    min_violation, max_violation = measurement.max_violation_bounds
    stationarity = Stationarity.UNDECIDED
    if max_violation <= allowed_violation < np.inf:
        stationarity = Stationarity.STATIONARY
    elif min_violation > allowed_violation:
        stationarity = Stationarity.NOT_STATIONARY
    return replace(check, stationarity=stationarity, allowed_violation=allowed_violation)


def _check_degeneracy(reference: ReferenceSolver, has_zero_margin: bool) -> DegeneracyNote | None:
    problem = reference.problem
    if has_zero_margin:
        return DegeneracyNote(degeneracy=Degeneracy.ZERO_MARGIN)
    if not (problem.is_regression and reference.bound_optimal_objective() == (0, 0)):
        return None
    if problem.epsilon:
        return DegeneracyNote(degeneracy=Degeneracy.TUBE_COVERS_TARGETS)
    return DegeneracyNote(degeneracy=Degeneracy.CONSTANT_TARGETS)


def _check_predicted_classes(evidence: VerificationEvidence) -> SingleClassNote | None:
    """Return a note if the answer is near an optimum that is proved to predict one class for every row."""
    problem = evidence.reference.problem
    comparison = evidence.comparison
    if comparison is None or not (problem.is_classification and comparison.is_near):
        return None
    lower, upper = comparison.nearest_values[np.flatnonzero(problem.weights)].to_floats()
    if not (lower.min() > 0 or upper.max() < 0):
        return None
    (label,) = scores.predict_from_values(problem, lower[:1]).tolist()
    return SingleClassNote(label=label)

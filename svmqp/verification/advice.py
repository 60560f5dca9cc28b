"""The choice of a change that should make the next fit pass."""

import math

import numpy as np

from svmqp.base.inputs import is_sparse
from svmqp.core import Cause, Problem, formulations
from svmqp.core.results.verification import RefitAdvice, Remedy
from svmqp.verification.evidence import VerificationEvidence
from svmqp.verification.stopping import get_stopping_rule

_MAX_FEATURE_SCALE = 10  # X is well scaled if the largest feature scale is within this factor of 1
_TOL_SAFETY_FACTOR = 100
_TOL_DIVISOR_WITHOUT_OPTIMUM = 1000
_MIN_ADVISED_TOL = 1e-14


def choose_advice(evidence: VerificationEvidence, cause: Cause | None) -> RefitAdvice:
    """Return the advice for an optimality failure with this `cause`."""
    if cause == Cause.WRONG:
        if _has_float32_overflow(evidence):
            return RefitAdvice(remedy=Remedy.AVOID_FLOAT32_OVERFLOW)
        return RefitAdvice(remedy=Remedy.CHECK_INPUTS)

    if cause == Cause.PRECISION and evidence.tolerance.promise.coef_step:
        return RefitAdvice(remedy=Remedy.LOWER_COEF_STEP)

    remedy = _choose_remedy(evidence, cause)
    advised_tol = None
    if remedy == Remedy.LOWER_TOL:
        advised_tol = _estimate_sufficient_tol(evidence)
    iteration_cap = ""
    if cause == Cause.UNCONVERGED:
        iteration_cap = evidence.tolerance.promise.cap
    return RefitAdvice(
        remedy=remedy,
        should_standardise=_is_badly_scaled(evidence.reference.problem),
        advised_tol=advised_tol,
        iteration_cap=iteration_cap,
    )


def _has_float32_overflow(evidence: VerificationEvidence) -> bool:
    if evidence.measurement is None or evidence.tolerance.precision == "float64":
        return False
    return bool(evidence.measurement.max_kernel_value > np.finfo(np.float32).max)


def _choose_remedy(evidence: VerificationEvidence, cause: Cause | None) -> Remedy | None:
    """Return the change of the solver's options for a failure due to a numerical limit."""
    problem = evidence.reference.problem
    if cause == Cause.PRECISION:
        return Remedy.LOWER_C if problem.C > 1 else None
    if not get_stopping_rule(evidence.tolerance).promises_accuracy:
        return Remedy.TRAIN_LONGER
    if cause == Cause.TOLERANCE:
        return Remedy.LOWER_TOL
    if not evidence.tolerance.promise.cap_is_fixed:
        return Remedy.RAISE_ITERATION_LIMIT
    # The iteration limit of LIBLINEAR's dual solvers is fixed. It has primal solvers for the squared loss.
    if problem.loss != "squared":
        return None
    if problem.is_regression:
        return Remedy.USE_PRIMAL_REGRESSOR
    return Remedy.USE_PRIMAL_CLASSIFIER


def _estimate_sufficient_tol(evidence: VerificationEvidence) -> float:
    """Return a tol, usually a power of ten, at which the error should be well below the limit."""
    tol = evidence.tolerance.tol
    comparison = evidence.comparison
    optimum = evidence.reference.optimum
    if comparison is None or optimum is None:
        return tol / _TOL_DIVISOR_WITHOUT_OPTIMUM
    rho = 1.0
    if formulations.get_formulation(optimum.problem).is_divided_by_rho:
        rho = optimum.rho
    # Near the optimum the error is proportional to tol. The exception is a starting point that already
    # satisfied the stopping rule, so tol must also be below the allowed error of f.
    proportional_tol = tol * comparison.within / comparison.relative_errors.max()
    allowed_error = comparison.within * comparison.unit * rho
    sufficient_tol = min(proportional_tol, allowed_error, tol) / _TOL_SAFETY_FACTOR
    if not _MIN_ADVISED_TOL < sufficient_tol < math.inf:
        return _MIN_ADVISED_TOL
    return 10.0 ** math.floor(math.log10(sufficient_tol))


def _is_badly_scaled(problem: Problem) -> bool:
    if problem.stored_gram is not None:
        return False
    # The scale of a feature is its root mean square, because a standardised feature can have large outliers.
    X = problem.X
    entry_counts = X.count_nonzero(axis=0) if is_sparse(X) else problem.n
    max_scale = math.sqrt(np.max((X * X).sum(axis=0) / np.maximum(entry_counts, 1)))
    return not 1 / _MAX_FEATURE_SCALE <= max_scale <= _MAX_FEATURE_SCALE

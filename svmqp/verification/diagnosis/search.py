"""The order in which hypotheses are tested, and the failures for which the search is skipped."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from svmqp.base.errors import InputError, LimitError
from svmqp.core import Cause, Status
from svmqp.core.results.base import CheckResult
from svmqp.core.results.verification import (
    ConstraintCheck,
    DiagnosisResult,
    Measure,
    OptimalityFailure,
    ZeroBiasCheck,
    ZeroCoefficientsFailure,
)
from svmqp.verification import thresholds
from svmqp.verification.diagnosis import answer_changes, feature_scaling, inaccuracy, problem_changes
from svmqp.verification.diagnosis.hypothesis import Hypothesis, verify_hypothesis
from svmqp.verification.diagnosis.kkt_screen import KktScreen
from svmqp.verification.diagnosis.parameter_fit import generate_parameter_changes
from svmqp.verification.diagnosis.screening import Screen
from svmqp.verification.diagnosis.value_screen import ValueScreen
from svmqp.verification.evidence import VerificationEvidence

# Each generator yields related hypotheses, simplest first. At most one of each generator is reported.
type HypothesisGenerator = Callable[[Screen], Iterator[Hypothesis]]


class _Family(NamedTuple):
    """A generator, and the ids of the diagnoses that it can yield, without their prefix."""

    generate_hypotheses: HypothesisGenerator
    names: tuple[str, ...]


def _define_parameter_family(name: str, *, is_exhaustive: bool = False) -> _Family:
    return _Family(
        partial(generate_parameter_changes, parameter_name=name, is_exhaustive=is_exhaustive), (name,)
    )


_ANSWER_FAMILIES: tuple[_Family, ...] = (
    _Family(answer_changes.generate_sign_changes, ("sign",)),
    _Family(answer_changes.generate_normalizations, ("scale",)),
    _Family(answer_changes.generate_bias_changes, ("bias",)),
    _Family(answer_changes.generate_row_permutations, ("shifted-rows",)),
)
_PROBLEM_FAMILIES = (
    _Family(problem_changes.generate_weight_changes, ("weights",)),
    _define_parameter_family("C"),
    _define_parameter_family("epsilon"),
    _define_parameter_family("nu"),
    _Family(problem_changes.generate_variant_changes, ("bias-mode", "loss")),
    _define_parameter_family("gamma"),
)
_RARE_FAMILIES = (
    _Family(answer_changes.generate_scale_changes, ("scale",)),
    _define_parameter_family("coef0"),
    _Family(problem_changes.generate_kernel_changes, ("kernel",)),
    _Family(feature_scaling.generate_feature_scalings, ("scaled-features",)),
    *(
        _define_parameter_family(name, is_exhaustive=True)
        for name in ("C", "epsilon", "nu", "gamma", "coef0")
    ),
)
_CHANGE_FAMILIES = _ANSWER_FAMILIES + _PROBLEM_FAMILIES + _RARE_FAMILIES
_INACCURACY_FAMILIES = (
    _Family(inaccuracy.generate_float32_kernel, ("float32-kernel",)),
    _Family(inaccuracy.generate_rounded_digits, ("digits",)),
    _Family(inaccuracy.generate_early_stop, ("early-stop",)),
)
_DIAGNOSED_CHECK_TYPES = (ConstraintCheck, ZeroBiasCheck, ZeroCoefficientsFailure, OptimalityFailure)


class _ConfirmedDiagnosis(NamedTuple):
    diagnosis: DiagnosisResult
    residual: float


def diagnose_failure(
    checks: Sequence[CheckResult], evidence: VerificationEvidence, within: float
) -> list[DiagnosisResult]:
    """Return the causes of the first failed constraint or optimality check, most likely first.

    The answer passes under each of them, with every argument unchanged that the diagnosis does not state.
    """
    failure = _find_diagnosed_failure(checks)
    if failure is None or _has_two_functions(evidence, within):
        return []
    screen = _create_screen(evidence)
    diagnoses = []
    if not _is_explained_by_cause(failure.cause, evidence):
        diagnoses = _find_changes(screen, within)
    if not diagnoses:
        diagnoses = _find_inaccuracy(screen, within)
    return [replace(diagnosis, cause=failure.cause) for diagnosis in diagnoses]


@np.errstate(all="ignore")
def refit_diagnosis(
    diagnosis: DiagnosisResult, checks: Sequence[CheckResult], evidence: VerificationEvidence, within: float
) -> DiagnosisResult | None:
    """Return a diagnosis of the same `kind` under which another failed answer passes, or None."""
    failure = _find_diagnosed_failure(checks)
    if failure is None or _has_two_functions(evidence, within):
        return None
    screen = _create_screen(evidence)
    screen.allows_chance_fits = True
    for family in _CHANGE_FAMILIES + _INACCURACY_FAMILIES:
        if diagnosis.id.removeprefix("diagnosis-") not in family.names:
            continue
        hypotheses = (
            hypothesis
            for hypothesis in family.generate_hypotheses(screen)
            if hypothesis.diagnosis.kind == diagnosis.kind
        )
        result = _confirm_first(screen, hypotheses, within)
        if result is not None:
            return replace(result.diagnosis, cause=failure.cause)
    return None


def _find_diagnosed_failure(checks: Sequence[CheckResult]) -> CheckResult | None:
    failures = (check for check in checks if check.status == Status.FAIL)
    return next((check for check in failures if isinstance(check, _DIAGNOSED_CHECK_TYPES)), None)


def _has_two_functions(evidence: VerificationEvidence, within: float) -> bool:
    """Return whether the answer is judged by a w that is far from Σ coef x, which a hypothesis uses."""
    solution = evidence.solution
    if solution.coef is None or solution.w is None:
        return False
    if evidence.measurement is None or not evidence.measurement.uses_w:
        return False
    difference = solution.w - evidence.reference.problem.X.T @ solution.coef
    return bool(np.linalg.norm(difference) > within * np.linalg.norm(solution.w))


def _create_screen(evidence: VerificationEvidence) -> Screen:
    if evidence.measurement is not None and evidence.solution.coef is not None:
        return KktScreen(evidence, evidence.measurement)
    return ValueScreen(evidence)


def _is_explained_by_cause(cause: Cause | None, evidence: VerificationEvidence) -> bool:
    """Return whether the cause is a complete explanation, so that a fit of another problem is coincidence."""
    solution = evidence.solution
    if cause == Cause.PRECISION:
        return True
    # Without coef or a gradient norm, only a consequence of the stopping criterion can be evaluated.
    is_criterion_evaluated = (
        solution.coef is not None or evidence.stopping_check.measure == Measure.GRADIENT_NORM
    )
    if cause == Cause.TOLERANCE and is_criterion_evaluated:
        return True
    return solution.coef is None and solution.converged is False


def _find_changes(screen: Screen, within: float) -> list[DiagnosisResult]:
    """Return the changes of the answer or the problem that pass, and fit about as well as the best."""
    # After a conclusive diagnosis, alternatives are tested only if they are common and need no solve.
    alternative_families = _ANSWER_FAMILIES
    if isinstance(screen, KktScreen):
        alternative_families += _PROBLEM_FAMILIES

    confirmed: list[_ConfirmedDiagnosis] = []
    for family in _CHANGE_FAMILIES:
        conclusive_count = sum(screen.is_conclusive(result.residual) for result in confirmed)
        if conclusive_count == thresholds.MAX_DIAGNOSIS_COUNT:
            break
        if conclusive_count and family not in alternative_families:
            break
        result = _confirm_first(screen, family.generate_hypotheses(screen), within)
        if result is not None:
            confirmed.append(result)

    best_residual = min((result.residual for result in confirmed), default=math.inf)
    diagnoses_by_id = {
        result.diagnosis.id: result.diagnosis
        for result in confirmed
        if screen.is_conclusive(result.residual) or screen.fits_as_well(result.residual, best_residual)
    }
    return list(diagnoses_by_id.values())[: thresholds.MAX_DIAGNOSIS_COUNT]


def _find_inaccuracy(screen: Screen, within: float) -> list[DiagnosisResult]:
    for family in _INACCURACY_FAMILIES:
        result = _confirm_first(screen, family.generate_hypotheses(screen), within)
        if result is not None:
            return [result.diagnosis]
    return []


def _confirm_first(
    screen: Screen, hypotheses: Iterable[Hypothesis], within: float
) -> _ConfirmedDiagnosis | None:
    """Return the first of `hypotheses` that survives screening and passes the verification."""
    if screen.evidence.reference.deadline.is_expired:
        return None
    try:
        for hypothesis in hypotheses:
            residual = screen.screen_hypothesis(hypothesis)
            if residual is None:
                continue
            diagnosis = verify_hypothesis(hypothesis, screen.evidence, within)
            if diagnosis is not None:
                return _ConfirmedDiagnosis(diagnosis, residual)
    except InputError, LimitError:  # the changed problem is invalid, or too large
        return None
    return None

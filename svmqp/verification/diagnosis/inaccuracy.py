"""Hypotheses that an answer to the correct problem is inaccurate: rounded, or stopped early.

These generators do their own screening.
"""

import math
from collections.abc import Iterator

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, to_dense
from svmqp.core import Solution
from svmqp.core.promise import roundoff
from svmqp.core.results.verification import (
    EarlyStopDiagnosis,
    Float32KernelDiagnosis,
    RoundedDigitsDiagnosis,
)
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.diagnosis.kkt_screen import KktScreen
from svmqp.verification.diagnosis.numerics import round_to_digits
from svmqp.verification.diagnosis.screening import Screen

_PRINTED_DIGIT_COUNTS = range(6, 13)
# The two most violating rows require the biases b₁ and b₂. Any bias between b₁ and b₂ has at most twice the
# KKT violation of (b₁ + b₂) / 2.
_MAX_BIAS_VIOLATION_RATIO = 2.01
# With this factor, the achieved tol still holds after it is rounded to two digits.
_TOL_ROUND_UP_FACTOR = 1.05


def generate_float32_kernel(screen: Screen) -> Iterator[Hypothesis]:
    """Yield the problem on the rounded Gram matrix, and then the precision that allows for that rounding."""
    problem = screen.problem
    evidence = screen.evidence
    if not isinstance(screen, KktScreen):
        return
    residual = screen.compute_rounded_gram_residual(_round_to_float32)
    if residual == math.inf or not residual <= screen.get_residual_limit(problem, screen.answer):
        return

    test_gram = evidence.X_test
    if test_gram is not None and not isinstance(problem.kernel, kernels.Precomputed):
        test_gram = problem.kernel.compute_block(test_gram, problem.X)
    gram_problem = problem.to_precomputed()
    yield Hypothesis(
        diagnosis=Float32KernelDiagnosis(),
        problem=gram_problem.replace(X=_round_to_float32(gram_problem.X)),
        answers=(screen.answer,),
        X_test=None if test_gram is None else _round_to_float32(to_dense(test_gram)),
        is_screened=True,
    )
    if evidence.tolerance.precision == "float64":  # the rounded matrix is often indefinite
        diagnosis = Float32KernelDiagnosis(precision="float32-kernel")
        yield Hypothesis(
            diagnosis=diagnosis,
            tolerance=evidence.tolerance.replace(precision="float32-kernel"),
            is_screened=True,
        )


def generate_rounded_digits(screen: Screen) -> Iterator[Hypothesis]:
    """Declare the rounding of the answer's printed numbers.

    C's %g and C++ streams print six digits, after which the coefficients no longer sum to 0.
    """
    tolerance = screen.evidence.tolerance
    if not screen.answer.has_function or tolerance.promise.coef_roundoff:
        return
    digit_count = _count_printed_digits(screen.answer)
    if digit_count is None:
        return
    print_roundoff = roundoff(digit_count)
    promise = tolerance.promise.replace(coef_roundoff=print_roundoff, bias_roundoff=print_roundoff)
    yield Hypothesis(
        diagnosis=RoundedDigitsDiagnosis(digit_count=digit_count),
        tolerance=tolerance.replace(promise=promise),
        is_screened=True,
    )


def generate_early_stop(screen: Screen) -> Iterator[Hypothesis]:
    """Yield the tol that the answer meets, if it could be an iterate of a dual solver.

    Such an iterate is feasible, is no worse than the solver's start, and has a good bias for its w.
    """
    if not isinstance(screen, KktScreen) or screen.original_residual == math.inf:
        return
    problem = screen.problem
    measurement = screen.measurement
    comparison = screen.evidence.comparison
    if comparison is not None and comparison.is_near is False:  # it would fail at any tol
        return
    # Without ν the solver starts from coef = 0, whose dual objective is 0.
    if not (problem.nu or measurement.assessment.bounds.dual >= 0):
        return
    best_residual = screen.compute_residual(problem, screen.answer.replace(bias=screen.fit_bias()))
    if not screen.original_residual <= _MAX_BIAS_VIOLATION_RATIO * best_residual:
        return
    _, violation = measurement.max_violation_bounds
    tolerance = screen.evidence.tolerance
    achieved_tol = round_to_digits(violation * measurement.rho * _TOL_ROUND_UP_FACTOR, 2)
    yield Hypothesis(
        diagnosis=EarlyStopDiagnosis(achieved_tol=achieved_tol, declared_tol=tolerance.tol),
        tolerance=tolerance.replace(tol=achieved_tol),
        is_screened=True,
    )


def _round_to_float32(gram: FloatArray) -> FloatArray:
    return gram.astype(np.float32).astype(np.float64)


def _count_printed_digits(answer: Solution) -> int | None:
    """Return the least of `_PRINTED_DIGIT_COUNTS` that represents every number of the answer exactly."""
    vector = answer.w if answer.coef is None else answer.coef
    numbers = [answer.bias, *np.asarray(vector).tolist()]
    for digit_count in _PRINTED_DIGIT_COUNTS:
        if all(round_to_digits(number, digit_count) == number for number in numbers):
            return digit_count
    return None

"""Hypotheses that change the answer: its signs, its scale, its bias or the order of its rows.

A changed answer has only the fields that define f, because the others are derived from them.
"""

import math
from collections.abc import Iterator

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.core import Solution, formulations
from svmqp.core.results.verification import (
    BiasDiagnosis,
    RowIndexing,
    RowIndexingDiagnosis,
    ScaleDiagnosis,
    SignCorrection,
    SignDiagnosis,
)
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.diagnosis.numerics import (
    DIGIT_COUNTS,
    compute_midrange,
    compute_optimal_shifts,
    round_to_digits,
)
from svmqp.verification.diagnosis.screening import Screen


def generate_sign_changes(screen: Screen) -> Iterator[Hypothesis]:
    problem = screen.problem
    answer = screen.answer

    def build_hypothesis(correction: SignCorrection, corrected: Solution, bias: float) -> Hypothesis:
        diagnosis = SignDiagnosis(
            correction=correction,
            vector_name=_get_vector_name(answer),
            is_classification=problem.is_classification,
            bias=bias,
        )
        return Hypothesis(diagnosis=diagnosis, answers=(corrected,))

    yield build_hypothesis(SignCorrection.NEGATE_FUNCTION, _transform_answer(answer, -1, 0), answer.bias)
    bias = screen.bias
    # If the interval of optimal biases is wider than |bias|, the negated bias could be in it by chance.
    if not np.ptp(_compute_bias_interval(screen)) > abs(bias):
        yield build_hypothesis(SignCorrection.NEGATE_BIAS, _transform_answer(answer, 1, -2 * bias), bias)
    bias = _estimate_bias_of_negated_vector(screen)
    yield build_hypothesis(SignCorrection.NEGATE_VECTOR, _transform_answer(answer, -1, 2 * bias), bias)
    row_vector = _get_row_vector(answer)
    if row_vector is not None and problem.is_classification:
        corrected = _replace_row_vector(answer, problem.y * row_vector)
        yield build_hypothesis(SignCorrection.MULTIPLY_BY_LABELS, corrected, answer.bias)


def generate_normalizations(screen: Screen) -> Iterator[Hypothesis]:
    """Scale an answer to nu-SVC or one-class, for which tools differ in their normalisation."""
    formulation = formulations.get_formulation(screen.problem)
    measurement = screen.evidence.measurement
    coef = screen.answer.coef
    if not formulation.has_rho:
        return
    if measurement is not None and formulation.is_divided_by_rho and measurement.assessment.level > 0:
        yield from _generate_scales(screen, 1 / measurement.assessment.level)  # the answer's best margin ρ
    elif measurement is not None and coef is not None and formulation.task == "one-class":
        yield from _generate_scales(screen, np.divide(measurement.multipliers.nu_budget, coef.sum()))
    else:
        yield from _generate_scales(screen, _fit_scale(screen))


def generate_scale_changes(screen: Screen) -> Iterator[Hypothesis]:
    """Scale an answer to a formulation that has only one normalisation."""
    problem = screen.problem
    optimum = screen.evidence.reference.usable_optimum
    if optimum is None:
        return
    dimension = int(np.count_nonzero(optimum.coef))
    if isinstance(problem.kernel, kernels.Linear):
        dimension = min(dimension, problem.d + 1)
    # On a line or with two support vectors, almost any answer is an affine function of the optimum.
    if dimension > 2 and not formulations.get_formulation(problem).has_rho:
        yield from _generate_scales(screen, _fit_scale(screen))


def generate_bias_changes(screen: Screen) -> Iterator[Hypothesis]:
    """Yield the interval of the optimal biases, and then the one bias that fits best."""
    best_bias = screen.fit_bias()
    best_residual = screen.compute_residual(screen.problem, _replace_bias(screen, screen.bias, best_bias))
    for interval in dict.fromkeys([_compute_bias_interval(screen), (best_bias, best_bias)]):
        for digit_count in DIGIT_COUNTS[2:]:
            hypothesis = _build_bias_hypothesis(screen, interval, digit_count)
            residual = screen.screen_hypothesis(hypothesis)
            if residual is not None and screen.fits_as_well(residual, best_residual):
                yield hypothesis
                break


def generate_row_permutations(screen: Screen) -> Iterator[Hypothesis]:
    problem = screen.problem
    answer = screen.answer
    row_vector = _get_row_vector(answer)
    if row_vector is None:
        return
    # Entry i of each permutation is the row that the solver's entry i belongs to.
    permutations = {
        RowIndexing.POSITIVE_WEIGHT_ONLY: np.argsort(problem.weights == 0, kind="stable"),
        RowIndexing.ONE_TOO_HIGH: np.roll(np.arange(problem.n), 1),
        RowIndexing.ONE_TOO_LOW: np.roll(np.arange(problem.n), -1),
    }
    if problem.is_classification:
        permutations[RowIndexing.ASCENDING_LABELS] = np.argsort(problem.y, kind="stable")
        permutations[RowIndexing.DESCENDING_LABELS] = np.argsort(-problem.y, kind="stable")
    for indexing, permutation in permutations.items():
        diagnosis = RowIndexingDiagnosis(indexing=indexing, vector_name=_get_vector_name(answer))
        reordered_answer = _replace_row_vector(answer, row_vector[np.argsort(permutation)])
        yield Hypothesis(diagnosis=diagnosis, answers=(reordered_answer,))


def _generate_scales(screen: Screen, estimate: float) -> Iterator[Hypothesis]:
    """Yield the roundings of the factor `estimate`, shortest first, that fit as well as it does."""
    if not 0 < estimate < math.inf:
        return
    problem = screen.problem
    best_residual = screen.compute_residual(problem, _transform_answer(screen.answer, estimate, 0))
    # A change of C, or an early stop, also scales f approximately.
    is_normalization = formulations.get_formulation(problem).has_rho
    if not (is_normalization or screen.is_conclusive(best_residual)):
        return
    for scale in dict.fromkeys(round_to_digits(estimate, digit_count) for digit_count in DIGIT_COUNTS[4:]):
        scaled_answer = _transform_answer(screen.answer, scale, 0)
        if screen.fits_as_well(screen.compute_residual(problem, scaled_answer), best_residual):
            diagnosis = ScaleDiagnosis(
                scale=scale, vector_name=_get_vector_name(screen.answer), formulation=problem.formulation
            )
            yield Hypothesis(diagnosis=diagnosis, answers=(scaled_answer,))


def _fit_scale(screen: Screen) -> float:
    """Return the factor that brings f nearest to the optimum's, by least squares; NaN if there is none."""
    if screen.optimal_values is None:
        return math.nan
    f = screen.f[screen.counted_rows]
    return float(f @ screen.optimal_values[screen.counted_rows] / (f @ f))


def _build_bias_hypothesis(screen: Screen, interval: tuple[float, float], digit_count: int) -> Hypothesis:
    """Return the hypothesis that each printed end of `interval`, and its midpoint, is a correct bias."""
    bias = screen.bias
    if not screen.answer.has_function:
        bias = round_to_digits(bias, digit_count)  # the values are shifted by the printed difference
    lower, upper = (round_to_digits(end, digit_count) for end in interval)
    finite_ends = [end for end in interval if math.isfinite(end)] or [0.0]
    midpoint = sum(finite_ends) / len(finite_ends)
    tested_biases = [value for value in dict.fromkeys([lower, upper, midpoint]) if math.isfinite(value)]
    diagnosis = BiasDiagnosis(
        bias=bias,
        bias_interval=interval,
        printed_interval=(lower, upper),
        corrected_bias=tested_biases[0],
        is_bias_inferred=not screen.answer.has_function,
    )
    return Hypothesis(
        diagnosis=diagnosis, answers=tuple(_replace_bias(screen, bias, value) for value in tested_biases)
    )


def _compute_bias_interval(screen: Screen) -> tuple[float, float]:
    """Return the interval of the biases that are optimal for the answer's w."""
    interval = compute_optimal_shifts(screen.problem, screen.f - screen.bias)
    if interval is not None:
        return interval
    bias = screen.fit_bias()
    return bias, bias


def _estimate_bias_of_negated_vector(screen: Screen) -> float:
    """Return the answer's bias. For decision values, their bias if their w is the negated optimum's."""
    optimum = screen.evidence.reference.usable_optimum
    if screen.answer.has_function or optimum is None:
        return screen.answer.bias
    return compute_midrange((screen.f + optimum.values)[screen.counted_rows]) - optimum.bias


def _replace_bias(screen: Screen, old_bias: float, new_bias: float) -> Solution:
    if screen.answer.has_function:
        return screen.answer.replace(bias=new_bias)
    return _transform_answer(screen.answer, 1, new_bias - old_bias)


def _transform_answer(answer: Solution, factor: float, shift: float) -> Solution:
    """Return the answer whose decision function is factor · f + shift."""
    if answer.coef is not None:
        return Solution(coef=factor * answer.coef, bias=factor * answer.bias + shift)
    if answer.w is not None:
        return Solution(w=factor * answer.w, bias=factor * answer.bias + shift)
    test_values = None
    if answer.test_values is not None:
        test_values = factor * answer.test_values + shift
    return Solution(values=factor * np.asarray(answer.values) + shift, test_values=test_values)


def _get_vector_name(answer: Solution) -> str:
    if answer.coef is not None:
        return "coef"
    return "values" if answer.w is None else "w"


def _get_row_vector(answer: Solution) -> FloatArray | None:
    """Return the answer's coef or values; None for an answer that has no entry for each row."""
    return answer.values if answer.coef is None else answer.coef


def _replace_row_vector(answer: Solution, row_vector: FloatArray) -> Solution:
    return answer.replace(**{_get_vector_name(answer): row_vector})

"""Hypotheses that change the problem: its weights, loss, bias mode or kernel."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.core import Problem, formulations
from svmqp.core.formulations import BIASES, LOSSES
from svmqp.core.results.verification import KernelDiagnosis, VariantDiagnosis, Weighting, WeightingDiagnosis
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.diagnosis.numerics import DIGIT_COUNTS, round_to_digits
from svmqp.verification.diagnosis.parameter_fit import generate_fitted_values
from svmqp.verification.diagnosis.screening import Screen

_CANDIDATE_DEGREES = range(1, 7)

type ProblemChanges = dict[str, Any]  # arguments of Problem.replace


def generate_weight_changes(screen: Screen) -> Iterator[Hypothesis]:
    problem = screen.problem
    weights = problem.weights
    candidates: dict[Weighting, np.ndarray] = {Weighting.UNWEIGHTED: np.ones(problem.n)}
    if not weights.all():
        candidates[Weighting.BINARY] = weights > 0
    if problem.is_classification:
        class_totals = np.where(problem.y > 0, weights @ (problem.y > 0), weights @ (problem.y < 0))
        candidates[Weighting.BALANCED] = weights * weights.sum() / (2 * class_totals)
    for weighting, candidate_weights in candidates.items():
        if not np.array_equal(candidate_weights, weights):
            diagnosis = WeightingDiagnosis(weighting=weighting)
            yield Hypothesis(diagnosis=diagnosis, problem=problem.replace(weights=candidate_weights))


def generate_variant_changes(screen: Screen) -> Iterator[Hypothesis]:
    """Change the bias mode, the loss, or both. The defaults of LinearSVC differ from SVC's in both.

    The hypotheses without a fitted number come first: a tiny bias_scale also fits an answer without a bias.
    """
    problem = screen.problem
    if not formulations.get_formulation(problem).has_variants:
        return
    bias_changes = [
        _omit_unchanged(problem, {"bias": bias_mode, "bias_scale": 1.0})
        for bias_mode in BIASES
        if (bias_mode, 1.0) != (problem.bias, problem.bias_scale)
    ]
    loss_changes = _list_loss_changes(problem)
    for changes in bias_changes + loss_changes:
        yield _build_variant_hypothesis(screen, changes)
    for loss_change in loss_changes:
        for bias_change in bias_changes:
            yield _build_variant_hypothesis(screen, loss_change | bias_change)

    for bias_scale in _generate_bias_scales(screen):
        bias_change = _omit_unchanged(problem, {"bias": "penalised", "bias_scale": bias_scale})
        if bias_change:
            for loss_change in [{}, *loss_changes]:
                yield _build_variant_hypothesis(screen, loss_change | bias_change)


def generate_kernel_changes(screen: Screen) -> Iterator[Hypothesis]:
    problem = screen.problem
    kernel = problem.kernel
    if problem.stored_gram is not None or screen.evidence.solution.w is not None:
        return
    gamma = getattr(kernel, "gamma", 1 / problem.d)
    candidates = [
        kernels.Linear(),
        kernels.RBF(gamma),
        kernels.Laplacian(gamma, 1),
        kernels.Laplacian(gamma, 2),
    ]
    if isinstance(kernel, kernels.Polynomial):
        for degree in _CANDIDATE_DEGREES:
            candidates.append(kernels.Polynomial(gamma=gamma, coef0=kernel.coef0, degree=degree))
        # (γ (x·z + coef0))^degree, instead of (γ x·z + coef0)^degree.
        candidates.append(kernels.Polynomial(gamma=gamma, coef0=gamma * kernel.coef0, degree=kernel.degree))
    for candidate in candidates:
        if candidate != kernel:
            diagnosis = KernelDiagnosis(kernel=candidate)
            yield Hypothesis(diagnosis=diagnosis, problem=problem.replace(kernel=candidate))


def _generate_bias_scales(screen: Screen) -> Iterator[float]:
    """Yield values of bias_scale that fit the answer, shortest first."""
    coef = screen.answer.coef
    if coef is None:
        yield from generate_fitted_values(screen, "bias_scale", is_exhaustive=False)
        return
    squared_scale = screen.bias / coef.sum()  # a penalised bias satisfies b = bias_scale² Σ coef
    if 0 < squared_scale < math.inf:
        yield from dict.fromkeys(round_to_digits(math.sqrt(squared_scale), count) for count in DIGIT_COUNTS)


def _build_variant_hypothesis(screen: Screen, changes: ProblemChanges) -> Hypothesis:
    problem = screen.problem.replace(**changes)
    answer = screen.answer
    # A solver whose dual lacks the equality still computes a bias from its free rows, which is nearly 0.
    discarded_bias = answer.bias if changes.get("bias") == "none" else 0.0
    diagnosis = VariantDiagnosis(
        id="diagnosis-loss" if "loss" in changes else "diagnosis-bias-mode",
        changes=changes,
        discarded_bias=discarded_bias,
        lacks_equality=screen.problem.bias == "free" and problem.bias == "none",
    )
    if discarded_bias:
        return Hypothesis(diagnosis=diagnosis, problem=problem, answers=(answer.replace(bias=0.0),))
    return Hypothesis(diagnosis=diagnosis, problem=problem)


def _omit_unchanged(problem: Problem, arguments: ProblemChanges) -> ProblemChanges:
    return {name: value for name, value in arguments.items() if value != getattr(problem, name)}


def _list_loss_changes(problem: Problem) -> list[ProblemChanges]:
    if problem.is_hard:
        return []
    all_changes: list[ProblemChanges] = [{"loss": loss} for loss in LOSSES if loss != problem.loss]
    if problem.loss != "squared":
        # Some texts define the squared loss as (C / 2) Σ ξ².
        all_changes.append({"loss": "squared", "C": problem.C / 2})
    return all_changes

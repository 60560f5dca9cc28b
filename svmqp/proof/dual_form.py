"""Every formulation as one dual over signed coefficients β, stated independently for the proof.

    maximise  t·β − ε‖β‖₁ − ½ βᵀKβ        subject to  −negative_limit <= β <= positive_limit

and to the equalities. With c = C·weight, positive_limit is c on a row whose β may be positive,
negative_limit is c on a row whose β may be negative, and both are 0 elsewhere.
The squared loss replaces c by ∞ in those limits and subtracts Σ β²/(4c); C = inf subtracts nothing.
A free bias requires Σβ = 0; a penalised one subtracts ½ (bias_scale·Σβ)² instead.
"""

import copy
from fractions import Fraction
from typing import Any, Self

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.proof.interval import UNDERFLOW_ERROR, Interval, RationalInterval

# Lists every formulation, so that a new one raises KeyError and is not treated as one of these.
_HAS_TARGETS = {"c-svc": True, "epsilon-svr": True, "nu-svc": False, "nu-svr": True, "one-class": False}
_HALF_WITH_ROUNDING_MARGIN = 0.501  # ½, with a margin for the rounding of sums of weights


class DualForm:
    """The data of the dual, as intervals of `interval_type`.

    Attributes
    ----------
    has_weight, may_be_positive, may_be_negative
        Masks of the rows with positive weight, and of those among them whose β may have that sign.
    is_homogeneous
        Whether the targets t are 0, as in nu-SVC and one-class.
    has_box, has_squared_loss
        Whether C is finite and the loss is linear, or squared. Both are false for C = inf.
    cost
        c = C·weight; the weights alone for C = inf.
    nu_cost_sum
        ν Σc, or 0 without ν. It is the value of ‖β‖₁ in nu-SVC and one-class, and its upper limit in nu-SVR.
    """

    def __init__(self, problem: Problem, interval_type: type[Interval]) -> None:
        self.problem = problem
        self.to_interval = interval_type.from_value
        self.has_weight = problem.weights > 0
        self.may_be_positive = self.has_weight & (problem.is_regression | (problem.y > 0))
        self.may_be_negative = self.has_weight & (problem.is_regression | (problem.y < 0))
        self.is_homogeneous = not _HAS_TARGETS[problem.formulation]
        self.targets = self.to_interval(np.zeros(problem.n) if self.is_homogeneous else problem.y)
        self.has_squared_loss = problem.loss == "squared" and not problem.is_hard
        self.has_box = problem.loss == "linear" and not problem.is_hard
        self.cost = self.to_interval(problem.weights) * (1.0 if problem.is_hard else problem.C)
        self.positive_limit = self.cost.where(self.may_be_positive)
        self.negative_limit = self.cost.where(self.may_be_negative)
        self.nu_cost_sum = self.cost.sum() * problem.nu if problem.nu else self.to_interval(0.0)

    @property
    def coef_sum(self) -> Interval:
        """The value of Σβ that a free bias requires."""
        return self.nu_cost_sum if self.problem.formulation == "one-class" else self.to_interval(0.0)

    def limit_multipliers(self, limit: float) -> Self:
        """Return this dual, of a problem with C = inf, restricted to the box |β| <= `limit`."""
        form = copy.copy(self)
        form.has_box = True
        form.cost = self.to_interval(limit * self.has_weight)
        form.positive_limit = form.cost.where(self.may_be_positive)
        form.negative_limit = form.cost.where(self.may_be_negative)
        return form

    def repair_coef(self, coef: Interval) -> Interval:
        """Enclose one exactly feasible β close to `coef`. The dual must have a feasible point.

        This rule is part of the certificate format.
        """
        positive = coef.maximum(0.0)
        negative = (-coef).maximum(0.0)
        if self.has_box:
            positive = positive.minimum(self.positive_limit)
            negative = negative.minimum(self.negative_limit)
        else:
            positive = positive.where(self.may_be_positive)
            negative = negative.where(self.may_be_negative)
        if self.problem.formulation == "one-class":
            return _adjust_sum(positive, self.positive_limit, self.nu_cost_sum)
        if self.problem.formulation == "nu-svc":
            class_total = self.nu_cost_sum * 0.5
            positive = _adjust_sum(positive, self.positive_limit, class_total)
            return positive - _adjust_sum(negative, self.negative_limit, class_total)
        if self.problem.bias != "free":
            return positive - negative
        positive_sum = positive.sum()
        negative_sum = negative.sum()
        total = positive_sum.minimum(negative_sum)
        if self.problem.formulation == "nu-svr":
            total = total.minimum(self.nu_cost_sum * 0.5)
        return positive * total.divide_clipped(positive_sum) - negative * total.divide_clipped(negative_sum)

    def sum_separable_terms(self, coef: Interval, targets: Interval, epsilon: Any) -> Interval:
        """Return Σ t·β − ε|β| − β²/(4c): the dual objective without its terms in K and in the bias."""
        terms = coef * targets
        if epsilon:
            terms = terms - abs(coef) * epsilon
        if self.has_squared_loss:
            terms = terms - self.compute_squared_loss_terms(coef)
        return terms.sum()

    def compute_squared_loss_terms(self, coef: Interval) -> Interval:
        """Return β²/(4c), which the squared loss subtracts from the dual; 0 on a row of weight 0."""
        divisor = (self.cost * 4.0).where(self.has_weight) + 1.0 * ~self.has_weight
        return (coef.square() / divisor).where(self.has_weight)

    def compute_slacks(self, residuals: Interval, epsilon: Any) -> Interval:
        """Return each row's smallest feasible slack, given its residual t − f."""
        positive_slack = (residuals - epsilon).where(self.may_be_positive)
        negative_slack = (-residuals - epsilon).where(self.may_be_negative)
        return positive_slack.maximum(negative_slack).maximum(0.0)

    def compute_bias_term(self, bias: Any) -> Interval:
        """Return the primal objective's term in b."""
        if self.problem.bias == "penalised":
            return (self.to_interval(bias) / self.problem.bias_scale).square() * 0.5
        if self.problem.formulation == "one-class":
            return self.nu_cost_sum * bias
        return self.to_interval(0.0)


def compute_max_nu(problem: Problem) -> Fraction:
    """Return the largest ν for which the dual of nu-SVC has a feasible point."""
    class_weights = [_sum_exactly(problem.weights[problem.y == label]) for label in (-1, 1)]
    return 2 * min(class_weights) / sum(class_weights)


def has_feasible_dual(problem: Problem) -> bool:
    if problem.formulation != "nu-svc":
        return True
    # Float sums decide most cases quickly: each is within n·u of the exact sum, or infinite.
    class_weights = np.bincount(problem.y > 0, problem.weights)
    if (
        problem.nu * sum(class_weights.tolist()) * _HALF_WITH_ROUNDING_MARGIN + UNDERFLOW_ERROR
        < class_weights.min()
    ):
        return True
    return bool(problem.nu <= compute_max_nu(problem))


def _sum_exactly(values: FloatArray) -> Fraction:
    distinct_values, counts = np.unique(values, return_counts=True)
    return Fraction((RationalInterval.from_value(distinct_values) * counts).sum().get_endpoints()[0])


def _adjust_sum(values: Interval, limits: Interval, total: Interval) -> Interval:
    """Move nonnegative `values` proportionally towards 0, or towards `limits`, until they sum to `total`."""
    current_sum = values.sum()
    capacities = limits - values
    scaled_values = values * total.divide_clipped(current_sum)
    return scaled_values + capacities * (total - current_sum).divide_clipped(capacities.sum())

"""lower <= optimum <= upper from one candidate, by weak duality. docs/proof.md has the derivations."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.proof import formulas, products, semidefinite
from svmqp.proof.anchoring import Anchor
from svmqp.proof.arithmetic import FLOAT64, get_interval_type
from svmqp.proof.dual_form import DualForm, has_feasible_dual
from svmqp.proof.interval import Interval, RationalInterval

type Bound = Fraction | float


@dataclass(frozen=True)
class Candidate:
    """A point from which bounds are derived. It need not be feasible.

    At a precision above DOUBLE_DOUBLE_SUMS it may hold rationals.

    Attributes
    ----------
    coef, bias
        β and b.
    rho_or_epsilon
        ρ for nu-SVC, and ε for nu-SVR. A certificate stores it under the key "level".
    scale
        Multiplies every other field except ε. It undoes nu-SVC's division by ρ.
    w
        An explicit w, for the linear kernel. The upper bound is then evaluated at this w. `coef` serves
        only the lower bound, and may be None.
    """

    coef: Any
    bias: Any = 0.0
    rho_or_epsilon: Any = 0.0
    scale: Any = 1.0
    w: Any = None

    def compute_products(self, problem: Problem, bits: int) -> products.KernelProducts:
        """Enclose w·φ(x_i) and ‖w‖², without `scale`."""
        if self.w is None:
            return products.compute_coef_products(problem, self.coef, bits)
        return products.compute_weight_products(problem, self.w, bits)


class ObjectiveBounds:
    """The bounds that `candidate` proves at precision `bits`. Use under `np.errstate(all="ignore")`.

    `unscaled_products` is `candidate.compute_products(problem, bits)`, if the caller already has it.
    The attributes `coef`, `bias` and `products` include the candidate's scale.
    """

    def __init__(
        self,
        problem: Problem,
        candidate: Candidate,
        bits: int = FLOAT64,
        unscaled_products: products.KernelProducts | None = None,
    ) -> None:
        self.problem = problem
        self.candidate = candidate
        self.bits = bits
        self.form = DualForm(problem, get_interval_type(bits))
        self.to_interval = self.form.to_interval
        self.unscaled_products = unscaled_products or candidate.compute_products(problem, bits)
        self.products = self.unscaled_products
        self.coef = self.to_interval(np.zeros(problem.n) if candidate.coef is None else candidate.coef)
        self.bias = self.to_interval(candidate.bias)
        self.scale = candidate.scale
        # FLINT's rationals cannot be compared with a float.
        self.rho_or_epsilon = max(
            candidate.rho_or_epsilon, 0.0 if isinstance(candidate.rho_or_epsilon, float) else 0
        )
        if self.scale != 1:
            self.products = self.unscaled_products.scale_by(self.scale)
            self.coef = self.coef * self.scale
            self.bias = self.bias * self.scale

    @cached_property
    def coef_products(self) -> products.KernelProducts:
        """The products of w(β) = Σ β φ(x). They differ from `products` if the candidate has an explicit w."""
        if self.candidate.w is None:
            return self.products
        unscaled_products = products.compute_coef_products(self.problem, self.candidate.coef, self.bits)
        return unscaled_products.scale_by(self.scale)

    @cached_property
    def lower(self) -> Bound:
        """A lower bound on the optimum: `dual`, or the 0 of β = 0 if that is feasible and larger."""
        if self.form.is_homogeneous:
            return self.dual
        return max(self.dual, 0.0)

    @cached_property
    def dual(self) -> Bound:
        """A lower bound on the dual objective at the repaired β."""
        problem = self.problem
        if self.candidate.coef is None or not has_feasible_dual(problem):
            return -math.inf
        if self.mercer.entry_excess == math.inf:  # the cost of the repair has no bound
            return -math.inf
        beta = self._repaired_coef
        # βᵀKβ = coefᵀKcoef + 2 δᵀKcoef + δᵀKδ, where δ is the repair.
        quadratic = self.coef_products.norm_squared + (self.repair * self.coef_products.values).sum() * 2.0
        quadratic = quadratic + self.repair_norm.square()
        if problem.bias == "penalised":
            quadratic = quadratic + (beta.sum() * problem.bias_scale).square()
        separable = self.form.sum_separable_terms(beta, self.form.targets, problem.epsilon)
        return (separable - quadratic * 0.5).get_endpoints()[0]

    @cached_property
    def upper(self) -> Bound:
        """An upper bound on the optimum: the primal objective at a feasible point.

        It is infinite unless the Mercer check succeeds.
        """
        if not self.mercer.valid:
            return math.inf
        return self.balance_coef(self.mercer.anchor)._bound_optimum()

    def balance_coef(self, anchor: Anchor | None) -> ObjectiveBounds:
        """Return the bounds of β minus `excess_sum` on the anchor's row, whose sum is exactly feasible.

        Without an anchor, return these bounds.
        """
        if anchor is None:
            return self
        problem = self.problem
        balanced = ObjectiveBounds(problem, self.candidate, self.bits, self.unscaled_products)
        balanced.mercer = self.mercer
        balanced.coef = self.coef - self.excess_sum.where(np.arange(problem.n) == anchor.row)
        values = self.products.values - anchor.enclose_column(problem, problem.X, self.bits) * self.excess_sum
        balanced.products = products.KernelProducts(values, (values * balanced.coef).sum())
        return balanced

    @cached_property
    def excess_sum(self) -> Interval:
        """The candidate's Σβ minus the sum that a free bias requires."""
        return self.to_interval(self.candidate.coef).sum() * self.scale - self.form.coef_sum

    def bound_shifted_dual(self, shifts: FloatArray | float, form: DualForm) -> Bound:
        """Bound D(v) + ½ Δᵀ(K + diag(shifts))Δ from above, for each v that is feasible in `form`; Δ = v − β.

        Where that matrix is semidefinite, the result bounds the dual's global maximum.
        """
        if self._has_forbidden_bias or self.candidate.w is not None or not _supports_shifts(form, shifts):
            return math.inf
        return self._sum_objective(self._compute_gap_terms(shifts, form)).get_endpoints()[1]

    @cached_property
    def mercer(self) -> semidefinite.MercerResult:
        return semidefinite.mercer(self.problem, self.bits).restrict_to_coef(self.candidate.coef)

    @cached_property
    def objective(self) -> Interval:
        """The primal objective at the candidate with the smallest slacks; for C = inf, without slacks."""
        if self.problem.is_hard:
            return self.products.norm_squared * 0.5 + self.form.compute_bias_term(self.bias)
        return self._sum_objective(self.gap_terms)

    @cached_property
    def gap_terms(self) -> Interval:
        """Each row's term of the duality gap: the first-order increase in the dual from moving its β."""
        return self._compute_gap_terms(0.0, self.form)

    @cached_property
    def residuals(self) -> Interval:
        """t − f for each row."""
        return self._targets_minus_bias - self.products.values

    @cached_property
    def feature_norms(self) -> Interval:
        """The upper endpoints bound ‖φ(x_i)‖, and |K_ij| is at most the product of two of them."""
        arithmetic, context = products.select_arithmetic(self.problem, self.bits)
        with context:
            diagonal = arithmetic.to_interval(formulas.enclose_diagonal(self.problem, arithmetic))
        return (abs(diagonal) + self.mercer.entry_excess).sqrt()

    @cached_property
    def repair(self) -> Interval:
        """The change δ that makes `coef` feasible."""
        return self._repaired_coef - self.coef

    @cached_property
    def repair_norm(self) -> Interval:
        """The upper endpoint bounds ‖Σ δ_i φ(x_i)‖, the change that the repair makes to w."""
        magnitudes = abs(self.repair)
        if np.all(magnitudes.hi == 0):
            return magnitudes.sum()
        return (magnitudes * self.feature_norms).sum()

    @cached_property
    def _repaired_coef(self) -> Interval:
        return self.form.repair_coef(self.coef)

    @cached_property
    def _targets_minus_bias(self) -> Interval:
        """t − b with the primal's targets, which are ρy in nu-SVC."""
        if self.problem.formulation == "nu-svc":
            return self.to_interval(self.rho_or_epsilon) * self.scale * self.problem.y - self.bias
        return self.form.targets - self.bias

    @property
    def epsilon(self) -> Any:
        """The tube's half-width: the candidate's in nu-SVR, and otherwise the problem's."""
        return self.rho_or_epsilon if self.problem.formulation == "nu-svr" else self.problem.epsilon

    @property
    def _has_forbidden_bias(self) -> bool:
        return bool(self.problem.bias == "none" and self.candidate.bias != 0)

    def _bound_optimum(self) -> Bound:
        """Return `upper`. If the Mercer check has an anchor, `coef` must be balanced."""
        if self.mercer.shift:
            return self.bound_shifted_dual(self.mercer.shift, self.form)
        if self._has_forbidden_bias:
            return math.inf
        if self.problem.is_hard and self.problem.is_classification:
            return self._bound_hard_margin()
        if self.problem.is_hard:
            return self._bound_hard_tube()
        objective_upper = self.objective.get_endpoints()[1]
        # One-class has Σβ > 0, so βᵀKβ can be negative if K is semidefinite only on Σδ = 0.
        may_be_positive = self.problem.formulation == "one-class" and self.mercer.anchor is not None
        if self.form.is_homogeneous and not may_be_positive:  # w = 0 and ρ = 0 is feasible, with objective 0
            return min(objective_upper, 0.0)
        return objective_upper

    def _sum_objective(self, gap_terms: Interval) -> Interval:
        # Each loss is its gap term plus its term of the dual, so rows at a bound lose no accuracy.
        half_norm_squared = self.products.norm_squared * 0.5
        partial_objective = gap_terms.sum() + self.form.compute_bias_term(self.bias)
        if self.problem.formulation == "nu-svr":
            partial_objective = partial_objective + self.form.nu_cost_sum * self.rho_or_epsilon
        elif self.problem.formulation == "nu-svc":
            partial_objective = partial_objective - self.form.nu_cost_sum * self.rho_or_epsilon * self.scale
        if self.candidate.w is not None:
            return partial_objective + half_norm_squared
        separable = self.form.sum_separable_terms(self.coef, self._targets_minus_bias, self.epsilon)
        return partial_objective + separable - half_norm_squared

    def _compute_gap_terms(self, shift: FloatArray | float, form: DualForm) -> Interval:
        """Return the max over feasible v of (v − β) r − ε (|v| − |β|) − (v² − β²)/(4c) + shift (v − β)²/2.

        For each row, v is an alternative value of its β, r is its residual, and c is its cost.
        """
        residuals = self.residuals
        epsilon = self.epsilon
        has_shift = not isinstance(shift, float) or shift != 0
        # With an explicit w the terms are taken at β = 0, where each equals its row's loss.
        beta = self.coef if self.candidate.w is None else self.coef.where(False)

        def evaluate_move(new_beta: Interval) -> Interval:
            step = new_beta - beta
            term = step * residuals
            if epsilon:
                term = term - (abs(new_beta) - abs(beta)) * epsilon
            if has_shift:
                term = term + step.square() * shift * 0.5
            return term

        if form.has_box:  # the term is convex between the limits and 0, so its maximum is at one of them
            maximum = evaluate_move(form.positive_limit).maximum(evaluate_move(-form.negative_limit))
            if self.problem.is_regression:
                return maximum.maximum(evaluate_move(self.to_interval(0.0)))
            return maximum
        term_at_zero = evaluate_move(self.to_interval(0.0))
        if not form.has_squared_loss:
            return term_at_zero
        # _supports_shifts has proved that the true curvature is at least ½.
        curvature = (self.to_interval(1.0) - form.cost * shift * 2.0).maximum(0.5)
        loss = form.cost * form.compute_slacks(residuals - beta * shift, epsilon).square() / curvature
        return term_at_zero + loss + form.compute_squared_loss_terms(beta)

    def _bound_hard_margin(self) -> Bound:
        """Divide w and b by the smallest margin y·f, which makes them feasible if it is positive."""
        margin = ((self.products.values + self.bias) * self.problem.y).lo[self.form.has_weight].min()
        if not margin > 0:
            return math.inf
        return (self.objective / margin / margin).get_endpoints()[1]

    def _bound_hard_tube(self) -> Bound:
        problem = self.problem
        slacks = self.form.compute_slacks(self.residuals, problem.epsilon)
        if np.all(slacks.hi <= 0):
            return self.objective.get_endpoints()[1]
        # If the Gram matrix of the distinct rows has eigenvalues of at least λ > 0, then adding some h with
        # ‖h‖² <= ‖slacks‖²/λ to w puts every residual in the tube.
        if not _are_duplicates_consistent(problem):
            return math.inf
        min_eigenvalue = semidefinite.bound_distinct_rows_eigenvalue(problem, self.bits, self.mercer.anchor)
        if not min_eigenvalue > 0:
            return math.inf
        norm_squared = self.products.norm_squared.maximum(0.0)
        h_squared = slacks.square().sum() / min_eigenvalue
        return (self.objective + (norm_squared * h_squared).sqrt() + h_squared * 0.5).get_endpoints()[1]


def _supports_shifts(form: DualForm, shifts: FloatArray | float) -> bool:
    """Return whether β is bounded by a box, or the squared loss has the curvature to offset `shifts`."""
    return form.has_box or (form.has_squared_loss and bool(np.all((form.cost * shifts * 4.0).hi < 1)))


def _are_duplicates_consistent(problem: Problem) -> bool:
    """Return whether the targets of each group of duplicate rows span at most 2ε."""
    rows = np.flatnonzero(problem.weights)
    first_rows = formulas.find_first_duplicates(problem, rows)
    max_targets = problem.y.copy()
    min_targets = problem.y.copy()
    np.maximum.at(max_targets, first_rows, problem.y[rows])
    np.minimum.at(min_targets, first_rows, problem.y[rows])
    spans = RationalInterval.from_value(max_targets) - min_targets
    return bool(np.all((spans - problem.epsilon - problem.epsilon).hi <= 0))

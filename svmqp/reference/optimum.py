"""`Optimum`, the result of `solve`."""

import decimal
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError, SolverError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution, decision_rule, formulations
from svmqp.core.results.reference import Infeasibility, QpSummary, StageRecord, StopReason
from svmqp.proof import EXACT, formulas
from svmqp.proof.bounds import Bound, ObjectiveBounds
from svmqp.proof.interval import Interval, round_down, round_up
from svmqp.reference import certificates
from svmqp.reference.enclosure import OptimumEnclosure
from svmqp.reference.exact import ExactOptimum, build_exact_optimum, build_infeasibility
from svmqp.reference.precise_function import PreciseFunction
from svmqp.reference.refinement.stages import resume_refinement
from svmqp.reference.refinement.state import RefinementState
from svmqp.reference.rounded_candidate import RoundedCandidate, get_bracket

_RELATIVE_BOUND_TOLERANCE = 1e-12  # a multiplier this close to C has the role "bound"


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """The result of `svmqp.solve`. `lower <= optimum <= upper` is proved, whatever the status.

    `solution` is the proof's witness rounded to float64, and `coef`, `alpha`, `slacks` and the like describe
    that one solution. `enclose`, `distance`, `value_errors`, `bias_interval`, `proved_roles` and
    `proved_labels` are proved for every optimum. For nu-SVC both groups are divided by ρ, as in LIBSVM, but
    the bounds on the objective are not. If the problem is infeasible, `solution` is None and the other
    members of both groups raise SolverError.

    Attributes
    ----------
    problem : Problem
        The problem that was solved.
    status : str
        "optimal", "infeasible", "degenerate", "stationary" or "unproved".
    method, gap, max_iter
        The arguments of `solve`. `max_iter` is None unless it applied to SMO.
    stage_records : tuple of StageRecord
        The stages that ran, in order. `stages` has their labels.
    bounds : ObjectiveBounds or None
        The proof. None if the problem is infeasible.
    stop_reason : StopReason or None
        Why the status is "unproved", and None for any other status.
    iterations : int or None
        The number of steps of the first solver.
    smo_tol : float
        The tolerance that SMO reached, for further refinement.
    route : QpSummary or None
        For method="primal" or "dual", the accuracy of the QP solver's answer before refinement.
    ray : array of rationals, or None
        The witness of infeasibility for C = ∞, before the normalization of `witness.ray`.
    """

    problem: Problem
    status: str
    method: str
    gap: float
    stage_records: tuple[StageRecord, ...]
    bounds: ObjectiveBounds | None = None
    stop_reason: StopReason | None = None
    iterations: int | None = None
    max_iter: int | None = None
    smo_tol: float = 0.0
    route: QpSummary | None = None
    ray: Any = None

    @classmethod
    def from_refinement(
        cls,
        state: RefinementState,
        method: str,
        iterations: int | None,
        *,
        max_iter: int | None = None,
        route: QpSummary | None = None,
    ) -> Self:
        """Return the result of a finished refinement."""
        stage_records = tuple(state.stage_records)
        if state.status == "infeasible":
            return cls(state.problem, state.status, method, state.gap, stage_records, ray=state.ray)
        return cls(
            state.problem,
            state.status,
            method,
            state.gap,
            stage_records,
            bounds=state.best_bounds,
            stop_reason=state.stop_reason if state.status == "unproved" else None,
            iterations=iterations,
            max_iter=max_iter,
            smo_tol=state.smo_tol,
            route=route,
        )

    # The bounds on the objective, and their proof

    @cached_property
    def bracket(self) -> tuple[Bound, Bound]:
        """The bounds at full precision, as fractions where they are finite.

        An infeasible problem with C = ∞ has the minimum +∞, and nu-SVC with too large a ν has −∞.
        """
        if self.bounds is not None:
            return get_bracket(self.bounds)
        if self.problem.is_hard:
            return math.inf, math.inf
        return -math.inf, -math.inf

    @property
    def lower(self) -> float:
        """The lower bound on the optimal objective, rounded down."""
        return round_down(self.bracket[0])

    @property
    def upper(self) -> float:
        """The upper bound on the optimal objective, rounded up."""
        return round_up(self.bracket[1])

    def decimals(self, digits: int = 40) -> tuple[decimal.Decimal, decimal.Decimal]:
        """Return the bounds as decimals, rounded outward.

        Parameters
        ----------
        digits : int
            The number of significant digits.

        Returns
        -------
        lower, upper : Decimal
        """
        lower, upper = self.bracket
        return (
            _to_decimal(lower, digits, decimal.ROUND_FLOOR),
            _to_decimal(upper, digits, decimal.ROUND_CEILING),
        )

    @property
    def stages(self) -> tuple[str, ...]:
        """The label of each stage that ran, in order."""
        return tuple(record.label for record in self.stage_records)

    @cached_property
    def witness(self) -> Infeasibility | None:
        """The evidence that the problem is infeasible, or None if that is not the status."""
        if self.status != "infeasible":
            return None
        return build_infeasibility(self.problem, self.ray)

    def certificate(self) -> dict[str, Any]:
        """Return a self-contained JSON document from which `svmqp.proof.check` repeats the proof.

        Returns
        -------
        dict
            The problem, the status, the bounds and the witness.

        Raises
        ------
        InputError
            If the kernel contains a `kernels.Scaled`, whose Python function cannot be stored.
        """
        if any(isinstance(kernel, kernels.Scaled) for kernel in self.problem.kernel.iter_components()):
            raise InputError(
                "a certificate cannot hold the Python function g of a Scaled kernel; "
                "solve problem.to_precomputed() instead"
            )
        if self.bounds is None:
            return certificates.build_infeasibility_certificate(self.problem, self.ray)
        with np.errstate(all="ignore"):
            return certificates.build_bounds_certificate(self.bounds, self.status, self.gap)

    @cached_property
    def exact(self) -> ExactOptimum:
        """The optimum in fractions, for a rational kernel on a small problem. It may refine to `gap=0`."""
        bounds = self._candidate.bounds
        if bounds.bits == EXACT and bounds.lower == bounds.upper:
            return build_exact_optimum(bounds)
        if not formulas.is_rational(self.problem):
            raise InputError(
                f"the {self.problem.kernel.name} kernel has irrational values, so there is no exact optimum; "
                "call solve with a small gap instead"
            )
        state = resume_refinement(bounds, self.smo_tol, 0.0, Deadline())
        if state.status not in ("optimal", "degenerate"):
            refined = self.from_refinement(state, self.method, self.iterations)
            raise SolverError(f"no exact optimum was found: {refined.reason}")
        return build_exact_optimum(state.best_bounds)

    # One solution in float64

    @property
    def solution(self) -> Solution | None:
        """The witness rounded to float64, or None if the problem is infeasible.

        If rounding the multipliers changes f, then with the linear kernel it also holds w, or w alone.
        With another kernel its `converged` is False.
        """
        if self.bounds is None:
            return None
        return self._candidate.solution

    @property
    def coef(self) -> FloatArray:
        """The signed multipliers, also if `solution` holds w alone."""
        return self._candidate.coef

    @property
    def bias(self) -> float:
        """The bias b."""
        return self._candidate.bias

    @property
    def rho(self) -> float:
        """The ρ of one-class, or the ρ by which nu-SVC's solution is divided."""
        if not formulations.get_formulation(self.problem).has_rho:
            raise AttributeError(f"{self.problem.formulation} has no ρ")
        return self._candidate.rho

    @property
    def epsilon(self) -> float:
        """The tube's half-width along y: a variable in nu-SVR, and otherwise the problem's parameter."""
        if formulations.get_formulation(self.problem).has_variable_epsilon:
            return self._candidate.rho_or_epsilon
        return self.problem.epsilon

    @property
    def w(self) -> FloatArray:
        """The weight vector. Only the linear kernel has this attribute."""
        if not isinstance(self.problem.kernel, kernels.Linear):
            raise AttributeError("w is only available for the linear kernel; use norm and solution.coef")
        return self._candidate.w

    @property
    def norm(self) -> float:
        """‖w‖."""
        return self._candidate.norm

    @property
    def margin(self) -> float:
        """The distance 2/‖w‖ between the hyperplanes f = −1 and f = +1."""
        norm = self.norm
        return 2 / norm if norm else math.inf

    @property
    def values(self) -> FloatArray:
        """f on the training rows."""
        return self._candidate.values

    @property
    def precise_function(self) -> PreciseFunction | None:
        """f at full precision, or None if the float64 `solution` is accurate enough to predict with."""
        return self._candidate.precise_function

    # The float64 solution's KKT quantities, one for each training row

    @property
    def alpha(self) -> FloatArray:
        """α. In regression these are the multipliers of targets below the tube."""
        if self.problem.is_regression:
            return np.maximum(-self.coef, 0)
        return np.abs(self.coef)

    @property
    def alpha_hat(self) -> FloatArray:
        """α̂, the multipliers of targets above the tube. Zero outside regression."""
        return np.maximum(self.coef, 0) * self.problem.is_regression

    @property
    def mu(self) -> FloatArray:
        """μ = C − α, the multipliers of ξ >= 0. Zero if the loss has no such constraint."""
        return self._compute_bound_distances(self.alpha)

    @property
    def mu_hat(self) -> FloatArray:
        """μ̂ = C − α̂, the multipliers of ξ̂ >= 0. Zero if there is no such constraint."""
        return self._compute_bound_distances(self.alpha_hat) * self.problem.is_regression

    @property
    def slacks(self) -> FloatArray:
        """ξ, and in regression ξ + ξ̂, of which at most one is positive."""
        residuals = self._targets - self.values
        if self.problem.is_regression:
            return np.maximum(abs(residuals) - self.epsilon, 0)
        return np.maximum(residuals * self.problem.y, 0)

    @property
    def xi(self) -> FloatArray:
        """ξ. In regression these are the slacks of targets below the tube."""
        return self.slacks - self.xi_hat

    @property
    def xi_hat(self) -> FloatArray:
        """ξ̂, the slacks of targets above the tube. Zero outside regression."""
        return self.slacks * (self.problem.is_regression & (self.problem.y > self.values))

    @property
    def roles(self) -> np.ndarray:
        """Each row's role in this solution: "inactive" (α = 0), "free", or "bound" (α = C)."""
        magnitudes = np.abs(self.coef)
        is_near_bound = self._compute_bound_distances(magnitudes) <= _RELATIVE_BOUND_TOLERANCE * magnitudes
        is_bound = self._candidate.bounds.form.has_box & is_near_bound
        return np.where(magnitudes == 0, "inactive", np.where(is_bound, "bound", "free"))

    @property
    def support(self) -> np.ndarray:
        """The indices of the rows with a nonzero multiplier."""
        return np.flatnonzero(self.coef)

    def bias_from(self, row: int) -> float:
        """Return the bias that puts one free support vector exactly on its margin or tube boundary.

        Parameters
        ----------
        row : int
            The index of a row whose role is "free". Any other row raises InputError.

        Returns
        -------
        float
        """
        role = self.roles[row]
        if role != "free":
            raise InputError(f"row {row} is {role}, and only a free support vector determines the bias")
        return float(self._compute_row_biases()[row])

    @property
    def mean_bias(self) -> float:
        """The mean of `bias_from` over the free support vectors, or `bias` if there is none."""
        is_free = self.roles == "free"
        if not is_free.any():
            return self.bias
        return float(self._compute_row_biases()[is_free].mean())

    # The float64 solution's predictions

    def decision_function(self, X: Any = None) -> FloatArray:
        """Return the decision values f(x).

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to evaluate. The default is the training rows.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if X is None:
            return self.values.copy()
        if self.precise_function is None:
            return self._candidate.solution.decision_function(self.problem, X)
        return self.precise_function(self._validate_rows(X))

    def distance_to_plane(self, X: Any = None) -> FloatArray:
        """Return the signed distances f(x)/‖w‖ from the hyperplane f = 0, in feature space.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to evaluate. The default is the training rows.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if not self.norm:
            raise InputError("w is 0 at this optimum, so f = 0 defines no hyperplane")
        return self.decision_function(X) / self.norm

    def predict(self, X: Any = None) -> np.ndarray:
        """Return the labels, the regression values, or for one-class +1 for inliers and −1 for outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to predict. The default is the training rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            A one-class row on the boundary, up to `boundary_width`, is an inlier.
        """
        values = self.decision_function(X)
        if self.problem.is_regression:
            return values
        task = formulations.get_formulation(self.problem).task
        return self._get_labels(decision_rule.is_positive(values, task, self.boundary_width))

    @cached_property
    def boundary_width(self) -> float:
        """For one-class, the |f| up to which the sign of f is only this solution's error. Otherwise 0."""
        if formulations.get_formulation(self.problem).task != "one-class":
            return 0.0
        return decision_rule.compute_boundary_width(self.values[self.roles == "free"], self.rho)

    # What is proved for every optimum

    @property
    def distance(self) -> float:
        """A proved bound on ‖w − w*‖ for the w of `solution`. In nu-SVC both are divided by this `rho`."""
        return self._enclosure.distance

    @property
    def value_errors(self) -> FloatArray:
        """A proved bound on the difference of each training row's f − b from the optimum's."""
        return self._enclosure.value_errors

    @property
    def bias_interval(self) -> tuple[float, float]:
        """An interval that is proved to contain every optimal bias."""
        return self._enclosure.bias_interval

    @property
    def proved_roles(self) -> np.ndarray:
        """Each row's role in every optimum: "inactive" (α = 0), "violator" (ξ > 0), or "undecided"."""
        return self._enclosure.proved_roles

    def enclose(self, X: Any = None) -> tuple[FloatArray, FloatArray]:
        """Return proved bounds on the decision values of every optimum.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to evaluate. The default is the training rows.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
            The bounds, which are infinite where they are unknown.
        """
        return self._enclosure.enclose_values(self._validate_rows(X))

    def enclose_products(self, X: Any = None) -> tuple[FloatArray, FloatArray]:
        """Return proved bounds on w·φ(x) of every optimum: no bias, and for nu-SVC no division by ρ.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to evaluate. The default is the training rows.

        Returns
        -------
        low, high : ndarray of shape (n_rows,)
            The bounds, which are infinite where they are unknown.
        """
        return self._enclosure.enclose_products(self._validate_rows(X))

    def enclose_anchored_products(self, X: Any = None) -> Interval:
        """As `enclose_products`, up to one constant for each optimum, which a free bias absorbs.

        The constant is the same for all rows. It is 0 unless the Gram matrix needs a shift, or is
        semidefinite only on Σβ = 0; these bounds can then be much narrower.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to evaluate. The default is the training rows.

        Returns
        -------
        Interval
        """
        return self._enclosure.enclose_anchored_products(self._validate_rows(X))

    def proved_labels(self, X: Any = None) -> np.ma.MaskedArray:
        """Return the label that every optimum gives each row. A regression raises InputError.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features), optional
            The rows to label. The default is the training rows.

        Returns
        -------
        MaskedArray of shape (n_rows,)
            Masked where the bounds of `enclose` do not determine the label.
        """
        if self.problem.is_regression:
            raise InputError("a regression has no labels; use `enclose` to bound its predictions")
        low, high = self.enclose(X)
        task = formulations.get_formulation(self.problem).task
        is_positive, is_undecided = decision_rule.classify_bounds(low, high, task)
        return np.ma.masked_array(self._get_labels(is_positive), mask=is_undecided)

    # Display. `render` is a higher layer, so it is imported on first use.

    @property
    def reason(self) -> str:
        """Why the status is not "optimal", as text. Empty if it is."""
        if self.status == "optimal":
            return ""
        from svmqp.render.messages.reference import format_optimum_reason

        return format_optimum_reason(self)

    def table(self) -> Any:
        """Return each row's α, μ, ξ, y·f, role and KKT case.

        Returns
        -------
        mapping
            The columns by name. It prints as a table, and `pandas.DataFrame` accepts it.
        """
        from svmqp.render import notebook

        return notebook.build_row_table(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw the margin or the tube.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default new axes are created.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from svmqp.render import notebook

        return notebook.plot_optimum(self, ax)

    def _repr_html_(self) -> str:
        from svmqp.render import notebook

        return notebook.render_optimum_html(self)

    def __repr__(self) -> str:
        fields = [f"status={self.status!r}", f"lower={self.lower!r}", f"upper={self.upper!r}"]
        if self.status != "optimal":
            fields.append(f"reason={self.reason!r}")
        if self.route is not None and not self.route.did_the_work:
            from svmqp.render.messages.reference import format_qp_note

            fields.append(f"note={format_qp_note(self.route)!r}")
        return f"Optimum({', '.join(fields)})"

    @cached_property
    def _candidate(self) -> RoundedCandidate:
        if self.bounds is None:
            raise SolverError(f"the problem has no solution: {self.reason}")
        return RoundedCandidate(self.bounds, self.status, self.iterations)

    @cached_property
    def _enclosure(self) -> OptimumEnclosure:
        return OptimumEnclosure(self._candidate, self.gap, self.smo_tol)

    @property
    def _targets(self) -> FloatArray:
        """The value of f on each row's margin, or in the middle of its tube."""
        if self.status == "degenerate":
            return np.zeros(self.problem.n)
        return formulations.get_formulation(self.problem).get_targets(self.problem)

    def _compute_row_biases(self) -> FloatArray:
        """Return for each row the bias that satisfies its KKT condition if the row is free."""
        problem = self.problem
        biases = self._targets - self.epsilon * np.sign(self.coef) - self.values + self.bias
        if not self._candidate.bounds.form.has_squared_loss:
            return biases
        return biases - self.coef / (2 * problem.C * np.where(self.coef, problem.weights, 1))

    def _compute_bound_distances(self, multipliers: FloatArray) -> FloatArray:
        """Return how far each multiplier is below its upper bound, or zeros if there is no such bound."""
        if not self._candidate.bounds.form.has_box:
            return np.zeros(self.problem.n)
        return np.maximum(self.problem.C * self.problem.weights / self._candidate.divisor - multipliers, 0)

    def _get_labels(self, is_positive: np.ndarray) -> np.ndarray:
        return np.array(self.problem.classes or (-1, 1))[is_positive.astype(int)]

    def _validate_rows(self, X: Any) -> Matrix | None:
        if X is None:
            return None
        X = inputs.validate_matrix("X", X)
        if X.shape[1] != self.problem.d:
            raise InputError(f"X has {X.shape[1]} features, but the problem has {self.problem.d}")
        return X


def _to_decimal(bound: Bound, digits: int, rounding: str) -> decimal.Decimal:
    if isinstance(bound, Fraction):
        return decimal.Context(digits, rounding).divide(bound.numerator, bound.denominator)
    return decimal.Decimal(bound)

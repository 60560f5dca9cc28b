"""Proved statements about every optimum of a problem, derived from one candidate's bounds."""

from functools import cached_property

import numpy as np

from svmqp import proof
from svmqp.base.deadline import Deadline
from svmqp.base.errors import SolverError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.proof import EXACT, products
from svmqp.proof.interval import Interval, round_down, round_up
from svmqp.reference.explicit_features import has_exact_features
from svmqp.reference.precise_function import estimate_value_scale
from svmqp.reference.refinement.stages import resume_refinement
from svmqp.reference.rounded_candidate import OVERFLOW_MESSAGE, RoundedCandidate, get_bracket

# An enclosure from a gap of at most `_MAX_GAP_TO_TIGHTEN` is tightened if the errors of f, relative to its
# scale, exceed `_MAX_RELATIVE_ERROR`. The new gap aims at `_TARGET_RELATIVE_ERROR`.
_MAX_GAP_TO_TIGHTEN = 1e-9
_MAX_RELATIVE_ERROR = 1e-3
_TARGET_RELATIVE_ERROR = 1e-8
_MIN_TIGHTENED_GAP = 1e-60


class OptimumEnclosure:
    """Bounds that hold for every optimum. A bound is infinite where it is unknown.

    `bias_interval` and `enclose_values` may refine the candidate further, once, to tighten their bounds.

    Parameters
    ----------
    candidate : RoundedCandidate
        The result of a solve.
    gap : float
        The relative gap that the solve was asked for.
    smo_tol : float
        The tolerance that SMO reached in that solve, for further refinement.
    """

    def __init__(self, candidate: RoundedCandidate, gap: float, smo_tol: float) -> None:
        self._candidate = candidate
        self._gap = gap
        self._smo_tol = smo_tol

    @property
    def distance(self) -> float:
        """An upper bound on the distance from the float64 solution's w to the optimal w."""
        return float(self._distance_interval.to_floats()[1])

    @property
    @np.errstate(all="ignore")
    def value_errors(self) -> FloatArray:
        """An upper bound on the error of the float64 solution's f − b on each training row."""
        if self._error_bounds.norm.anchor is None:
            return (self._distance_interval * self._error_bounds.feature_norms).to_floats()[1]
        # The distance from the anchored w does not bound a change that is common to all rows.
        candidate = self._candidate
        values = products.enclose_expansion(candidate.problem, candidate.coef, candidate.problem.X)[0]
        optimal_values = self._error_bounds.enclose_values(None, with_bias=False) / candidate.divisor
        return abs(values - optimal_values).to_floats()[1]

    @property
    def bias_interval(self) -> tuple[float, float]:
        """An interval that contains every optimal bias."""
        tightened = self._tightened
        lower, upper = tightened._divide_by_rho(Interval(*tightened._error_bounds.bias_interval))
        return float(lower), float(upper)

    @property
    def proved_roles(self) -> np.ndarray:
        """The role that each row has in every optimum: "inactive", "violator" or "undecided"."""
        error_bounds = self._error_bounds
        other_roles = np.where(error_bounds.violators, "violator", "undecided")
        return np.where(error_bounds.inactive, "inactive", other_roles)

    def enclose_values(self, X: Matrix | None) -> tuple[FloatArray, FloatArray]:
        """Return bounds on f at the rows of `X`, or at the training rows."""
        tightened = self._tightened
        return tightened._divide_by_rho(tightened._error_bounds.enclose_values(X, with_bias=True))

    def enclose_products(self, X: Matrix | None) -> tuple[FloatArray, FloatArray]:
        """Return bounds on w·φ(x), without the bias and before nu-SVC's division by ρ."""
        return self._error_bounds.enclose_values(X, with_bias=False).to_floats()

    def enclose_anchored_products(self, X: Matrix | None) -> Interval:
        """As `enclose_products`. With a free bias, an optimum's products may all differ by one constant."""
        return Interval(*self._error_bounds.enclose_anchored_products(X).to_floats())

    @cached_property
    @np.errstate(all="ignore")
    def _error_bounds(self) -> proof.ErrorBounds:
        bounds = self._candidate.bounds
        return proof.compute_error_bounds(bounds, bounds.upper)

    @cached_property
    @np.errstate(all="ignore")
    def _distance_interval(self) -> Interval:
        """The candidate's proved distance from the optimal w, plus the change from rounding it."""
        candidate = self._candidate
        bounds = candidate.bounds
        solution = candidate.solution
        divisor = candidate.divisor
        if not np.isfinite(np.append(candidate.coef, candidate.bias)).all():
            raise SolverError(OVERFLOW_MESSAGE)
        if solution.coef is None:
            w = products.enclose_linear_values(bounds.candidate.coef, bounds.problem.X.T, EXACT)[0]
            w = w * bounds.scale
            w_change = w - w.from_value(solution.w) * divisor
            rounding_distance = Interval(*w_change.square().sum().sqrt().to_floats())
        else:
            coef_change = Interval(
                *abs(bounds.to_interval(solution.coef) * divisor - bounds.coef).to_floats()
            )
            row_distances = coef_change * self._error_bounds.feature_norms
            rounding_distance = row_distances.where(bounds.candidate.coef != 0).sum()
        return (rounding_distance + self._error_bounds.distance) / divisor

    @cached_property
    @np.errstate(all="ignore")
    def _tightened(self) -> OptimumEnclosure:
        """This enclosure, or one from a smaller gap if this one is wide and refinement in w is fast.

        On unscaled features, even a gap of 1e-9 can leave a large uncertainty in f.
        """
        candidate = self._candidate
        bounds = candidate.bounds
        error_bounds = self._error_bounds
        value_scale = estimate_value_scale(bounds) * candidate.divisor
        if candidate.status != "optimal" or self._gap > _MAX_GAP_TO_TIGHTEN:
            return self
        if not has_exact_features(bounds.problem):
            return self
        if not error_bounds.value_errors.max() > _MAX_RELATIVE_ERROR * value_scale > 0:
            return self
        lower, upper = get_bracket(bounds)
        target_distance = _TARGET_RELATIVE_ERROR * value_scale / error_bounds.feature_norms.max()
        gap = np.square(target_distance) / max(-round_down(lower), round_up(upper))
        gap = float(np.fmax(min(gap, self._gap), _MIN_TIGHTENED_GAP))
        state = resume_refinement(bounds, self._smo_tol, gap, Deadline())
        return OptimumEnclosure(RoundedCandidate(state.best_bounds, state.status), gap, state.smo_tol)

    @np.errstate(all="ignore")
    def _divide_by_rho(self, values: Interval) -> tuple[FloatArray, FloatArray]:
        """Return `values` as floats; for nu-SVC, divided by the enclosure of the optimal ρ."""
        candidate = self._candidate
        if not candidate.is_divided_by_rho or candidate.status == "degenerate":
            return values.to_floats()
        rho_lower, rho_upper = self._error_bounds.rho_or_epsilon_interval
        # A negative objective implies ρ > 0, even if the enclosure of ρ contains 0.
        if rho_lower > 0 or round_up(candidate.bounds.upper) < 0:
            return (values / Interval(rho_lower, rho_upper)).to_floats()
        return (values * np.nan).to_floats()  # NaN ends are converted to infinite bounds

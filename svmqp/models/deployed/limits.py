"""The limits of the verdict's rule, in the units of the whole model's outputs."""

import dataclasses
from typing import Any

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.models.bound_model import BoundModel
from svmqp.verification import thresholds, units


@dataclasses.dataclass(frozen=True, eq=False)
class ValueLimits:
    """A value f may be off by `within` · max(`unit`, |f − `origin`|).

    Attributes
    ----------
    unit, origin : float, or ndarray with one entry for each target
    zero : float
        A decision value of at most this magnitude lies on the boundary, and may have either label.
    rms_limit : ndarray or None
        In regression, the limit on the root mean square error of each target.
    """

    within: float
    unit: Any = 1.0
    origin: Any = 0.0
    zero: float = thresholds.RELATIVE_ROUNDING_NOISE
    rms_limit: FloatArray | None = None

    def compute_limits(self, values: FloatArray) -> FloatArray:
        return self.within * np.fmax(self.unit, np.abs(values - self.origin))


def compute_value_limits(model: BoundModel, within: float, verified_unit: float | None) -> ValueLimits:
    """Return the limits for `model`. `verified_unit` is the unit with which a single SVM was verified."""
    if model.classes:
        return ValueLimits(within)
    if model.is_regression:
        return _compute_regression_limits(model, within)
    part = model.parts[0]
    unit = verified_unit or units.compute_typical_magnitude(np.abs(part.compute_decision_values(part.X).f))
    return ValueLimits(within, unit, zero=thresholds.BOUNDARY_WIDTH * unit)


def compute_target_map(model: BoundModel) -> tuple[float, float]:
    """Return the factor and the offset that undo the option `scale` in a regression model's predictions."""
    assert model.raw_data is not None and model.user_data is not None
    if model.raw_data.y is model.user_data.y:
        return 1.0, 0.0
    scale, offset = np.polyfit(np.ravel(model.raw_data.y), np.ravel(model.user_data.y).astype(float), 1)
    return float(scale), float(offset)


def _compute_regression_limits(model: BoundModel, within: float) -> ValueLimits:
    assert model.raw_data is not None and model.user_data is not None
    part = model.parts[0]
    y = np.asarray(model.user_data.y, dtype=float)
    y = y.reshape(len(y), -1)
    if model.runner is None:
        predictions = part.compute_decision_values(part.X).f
    else:
        predictions = model.runner.predict(model.raw_data.X)
    scale, offset = compute_target_map(model)
    residuals = np.abs(y - (np.reshape(predictions, y.shape) * scale + offset))

    problems = [_build_target_problem(part.problem, targets) for targets in y.T]
    min_residual_scales = [units.compute_min_residual_scale(problem) for problem in problems]
    return ValueLimits(
        within,
        unit=np.array([units.compute_target_unit(problem) for problem in problems]),
        origin=np.array([units.compute_value_origin(problem) for problem in problems]),
        rms_limit=within * np.fmax(np.median(residuals, axis=0), min_residual_scales),
    )


def _build_target_problem(svm_problem: Problem, targets: FloatArray) -> Problem:
    """Return a problem with the user's `targets`, and ε in their units. A wrapper may scale them."""
    svm_deviation = float(svm_problem.y.std())
    factor = float(targets.std()) / svm_deviation if svm_deviation else 1.0
    return Problem.svr(np.zeros((len(targets), 1)), targets, epsilon=svm_problem.epsilon * factor)

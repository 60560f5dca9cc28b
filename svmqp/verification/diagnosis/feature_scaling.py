"""Hypotheses that the solver received scaled features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.core import Solution
from svmqp.core.results.verification import FeatureScalingDiagnosis, FeatureScalingMethod
from svmqp.verification.diagnosis.hypothesis import Hypothesis
from svmqp.verification.diagnosis.screening import Screen


class _Scaling(NamedTuple):
    """The map from x to (x − offsets) / scales."""

    method: FeatureScalingMethod
    offsets: FloatArray
    scales: FloatArray

    def transform_rows(self, X: Matrix) -> Matrix:
        if is_sparse(X) and not self.offsets.any():
            scaled_X = X.copy()
            scaled_X.data = X.data / self.scales[X.indices]
            return scaled_X
        return (to_dense(X) - self.offsets) / self.scales


def generate_feature_scalings(screen: Screen) -> Iterator[Hypothesis]:
    """Yield the answer as it is for each scaling, and a w also as if it were converted back to raw units."""
    problem = screen.problem
    X_test = screen.evidence.X_test
    w = screen.answer.w
    if problem.stored_gram is not None or problem.n < 2:
        return
    for scaling in _list_scalings(problem.X):
        scaled_problem = problem.replace(X=scaling.transform_rows(problem.X))
        scaled_X_test = None if X_test is None else scaling.transform_rows(X_test)
        diagnosis = FeatureScalingDiagnosis(method=scaling.method, is_converted=False)
        yield Hypothesis(diagnosis=diagnosis, problem=scaled_problem, X_test=scaled_X_test)
        if w is None:
            continue
        scaled_bias = screen.bias + float(w @ scaling.offsets)
        if problem.bias == "none":
            scaled_bias = 0.0  # the conversion has made the bias nonzero, and its rounding must not remain
        if np.isclose(scaled_bias - w @ scaling.offsets, screen.bias):
            yield Hypothesis(
                diagnosis=FeatureScalingDiagnosis(method=scaling.method, is_converted=True),
                problem=scaled_problem,
                answers=(Solution(w=w * scaling.scales, bias=scaled_bias),),
                X_test=scaled_X_test,
            )


def _list_scalings(X: Matrix) -> list[_Scaling]:
    """Return the usual scalings. Those of a sparse X keep it sparse, and a constant feature is not scaled."""
    zeros = np.zeros(X.shape[1])
    max_magnitudes = to_dense(abs(X).max(axis=0)).ravel()
    if is_sparse(X):
        deviations = np.sqrt((X * X).mean(axis=0) - np.square(X.mean(axis=0)))
        scalings = [_Scaling(FeatureScalingMethod.UNIT_VARIANCE, zeros, deviations)]
    else:
        means = X.mean(axis=0)
        minima = X.min(axis=0)
        ranges = X.max(axis=0) - minima
        scalings = [
            _Scaling(FeatureScalingMethod.STANDARDISED, means, X.std(axis=0) * (ranges > 0)),
            _Scaling(FeatureScalingMethod.SAMPLE_STANDARDISED, means, X.std(axis=0, ddof=1) * (ranges > 0)),
            _Scaling(FeatureScalingMethod.ZERO_TO_ONE, minima, ranges),
            _Scaling(FeatureScalingMethod.MINUS_ONE_TO_ONE, minima + ranges / 2, ranges / 2),
        ]
    scalings.append(_Scaling(FeatureScalingMethod.MAX_ABS, zeros, max_magnitudes))
    return [
        scaling._replace(scales=np.where(scaling.scales > 0, scaling.scales, 1.0)) for scaling in scalings
    ]

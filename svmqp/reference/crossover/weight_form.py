"""The standard form over explicit features, with w as a separate unknown.

Let v hold w and the equality multipliers. Let row k of the matrix B hold the features and the group
indicators of variable k, times its sign. The optimality conditions are then:

    reduced gradient       linear_term − Bv − loss_curvatures·x = 0    on the free variables
    stationarity residual  Bᵀx − penalties·v − totals = 0

Newton's system has one unknown for each feature, however many variables are free. And f is computed from
w, so it stays accurate where the terms of Σβφ(x) cancel.
"""

from copy import copy
from typing import Self

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.proof.feature_map import MonomialFeatureMap
from svmqp.reference.crossover.standard_form import StandardForm


class WeightForm:
    """The data of the conditions above, in float64.

    `penalties` is the diagonal of the primal's quadratic term in v, and is 0 for a free bias. A penalised
    bias is treated as one more multiplier, with a positive penalty and a total of 0.
    """

    def __init__(self, form: StandardForm, feature_map: MonomialFeatureMap) -> None:
        self.form = form
        self.feature_map = feature_map
        self.feature_count = len(feature_map.weights)
        self.linear_term = form.linear_term
        if form.kernel_offset:
            self._group_masks = [form.signs != 0]
            multiplier_penalties = [1 / form.kernel_offset]
        else:
            self._group_masks = form.group_masks
            multiplier_penalties = [0.0] * len(form.group_masks)
        monomials = feature_map.columns[:, feature_map.factors].prod(axis=2)
        self.B = np.column_stack([monomials[form.rows], *self._group_masks]) * form.signs[:, None]
        self.penalties = np.append(1 / form.field.convert(feature_map.weights), multiplier_penalties)
        self.totals = np.append(np.zeros(len(self.penalties) - len(form.group_totals)), form.group_totals)
        self.loss_curvatures = form.loss_curvatures
        if self.loss_curvatures is None:
            self.loss_curvatures = np.zeros(len(form.rows))

    def shift_origin(self, exact_form: StandardForm, v: np.ndarray) -> Self:
        """Return the form whose unknown is the change from the rational `v`.

        Its data are the exact residuals at `v`, which keep their relative accuracy however small they are.
        """
        zero_x = exact_form.field.convert(np.zeros(len(exact_form.rows)))
        reduced_gradient, stationarity_residual = self.compute_exact_residuals(
            exact_form, zero_x, v, slice(None)
        )
        shifted = copy(self)
        shifted.linear_term = reduced_gradient
        shifted.totals = -stationarity_residual
        return shifted

    def compute_residuals(self, x: FloatArray, v: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the reduced gradient and the stationarity residual."""
        reduced_gradient = self.linear_term - self.B @ v - self.loss_curvatures * x
        stationarity_residual = x @ self.B - self.penalties * v - self.totals
        return reduced_gradient, stationarity_residual

    def compute_exact_residuals(
        self, exact_form: StandardForm, x: np.ndarray, v: np.ndarray, variables: np.ndarray | slice
    ) -> tuple[FloatArray, FloatArray]:
        """As `compute_residuals`, from rational `x` and `v`, with the gradient on `variables` only."""
        w = v[: self.feature_count]
        multipliers = v[self.feature_count :]
        values = self.feature_map.evaluate_rows(w)[exact_form.rows[variables]]
        values += sum(
            multiplier * mask[variables].astype(int)
            for multiplier, mask in zip(multipliers, self._group_masks, strict=True)
        )
        reduced_gradient = exact_form.linear_term[variables] - values * exact_form.signs[variables]
        if exact_form.loss_curvatures is not None:
            reduced_gradient -= exact_form.loss_curvatures[variables] * x[variables]

        coef = exact_form.compute_coef(x)
        w_residual = self.feature_map.sum_monomials(coef) - w / self.feature_map.weights
        multiplier_residuals = [
            -exact_form.compute_equality_residual(x, group) for group in range(len(exact_form.group_masks))
        ]
        if exact_form.kernel_offset:
            multiplier_residuals.append(coef.sum() - multipliers[0] / exact_form.kernel_offset)
        stationarity_residual = np.append(w_residual, multiplier_residuals)
        return self.form.field.convert(reduced_gradient), self.form.field.convert(stationarity_residual)

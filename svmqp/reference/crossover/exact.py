"""Solve an active set's equations over the rationals, as a correction to an approximate solution."""

import numpy as np
from flint import fmpq_mat

from svmqp.reference.crossover.standard_form import ActiveSetPoint, GramMatrix, StandardForm
from svmqp.reference.crossover.weight_form import WeightForm

_MAX_CORRECTED_VARIABLES = 200  # a singular system needs only as many unknowns as its rank


def compute_exact_point(
    form: StandardForm, gram: GramMatrix, approximate_point: ActiveSetPoint
) -> ActiveSetPoint:
    """Return the point with the same active set whose free variables are exactly stationary, if it exists."""
    point = form.convert_point(approximate_point)
    variables = _select_corrected_variables(form, point)
    if len(variables):
        gradient = form.compute_gradient(gram, point.x)
        matrix, groups = form.build_kkt_matrix(form.compute_hessian(gram, variables), variables)
        reduced_gradient = form.compute_reduced_gradient(gradient, point.multipliers)[variables]
        equality_residuals = [form.compute_equality_residual(point.x, group) for group in groups]
        correction = _solve_rational_system(matrix, np.append(reduced_gradient, equality_residuals))
        point.x[variables] += correction[: len(variables)]
        point.multipliers[groups] += correction[len(variables) :]
    form.center_undetermined_multipliers(point, form.compute_gradient(gram, point.x))
    return point


def compute_exact_ray(form: StandardForm, gram: GramMatrix, approximate_ray: np.ndarray) -> np.ndarray:
    """Return coefficients near `approximate_ray` that the Hessian and the equalities map to exactly 0."""
    ray = form.field.convert(approximate_ray)
    support = np.flatnonzero(ray != 0)
    support = support[np.argsort(-ray[support], kind="stable")]
    matrix = form.build_kkt_matrix(form.compute_hessian(gram, support), support)[0][:, : len(support)]
    ray[support] += _solve_rational_system(matrix, -(matrix @ ray[support]))
    coef = form.compute_coef(ray)
    if np.any(coef != 0):
        return coef / abs(coef).max()
    return coef


def compute_zero_weight_point(
    weight_form: WeightForm, exact_form: StandardForm, approximate_point: ActiveSetPoint
) -> ActiveSetPoint:
    """Return a point near `approximate_point` whose w is exactly 0, if it exists.

    It corrects one free variable for each unknown of `weight_form`.
    """
    from scipy.linalg import qr

    point = exact_form.convert_point(approximate_point)
    free_variables = np.flatnonzero(approximate_point.is_free)
    # Pivoted QR selects a well-conditioned basis among variables that are far from their bounds.
    bound_distances = np.minimum(approximate_point.x, weight_form.form.upper_bounds - approximate_point.x)
    weighted_rows = weight_form.B[free_variables] * bound_distances[free_variables, None]
    column_scales = abs(weighted_rows).max(axis=0).clip(1e-300)
    pivots = qr((weighted_rows / column_scales).T, mode="r", pivoting=True)[1]
    basis = free_variables[pivots[: weight_form.B.shape[1]]]

    integer_features, feature_scales = weight_form.feature_map.integer_table
    feature_equations = [
        [integer_features[int(row), feature] for row in exact_form.rows[basis]]
        for feature in range(weight_form.feature_count)
    ]
    group_equations = [mask[basis].astype(int).tolist() for mask in exact_form.group_masks]
    matrix = np.array(feature_equations + group_equations, dtype=object) * exact_form.signs[basis]
    feature_sums = weight_form.feature_map.sum_monomials(exact_form.compute_coef(point.x))
    equality_residuals = [
        exact_form.compute_equality_residual(point.x, group) for group in range(len(exact_form.group_masks))
    ]
    right_side = np.append(-feature_sums / feature_scales, equality_residuals)
    point.x[basis] += _solve_rational_system(matrix, right_side)
    return ActiveSetPoint(point.x, point.is_free, point.multipliers * 0)


def _select_corrected_variables(form: StandardForm, point: ActiveSetPoint) -> np.ndarray:
    """Return the free variables that are farthest from their bounds, the farthest first."""
    bound_distances = point.x
    if form.upper_bounds is not None:
        bound_distances = np.minimum(point.x, form.upper_bounds - point.x)
    variables = np.flatnonzero(point.is_free)
    return variables[np.argsort(-bound_distances[variables], kind="stable")][:_MAX_CORRECTED_VARIABLES]


def _solve_rational_system(matrix: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """Return the solution that uses the first linearly independent columns, with other unknowns at 0."""
    echelon_form, rank = fmpq_mat(np.column_stack([matrix, right_side]).tolist()).rref()
    solution = matrix[0] * 0
    for row in echelon_form.tolist()[:rank]:
        pivot = next(column for column, entry in enumerate(row) if entry != 0)
        if pivot < len(solution):  # a pivot in the last column means that the system is inconsistent
            solution[pivot] = row[-1]
    return solution

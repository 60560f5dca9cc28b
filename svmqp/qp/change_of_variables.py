"""An exact change of variables that removes the units, offsets and correlations of the data from a program.

In the primal, (w, b) = T u + (w₀, b₀), where T makes the columns of [Φ 1] orthonormal. That centres and
scales the features, while the objective keeps ½‖w‖² = ½‖T u + w₀‖². In the dual the same matrix combines
the equalities w = Φᵀ coef and Σ coef = 0. Both work on the compiled matrices, so they are valid for
whatever the program states, and add no constraint that it lacks.
"""

from dataclasses import dataclass

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.qp.matrix_form import MatrixForm, SparseMatrix
from svmqp.qp.program import Program
from svmqp.qp.units import Units

_MAX_SLACK_COLUMN_ENTRIES = 3  # its constraint on f, its sign constraint, and its entry of P
_SCALE_BASE = 16  # a row or column whose scale is within a factor of 4 of 1 is left unchanged
_RIDGE = 1e-10  # keeps T invertible if features are linearly dependent; any invertible T is exact


@dataclass(frozen=True)
class ChangeOfVariables:
    """The program `form` in new variables x′ and multipliers y′, and the maps to the original ones.

    x = variable_map x′ + variable_origin        y = multiplier_map y′ + multiplier_origin
    """

    form: MatrixForm
    variable_map: SparseMatrix
    variable_origin: FloatArray
    multiplier_map: SparseMatrix
    multiplier_origin: FloatArray

    def restore_point(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        return (
            self.variable_map @ x + self.variable_origin,
            self.multiplier_map @ y + self.multiplier_origin,
        )


def change_variables(program: Program, form: MatrixForm, units: Units) -> ChangeOfVariables:
    """Return the change of variables for `form`, which is `program` compiled."""
    units = Units(*_round_to_power(np.array(units), 4).tolist())
    if program.is_dual:
        return _change_dual_variables(program, form, units)
    return _change_primal_variables(program, form, units)


def _change_primal_variables(program: Program, form: MatrixForm, units: Units) -> ChangeOfVariables:
    from scipy import sparse

    unit_form = _divide_by_units(form, units.value, units.multiplier)
    regulariser_rows = sparse.diags_array(np.sqrt(unit_form.P.diagonal()))
    columns = sparse.csc_array(sparse.vstack([unit_form.A, regulariser_rows]))
    # A row with one entry and the right side 0 is the sign constraint of a slack, or of nu-SVR's ε.
    is_bound = (np.bincount(form.A.indices, minlength=len(form.rhs)) == 1) & (form.rhs == 0)
    is_slack = abs(form.A).T @ is_bound > 0
    is_dense = _find_dense_columns(columns, program) & ~is_slack
    T = _orthonormalize_columns(columns, is_dense)
    # Where C is far above the multipliers, a slack is measured in a unit that costs about 1.
    slack_costs = ~is_dense * np.abs(T.T @ unit_form.q)
    T = T @ sparse.diags_array(_compute_inverse_scales(np.maximum(slack_costs, 1)))

    origin = np.zeros(len(form.q))
    A = sparse.csc_array(unit_form.A @ T)
    if program.space.problem.is_regression:
        origin = T @ (is_dense * (A.T @ unit_form.rhs))  # a ridge regression, which centres the targets

    # A sign constraint keeps a coefficient near ±1.
    R = sparse.diags_array(_compute_inverse_scales(is_bound * abs(A).sum(axis=1)))
    return ChangeOfVariables(
        form=MatrixForm(
            P=sparse.csc_array(T.T @ unit_form.P @ T),
            q=T.T @ (unit_form.q + unit_form.P @ origin),
            A=sparse.csc_array(R @ A),
            rhs=R @ (unit_form.rhs - unit_form.A @ origin),
            equality_count=form.equality_count,
        ),
        variable_map=units.value * T,
        variable_origin=units.value * origin,
        multiplier_map=units.multiplier * R,
        multiplier_origin=np.zeros(len(form.rhs)),
    )


def _change_dual_variables(program: Program, form: MatrixForm, units: Units) -> ChangeOfVariables:
    from scipy import sparse

    unit_form = _divide_by_units(form, units.multiplier, units.value)
    count = form.equality_count
    # The variables without a bound are the w that cvxpy introduces. Each gets a curvature near 1.
    is_unbounded = np.diff(unit_form.A[count:].indptr) == 0
    T = sparse.diags_array(_compute_inverse_scales(is_unbounded * np.sqrt(np.abs(unit_form.P.diagonal()))))
    A = sparse.csr_array(unit_form.A @ T)
    q = T @ unit_form.q

    equalities = sparse.csc_array(A[:count].T)
    is_dense = _find_dense_columns(equalities, program)
    combinations = _orthonormalize_columns(equalities, is_dense)
    # Where C is far above the multipliers, its bound is divided by it.
    bound_factors = _compute_inverse_scales(np.maximum(np.abs(unit_form.rhs[count:]), 1))
    R = sparse.block_diag([combinations.T, sparse.diags_array(bound_factors)], format="csr")
    A = R @ A

    origin = np.zeros(len(form.rhs))
    if program.space.problem.is_regression:
        origin[:count] = -(is_dense * (A[:count] @ q))  # the same ridge regression as in the primal
    return ChangeOfVariables(
        form=MatrixForm(
            P=sparse.csc_array(T @ unit_form.P @ T),
            q=q + A.T @ origin,
            A=sparse.csc_array(A),
            rhs=R @ unit_form.rhs,
            equality_count=count,
        ),
        variable_map=units.multiplier * T,
        variable_origin=np.zeros(len(form.q)),
        multiplier_map=units.value * R.T,
        multiplier_origin=units.value * (R.T @ origin),
    )


def _divide_by_units(form: MatrixForm, variable_unit: float, multiplier_unit: float) -> MatrixForm:
    """Return the program whose x and y are those of `form`, divided by their units."""
    return MatrixForm(
        P=form.P * np.divide(variable_unit, multiplier_unit),
        q=form.q / multiplier_unit,
        A=form.A,
        rhs=form.rhs / variable_unit,
        equality_count=form.equality_count,
    )


def _find_dense_columns(columns: SparseMatrix, program: Program) -> np.ndarray:
    """Return a mask of the columns to combine: those that are over half full, so a sparse X stays sparse."""
    space = program.space
    if not (space.has_few_features or space.is_explicit):
        return np.zeros(columns.shape[1], bool)  # combining would fill in the triangular factor of K
    return np.diff(columns.indptr) > max(space.problem.n / 2, _MAX_SLACK_COLUMN_ENTRIES)


def _orthonormalize_columns(columns: SparseMatrix, is_dense: np.ndarray) -> SparseMatrix:
    """Return T such that the dense columns of `columns` T are orthonormal; the others have norms near 1."""
    from scipy import linalg, sparse

    factors = _compute_inverse_scales(np.sqrt((columns * columns).sum(axis=0)))
    if not is_dense.any():
        return sparse.diags_array(factors, format="csc")
    dense = np.flatnonzero(is_dense)
    others = np.flatnonzero(~is_dense)

    normalized = columns[:, dense].toarray() * factors[dense]
    identity = np.eye(len(dense))
    triangle = np.linalg.qr(np.vstack([normalized, _RIDGE * identity]), mode="r")
    block = factors[dense, None] * linalg.solve_triangular(triangle, identity, check_finite=False)
    block_rows, block_columns = np.triu_indices(len(dense))
    entries = np.concatenate([factors[others], block[block_rows, block_columns]])
    indices = (np.concatenate([others, dense[block_rows]]), np.concatenate([others, dense[block_columns]]))
    return sparse.csc_array((entries, indices), shape=(len(factors), len(factors)))


def _compute_inverse_scales(values: FloatArray) -> FloatArray:
    """Return about 1 / value for each positive and finite value, and 1 for any other."""
    return 1 / _round_to_power(np.where((values > 0) & np.isfinite(values), values, 1), _SCALE_BASE)


def _round_to_power(scales: FloatArray, base: int) -> FloatArray:
    """Return the nearest power of `base` to each scale. Dividing by a power of 2 rounds nothing."""
    return np.power(float(base), np.round(np.log(scales) / np.log(base)))

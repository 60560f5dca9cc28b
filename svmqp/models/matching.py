"""The search for the training row of each stored support vector, despite rounding and duplicate rows.

Entries are compared as asinh(x / floor). That compares them relatively above a column's floor and absolutely
below it, and keeps zeros zero. Rows that are close in this measure are close in any projection of it, so
after sorting by one projection each row is compared with only a few vectors.
"""

import dataclasses
from typing import Any, Self

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core import Problem
from svmqp.core.formulations import get_formulation
from svmqp.models.duplicate_rows import distribute_coefficients

# The distance, relative to a column's largest entry, that six digits in the data or in the model can cause.
# svm-scale and %g write six digits.
MAX_MATCH_DISTANCE = 1e-5
# The floor of the strict comparison, relative to a column's largest entry, and its lower limit.
_RELATIVE_FLOOR = 1e-12
_MIN_FLOOR = 1e-300
# The relative rounding error of a projection.
_PROJECTION_ROUNDOFF = 1e-12
# The largest entry of a projection direction, and the factor by which a match may exceed the stored roundoff.
_MAX_DIRECTION_ENTRY = 1.5
_ROUNDOFF_MARGIN = 1.5
# This exceeds asinh of any finite float64, so it only replaces the result of an overflow.
_MAX_COMPRESSED_VALUE = 800
_MAX_BLOCK_ENTRIES = 1 << 21


@dataclasses.dataclass(frozen=True, eq=False)
class VectorMatches:
    """The candidate rows of each support vector. Equal vectors form a group, and share their candidates.

    Attributes
    ----------
    groups : ndarray
        The group of each vector.
    group_starts, rows : ndarray
        The candidates of group g are `rows[group_starts[g]:group_starts[g + 1]]`, the nearest first.
    unmatched_indices : ndarray
        The indices of the vectors whose group has fewer candidates than vectors.
    match_error : float
        How far a row may be from the one that the solver received, relative to its column's largest entry.
        It is 0 if the rounding of the stored vectors explains every difference.
    """

    groups: np.ndarray
    group_starts: np.ndarray
    rows: np.ndarray
    unmatched_indices: np.ndarray
    match_error: float = 0.0

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> Self:
        """Return the matches of a model that records the row of each vector."""
        return cls(np.arange(len(rows)), np.arange(len(rows) + 1), rows, np.zeros(0, dtype=int))

    @property
    def vector_count(self) -> int:
        return len(self.groups)

    @property
    def nearest_rows(self) -> np.ndarray:
        """The first candidate of each vector. Every vector must have one."""
        return self.rows[self.group_starts[self.groups]]

    def assign_coefficients(
        self, vector_indices: np.ndarray, coef: FloatArray, problem: Problem, problem_rows: np.ndarray
    ) -> tuple[FloatArray, tuple[int, ...]]:
        """Return one coefficient for each row of `problem`, and the rows of vectors that are not in it.

        `coef[k]` belongs to the vector `vector_indices[k]`, and `problem_rows` are the ascending indices of
        the problem's rows in the training data. Equal rows give the same f whichever of them holds a
        coefficient, so the assignment that is closest to optimal is used. No coefficient is changed, split or
        merged.
        """
        row_coef, foreign_rows = self._assign_by_sign(vector_indices, coef, problem, problem_rows)
        # nu-SVC divides its coefficients by ρ, so a ρ that came out negative has flipped every sign.
        if get_formulation(problem).is_divided_by_rho and (row_coef * problem.y < 0).any():
            flipped_coef, flipped_foreign_rows = self._assign_by_sign(
                vector_indices, -coef, problem, problem_rows
            )
            if (flipped_coef * problem.y >= 0).all():
                return -flipped_coef, flipped_foreign_rows
        return row_coef, foreign_rows

    def _assign_by_sign(
        self, vector_indices: np.ndarray, coef: FloatArray, problem: Problem, problem_rows: np.ndarray
    ) -> tuple[FloatArray, tuple[int, ...]]:
        groups = self.groups[vector_indices[coef != 0]]
        coef = coef[coef != 0]
        # The index in the problem of each of `self.rows`, or −1 for a row of another class.
        problem_indices = np.searchsorted(problem_rows, self.rows).clip(max=len(problem_rows) - 1)
        problem_indices = np.where(problem_rows[problem_indices] == self.rows, problem_indices, -1)

        row_coef = np.zeros(problem.n)
        has_one_candidate = np.diff(self.group_starts)[groups] == 1
        candidates = self.group_starts[groups[has_one_candidate]]
        is_in_problem = problem_indices[candidates] >= 0
        np.add.at(
            row_coef, problem_indices[candidates[is_in_problem]], coef[has_one_candidate][is_in_problem]
        )
        foreign_rows = self.rows[candidates[~is_in_problem]].tolist()

        coefs_by_group: dict[int, list[float]] = {}
        ambiguous_groups = groups[~has_one_candidate].tolist()
        for group, coefficient in zip(ambiguous_groups, coef[~has_one_candidate].tolist(), strict=True):
            coefs_by_group.setdefault(group, []).append(coefficient)
        for group, group_coefs in coefs_by_group.items():
            group_slice = slice(self.group_starts[group], self.group_starts[group + 1])
            equal_rows = [index for index in problem_indices[group_slice].tolist() if index >= 0]
            surplus_count = len(group_coefs) - len(equal_rows)
            if surplus_count > 0:
                foreign_rows += self.rows[group_slice][problem_indices[group_slice] < 0][
                    :surplus_count
                ].tolist()
            distribute_coefficients(row_coef, group_coefs[: len(equal_rows)], equal_rows, problem)
        return row_coef, tuple(foreign_rows)


def match_vectors(
    vectors: Matrix, X: Matrix, roundoff: float, absolute_error: FloatArray | float = 0.0
) -> VectorMatches:
    """Find the rows of X that equal each vector.

    `roundoff` is the relative error of the vectors, and `absolute_error` their absolute error, in all columns
    or in each. If a vector has no row within `roundoff`, rows within MAX_MATCH_DISTANCE are accepted too.
    """
    if vectors.shape[0] == 0:
        return VectorMatches.from_rows(np.zeros(0, dtype=int))
    if inputs.is_sparse(X):
        absolute_error = float(np.max(absolute_error))
        X, vectors = _drop_unused_columns(X, type(X)(vectors))
    else:
        vectors = inputs.to_dense(vectors)
    column_scales = _compute_column_scales(X)
    rounding_radius = _ROUNDOFF_MARGIN * roundoff + _PROJECTION_ROUNDOFF
    strict_floors = np.maximum(column_scales * _RELATIVE_FLOOR, _MIN_FLOOR)
    strict_matches = _match_within_radius(vectors, X, strict_floors, rounding_radius, rounding_radius)
    if not len(strict_matches.unmatched_indices):
        return dataclasses.replace(strict_matches, match_error=0.0)
    loose_floors = np.maximum(column_scales, 2 * absolute_error / MAX_MATCH_DISTANCE)
    loose_radius = max(rounding_radius, MAX_MATCH_DISTANCE)
    loose_matches = _match_within_radius(vectors, X, loose_floors, rounding_radius, loose_radius)
    if len(loose_matches.unmatched_indices) <= len(strict_matches.unmatched_indices):
        return loose_matches
    return strict_matches


def compute_match_distances(vectors: Matrix, X: Matrix, rows: np.ndarray) -> FloatArray:
    """Return each vector's distance from its entry of `X[rows]`, relative to each column's largest entry."""
    vectors = type(X)(vectors) if inputs.is_sparse(X) else inputs.to_dense(vectors)
    return _compute_row_maxima(_compress_entries(X[rows] - vectors, _compute_column_scales(X)))


def assign_coefficients_to_rows(
    vectors: Any, coef: FloatArray, problem: Problem, roundoff: float
) -> FloatArray:
    """Return one coefficient for each row of `problem`, from support vectors that come without row indices.

    `roundoff` is the relative error of the vectors. Raise InputError if one of them matches no row.
    """
    if not len(coef):
        return np.zeros(problem.n)
    vectors = inputs.validate_matrix("support_vectors", vectors)
    if vectors.shape != (len(coef), problem.d):
        raise InputError(
            f"support_vectors has shape {vectors.shape}, not {(len(coef), problem.d)}: one row for each coef"
        )
    matches = match_vectors(vectors, problem.X, roundoff)
    if len(matches.unmatched_indices):
        vector = inputs.to_dense(vectors[matches.unmatched_indices[:1]])[0].tolist()
        raise InputError(f"the support vector {format_value(vector)} is no row of X, or is listed too often")
    row_coef, _ = matches.assign_coefficients(np.arange(len(coef)), coef, problem, np.arange(problem.n))
    return row_coef


def _match_within_radius(
    vectors: Matrix, X: Matrix, floors: FloatArray, rounding_radius: float, max_radius: float
) -> VectorMatches:
    """Give each group of k equal vectors its k nearest rows within `max_radius`.

    A group also gets every row within `rounding_radius`, because its stored digits cannot tell those apart.
    """
    vectors = _compress_entries(vectors, floors)
    X = _compress_entries(X, floors)
    directions = np.random.default_rng(0).uniform(0.5, _MAX_DIRECTION_ENTRY, (2, X.shape[1]))
    directions[1, ::2] *= -1
    group_projections, first_vectors, groups, vector_counts = np.unique(
        _project_rows(vectors, directions), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    groups = groups.reshape(-1)
    group_count = len(group_projections)
    row_groups, distances = _find_nearest_groups(
        vectors[first_vectors], group_projections, X, directions, max_radius
    )

    rows = np.flatnonzero(distances <= max_radius)
    rows = rows[np.lexsort((distances[rows], row_groups[rows]))]
    starts = _compute_group_starts(row_groups[rows], group_count)
    has_enough_rows = np.diff(starts) >= vector_counts
    kth_nearest_rows = rows[(starts[:-1] + vector_counts - 1)[has_enough_rows]]
    group_radii = np.full(group_count, rounding_radius)
    group_radii[has_enough_rows] = np.maximum(rounding_radius, distances[kth_nearest_rows])
    rows = rows[distances[rows] <= group_radii[row_groups[rows]]]
    return VectorMatches(
        groups=groups,
        group_starts=_compute_group_starts(row_groups[rows], group_count),
        rows=rows,
        unmatched_indices=np.flatnonzero(~has_enough_rows[groups]),
        match_error=float(group_radii.max()),
    )


def _compute_group_starts(sorted_groups: np.ndarray, group_count: int) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.bincount(sorted_groups, minlength=group_count))])


def _find_nearest_groups(
    vectors: Matrix, vector_projections: FloatArray, X: Matrix, directions: FloatArray, radius: float
) -> tuple[np.ndarray, FloatArray]:
    """Return each row's nearest vector and its distance, which is infinite if none is within about `radius`.

    `vector_projections` are the two projections of `vectors`, sorted by the first.
    """
    row_projections = _project_rows(X, directions)
    term_count = X.shape[1]
    if inputs.is_sparse(X):
        term_count = min(term_count, np.diff(X.indptr).max() + np.diff(vectors.indptr).max())
    term_count = max(term_count, 1)
    # The largest difference between the projections of a row and of a vector within `radius` of it.
    max_differences = _MAX_DIRECTION_ENTRY * radius * term_count + _PROJECTION_ROUNDOFF * abs(
        row_projections[:, 0]
    )
    first_candidates = np.searchsorted(vector_projections[:, 0], row_projections[:, 0] - max_differences)
    candidate_counts = (
        np.searchsorted(vector_projections[:, 0], row_projections[:, 0] + max_differences, side="right")
        - first_candidates
    )

    nearest_groups = np.zeros(X.shape[0], dtype=int)
    distances = np.full(X.shape[0], np.inf)
    block_size = max(1, _MAX_BLOCK_ENTRIES // term_count)
    # Pass number k compares each row that has no exact match yet with its k-th candidate.
    rows = np.flatnonzero(candidate_counts)
    pass_index = 0
    while len(rows):
        candidates = first_candidates[rows] + pass_index
        plausible_indices = np.flatnonzero(
            abs(vector_projections[candidates, 1] - row_projections[rows, 1]) <= max_differences[rows]
        )
        for start in range(0, len(plausible_indices), block_size):
            block = plausible_indices[start : start + block_size]
            block_distances = _compute_row_maxima(X[rows[block]] - vectors[candidates[block]])
            is_nearer = block_distances < distances[rows[block]]
            improved_indices = block[is_nearer]
            distances[rows[improved_indices]] = block_distances[is_nearer]
            nearest_groups[rows[improved_indices]] = candidates[improved_indices]
        pass_index += 1
        rows = rows[(candidate_counts[rows] > pass_index) & (distances[rows] > 0)]
    return nearest_groups, distances


def _project_rows(X: Matrix, directions: FloatArray) -> FloatArray:
    if inputs.is_sparse(X):
        return X @ directions.T
    # Equal rows must get equal projections, and the rounding of BLAS depends on a row's position.
    return np.einsum("ij,kj->ik", X, directions)


def _compress_entries(X: Matrix, floors: FloatArray) -> Matrix:
    """Return asinh(X / floors), with one floor for each column."""
    if not inputs.is_sparse(X):
        return _compute_clipped_asinh(X, floors)
    data = _compute_clipped_asinh(X.data, floors[X.indices])
    return type(X)((data, X.indices, X.indptr), shape=X.shape)


def _compute_clipped_asinh(values: FloatArray, floors: FloatArray) -> FloatArray:
    with np.errstate(over="ignore"):
        return np.arcsinh(values / floors).clip(-_MAX_COMPRESSED_VALUE, _MAX_COMPRESSED_VALUE)


def _drop_unused_columns(*matrices: Matrix) -> list[Matrix]:
    """Return sparse matrices without the columns that are empty in all of them. Column 0 always stays."""
    used_columns = np.unique(np.concatenate([[0], *(matrix.indices for matrix in matrices)]))
    return [
        type(matrix)(
            (matrix.data, np.searchsorted(used_columns, matrix.indices), matrix.indptr),
            shape=(matrix.shape[0], len(used_columns)),
        )
        for matrix in matrices
    ]


def _compute_column_scales(X: Matrix) -> FloatArray:
    """Return each column's largest magnitude. A zero column gets the largest magnitude in X."""
    maxima = inputs.to_dense(abs(X).max(axis=0)).reshape(-1)
    return np.where(maxima > 0, maxima, maxima.max() or 1.0)


def _compute_row_maxima(X: Matrix) -> FloatArray:
    return inputs.to_dense(abs(X).max(axis=1)).reshape(-1)

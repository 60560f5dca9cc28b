"""The three arithmetics in which kernels are evaluated: float64 intervals, balls and rationals.

They have the same methods, so that `formulas` states each kernel once. Throughout the package, the
parameter `bits` selects one:

- FLOAT64: float64 intervals.
- DOUBLE_DOUBLE_SUMS: float64 intervals, with Σ β_j K(x_j, x) computed in double-double.
- DOUBLE_DOUBLE_COEFFICIENTS: rational intervals, with that sum from the double-double loops where they apply.
- Any larger number: rational intervals, with kernel values as balls of that many bits.
- EXACT: rational intervals, with exact kernel values if they are rational.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from svmqp.base.floating_point import check_floating_point
from svmqp.base.inputs import FloatArray, Matrix, is_sparse, to_dense
from svmqp.proof.interval import (
    FLOAT64_ROUNDOFF,
    SAFETY_FACTOR,
    UNDERFLOW_ERROR,
    Interval,
    RationalInterval,
    to_rationals,
)

FLOAT64 = 53
DOUBLE_DOUBLE_SUMS = 106  # double-double sums of float64 coefficients
DOUBLE_DOUBLE_COEFFICIENTS = 107  # each coefficient is a pair of floats, high + low
EXACT = 0
FLOAT_PRECISIONS = (FLOAT64, DOUBLE_DOUBLE_SUMS)

# The distance from the lowest bit of a product of two floats to the highest bit of a sum of such products.
_EXACT_PRODUCT_SUM_BITS = 4300
_precision_lock = threading.RLock()


@contextmanager
def use_precision(bits: int) -> Iterator[None]:
    """Set FLINT's working precision. It is global to the process, so one thread at a time may set it."""
    check_floating_point()
    with _precision_lock, ctx.workprec(bits):
        yield


class IntervalArithmetic:
    """Float64 intervals. A sum over the features is computed in float64, then widened by its error bound."""

    convert_values = staticmethod(Interval.from_value)

    def compute_inner_products(self, X: FloatArray, Z: FloatArray) -> Interval:
        radius = (X.shape[1] + 1) * (SAFETY_FACTOR * FLOAT64_ROUNDOFF * (abs(X) @ abs(Z).T) + UNDERFLOW_ERROR)
        return Interval.from_radius(X @ Z.T, radius)

    def compute_distances(self, X: FloatArray, Z: FloatArray, power: int) -> Interval:
        """Enclose Σ |x − z|^power for each pair of rows. `power` is 1 or 2."""
        from scipy.spatial.distance import cdist

        metric = "cityblock" if power == 1 else "sqeuclidean"
        return _enclose_nonnegative_sums(cdist(X, Z, metric), X.shape[1])

    def compute_squared_norms(self, X: Matrix) -> Interval:
        sums = np.asarray(X.multiply(X).sum(axis=1)) if is_sparse(X) else np.einsum("ij,ij->i", X, X)
        return _enclose_nonnegative_sums(sums, get_max_row_length(X))

    def take_positive_part(self, values: Interval) -> Interval:
        return values.maximum(0.0)

    def apply_function(self, name: str, values: Interval) -> Interval:
        """Apply "exp", "tanh", "cos" or "sqrt" elementwise."""
        return getattr(values, name)()

    def to_interval(self, values: Interval) -> Interval:
        return values


class RationalArithmetic:
    """Object arrays of exact rationals, for kernels that need only +, − and ×."""

    matrix_type: Any = fmpq_mat

    def convert_values(self, values: Any) -> np.ndarray:
        return np.asarray(to_rationals(values), dtype=object)

    def multiply_matrices(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        result = self.matrix_type(left.tolist()) * self.matrix_type(right.tolist())
        return np.array(result.entries(), dtype=object).reshape(len(left), -1)

    def compute_inner_products(self, X: FloatArray, Z: FloatArray) -> np.ndarray:
        return self.multiply_matrices(self.convert_values(X), self.convert_values(Z.T))

    def compute_distances(self, X: FloatArray, Z: FloatArray, power: int) -> Any:
        columns = zip(self.convert_values(X.T), self.convert_values(Z.T), strict=True)
        differences = (x[:, None] - z for x, z in columns)
        if power == 1:
            return sum(abs(difference) for difference in differences)
        return sum(difference * difference for difference in differences)

    def compute_squared_norms(self, X: Matrix) -> np.ndarray:
        rows = np.split(X.data, X.indptr[1:-1]) if is_sparse(X) else X
        return self.convert_values([sum(to_rationals(row) ** 2, fmpq()) for row in rows])

    def take_positive_part(self, values: np.ndarray) -> np.ndarray:
        return (values + abs(values)) / 2

    def to_interval(self, values: np.ndarray) -> RationalInterval:
        return RationalInterval.from_value(values)


class BallArithmetic(RationalArithmetic):
    """Object arrays of Arb's balls (a midpoint and a radius), at FLINT's working precision."""

    matrix_type = arb_mat

    def convert_values(self, values: Any) -> np.ndarray:
        return np.asarray(np.frompyfunc(arb, 1, 1)(values), dtype=object)

    def compute_distances(self, X: FloatArray, Z: FloatArray, power: int) -> Any:
        if power == 1:
            return super().compute_distances(X, Z, power)
        # ‖x‖² + ‖z‖² − 2 x·z as one matrix product, with enough bits that cancellation loses nothing.
        with ctx.workprec(ctx.prec + _EXACT_PRODUCT_SUM_BITS):
            x = self.convert_values(X)
            z = self.convert_values(Z)
            left = np.column_stack([x, (x * x).sum(axis=1), self.convert_values(np.ones(len(x)))])
            right = np.vstack([-2 * z.T, self.convert_values(np.ones(len(z))), (z * z).sum(axis=1)])
            return self.multiply_matrices(left, right)

    def apply_function(self, name: str, values: np.ndarray) -> Any:
        function = {"exp": _enclose_exp, "tanh": _enclose_tanh, "cos": arb.cos, "sqrt": arb.sqrt}[name]
        return np.frompyfunc(function, 1, 1)(values)

    def to_interval(self, values: np.ndarray) -> RationalInterval:
        get_endpoints = np.frompyfunc(lambda ball: (ball.lower().fmpq(), ball.upper().fmpq()), 1, 2)
        return RationalInterval(*get_endpoints(values))


def get_interval_type(bits: int) -> type[Interval]:
    return Interval if bits in FLOAT_PRECISIONS else RationalInterval


def get_max_row_length(X: Matrix) -> int:
    """Return the largest number of terms in a sum over the features of one row of `X`."""
    if is_sparse(X):
        return int(np.diff(X.indptr).max())
    return X.shape[1]


def densify_pair(X: Matrix, Z: Matrix) -> tuple[FloatArray, FloatArray]:
    """Return both matrices as dense arrays. If both are sparse, drop the columns that are empty in both."""
    if is_sparse(X) and is_sparse(Z):
        used_columns = np.unique(np.concatenate([X.indices, Z.indices, [0]]))  # at least one column
        X = X[:, used_columns]
        Z = Z[:, used_columns]
    return to_dense(X), to_dense(Z)


def _enclose_nonnegative_sums(sums: FloatArray, term_count: int) -> Interval:
    return Interval.from_radius(
        sums, (term_count + 3) * (SAFETY_FACTOR * FLOAT64_ROUNDOFF * sums + UNDERFLOW_ERROR)
    )


def _enclose_exp(exponent: arb) -> arb:
    # The rational endpoints of e^(−1e300) would not fit in memory, so such a value becomes [0, e^cutoff].
    cutoff = arb(-4000 - 4 * ctx.prec)
    if exponent < cutoff:
        return arb(0).union(cutoff.exp())
    return exponent.exp()


def _enclose_tanh(argument: arb) -> arb:
    # Arb's tanh is NaN on a wide ball. On a huge argument its radius is like e^(−1e300), on which FLINT
    # aborts. So the endpoints are evaluated separately, and clamped to ±cutoff.
    cutoff = ctx.prec
    lo = argument.lower()
    hi = argument.upper()
    lower_bound = arb(-1) if lo < -cutoff else lo.min(cutoff).tanh()
    upper_bound = arb(1) if hi > cutoff else hi.max(-cutoff).tanh()
    return lower_bound.union(upper_bound)

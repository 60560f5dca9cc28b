"""The one quadratic program to which SMO reduces every formulation."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from svmqp.base.inputs import FloatArray
from svmqp.smo import pairs
from svmqp.smo.gram_operator import GramOperator
from svmqp.smo.pairs import NO_ROW
from svmqp.smo.tiles import IndexArray, RealArray

FLOAT64_ROUNDOFF = 2.0**-53
_MAX_PRODUCT_NANOSECONDS = 4e8  # for one compiled call, during which Ctrl-C is not handled
_MIN_PRODUCT_COLUMNS = 256


class KKTState(NamedTuple):
    """How far β is from optimal.

    Attributes
    ----------
    violation : float
        The largest sum of an increase gain and a decrease gain within one group. At the optimum it is at
        most 0.
    equality_multipliers : list of float
        The estimated Lagrange multiplier of each group's equality: the mean slope of its free variables, or
        else the middle of the interval that its bounded variables define.
    increase_gains, decrease_gains : ndarray
        The derivative of the Lagrangian as each variable increases or decreases; −∞ if a bound prevents it.
    is_free : ndarray of bool
        Whether each variable is strictly inside its bounds and not at the kink of ε|β|.
    """

    violation: float
    equality_multipliers: list[float]
    increase_gains: FloatArray
    decrease_gains: FloatArray
    is_free: NDArray[np.bool_]

    def compute_scores(self) -> FloatArray:
        """Return how likely each variable is to move: infinite if it is free, positive if it violates."""
        scores = np.maximum(self.increase_gains, self.decrease_gains)
        scores[self.is_free] = np.inf
        return scores


@dataclass
class ReducedDual:
    """Maximise t·β − epsilon·|β| − ½ βᵀQβ over lower <= β <= upper, keeping the sum of each group fixed.

    Q is the Gram matrix of `rows` plus diag(ridge). Only the last variable may have NO_ROW, and is then the
    bias variable. The variables before `split` are one group, and any others are a second group.
    `residual` is t − Qβ; t itself is not stored.
    """

    rows: IndexArray
    beta: FloatArray
    residual: FloatArray
    lower: FloatArray
    upper: FloatArray
    ridge: FloatArray
    epsilon: FloatArray
    split: int

    def __len__(self) -> int:
        return len(self.beta)

    @property
    def groups(self) -> list[slice]:
        size = len(self.beta)
        if 0 < self.split < size:
            return [slice(0, self.split), slice(self.split, size)]
        return [slice(0, size)]

    @property
    def has_bias_variable(self) -> bool:
        return self.rows.item(-1) == NO_ROW

    @property
    def row_variable_count(self) -> int:
        """The number of variables that have a training row."""
        return len(self.beta) - self.has_bias_variable

    @property
    def arrays(self) -> pairs.DualArrays:
        return self.beta, self.residual, self.lower, self.upper, self.ridge, self.epsilon

    def select_variables(self, variables: IndexArray) -> Self:
        """Return a copy with only `variables`, which are in increasing order. The others are constants."""
        return type(self)(
            self.rows[variables],
            self.beta[variables],
            self.residual[variables],
            self.lower[variables],
            self.upper[variables],
            self.ridge[variables],
            self.epsilon[variables],
            int(variables.searchsorted(self.split)),
        )

    def compute_kkt_state(self) -> KKTState:
        size = len(self.beta)
        increase_gains = np.empty(size)
        decrease_gains = np.empty(size)
        is_free = np.empty(size, bool)
        max_violation = -np.inf
        multipliers = []
        for group in self.groups:
            multiplier, violation = pairs.compute_group_kkt(
                self.arrays, increase_gains, decrease_gains, is_free, group.start, group.stop
            )
            max_violation = max(max_violation, violation)
            multipliers.append(multiplier)
        return KKTState(max_violation, multipliers, increase_gains, decrease_gains, is_free)

    def compute_group_sums(self) -> list[float]:
        return [float(self.beta[group].sum()) for group in self.groups]

    def fill_hessian(self, gram: GramOperator, out: RealArray) -> None:
        """Write Q to `out`, whose rows may be padded."""
        gram.fill_block(np.maximum(self.rows, 0), out)
        if self.has_bias_variable:
            out[-1] = 0
            out[:, len(self) - 1] = 0
        out.reshape(-1)[:: out.shape[1] + 1] += self.ridge

    def recompute_residual(self, gram: GramOperator, variables: IndexArray, targets: FloatArray) -> None:
        """Compute the residuals of `variables` from the `targets` t, discarding accumulated errors."""
        subproblem = self.select_variables(variables)
        subproblem.residual = targets[variables] - subproblem.ridge * subproblem.beta
        subproblem.update_residual(gram, self.rows, self.beta)
        self.residual[variables] = subproblem.residual

    def set_beta(self, gram: GramOperator, variables: IndexArray, beta: FloatArray) -> int:
        """Set `variables` to `beta` and update the residual. Returns the number of changed coefficients."""
        change = beta - self.beta[variables]
        self.beta[variables] = beta
        self.residual[variables] -= self.ridge[variables] * change
        return self.update_residual(gram, self.rows[variables], change)

    def update_residual(self, gram: GramOperator, rows: IndexArray, change: FloatArray) -> int:
        """Subtract K·change for a `change` in the coefficients of `rows`. Returns its number of nonzeros."""
        changed_indices = ((change != 0) & (rows != NO_ROW)).nonzero()[0]
        row_count = self.row_variable_count
        product_nanoseconds = gram.estimate_product_cost(len(self), len(changed_indices))
        chunk_size = max(
            _MIN_PRODUCT_COLUMNS,
            int(len(changed_indices) * _MAX_PRODUCT_NANOSECONDS / (1 + product_nanoseconds)),
        )
        for start in range(0, len(changed_indices), chunk_size):
            chunk = changed_indices[start : start + chunk_size]
            self.residual[:row_count] -= gram.multiply(self.rows[:row_count], rows[chunk], change[chunk])
        return len(changed_indices)

    def make_feasible(self, beta: FloatArray, group_sums: list[float]) -> FloatArray:
        """Return `beta` clipped to its bounds, and adjusted so that its groups have `group_sums`."""
        beta = np.minimum(np.maximum(beta, self.lower), self.upper)
        for group, group_sum in zip(self.groups, group_sums, strict=True):
            self._restore_group_sum(beta[group], group, group_sum)
        return beta

    def _restore_group_sum(self, beta: FloatArray, group: slice, group_sum: float) -> None:
        """Adjust the `beta` of `group` in place: by the bias variable, or else by free variables first."""
        deficit = group_sum - beta.sum()
        if not deficit:
            return
        lower = self.lower[group]
        upper = self.upper[group]
        if self.rows[group][-1] == NO_ROW:
            order = np.array([len(beta) - 1])
        else:
            order = np.argsort((beta == lower) | (beta == upper) | (beta == 0), kind="stable")
        bounds = (upper if deficit > 0 else lower)[order]
        capacities = np.abs(bounds - beta[order])
        changes = distribute_amount(abs(deficit), capacities)
        # A change of rounding size is skipped, and one that ends that close to a bound ends on the bound.
        negligible_changes = np.minimum(
            8 * FLOAT64_ROUNDOFF * max(abs(group_sum), np.abs(beta).max()), capacities / 2
        )
        adjusted = np.where(
            capacities - changes <= negligible_changes, bounds, beta[order] + np.sign(deficit) * changes
        )
        beta[order] = np.where(changes > negligible_changes, adjusted, beta[order])


def find_largest(scores: FloatArray, count: int) -> IndexArray:
    """Return the indices of the `count` largest scores, in increasing order of index."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.sort(np.argpartition(-scores, count)[:count])


def distribute_amount(amount: float, capacities: FloatArray) -> FloatArray:
    """Return each entry's part of `amount`, if the entries are filled to their `capacities` in order."""
    capacities = np.minimum(capacities, amount)
    return np.clip(amount - np.concatenate([[0.0], np.cumsum(capacities)[:-1]]), 0, capacities)

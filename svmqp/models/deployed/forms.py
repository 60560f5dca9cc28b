"""`ReferenceOutputs`: what a right port of the model outputs, in each form that a port may use."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import PairLike
from svmqp.core.results.deployed import ValueKind


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ValueForm:
    """The model's values in one layout. Each array has the shape (rows, columns).

    Attributes
    ----------
    lower, upper : ndarray
        The range that `within` allows for each value.
    pairs : sequence
        The classes that each column separates, as in `ClassPair`. Empty if the values imply no label.
    threshold : float
        The value at which a column changes its vote.
    needs_labels : bool
        Whether the form is accepted only beside labels, because alone it looks like swapped classes.
    """

    kind: ValueKind
    values: FloatArray
    lower: FloatArray
    upper: FloatArray
    pairs: Sequence[PairLike] = ()
    threshold: float = 0.0
    needs_labels: bool = False

    @classmethod
    def from_limits(cls, kind: ValueKind, values: FloatArray, limits: Any, **fields: Any) -> Self:
        return cls(kind=kind, values=values, lower=values - limits, upper=values + limits, **fields)

    def contains(self, values: FloatArray) -> bool:
        return bool(((self.lower <= values) & (values <= self.upper)).all())

    def negate(self) -> Self:
        """Return the form with the opposite sign, or the complementary probability."""
        twice = 2 * self.threshold
        return dataclasses.replace(
            self, values=twice - self.values, lower=twice - self.upper, upper=twice - self.lower
        )


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceOutputs:
    """The outputs of the model, or of a faulty variant of it, at the rows that are compared.

    Attributes
    ----------
    forms : sequence of ValueForm
        Its values.
    class_indices : ndarray or None
        Its labels; None in regression.
    is_tied, is_reachable : ndarray or None
        For each row and class, whether the class ties for the win, and whether it wins for some values that
        `within` allows. None if the labels do not follow from known values.
    svm_values : ndarray or None
        The decision values of the model's parts, if its outputs follow from those alone.
    """

    forms: Sequence[ValueForm]
    class_indices: np.ndarray | None = None
    is_tied: np.ndarray | None = None
    is_reachable: np.ndarray | None = None
    svm_values: FloatArray | None = None

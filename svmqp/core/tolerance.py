"""The accuracy that a solver promises."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core.promise import PRECISIONS, Promise

_DEFAULT_PROMISE = Promise()


@dataclasses.dataclass(frozen=True)
class SolverTolerance:
    """The `tol`, `precision` and `promise` against which an answer is verified.

    The constructor does not validate its arguments. Use `from_arguments` for user input.

    Attributes
    ----------
    tol : float
        The tolerance of the solver's stopping rule.
    precision : str
        A key of `PRECISIONS`: "float64", "float32-kernel" or "float32".
    promise : Promise
        The stopping rule, and the rounding errors of the file format.
    """

    tol: float = 1e-3
    precision: str = "float64"
    promise: Promise = _DEFAULT_PROMISE

    @classmethod
    def from_arguments(cls, tol: float, precision: str, promise: Promise | None = None) -> Self:
        """Validate the arguments of a public function. Raise InputError if one is invalid."""
        if promise is None:
            promise = _DEFAULT_PROMISE
        if not isinstance(promise, Promise):
            raise InputError(
                f"promise must be a Promise from svmqp.core.promise, not {inputs.format_value(promise)}"
            )
        return cls(
            inputs.validate_number("tol", tol, minimum=0),
            inputs.validate_choice("precision", precision, PRECISIONS),
            promise,
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        return cls(document["tol"], document["precision"], Promise(**document["promise"]))

    def to_dict(self) -> dict[str, Any]:
        return {"tol": self.tol, "precision": self.precision, "promise": self.promise.to_dict()}

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def kernel_roundoff(self) -> float:
        """The unit roundoff of the kernel values that the solver uses."""
        return PRECISIONS[self.precision][0]

    @property
    def output_roundoff(self) -> float:
        """The unit roundoff of the solver's arithmetic and output."""
        return PRECISIONS[self.precision][1]

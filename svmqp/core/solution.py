"""An answer to a problem, which may be right or wrong."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core.problem import Problem

# The keys of a stored solution, which are also the constructor's keywords.
SOLUTION_KEYS = (
    "coef",
    "bias",
    "w",
    "alpha",
    "alpha_hat",
    "values",
    "objective",
    "converged",
    "iterations",
    "test_values",
)
_PER_ROW_FIELDS = ("coef", "alpha", "alpha_hat", "values")


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """The decision function f(x) = Σ coef[i] K(x_i, x) + bias, or f(x) = w·x + bias.

    At least one of `coef`, `w` and `values` is required. The other fields are what the solver reported, and
    `verify` checks each one that is present. NaN and infinity are accepted, for `verify` to report.

    Parameters
    ----------
    coef : array-like of shape (n,), optional
        The coefficient of each training row; 0 for a row that is not a support vector.
    bias : float, default 0
        The constant term b.
    w : array-like of shape (d,), optional
        The weight vector, for the linear kernel.
    alpha, alpha_hat : array-like of shape (n,), optional
        The multipliers α and, in regression, α̂.
    values : array-like of shape (n,), optional
        The solver's own decision values on the training rows.
    objective : float, optional
        The objective value that the solver reported.
    converged : bool, optional
        Whether the solver reported convergence.
    iterations : int, optional
        The solver's iteration count.
    test_values : array-like, optional
        The solver's own decision values on the `X_test` that is passed to `verify`.
    """

    coef: FloatArray | None = None
    bias: float = 0.0
    w: FloatArray | None = None
    alpha: FloatArray | None = None
    alpha_hat: FloatArray | None = None
    values: FloatArray | None = None
    objective: float | None = None
    converged: bool | None = None
    iterations: int | None = None
    test_values: FloatArray | None = None

    if TYPE_CHECKING:
        # The generated constructor accepts lists too, which `__post_init__` converts to the fields' types.
        def __init__(
            self,
            *,
            coef: ArrayLike | None = None,
            bias: ArrayLike = 0.0,
            w: ArrayLike | None = None,
            alpha: ArrayLike | None = None,
            alpha_hat: ArrayLike | None = None,
            values: ArrayLike | None = None,
            objective: float | None = None,
            converged: bool | None = None,
            iterations: int | None = None,
            test_values: ArrayLike | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        if self.coef is None and self.w is None and self.values is None:
            raise InputError(
                "a solution needs coef (one for each row), w (one for each feature) or values (f on each row)"
            )
        attributes = self.__dict__  # a frozen dataclass rejects attribute assignment
        for name in (*_PER_ROW_FIELDS, "w", "test_values"):
            if attributes[name] is not None:
                array = inputs.to_dense(attributes[name])
                attributes[name] = inputs.validate_vector(name, array, require_finite=False)
        attributes["bias"] = _validate_scalar("bias", self.bias)
        if self.objective is not None:
            attributes["objective"] = _validate_scalar("objective", self.objective)
        if self.converged is not None:
            if not isinstance(self.converged, bool | np.bool_):
                raise InputError(
                    f"converged must be true or false, not {inputs.format_value(self.converged)}"
                )
            attributes["converged"] = bool(self.converged)
        if self.iterations is not None:
            attributes["iterations"] = inputs.validate_integer(
                "iterations", self.iterations, minimum=0, maximum=2**63
            )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        """Return the solution that `to_dict` stored.

        Parameters
        ----------
        document : mapping
            Some of the constructor's keywords.
        """
        inputs.validate_keys("the answer", document, SOLUTION_KEYS)
        return cls(**document)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are not None, with arrays as lists."""
        document = {
            "coef": _to_list(self.coef),
            "bias": self.bias,
            "w": _to_list(self.w),
            "alpha": _to_list(self.alpha),
            "alpha_hat": _to_list(self.alpha_hat),
            "values": _to_list(self.values),
            "objective": self.objective,
            "converged": self.converged,
            "iterations": self.iterations,
            "test_values": _to_list(self.test_values),
        }
        return {key: value for key, value in document.items() if value is not None}

    @property
    def has_function(self) -> bool:
        """Whether f can be evaluated at any row, and is not only known at the rows of `values`."""
        return self.coef is not None or self.w is not None

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            Keywords of `Solution`.
        """
        return dataclasses.replace(self, **changes)

    def validate_shape(self, problem: Problem) -> None:
        """Raise InputError unless every array has the length that `problem` requires."""
        for name in _PER_ROW_FIELDS:
            array = getattr(self, name)
            if array is not None and len(array) != problem.n:
                raise InputError(
                    f"{name} has {len(array)} entries, but the problem has {problem.n} rows; "
                    "give one for each row, with 0 for a row that is not a support vector"
                )
        if self.w is None:
            return
        if not isinstance(problem.kernel, kernels.Linear):
            raise InputError(
                f"w needs the linear kernel, but the problem has {problem.kernel.name}; give coef"
            )
        if len(self.w) != problem.d:
            raise InputError(f"w has {len(self.w)} entries, but X has {problem.d} features")

    def decision_function(self, problem: Problem, X: Any = None) -> FloatArray:
        """Return f on the rows of X, evaluated in float64 with no error bound.

        Parameters
        ----------
        problem : Problem
            The problem that this solution answers, which supplies the kernel and the training rows.
        X : array-like or sparse matrix, optional
            The rows to evaluate. The default is the training rows.
        """
        self.validate_shape(problem)
        if not self.has_function:
            if X is not None:
                raise InputError("the answer holds only decision values, so it has none for other rows")
            return np.array(self.values)
        X = problem.X if X is None else inputs.validate_matrix("X", X)
        if X.shape[1] != problem.d:
            raise InputError(f"X has {X.shape[1]} features, but the problem has {problem.d}")
        if self.coef is None:
            return X @ self.w + self.bias
        return kernels.evaluate_expansion(problem.kernel, X, problem.X, self.coef) + self.bias


def _validate_scalar(name: str, value: Any) -> float:
    array = inputs.to_float_array(name, value)
    if value is None or array.size != 1:
        raise InputError(f"{name} must be one number, not {inputs.format_value(value)}")
    return float(array.reshape(-1)[0])


def _to_list(array: FloatArray | None) -> list[float] | None:
    if array is None:
        return None
    return array.tolist()

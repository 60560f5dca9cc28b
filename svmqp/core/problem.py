"""One SVM training problem. docs/formulations.md gives each objective."""

import dataclasses
import hashlib
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import problem_validation
from svmqp.core.formulations import FORMULATIONS, Bias, Loss
from svmqp.core.problem_document import build_problem_document, parse_problem_document
from svmqp.kernels import Kernel

_ALL_INDICES = slice(None)


class _KernelKeywords(TypedDict, total=False):
    kernel: Any
    weights: Any


class _VariantKeywords(TypedDict, total=False):
    weights: Any
    loss: str
    bias: str
    bias_scale: float


class _KernelAndVariantKeywords(_VariantKeywords, total=False):
    kernel: Any


@dataclasses.dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem:
    """A validated, immutable training problem. Every number in it means its exact float64 value.

    Parameters
    ----------
    formulation : {"c-svc", "epsilon-svr", "nu-svc", "nu-svr", "one-class"}
        The optimization problem.
    X : array-like or sparse matrix of shape (n, d)
        The training rows, or the Gram matrix if the kernel is precomputed.
    y : array-like of shape (n,), optional
        Any two class labels, or the regression targets. One-class problems ignore it.
    kernel : Kernel, str, mapping or callable, default "linear"
        A kernel from `svmqp.kernels`, its document, the name of one that has no gamma, or a function of
        two matrices that returns their Gram matrix.
    C : float or "inf", default 1
        The weight of the loss. Infinity gives a hard margin or a hard tube.
    epsilon : float, default 0.1
        The half-width of the tube in epsilon-SVR.
    nu : float, default 0.5
        The parameter ν of nu-SVC, nu-SVR and one-class problems, in (0, 1].
    weights : array-like of shape (n,), optional
        The non-negative weight of each row's loss.
    loss : {"linear", "squared"}, default "linear"
        Whether each row's loss is squared. Only c-svc and epsilon-svr allow "squared".
    bias : {"free", "none", "penalised"}, default "free"
        Whether b is unconstrained, 0, or penalised by ½(b / bias_scale)². Only c-svc and epsilon-svr
        allow the last two.
    bias_scale : float, default 1
        The scale of a penalised bias: LIBLINEAR's -B, and scikit-learn's `intercept_scaling`.

    Attributes
    ----------
    y : ndarray of shape (n,)
        ±1 for classification, the targets for regression, and +1 for one-class problems.
    classes : tuple or None
        The labels that −1 and +1 stand for, in classification.
    weights : ndarray of shape (n,)
        All ones if no weights were passed.
    C, epsilon, nu : float
        A parameter that the formulation does not have holds a neutral value: C = 1, epsilon = 0, nu = 0.
    """

    formulation: str
    X: Matrix
    y: FloatArray
    kernel: Kernel
    C: float
    epsilon: float
    nu: float
    weights: FloatArray
    loss: Loss
    bias: Bias
    bias_scale: float
    classes: tuple[Any, Any] | None

    def __init__(
        self,
        formulation: str,
        X: Any,
        y: Any = None,
        *,
        kernel: Any = "linear",
        C: float | str | None = None,
        epsilon: float | None = None,
        nu: float | None = None,
        weights: Any = None,
        loss: str = "linear",
        bias: str = "free",
        bias_scale: float = 1.0,
    ) -> None:
        definition = FORMULATIONS[inputs.validate_choice("formulation", formulation, FORMULATIONS)]
        kernel = kernels.as_kernel(kernel)
        is_precomputed = isinstance(kernel, kernels.Precomputed)
        if is_precomputed and len(getattr(X, "shape", ())):
            problem_validation.enforce_gram_limit(X.shape[0])  # before X is copied
        X = inputs.validate_matrix("X", X)
        kernel.validate_feature_count(X.shape[1])
        if is_precomputed:
            X = problem_validation.symmetrize_gram("X", X)
        y, classes = problem_validation.validate_targets(definition, y, X.shape[0])
        # A frozen dataclass rejects attribute assignment, also in its constructor.
        self.__dict__.update(
            formulation=definition.name,
            X=X,
            y=y,
            classes=classes,
            kernel=kernel,
            weights=problem_validation.validate_row_weights(weights, y, classes),
            **problem_validation.validate_parameters(definition, C=C, epsilon=epsilon, nu=nu),
            **problem_validation.validate_variant(definition, loss, bias, bias_scale),
        )

    @classmethod
    def svc(
        cls, X: Any, y: Any, C: float | str = 1.0, kernel: Any = "linear", **options: Unpack[_VariantKeywords]
    ) -> Self:
        """Return a C-SVC problem.

        Parameters
        ----------
        X, y, C, kernel
            As for `Problem`. `C="inf"` gives the hard margin.
        **options
            `weights`, `loss`, `bias` and `bias_scale`, as for `Problem`.
        """
        return cls("c-svc", X, y, C=C, kernel=kernel, **options)

    @classmethod
    def svr(
        cls,
        X: Any,
        y: Any,
        C: float | str = 1.0,
        epsilon: float = 0.1,
        **options: Unpack[_KernelAndVariantKeywords],
    ) -> Self:
        """Return an epsilon-SVR problem.

        Parameters
        ----------
        X, y, C, epsilon
            As for `Problem`. `C="inf"` gives the hard tube.
        **options
            `kernel`, `weights`, `loss`, `bias` and `bias_scale`, as for `Problem`.
        """
        return cls("epsilon-svr", X, y, C=C, epsilon=epsilon, **options)

    @classmethod
    def nu_svc(cls, X: Any, y: Any, nu: float = 0.5, **options: Unpack[_KernelKeywords]) -> Self:
        """Return a nu-SVC problem.

        Parameters
        ----------
        X, y, nu
            As for `Problem`.
        **options
            `kernel` and `weights`, as for `Problem`.
        """
        return cls("nu-svc", X, y, nu=nu, **options)

    @classmethod
    def nu_svr(
        cls, X: Any, y: Any, C: float = 1.0, nu: float = 0.5, **options: Unpack[_KernelKeywords]
    ) -> Self:
        """Return a nu-SVR problem.

        Parameters
        ----------
        X, y, C, nu
            As for `Problem`.
        **options
            `kernel` and `weights`, as for `Problem`.
        """
        return cls("nu-svr", X, y, C=C, nu=nu, **options)

    @classmethod
    def one_class(cls, X: Any, nu: float = 0.5, **options: Unpack[_KernelKeywords]) -> Self:
        """Return a one-class problem.

        Parameters
        ----------
        X, nu
            As for `Problem`.
        **options
            `kernel` and `weights`, as for `Problem`.
        """
        return cls("one-class", X, nu=nu, **options)

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        """Return the problem that a problem document describes.

        Parameters
        ----------
        document : mapping
            The JSON values that docs/formulations.md specifies.
        """
        return cls(**parse_problem_document(document))

    def to_dict(self) -> dict[str, Any]:
        """Return the problem document. A kernel that calls a Python function is stored as its Gram matrix."""
        problem = self.to_precomputed() if self.kernel.calls_python else self
        return build_problem_document(problem._get_non_data_arguments() | problem._get_data_arguments())

    def to_summary_dict(self) -> dict[str, Any]:
        """Return the problem document for reports: with the size and the hash of the data, not the data."""
        return build_problem_document(self._get_non_data_arguments()) | {
            "rows": self.n,
            "features": self.d,
            "weighted": self._is_weighted,
            "data_hash": self.data_hash,
        }

    def replace(self, **changes: Any) -> Self:
        """Return a new problem with some arguments changed.

        Parameters
        ----------
        **changes
            Arguments of `Problem`. A new `formulation` keeps the parameters that both formulations have.
        """
        arguments = self._get_non_data_arguments() | self._get_data_arguments()
        if "formulation" in changes:
            name = inputs.validate_choice("formulation", changes["formulation"], FORMULATIONS)
            for parameter in self.parameters.keys() - FORMULATIONS[name].parameters.keys():
                del arguments[parameter]
        return type(self)(**(arguments | changes))

    def select_rows(self, rows: Any) -> Self:
        """Return the problem on the rows that the numpy index `rows` selects. A row may repeat."""
        indices = np.arange(self.n)[rows]
        if isinstance(self.kernel, kernels.Precomputed):
            X = self.X[np.ix_(indices, indices)]
        else:
            X = self.X[indices]
        return self.replace(X=X, y=self.labels[indices], weights=self.weights[indices])

    def to_precomputed(self) -> Self:
        """Return the problem on this problem's Gram matrix, rounded to float64."""
        problem_validation.enforce_gram_limit(self.n)
        return self.replace(X=self.gram(), kernel=kernels.Precomputed())

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.X.shape[0])

    @property
    def d(self) -> int:
        """The number of features."""
        return int(self.X.shape[1])

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    @property
    def is_regression(self) -> bool:
        return FORMULATIONS[self.formulation].task == "regression"

    @property
    def is_hard(self) -> bool:
        """Whether C is infinite, so that no row may have slack."""
        return math.isinf(self.C)

    @property
    def labels(self) -> np.ndarray:
        """`y` with the original class labels."""
        if self.classes is None:
            return self.y
        return np.array(self.classes)[(self.y > 0).astype(int)]

    @property
    def parameters(self) -> dict[str, float]:
        """The formulation's parameters by name: a subset of C, epsilon and nu."""
        values = {"C": self.C, "epsilon": self.epsilon, "nu": self.nu}
        return {name: values[name] for name in FORMULATIONS[self.formulation].parameters}

    @cached_property
    def stored_gram(self) -> FloatArray | None:
        """The matrix that defines a precomputed or callable kernel; None if a formula defines the kernel."""
        if isinstance(self.kernel, kernels.Precomputed):
            return self.X
        if not any(isinstance(component, kernels.Function) for component in self.kernel.iter_components()):
            return None
        limits.enforce_limit(
            "rows with a callable kernel", self.n, limits.MAX_STORED_GRAM_ROWS, "use a built-in kernel"
        )
        name = "the kernel function's result"
        gram = inputs.validate_matrix(name, self.kernel.compute_block(self.X, self.X))
        return problem_validation.symmetrize_gram(name, gram)

    def gram(self, rows: Any = _ALL_INDICES, columns: Any = _ALL_INDICES) -> FloatArray:
        """Return a block of the Gram matrix, evaluated in float64 with no error bound. Do not modify it.

        Parameters
        ----------
        rows, columns : slice or array of int, optional
            The indices of the block. The default is the entire matrix.
        """
        if self.stored_gram is None:
            return self.kernel.compute_block(self.X[rows], self.X[columns])
        if isinstance(rows, slice) or isinstance(columns, slice):
            return self.stored_gram[rows, columns]
        return self.stored_gram[np.ix_(rows, columns)]

    def compute_gram_diagonal(self) -> FloatArray:
        if self.stored_gram is None:
            return self.kernel.compute_diagonal(self.X)
        return self.stored_gram.diagonal()

    @cached_property
    def data_hash(self) -> str:
        """The SHA-256 of the shape, of X as it is stored, of y and of the weights."""
        digest = hashlib.sha256(repr((self.n, self.d)).encode())
        arrays = [self.X]
        if inputs.is_sparse(self.X):
            arrays = [self.X.indptr, self.X.indices, self.X.data]
        for array in (*arrays, self.y, self.weights):
            digest.update(np.ascontiguousarray(array, dtype="<f8").data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._get_non_data_arguments().items())
        return f"Problem({self.n} rows, {self.d} features, {arguments})"

    @property
    def _is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def _get_non_data_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments other than the data, without the default variant."""
        arguments: dict[str, Any] = {
            "formulation": self.formulation,
            **self.parameters,
            "kernel": self.kernel,
        }
        if self.loss != "linear":
            arguments["loss"] = self.loss
        if self.bias != "free":
            arguments["bias"] = self.bias
        if self.bias_scale != 1:
            arguments["bias_scale"] = self.bias_scale
        return arguments

    def _get_data_arguments(self) -> dict[str, Any]:
        """Return those of the constructor's arguments X, y and weights that this problem needs."""
        data = {"X": self.X}
        if FORMULATIONS[self.formulation].task != "one-class":
            data["y"] = self.labels
        if self._is_weighted:
            data["weights"] = self.weights
        return data

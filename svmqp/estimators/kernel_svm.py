"""The base class of the kernel estimators: the kernel, the support vectors and the decision functions."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.compat.sklearn import FITTED_GAMMA_ATTRIBUTE, build_libsvm_attributes
from svmqp.core.decision_model import DecisionModel
from svmqp.core.gamma import resolve_gamma
from svmqp.core.libsvm_layout import (
    build_kernel_model,
    build_linear_model,
    pack_dual_coef,
    unpack_coef_matrix,
)
from svmqp.core.multiclass import MulticlassSplit, split_multiclass
from svmqp.core.training_data import TrainingData
from svmqp.estimators.base import BaseSVM, count_iterations, validate_sample_weight
from svmqp.estimators.sparse_interface import convert_to_configured_type, convert_to_type_of
from svmqp.estimators.type_aliases import Features, Gamma, KernelArgument, SampleWeight
from svmqp.formats.libsvm_model import get_kernel_type
from svmqp.reference.fitted_model import CANCELLATION_MESSAGE, FittedModel
from svmqp.reference.precise_function import PreciseFunction

_KERNEL_NAMES = (*kernels.LIBSVM_KERNELS, "laplacian")
# The relative difference up to which the weighted gamma="scale" counts as scikit-learn's.
_GAMMA_TOLERANCE = 1e-6


class BaseKernelSVM(BaseSVM):
    """An SVM with LIBSVM's parameters and attributes. A kernel function is fitted as its Gram matrix."""

    kernel: KernelArgument
    degree: int
    gamma: Gamma
    coef0: float
    _has_weighted_gamma: bool = False
    _export_refusal: str | None = None
    _export_warning: str | None = None

    @property
    def coef_(self) -> FloatArray | sparse.csr_array | sparse.csr_matrix:
        """The weight vector w of each decision function, one per row. Only for the linear kernel."""
        check_is_fitted(self)
        if not isinstance(self.kernel_, kernels.Linear):
            raise AttributeError("coef_ is only available when using a linear kernel")
        w = self._unpack_dual_coef().T @ self.support_vectors_
        if self._w_by_function_index:
            w = inputs.to_dense(w)
            w[list(self._w_by_function_index)] = list(self._w_by_function_index.values())
        # The result is read-only, because writing to it would not change the model.
        if inputs.is_sparse(self.support_vectors_):
            w = convert_to_type_of(self.support_vectors_, w).sorted_indices()
            w.data.flags.writeable = False
        else:
            w.flags.writeable = False
        return w

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        kernel_name = getattr(self.kernel, "name", self.kernel)
        tags.input_tags.pairwise = isinstance(kernel_name, str) and kernel_name == "precomputed"
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel_, kernels.Precomputed)

    @property
    def _has_kernel_function(self) -> bool:
        """Whether the model was fitted with a Python function as its kernel."""
        return hasattr(self, "_training_rows")

    def _get_problem_parameters(self) -> dict[str, Any]:
        return {**super()._get_problem_parameters(), "kernel": self.kernel_}

    def _reset_fit(self) -> None:
        super()._reset_fit()
        self._delete_attributes("_training_rows", "_has_weighted_gamma", FITTED_GAMMA_ATTRIBUTE)

    def _prepare_training_data(
        self, X: Features, y: Any, sample_weight: SampleWeight
    ) -> tuple[Matrix, Any, FloatArray]:
        """Discard the previous fit, set `kernel_`, and return the validated X, y and weights."""
        self._reset_fit()
        if callable(self.kernel) and not isinstance(self.kernel, kernels.Kernel):
            rows, y = self._compute_training_gram(X, y)
        else:
            if self._formulation.task == "one-class":
                rows = self._validate_features(X, reset=True)
            else:
                rows, y = self._validate_features_and_targets(X, y)
            self.shape_fit_: tuple[int, ...] = rows.shape
        weights = validate_sample_weight(sample_weight, rows.shape[0])
        self.kernel_: kernels.Kernel = self._resolve_kernel(rows, weights)
        if self._is_precomputed and rows.shape[0] != rows.shape[1]:
            raise InputError(f"X must be a square Gram matrix for this kernel, but has shape {rows.shape}")
        return rows, y, weights

    def _compute_training_gram(self, X: Any, y: Any) -> tuple[FloatArray, Any]:
        """Return the Gram matrix of the kernel function, and the validated y.

        As in scikit-learn, the function receives X unchanged, so X may hold texts or graphs.
        """
        self.shape_fit_ = X.shape if hasattr(X, "shape") else (len(X),)
        row_count = self.shape_fit_[0]
        limits.enforce_limit(
            "rows with a callable kernel", row_count, limits.MAX_STORED_GRAM_ROWS, "use a named kernel"
        )
        self._training_rows = X
        gram = self._call_kernel_function(X)
        if self._formulation.task == "one-class":
            return gram, None
        y = column_or_1d(y, warn=True)
        if len(y) != row_count:
            raise InputError(f"y has {len(y)} entries, but X has {row_count} rows; give one for each row")
        return gram, y

    def _call_kernel_function(self, X: Features) -> FloatArray:
        kernel_function: Any = self.kernel
        kernel_values = inputs.to_dense(kernel_function(X, self._training_rows))
        gram = inputs.validate_matrix("the kernel function's result", kernel_values)
        if gram.shape[1] != self.shape_fit_[0]:
            raise InputError(
                f"the kernel function returned shape {gram.shape}; it must take two matrices and return a "
                f"column for each of the {self.shape_fit_[0]} rows of the second"
            )
        return gram

    def _resolve_kernel(self, X: Matrix, weights: FloatArray) -> kernels.Kernel:
        if isinstance(self.kernel, kernels.Kernel):
            return self.kernel
        if callable(self.kernel):
            return kernels.Precomputed()
        name = inputs.validate_choice("kernel", self.kernel, _KERNEL_NAMES)
        if name in ("linear", "precomputed"):
            return kernels.make_kernel(name)
        gamma = resolve_gamma(self.gamma, X, weights)
        setattr(self, FITTED_GAMMA_ATTRIBUTE, gamma)
        if np.ptp(weights) > 0:
            self._warn_of_weighted_gamma(gamma, sklearn_gamma=resolve_gamma(self.gamma, X))
        return kernels.make_kernel(name, gamma=gamma, coef0=self.coef0, degree=self.degree)

    def _warn_of_weighted_gamma(self, gamma: float, sklearn_gamma: float) -> None:
        if not isinstance(self.gamma, str) or math.isclose(gamma, sklearn_gamma, rel_tol=_GAMMA_TOLERANCE):
            return
        self._has_weighted_gamma = True
        # The text has no numbers, so that Python's default filter shows it once in a cross-validation.
        warnings.warn(
            f"{type(self).__name__}: gamma='scale' takes sample_weight into account, so it differs from "
            "scikit-learn's; for scikit-learn's value give gamma=1 / (X.shape[1] * X.var())",
            UserWarning,
            stacklevel=2,
        )

    def _prepare_prediction_rows(self, X: Features) -> Matrix:
        check_is_fitted(self)
        if self._has_kernel_function:
            return self._call_kernel_function(X)
        return self._validate_features(X, reset=False)

    def _fit_without_classes(self, X: Features, y: Any, sample_weight: SampleWeight) -> FittedModel:
        """Fit a regression or a one-class SVM."""
        training = TrainingData.from_targets(*self._prepare_training_data(X, y, sample_weight))
        return self._fit_split(split_multiclass(training, self._get_problem_parameters()))

    def _fit_split(self, split: MulticlassSplit) -> FittedModel:
        """Solve the subproblems, and set the fitted attributes."""
        model = self._solve_subproblems(split)
        self._store_high_precision_functions(model)
        if self._is_precomputed and model.has_cancellation and self.status_ == "optimal":
            self._warn_convergence(f"the optimum is proved, but {CANCELLATION_MESSAGE}")
        self._store_support_vectors(model)
        self.slacks_: FloatArray = model.build_slacks()
        iteration_counts = count_iterations(model)
        self.n_iter_: int | np.ndarray = (
            iteration_counts if split.training.classes else iteration_counts.item()
        )
        self.fit_status_: int = int(self.status_ == "unproved")
        self.intercept_: FloatArray = model.build_biases()
        return model

    def _store_high_precision_functions(self, model: FittedModel) -> None:
        """Store w or a `PreciseFunction` for each function whose kernel expansion cancels in float64."""
        self._export_refusal = model.export_refusal
        self._export_warning = model.export_warning
        self._precise_functions: dict[int, PreciseFunction] = {}
        self._w_by_function_index: dict[int, FloatArray] = {}
        for index, function in enumerate(model.functions):
            if function.precise_function is not None:
                self._precise_functions[index] = function.precise_function
            if function.w is not None:
                self._w_by_function_index[index] = function.w

    def _store_support_vectors(self, model: FittedModel) -> None:
        support = model.find_support_vectors()
        self.support_: np.ndarray = support.rows.astype(np.int32)
        self.n_support_: np.ndarray = support.class_sizes.astype(np.int32)
        if self._is_precomputed:
            self.support_vectors_: Matrix = np.empty((0, 0))
        else:
            self.support_vectors_ = convert_to_configured_type(model.split.training.X[support.rows])
        self.dual_coef_: Matrix = convert_to_type_of(self.support_vectors_, support.dual_coef)

    def _unpack_dual_coef(self) -> Matrix:
        """Return `dual_coef_` with a row for each support vector and a column for each decision function."""
        dense_dual_coef = inputs.to_dense(self.dual_coef_)
        if len(self.n_support_) > 2:
            return unpack_coef_matrix(dense_dual_coef, self.n_support_)
        if inputs.is_sparse(self.dual_coef_):
            return sparse.csr_array(dense_dual_coef.T)
        return dense_dual_coef.T

    def _evaluate_functions(self, X: Features) -> FloatArray:
        rows = self._prepare_prediction_rows(X)
        values = self._evaluate_expansions(rows) + self.intercept_
        for index, precise_function in self._precise_functions.items():
            values[:, index] = precise_function(inputs.validate_matrix("X", rows))
        return values

    def _evaluate_expansions(self, X: Matrix) -> FloatArray:
        """Return the decision functions without their biases."""
        if len(self.support_) == 0:
            return np.zeros((X.shape[0], len(self.intercept_)))
        if isinstance(self.kernel_, kernels.Linear):
            return inputs.to_dense(X @ self.coef_.T)
        rows = X[:, self.support_] if self._is_precomputed else _canonicalize_sparse(X)
        vectors = _canonicalize_sparse(self.support_vectors_)
        return kernels.evaluate_expansion(self.kernel_, rows, vectors, self._unpack_dual_coef())

    def _validate_libsvm_export(self) -> None:
        if self._has_kernel_function:
            raise InputError(
                "a LIBSVM model cannot hold a kernel function; fit with kernel='precomputed', and give "
                "svm-predict the kernel values"
            )

    def _build_libsvm_model(self) -> DecisionModel:
        formulation = self._formulation.name
        biases = self._get_export_biases()
        labels = self._get_labels()
        if self._export_refusal is not None:
            raise InputError(f"this model cannot be exported: {self._export_refusal}")
        if self._export_warning is not None:
            warnings.warn(f"{type(self).__name__}: {self._export_warning}", UserWarning, stacklevel=3)
        if self._w_by_function_index:
            return build_linear_model(formulation, self.coef_, biases, labels)
        # LIBSVM refers to the rows of a precomputed kernel by serial numbers that start from 1.
        vectors = self.support_ + 1 if self._is_precomputed else self.support_vectors_
        dual_coef = inputs.to_dense(self.dual_coef_)
        return build_kernel_model(
            formulation, self.kernel_, vectors, dual_coef, biases, labels, self.n_support_.tolist()
        )

    def _get_export_biases(self) -> FloatArray:
        """Return the biases with which another tool predicts the same labels as this estimator."""
        return self.intercept_

    def _get_sklearn_name(self) -> str:
        return str(self._formulation.sklearn_name)

    def _build_sklearn_attributes(self) -> dict[str, Any]:
        get_kernel_type(self.kernel_)  # raises for a kernel that scikit-learn lacks
        model = self._build_libsvm_model()
        dense_dual_coef = pack_dual_coef(model)
        vector_count = dense_dual_coef.shape[1]
        vectors = self.support_vectors_ if self._is_precomputed else model.stored_vectors
        dual_coef: Matrix
        if inputs.is_sparse(vectors):
            vectors = convert_to_type_of(self.support_vectors_, _canonicalize_sparse(vectors))
            # scikit-learn reads the stored entries of a sparse `dual_coef_` as a dense block, zeros included.
            dual_coef = convert_to_type_of(vectors, np.ones_like(dense_dual_coef))
            dual_coef.data = dense_dual_coef.flatten()
        else:
            vectors = np.array(vectors, order="C")
            dual_coef = np.array(dense_dual_coef, order="C")
        private_attributes = build_libsvm_attributes(
            dual_coef=dual_coef,
            intercept=model.biases,
            support_counts=model.class_sizes if model.labels else [vector_count, vector_count],
            is_binary=len(model.labels) == 2,
            gamma=getattr(self.kernel_, "gamma", 0.0),
            iteration_counts=self.n_iter_,
            training_rows=getattr(self, "_training_rows", None),
        )
        return {
            **self._get_sklearn_kernel_parameters(),
            **private_attributes,
            # An exported w is not a training row, so its index is only a placeholder.
            "support_": np.arange(vector_count, dtype=np.int32)
            if self._w_by_function_index
            else self.support_.copy(),
            "support_vectors_": vectors,
            "dual_coef_": dual_coef,
            "intercept_": model.biases.copy(),
            "shape_fit_": self.shape_fit_,
            "fit_status_": self.fit_status_,
        }

    def _get_sklearn_kernel_parameters(self) -> dict[str, Any]:
        """Return the arguments of scikit-learn's constructor that select the fitted kernel."""
        if self._has_kernel_function:
            return {"kernel": self.kernel}
        parameters = {name: getattr(self.kernel_, name) for name in self.kernel_.parameters}
        if not (isinstance(self.kernel, kernels.Kernel) or self._has_weighted_gamma):
            # The user's gamma, such as "scale", stays; its value is in a private attribute.
            parameters.pop("gamma", None)
        return {**parameters, "kernel": self.kernel_.name}


def _canonicalize_sparse(X: Matrix) -> Matrix:
    """Return a sparse X as the canonical CSR array that the kernels require, and any other X unchanged."""
    if inputs.is_sparse(X) and X.shape[0] > 0:
        return inputs.validate_matrix("X", X)
    return X

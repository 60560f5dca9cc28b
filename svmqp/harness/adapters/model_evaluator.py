"""The conversion of a fitted model to a `SolverResult`: its coefficients, if any, and its predictions."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, Solution, Status
from svmqp.core.formulations import get_formulation
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import ModelFault, ResultKind, SolverPredictions, SolverResult
from svmqp.harness.signs import (
    SignConvention,
    convert_labels_to_signs,
    detect_sign_convention,
    negate_solution,
)
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.models.loading import load_and_bind
from svmqp.render.messages import harness as messages

type Predictor = Callable[[Matrix], Any]


class ModelEvaluator:
    """Calls the prediction methods of a solver's model, and collects the model's faults.

    Parameters
    ----------
    problem, fit_options
        The call in which the model was fitted.
    predict_values : callable, optional
        Returns f for each row, with f > 0 for the larger label as far as the adapter knows.
    predict_labels : callable, optional
        Returns the label of each row.
    """

    def __init__(
        self,
        problem: Problem,
        fit_options: FitOptions,
        *,
        predict_values: Predictor | None = None,
        predict_labels: Predictor | None = None,
    ) -> None:
        self.problem = problem
        self.fit_options = fit_options
        self._predict_values = predict_values
        self._predict_labels = predict_labels
        self._fault_messages: dict[str, str] = {}

    @classmethod
    def from_object(cls, model: Any, problem: Problem, fit_options: FitOptions) -> Self | None:
        """Wrap `model` if it has `decision_function` or `predict`, or is callable. Otherwise return None."""
        if isinstance(model, Solution) or hasattr(model, "solution"):
            return None  # an answer, which has a `decision_function` too
        predict_values = getattr(model, "decision_function", None)
        predict_labels = getattr(model, "predict", None)
        if predict_values is None and predict_labels is None:
            if not callable(model):
                return None
            return cls(problem, fit_options, predict_values=model)
        if problem.is_regression:
            return cls(problem, fit_options, predict_values=predict_labels or predict_values)
        return cls(problem, fit_options, predict_values=predict_values, predict_labels=predict_labels)

    @property
    def can_predict(self) -> bool:
        return self._predict_values is not None or self._predict_labels is not None

    def record_fault(self, topic: str, message: str) -> None:
        """Record a fault, unless there is one with this topic already."""
        self._fault_messages.setdefault(topic, message)

    def bind_coefficients(
        self,
        model: Any,
        *,
        tol: float | None = None,
        sample_weight: FloatArray | None = None,
        class_weight: dict[Any, float] | None = None,
    ) -> BoundModel:
        """Read a model that `verify_model` accepts, as an answer to the problem that the solver was given."""
        problem = self.problem
        y = get_fit_targets(problem, self.fit_options)
        parameters: dict[str, Any] = problem.parameters
        options = ProblemOptions(tol=tol, class_weight=class_weight, **parameters)
        return load_and_bind(model, problem.X, y, sample_weight, options)

    def build_result(self, solution: Solution | None, tolerance: SolverTolerance) -> SolverResult:
        """Return `solution` and the predictions. If `solution` is None, decision values are the answer."""
        if self.fit_options.classes is not None:
            return self._build_multiclass_result((), tolerance)
        return self._build_binary_result(solution, tolerance)

    def build_bound_result(
        self, model: BoundModel, promise: Promise | None = None, **solution_fields: Any
    ) -> SolverResult:
        """Return the result for a model from `bind_coefficients`.

        `promise` and `solution_fields` hold what the adapter knows and the model's reader does not. They
        replace the promise and those fields of the `Solution` in each of the model's subproblems.
        """
        for result in model.binding_checks:
            if result.status == Status.FAIL:
                self.record_fault("attributes", messages.format_binding_failure(result))
        parts = []
        for part in model.parts:
            if part.foreign_class_rows:
                message = messages.format_foreign_support_vector(part.name, part.foreign_class_rows[0])
                self.record_fault("support", message)
            tolerance = part.tolerance.replace(promise=promise or part.tolerance.promise)
            parts.append(part.replace(solution=part.solution.replace(**solution_fields), tolerance=tolerance))
        if self.fit_options.classes is not None:
            return self._build_multiclass_result(tuple(parts), parts[0].tolerance)
        return self._build_binary_result(parts[0].solution, parts[0].tolerance)

    def build_unreadable_result(self, error: Exception) -> SolverResult:
        """Return the result for a model whose attributes raised `error` when they were read."""
        # If the model cannot predict either, that fault matters more, so it is recorded first.
        if self._predict_labels is not None:
            self._compute_labels(self.problem.X)
        else:
            self._compute_values(self.problem.X)
        self.record_fault("attributes", messages.format_unreadable_attributes(error))
        return SolverResult(
            ResultKind.MALFORMED, self._fault_messages["attributes"], faults=self._get_faults()
        )

    def _build_multiclass_result(
        self, parts: tuple[SubproblemSolution, ...], tolerance: SolverTolerance
    ) -> SolverResult:
        predictions = SolverPredictions(
            labels=self._compute_classes(self.problem.X),
            point_labels=self._compute_classes(self.fit_options.get_points(self.problem)),
        )
        return SolverResult(
            ResultKind.ANSWER,
            tolerance=tolerance,
            predictions=predictions,
            parts=parts,
            faults=self._get_faults(),
        )

    def _build_binary_result(self, solution: Solution | None, tolerance: SolverTolerance) -> SolverResult:
        problem = self.problem
        points = self.fit_options.get_points(problem)
        labels = self._compute_signs(problem.X)
        point_labels = self._compute_signs(points)
        values = self._compute_values(problem.X)
        single_row_value = self._compute_values(problem.X[:1])
        point_values = self._compute_values(points)

        has_coefficients = solution is not None
        if solution is None and values is not None:
            solution = Solution(values=values)
        sign_convention = SignConvention()
        if solution is not None:
            sign_convention = detect_sign_convention(problem, solution, values, labels)
        conventions = []
        if solution is not None and sign_convention.negates_solution:
            solution = negate_solution(solution)
            if has_coefficients:
                conventions.append(messages.format_negated_coefficients())
        if sign_convention.negates_values:
            values = _negate_optional(values)
            single_row_value = _negate_optional(single_row_value)
            point_values = _negate_optional(point_values)
            conventions.append(messages.format_negated_values())
        if solution is not None:
            solution = solution.replace(values=values)
        return SolverResult(
            ResultKind.ANSWER,
            solution=solution,
            tolerance=tolerance,
            predictions=SolverPredictions(labels, point_values, point_labels, single_row_value),
            faults=self._get_faults(),
            conventions=tuple(conventions),
        )

    def _get_faults(self) -> tuple[ModelFault, ...]:
        return tuple(ModelFault(topic, message) for topic, message in self._fault_messages.items())

    def _compute_values(self, X: Matrix | None) -> FloatArray | None:
        return self._call_predictor(self._predict_values, X, dtype=float)

    def _compute_labels(self, X: Matrix | None) -> np.ndarray | None:
        return self._call_predictor(self._predict_labels, X, dtype=None)

    def _compute_signs(self, X: Matrix | None) -> FloatArray | None:
        labels = self._compute_labels(X)
        if labels is None:
            return None
        return convert_labels_to_signs(labels, self.problem)

    def _compute_classes(self, X: Matrix | None) -> FloatArray | None:
        """Return the predicted classes as floats, with NaN for a label that is not a number."""
        labels = self._compute_labels(X)
        if labels is None:
            return None
        classes = [label if isinstance(label, int | float) else np.nan for label in labels.tolist()]
        return np.array(classes, dtype=float)

    def _call_predictor(
        self, predictor: Predictor | None, X: Matrix | None, dtype: type | None
    ) -> np.ndarray | None:
        """Return one output for each row of X. If the model fails, record a fault and return None."""
        if predictor is None or X is None:
            return None
        try:
            output = np.asarray(predictor(copy_for_library(X)), dtype=dtype)
        except Exception as error:  # the solver's code can raise anything
            self.record_fault("cannot-predict", messages.format_prediction_error(error))
            return None
        if output.size != X.shape[0]:
            self.record_fault(
                "cannot-predict", messages.format_wrong_prediction_count(output.size, X.shape[0])
            )
            return None
        return output.reshape(-1)


def get_fit_targets(problem: Problem, fit_options: FitOptions) -> np.ndarray | None:
    """Return the y of `fit(X, y)`, which is None for one-class."""
    if get_formulation(problem).task == "one-class":
        return None
    return fit_options.get_labels(problem)


def copy_for_library(array: Matrix) -> Matrix:
    """Return a writable copy that every library accepts: an ndarray, or a csr_matrix with 32-bit indices."""
    if isinstance(array, np.ndarray):
        return np.array(array)
    from scipy import sparse

    csr_arrays = (np.array(array.data), array.indices.astype(np.int32), array.indptr.astype(np.int32))
    return sparse.csr_matrix(csr_arrays, shape=array.shape)


def _negate_optional(values: FloatArray | None) -> FloatArray | None:
    if values is None:
        return None
    return -values

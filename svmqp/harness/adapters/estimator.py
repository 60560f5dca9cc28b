"""The adapter of an estimator in scikit-learn's style."""

import contextlib
import pickle
import warnings
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.harness.adapters.estimator_template import EstimatorTemplate
from svmqp.harness.adapters.model_evaluator import ModelEvaluator, copy_for_library, get_fit_targets
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.pickling import dump_pickle
from svmqp.harness.results import RefusalError, SolverResult
from svmqp.models.readers.generic_estimator import read_generic_estimator
from svmqp.render.messages.harness import format_wrong_support

# The parameters of the fit that precedes a refit or a warm start, as multiples of the problem's values.
# The larger C leaves multipliers outside the problem's box.
_PREVIOUS_FIT_FACTORS = {"C": 4.0, "nu": 0.5, "epsilon": 0.5, "gamma": 0.5}


class EstimatorAdapter:
    """Fits a new copy of an estimator to each problem, and reads its attributes and predictions."""

    def __init__(self, estimator: Any) -> None:
        self._template = EstimatorTemplate(estimator)
        self.capabilities = self._template.infer_capabilities()

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        class_weight, sample_weight = self._split_weights(problem, fit_options)
        with warnings.catch_warnings(action="ignore"):
            estimator = self._template.create_estimator(problem, class_weight, fit_options.seed)
            estimator = _run_life_cycle(estimator, problem, fit_options, sample_weight)
            evaluator = ModelEvaluator.from_object(estimator, problem, fit_options)
            if evaluator is None:
                evaluator = ModelEvaluator(problem, fit_options)
            try:
                if self._template.is_known_type:
                    return self._read_known_estimator(estimator, evaluator, class_weight, sample_weight)
                return self._read_generic_estimator(estimator, evaluator)
            except (InputError, AttributeError, IndexError) as error:
                return evaluator.build_unreadable_result(error)

    def _split_weights(
        self, problem: Problem, fit_options: FitOptions
    ) -> tuple[dict[Any, float] | None, FloatArray | None]:
        """Return the estimator's `class_weight` and `sample_weight`. Each is None where it is not needed."""
        features = self.capabilities.features
        class_weight = None
        sample_weight = problem.weights
        if "class-weights" in features and (fit_options.class_weights or "weights" not in features):
            class_weight, sample_weight = fit_options.split_weights(problem)
        if (sample_weight == 1).all():
            return class_weight, None
        return class_weight, sample_weight

    def _read_known_estimator(
        self,
        estimator: Any,
        evaluator: ModelEvaluator,
        class_weight: dict[Any, float] | None,
        sample_weight: FloatArray | None,
    ) -> SolverResult:
        # The parameters are passed again, because `fit` may have changed the estimator's copies of them.
        model = evaluator.bind_coefficients(
            estimator, tol=self.capabilities.tol, sample_weight=sample_weight, class_weight=class_weight
        )
        kernel_name = evaluator.problem.kernel.name
        if evaluator.fit_options.classes is not None or kernel_name == "precomputed":
            # Skip the check of `support_`: its fault would mask the prediction errors that it causes.
            return evaluator.build_bound_result(model)
        reported_rows = np.asarray(getattr(estimator, "support_", model.support_rows), dtype=int)
        if not np.array_equal(reported_rows, model.support_rows):
            message = format_wrong_support(reported_rows.tolist(), model.support_rows.tolist())
            evaluator.record_fault("support", message)
        if kernel_name == "linear" and hasattr(estimator, "support_") and hasattr(estimator, "coef_"):
            # The estimator has both multipliers and w, so w is verified against the multipliers.
            return evaluator.build_bound_result(model, w=estimator.coef_)
        return evaluator.build_bound_result(model)

    def _read_generic_estimator(self, estimator: Any, evaluator: ModelEvaluator) -> SolverResult:
        tolerance = self.capabilities.tolerance
        answer = read_generic_estimator(estimator, evaluator.problem, tolerance.output_roundoff)
        if answer is not None:
            return evaluator.build_result(answer.solution, tolerance)
        if not evaluator.can_predict:
            raise InputError("it has no decision_function, no predict, and no coefficients with intercept_")
        return evaluator.build_result(None, tolerance)


def _run_life_cycle(
    estimator: Any, problem: Problem, fit_options: FitOptions, sample_weight: FloatArray | None
) -> Any:
    """Return `estimator` fitted, with the preceding or following step that `life_cycle` names."""
    y = get_fit_targets(problem, fit_options)
    life_cycle = fit_options.life_cycle
    if life_cycle in ("refit", "warm-start"):
        _fit_previous_problem(estimator, problem, y, is_warm_start=life_cycle == "warm-start")
    try:
        _fit_estimator(estimator, problem.X, y, sample_weight)
    except (ValueError, NotImplementedError) as error:
        raise RefusalError(f"{type(error).__name__}: {error}") from None
    if life_cycle == "pickle":
        return pickle.loads(dump_pickle(estimator))
    return estimator


def _fit_estimator(
    estimator: Any, X: Matrix, y: np.ndarray | None, sample_weight: FloatArray | None = None
) -> None:
    arguments = [copy_for_library(array) for array in (X, y) if array is not None]
    if sample_weight is None:
        estimator.fit(*arguments)
    else:
        estimator.fit(*arguments, sample_weight=copy_for_library(sample_weight))


def _fit_previous_problem(
    estimator: Any, problem: Problem, y: np.ndarray | None, *, is_warm_start: bool
) -> None:
    """Fit `estimator` to another problem and predict with it, so that any state that it keeps is wrong.

    Before a warm start, the previous problem has the same rows and different parameters. Before a refit, it
    has different data too.
    """
    original_parameters = {}
    if is_warm_start or hasattr(estimator, "set_params"):
        problem_parameters = problem.parameters | problem.kernel.to_dict()
        original_parameters = {
            name: problem_parameters[name]
            for name in _PREVIOUS_FIT_FACTORS
            if name in problem_parameters and hasattr(estimator, name)
        }
    for name, value in original_parameters.items():
        setattr(estimator, name, value * _PREVIOUS_FIT_FACTORS[name])
    X = problem.X
    if is_warm_start:
        estimator.warm_start = True
    else:
        X, y = _perturb_data(problem, y)
    # The previous problem is not under test, and may have no solution.
    with contextlib.suppress(Exception):
        _fit_estimator(estimator, X, y)
        predict = getattr(estimator, "predict", None) or estimator.decision_function
        predict(copy_for_library(X))
    for name, value in original_parameters.items():
        setattr(estimator, name, value)


def _perturb_data(problem: Problem, y: np.ndarray | None) -> tuple[Matrix, np.ndarray | None]:
    """Return X halved and y shifted by one row.

    If `problem.n` is even the shape is unchanged, which exposes a cache keyed by shape. Else row 0 repeats.
    """
    rows = np.arange(problem.n + problem.n % 2) % problem.n
    X = problem.select_rows(rows).X / 2
    if y is None:
        return X, None
    return X, np.roll(y[rows], 1)

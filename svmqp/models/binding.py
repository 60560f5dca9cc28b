"""`bind_model`: from a `DecisionModel`, its training data and the caller's options to a `BoundModel`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Status
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool, renumber_classes
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.promise import FLOAT32_ROUNDOFF
from svmqp.core.results.base import CheckResult
from svmqp.core.results.binding import FailureHint, KernelMismatch, ModelFileSummary
from svmqp.core.training_data import TrainingData
from svmqp.formats.coefficients import StoredAnswer
from svmqp.formats.models.export import ExportedModel
from svmqp.models.alignment import Alignment, align_model
from svmqp.models.bound_model import BoundModel, LazySubproblems, ReversedCalibrator, SubproblemSolution
from svmqp.models.file_runners import build_file_runner
from svmqp.models.missing_parameters import require_parameters
from svmqp.models.row_sets import RowSet
from svmqp.models.subproblems import SubproblemBuilder, get_function_sign
from svmqp.models.tolerances import resolve_tolerance
from svmqp.verification import verify_solution

type ValuePredictor = Callable[[RowSet], FloatArray]


def bind_model(
    model: DecisionModel,
    training: TrainingData,
    options: ProblemOptions,
    name: str = "",
    predict_values: ValuePredictor | None = None,
    value_scale: float = 1.0,
) -> BoundModel:
    """Return the binary problems that `model` claims to solve, with its solution of each.

    Parameters
    ----------
    model : DecisionModel
        The result of any reader.
    training : TrainingData
        The data as the model's tool received it, validated for the task of the resolved formulation.
    options : ProblemOptions
        They override what the model records, and must supply what it omits.
    name : str
        The model's name in reports and error messages.
    predict_values : callable, optional
        Returns an estimator's own decision values at a `RowSet`, with one column
        for each of `model.functions`. By default they are computed from the stored vectors.
    value_scale : float
        The factor that turns those values into the f of the model's problem.

    Raises
    ------
    InputError
        If a parameter is missing, or the model cannot have been trained on `training`.
    """
    if isinstance(model, StoredAnswer):
        options = _apply_answer_defaults(options, model)
    options = options.with_numeric_gamma(training.X)
    parameters, kernel_mismatch = _resolve_parameters(model, options, has_targets=training.y is not None)
    alignment = align_model(model, training)
    model = alignment.model
    builder = SubproblemBuilder(
        training=alignment.training,
        parameters=parameters,
        class_weights=_resolve_class_weights(alignment, options),
        tolerance=resolve_tolerance(alignment, parameters, options),
        matches=alignment.matches,
        solution=model.solution if isinstance(model, StoredAnswer) else None,
    )
    all_functions = renumber_classes(model.functions, alignment.class_index_by_model_label)
    function_indices = builder.find_verifiable_functions(all_functions)
    functions = [all_functions[index] for index in function_indices]
    if model.tool is not Tool.ESTIMATOR:
        require_parameters(name, model.omitted_parameters, builder, functions)
    if model.tool is Tool.OPENCV and isinstance(parameters["kernel"], kernels.Sigmoid):
        _reject_negated_sigmoid(builder.build_subproblem(functions[0]))

    if predict_values is None and alignment.matches is not None and kernel_mismatch is None:
        predict_values = alignment.compute_stored_values
    signs = np.array([get_function_sign(function) for function in functions])
    select_part_values = partial(_select_values, function_indices, signs * value_scale)
    if predict_values is not None:
        predict_values = partial(_predict_part_values, predict_values, select_part_values)
    binding_checks = (kernel_mismatch, _summarize_model_file(alignment, builder, options))
    return BoundModel(
        name=name,
        scheme=builder.get_scheme(all_functions),
        parts=_build_parts(builder, functions),
        training=alignment.training,
        support_rows=alignment.support_rows,
        tie_order=alignment.class_index_by_model_label,
        predict_values=predict_values,
        select_part_values=select_part_values,
        reversed_calibrators=_find_reversed_sigmoids(model, function_indices, functions),
        runner=build_file_runner(alignment) if model.tool.is_model_format else None,
        is_file=model.tool is not Tool.ESTIMATOR,
        binding_checks=tuple(check for check in binding_checks if check is not None),
        failure_hints=_list_failure_hints(alignment, builder, options),
        tool_limitation=model.tool_limitation,
    )


def _apply_answer_defaults(options: ProblemOptions, answer: StoredAnswer) -> ProblemOptions:
    """Fill the options from the problem that a solution file records. An answer with w is linear."""
    options = options.with_defaults(answer.parameters)
    if answer.solution.w is not None and options.kernel is None:
        return options.replace(kernel=kernels.Linear())
    return options


def _resolve_parameters(
    model: DecisionModel, options: ProblemOptions, has_targets: bool
) -> tuple[dict[str, Any], KernelMismatch | None]:
    """Return the keyword arguments of `Problem`, and a failure if its kernel is not the model's.

    A model uses its kernel in every prediction, so another kernel is a failure by itself.
    """
    formulation = options.resolve_formulation(model.parameters.get("formulation"), model.task, has_targets)
    if isinstance(model, StoredAnswer):
        # Coefficients are evaluated with whichever kernel the problem has.
        return options.merge_parameters(formulation, {}), None
    parameters = options.merge_parameters(formulation, model.parameters)
    model_kernel = model.parameters["kernel"]
    kernel_roundoff = model.tolerance.promise.kernel_roundoff
    if not _are_kernels_close(model_kernel, parameters["kernel"], max(kernel_roundoff, 2 * FLOAT32_ROUNDOFF)):
        return parameters, KernelMismatch(model_kernel=model_kernel, problem_kernel=parameters["kernel"])
    if not kernel_roundoff:
        # The model has the exact parameters. If its file rounded them, the caller's may be more precise.
        parameters["kernel"] = model_kernel
    return parameters, None


def _are_kernels_close(first: kernels.Kernel, second: kernels.Kernel, relative_tolerance: float) -> bool:
    first_fields = first.to_dict()
    second_fields = second.to_dict()
    if first_fields.keys() != second_fields.keys():
        return False
    for key, value in first_fields.items():
        if isinstance(value, float):
            if not math.isclose(value, second_fields[key], rel_tol=relative_tolerance):
                return False
        elif value != second_fields[key]:
            return False
    return True


def _resolve_class_weights(alignment: Alignment, options: ProblemOptions) -> FloatArray | None:
    """Return the weight of each class of the training data: from the options, or else the model's."""
    model = alignment.model
    if options.class_weight is not None or model.class_weights is None:
        return alignment.training.compute_class_weights(options.class_weight, model.balances_by_sample_weight)
    class_weights = inputs.validate_vector("the model's class weights", model.class_weights)
    return class_weights[np.argsort(alignment.class_index_by_model_label)]


def _build_parts(builder: SubproblemBuilder, functions: Sequence[DecisionFunction]) -> LazySubproblems:
    if builder.solution is None:
        return LazySubproblems([partial(builder.build_subproblem, function) for function in functions])
    # Building it now reports coefficients of the wrong length as an error of this model.
    part = builder.build_subproblem(functions[0])
    return LazySubproblems([lambda: part])


def _select_values(function_indices: list[int], factors: np.ndarray, values: FloatArray) -> FloatArray:
    """Return a tool's decision values with the columns, the signs and the units of the subproblems."""
    return values[:, function_indices] * factors


def _predict_part_values(
    predict_values: ValuePredictor, select_part_values: Callable[[FloatArray], FloatArray], row_set: RowSet
) -> FloatArray:
    return select_part_values(predict_values(row_set))


def _find_reversed_sigmoids(
    model: DecisionModel, function_indices: list[int], functions: Sequence[DecisionFunction]
) -> tuple[ReversedCalibrator, ...]:
    """Return the sigmoids with A > 0 among those of `functions`, which have `function_indices` in `model`."""
    if model.sigmoids is None:
        return ()
    return tuple(
        ReversedCalibrator(key=object(), pair=(function.positive, function.negative))
        for index, function in zip(function_indices, functions, strict=True)
        if model.sigmoids[index, 0] > 0
    )


def _reject_negated_sigmoid(part: SubproblemSolution) -> None:
    """Raise InputError if `part` solves the problem with −tanh, which OpenCV computed until early 2019.

    OpenCV's files do not record its version.
    """
    if verify_solution(part.problem, part.solution, part.tolerance, diagnose=False).status != Status.FAIL:
        return
    negated_problem = part.problem.replace(X=-part.problem.gram(), kernel=kernels.Precomputed())
    if verify_solution(negated_problem, part.solution, part.tolerance, diagnose=False).status != Status.FAIL:
        raise InputError(
            "this model fits the kernel −tanh, which OpenCV computed for its sigmoid until early 2019; "
            "svmqp cannot verify it, and later versions of OpenCV predict wrongly with it, so train it again"
        )


def _summarize_model_file(
    alignment: Alignment, builder: SubproblemBuilder, options: ProblemOptions
) -> CheckResult | None:
    tool = alignment.model.tool
    if not tool.is_model_format:
        return None
    tool_name = tool.value
    uses_default_tol = options.tol is None and not tool.records_training_options
    if isinstance(alignment.model, ExportedModel):
        tool_name = alignment.model.tool_name or tool_name
        uses_default_tol &= alignment.model.recorded_options.tol is None
    default_tol = builder.tolerance.tol if uses_default_tol else None
    if alignment.matches is None:
        return ModelFileSummary(tool=tool_name, default_tol=default_tol)
    return ModelFileSummary(
        tool=tool_name,
        support_vector_count=alignment.matches.vector_count,
        match_error=alignment.matches.match_error,
        default_tol=default_tol,
    )


def _list_failure_hints(
    alignment: Alignment, builder: SubproblemBuilder, options: ProblemOptions
) -> tuple[FailureHint, ...]:
    model = alignment.model
    if model.tool is Tool.COEFFICIENTS:
        return ()
    hints = []
    class_weights = builder.class_weights
    if model.ignores_class_weights and class_weights is not None and np.ptp(class_weights) > 0:
        hints.append(FailureHint.IGNORED_CLASS_WEIGHTS)
    if model.labels and options.class_weight is None and not model.tool.records_training_options:
        hints.append(FailureHint.NO_CLASS_WEIGHTS)
    # The rows of an estimator with a precomputed kernel are only indices, which any Gram matrix matches.
    if alignment.matches is None or (model.tool is Tool.ESTIMATOR and model.is_precomputed):
        hints.append(FailureHint.NO_STORED_ROWS)
    return tuple(hints)

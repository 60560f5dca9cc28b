"""`compare`: which of several models is right, by how much the others miss, and why right ones differ."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmqp.base import limits
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.file_log import log_file_reads
from svmqp.comparison.model_pairs import ComparedModel, explain_model_difference
from svmqp.core import Problem, Report
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.comparison import ObjectiveBracket
from svmqp.core.results.model_metrics import ModelMetrics
from svmqp.core.results.verification import VerificationMetrics
from svmqp.formats import Dataset
from svmqp.formats.models.onnx_session import GraphTimeoutError
from svmqp.models.bound_verification import VerificationOptions, verify_bound_model
from svmqp.models.evidence import add_evidence, add_file_hashes, list_named_files
from svmqp.models.loading import LoadedModel, load_and_bind
from svmqp.render.comparison_report import build_compare_report
from svmqp.render.onnx_report import build_graph_timeout_report
from svmqp.verification.thresholds import DEFAULT_TIME_LIMIT, DEFAULT_WITHIN

_MAX_MODEL_COUNT = 32


@log_file_reads()
def compare(
    data: Any,
    *models: Any,
    names: Sequence[str] | None = None,
    sample_weight: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    within: float = DEFAULT_WITHIN,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    scale: Any = None,
    labels: Mapping[Any, Any] | None = None,
    trust_pickle: bool = False,
    diagnose: bool = True,
    **options: Any,
) -> Report:
    """Verify several models on one data set: `compare(X, y, a, b)`, or `compare(problem, a, b)`.

    Parameters
    ----------
    data : array-like, sparse matrix, Problem or path
        The training rows, which must be followed by y (None for one-class models); or a Problem or the path
        of a data file, which supply y.
    *models
        From 2 to 32 models, in any form that `verify_model` accepts. They may also be given as one list, or
        as one mapping from names to models.
    names : sequence of str, optional
        A name for each model. By default, the name of its file or its class.
    sample_weight, X_test, y_test, within, scale, labels, trust_pickle, diagnose
        As in `verify_model`. They apply to every model.
    time_limit : float or None
        The seconds allowed for all the models together. None means no limit.
    **options
        The arguments of `verify_model` that describe the problem and the solver, such as `C` and `tol`.

    Returns
    -------
    Report
        It passes if every model passes. Its `parts` are the models' reports, and it has a finding
        "difference" for each pair of models.
    """
    verification_options = VerificationOptions.from_arguments(within, time_limit, diagnose)
    deadline = Deadline(verification_options.time_limit)
    y, model_arguments = _split_targets_from_models(data, models)
    if isinstance(model_arguments, Mapping):
        names = names or list(model_arguments)
        model_arguments = list(model_arguments.values())
    _validate_model_count(len(model_arguments), names)
    problem_options = ProblemOptions.from_mapping(options)

    bound_models = []
    for index, model in enumerate(model_arguments):
        try:
            bound_model = load_and_bind(
                model,
                data,
                y,
                sample_weight,
                problem_options,
                X_test=X_test,
                y_test=y_test,
                scale=scale,
                labels=labels,
                deadline=deadline,
                trust_pickle=trust_pickle,
            )
        except GraphTimeoutError:
            return build_graph_timeout_report("compare", verification_options.time_limit)
        except InputError as error:
            raise InputError(f"{_describe_model_argument(model, index)}: {error}") from None
        bound_models.append(bound_model)

    unique_names = _make_names_unique(names or [model.name for model in bound_models])
    compared_models = [
        ComparedModel(name, model, verify_bound_model(model, verification_options, deadline))
        for name, model in zip(unique_names, bound_models, strict=True)
    ]
    named_files = list_named_files(model_arguments, scale, data=data, test=X_test)
    return add_file_hashes(_build_report(compared_models), named_files)


def _split_targets_from_models(data: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """Return y, or None if it was not given, and the models as a sequence or as a mapping from names."""
    y = None
    if not arguments or _is_targets_argument(arguments):
        y = next(iter(arguments), None)
        arguments = arguments[1:]
    elif not isinstance(data, Problem | Dataset | str | os.PathLike):
        raise InputError("compare takes X, y and then the models; for one-class models pass None as y")
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple | Mapping):
        return y, arguments[0]
    return y, arguments


def _is_targets_argument(arguments: tuple[Any, ...]) -> bool:
    """Return whether the first of `arguments` is y, and not a model or the list of models."""
    first = arguments[0]
    if first is None or hasattr(first, "__array__"):
        return True
    # A list of scalars is y. The first item of an answer (w, b) is a vector.
    return isinstance(first, list | tuple) and len(arguments) > 1 and not any(map(np.ndim, first[:1]))


def _validate_model_count(model_count: int, names: Sequence[str] | None) -> None:
    if model_count < 2:
        raise InputError(f"compare needs two models or more, not {model_count}; for one, use verify_model")
    limits.enforce_limit("models to compare", model_count, _MAX_MODEL_COUNT)
    if names is not None and len(names) != model_count:
        raise InputError(f"names has {len(names)} entries for {model_count} models; give one for each")


def _describe_model_argument(model: Any, index: int) -> str:
    if isinstance(model, LoadedModel):
        return model.name
    if isinstance(model, str | os.PathLike):
        return os.path.basename(model)
    return f"model {index}"


def _make_names_unique(names: Sequence[Any]) -> list[str]:
    """Append the model's index to each name that occurs more than once."""
    texts = [str(name) for name in names]
    name_counts = Counter(texts)
    return [f"{text} #{index}" if name_counts[text] > 1 else text for index, text in enumerate(texts)]


def _build_report(models: Sequence[ComparedModel]) -> Report:
    differences = [explain_model_difference(*pair) for pair in itertools.combinations(models, 2)]
    bracket = None
    best_model_name = None
    plotted_problem = None
    plotted_solutions = {}
    # Objectives and plots can be compared only on one problem.
    if all(difference.is_same_problem for difference in differences):
        bracket = _intersect_brackets([model.verification.metrics for model in models])
        best_model_name = _select_best_model_name(models)
        if models[0].model.scheme == "single":
            plotted_problem = models[0].model.parts[0].problem
            plotted_solutions = {model.name: model.model.parts[0].solution for model in models}
    return build_compare_report(
        [
            replace(add_evidence(model.verification.report, model.model), subject=model.name)
            for model in models
        ],
        differences,
        bracket=bracket,
        best_model_name=best_model_name,
        plotted_problem=plotted_problem,
        plotted_solutions=plotted_solutions,
    )


def _intersect_brackets(model_metrics: Sequence[ModelMetrics]) -> ObjectiveBracket:
    """Return the intersection of the models' brackets. Each is proved, so their intersection is too."""
    # A model of several subproblems has no single objective.
    single_metrics = [metrics for metrics in model_metrics if isinstance(metrics, VerificationMetrics)]
    if not single_metrics:
        return ObjectiveBracket(None, None, None)
    bounds = [
        (metrics.lower, metrics.upper, metrics.optimum_status)
        for metrics in single_metrics
        if metrics.lower is not None and metrics.upper is not None
    ]
    if not bounds:
        return ObjectiveBracket(None, None, single_metrics[0].optimum_status)
    lower_bounds, upper_bounds, statuses = zip(*bounds, strict=True)
    tightest_index = np.subtract(upper_bounds, lower_bounds).argmin()
    return ObjectiveBracket(max(lower_bounds), min(upper_bounds), statuses[tightest_index])


def _select_best_model_name(models: Sequence[ComparedModel]) -> str | None:
    """Return the name of the passing model with the lowest objective, summed over its subproblems."""
    passed_models = [model for model in models if model.has_passed]
    if not passed_models:
        return None
    return min(passed_models, key=_compute_total_objective).name


def _compute_total_objective(model: ComparedModel) -> float:
    total = 0.0
    for metrics in model.verification.part_metrics or (model.verification.metrics,):
        if not isinstance(metrics, VerificationMetrics) or metrics.answer is None:
            return math.inf
        total += metrics.answer.objective
    return total

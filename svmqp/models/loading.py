"""From the arguments of `verify_model` to a `BoundModel`: read the model, read the data, and bind them."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.base.file_log import log_file_reads
from svmqp.core import Problem
from svmqp.core.answers import is_answer
from svmqp.core.decision_model import DecisionModel
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.problem_options import ProblemOptions
from svmqp.core.results.coverage import NotChecked
from svmqp.formats import Dataset
from svmqp.formats.coefficients import StoredAnswer
from svmqp.formats.dataset import FrameSchema
from svmqp.formats.files import FilePath
from svmqp.formats.models import read_model
from svmqp.formats.models.export import ExportedModel
from svmqp.formats.models.onnx import OnnxModel
from svmqp.models.binding import bind_model
from svmqp.models.bound_model import BoundModel, ModelSource
from svmqp.models.data_loading import load_data
from svmqp.models.exports.binding import apply_recorded_preprocessing, bind_export
from svmqp.models.file_runners import attach_runtime
from svmqp.models.input_schema import build_estimator_schema, build_export_schema, build_graph_schema
from svmqp.models.onnx.binding import prepare_graph
from svmqp.models.onnx.coverage import has_unconfirmed_cells
from svmqp.models.raw_data import RawData
from svmqp.models.readers.answers import read_answer_object
from svmqp.models.readers.estimator_types import get_estimator_task
from svmqp.models.readers.native_objects import read_native_object
from svmqp.models.saved_estimators import SavedEstimator, load_saved_estimator
from svmqp.models.scaling import SCALED_FEATURE_ROUNDOFF, apply_scaling_files
from svmqp.models.wrappers.binding import bind_wrapper
from svmqp.models.wrappers.discovery import find_svms


@dataclasses.dataclass(frozen=True)
class LoadedModel:
    """A model with its name in reports.

    `decision_model` is None for an estimator or a wrapper, which can be read only together with its data.
    `saved` describes the skops or pickle file of an `estimator`, and `path` is that of any model file.
    """

    name: str
    decision_model: DecisionModel | None
    estimator: Any = None
    saved: SavedEstimator | None = None
    path: FilePath | None = None

    def infer_task(self, options: ProblemOptions) -> str:
        """Return the task, as far as it is known before the data is read."""
        for nested_svm in find_svms(self.estimator):
            if task := get_estimator_task(nested_svm.svm):
                return task
        return FORMULATIONS[self.resolve_formulation(options)].task

    def build_schema(self) -> FrameSchema | None:
        """Return the model's input, if it takes a table as a DataFrame."""
        if isinstance(self.decision_model, OnnxModel):
            return build_graph_schema(self.decision_model)
        if isinstance(self.decision_model, ExportedModel):
            return build_export_schema(self.decision_model)
        if self.decision_model is None:
            return build_estimator_schema(self.estimator)
        return None

    def resolve_formulation(self, options: ProblemOptions, has_targets: bool = True) -> str:
        """Return the formulation. It is needed to read a data file, so y is assumed to exist by default."""
        model = self.decision_model
        if model is None:
            return options.resolve_formulation(None, None, has_targets)
        if isinstance(model, ExportedModel):
            return model.resolve_formulation(options, has_targets)
        return options.resolve_formulation(model.parameters.get("formulation"), model.task, has_targets)


def load_model(model: Any, needs_bias: bool = True, *, trust_pickle: bool = False) -> LoadedModel:
    """Read the argument `model` of `verify_model`, as far as that needs no data."""
    if isinstance(model, LoadedModel):
        return model
    if isinstance(model, str | os.PathLike):
        return _load_model_file(model, needs_bias, trust_pickle)
    if is_answer(model):
        model = read_answer_object(model)
    if isinstance(model, ExportedModel):
        return LoadedModel("the exported model", model)
    if isinstance(model, StoredAnswer):
        return LoadedModel("the solution", model)
    decision_model = model if isinstance(model, DecisionModel) else read_native_object(model)
    if decision_model is None:
        return LoadedModel("", None, model)
    return LoadedModel(f"the {decision_model.tool} model", decision_model)


@log_file_reads()  # a pipe is read once, for both detections of the format
def _load_model_file(path: FilePath, needs_bias: bool, trust_pickle: bool) -> LoadedModel:
    name = os.path.basename(path)
    saved = load_saved_estimator(path, trust_pickle=trust_pickle)
    if saved is None:
        return LoadedModel(name, read_model(path, needs_bias=needs_bias), path=path)
    return LoadedModel(name, None, saved.estimator, saved, path)


def load_and_bind(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    options: ProblemOptions | None = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    scale: Any = None,
    labels: Mapping[Any, Any] | None = None,
    deadline: Deadline | None = None,
    trust_pickle: bool = False,
) -> BoundModel:
    """Return `model` bound to its training data. The arguments are those of `verify_model`.

    The first of these that gives a parameter determines it: `options`, the problem that a solution file
    records, a `Problem` that is passed as X, and the model. Raise GraphTimeoutError if `deadline` expires
    while an ONNX graph runs.
    """
    options = options or ProblemOptions()
    loaded_model = load_model(model, needs_bias=_needs_bias(X, options), trust_pickle=trust_pickle)
    decision_model = loaded_model.decision_model
    if isinstance(decision_model, StoredAnswer):
        options = options.with_defaults(decision_model.parameters)

    arguments = RawData(X, y, sample_weight, X_test, y_test)
    user_data, problem, descriptions = load_data(
        arguments,
        loaded_model.infer_task(options),
        has_label_map=bool(labels),
        estimator=loaded_model.estimator,
        build_schema=loaded_model.build_schema,
    )
    data = user_data
    if problem is not None:
        options = options.with_problem_defaults(problem)
    if scale is not None:
        data = apply_scaling_files(data, scale)
    if isinstance(decision_model, ExportedModel):
        data = apply_recorded_preprocessing(decision_model, data)
    if labels is not None:
        data, options = data.map_labels(labels, options)

    if decision_model is None:
        model = loaded_model.estimator
        bound_model = bind_wrapper(model, data, options)
        bound_model = bound_model.replace(name=loaded_model.name or bound_model.name)
    else:
        bound_model = _bind_decision_model(loaded_model, data, options, deadline, is_scaled=scale is not None)
    source = ModelSource(model, decision_model)
    if saved := loaded_model.saved:
        source = ModelSource(model, None, saved.writer_versions, saved.warnings)
    return bound_model.replace(
        source=source, data_descriptions=descriptions, raw_data=data, user_data=user_data
    )


def _bind_decision_model(
    loaded_model: LoadedModel,
    data: RawData,
    options: ProblemOptions,
    deadline: Deadline | None,
    *,
    is_scaled: bool,
) -> BoundModel:
    decision_model = loaded_model.decision_model
    assert decision_model is not None
    if isinstance(decision_model, ExportedModel):
        return bind_export(decision_model, data, options, loaded_model.name)
    formulation = loaded_model.resolve_formulation(options, has_targets=data.y is not None)
    task = FORMULATIONS[formulation].task
    feature_roundoff = SCALED_FEATURE_ROUNDOFF if is_scaled and decision_model.tool.is_model_format else 0.0
    if isinstance(decision_model, OnnxModel):
        decision_model, training, runner = prepare_graph(
            decision_model, data, task, feature_roundoff, deadline
        )
        model = attach_runtime(bind_model(decision_model, training, options, loaded_model.name), runner, data)
        if decision_model.graph.has_preprocessing and has_unconfirmed_cells(data.X, data.X_test):
            model = model.replace(unconfirmed_steps=(NotChecked.PREPROCESSING, *model.unconfirmed_steps))
        return model
    training = data.to_training_data(task).replace(feature_roundoff=feature_roundoff)
    return bind_model(decision_model, training, options, loaded_model.name)


def _needs_bias(X: Any, options: ProblemOptions) -> bool:
    """Return whether a file of coefficients must give a bias, which it need not if the problem has none."""
    if options.bias:
        return options.bias != "none"
    problem = X.problem if isinstance(X, Dataset) else X
    return not isinstance(problem, Problem) or problem.bias != "none"

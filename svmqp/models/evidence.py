"""Collect what identifies the inputs of a model's verification, and add it to the report."""

import os
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from svmqp.base.file_log import get_file_log
from svmqp.base.hashing import compute_hash
from svmqp.core import Report
from svmqp.core.results.evidence import InputFile, ModelEvidence, PipelineStep
from svmqp.formats import Dataset
from svmqp.formats.files import describe_path
from svmqp.formats.models.onnx import OnnxModel
from svmqp.formats.models.onnx_runner import is_onnx_object
from svmqp.models.bound_model import BoundModel
from svmqp.models.loading import LoadedModel
from svmqp.models.pipeline_steps import list_pipeline_steps
from svmqp.models.row_labels import label_report_rows
from svmqp.render.provenance import add_input_files, add_model_evidence

_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "cv2": "opencv", "sklearnex": "scikit-learn-intelex"}


class NamedFile(NamedTuple):
    """The argument that names a file, and the file's name in messages."""

    role: str
    name: str


def add_evidence(report: Report, model: BoundModel, deployed: Any = None) -> Report:
    """Return `report` with the hashes of the data, the model's steps and versions, and the rows' labels."""
    return label_report_rows(add_model_evidence(report, _collect_model_evidence(model, deployed)), model)


def list_named_files(models: Iterable[Any], scale: Any, **arguments_by_role: Any) -> list[NamedFile]:
    """Return each file that the arguments of `verify_model` or `compare` name. The others are skipped."""
    arguments = [
        *(("model", model) for model in models),
        *arguments_by_role.items(),
        *(("scale", path) for path in (scale if isinstance(scale, list | tuple) else [scale])),
    ]
    named_files = (NamedFile(role, _get_file_name(argument)) for role, argument in arguments)
    return [named_file for named_file in dict.fromkeys(named_files) if named_file.name]


def add_file_hashes(report: Report, named_files: Iterable[NamedFile]) -> Report:
    """Return `report` with the SHA-256 of each of `named_files` that was read inside `log_file_reads`."""
    file_log = get_file_log()
    assert file_log is not None
    input_files = [
        InputFile(role, *digest)
        for role, name in named_files
        for digest in file_log.digests
        if describe_path(digest.path) == name
    ]
    return add_input_files(report, input_files)


def _get_file_name(argument: Any) -> str:
    """Return the name of the file that an argument is or was read from, or "" if there is none."""
    if isinstance(argument, Dataset):
        return argument.source
    path = argument.path if isinstance(argument, LoadedModel) else argument
    return describe_path(path) if isinstance(path, str | os.PathLike) else ""


def _collect_model_evidence(model: BoundModel, deployed: Any) -> ModelEvidence:
    data = model.user_data
    source = model.source
    assert data is not None
    assert source is not None
    writer_versions = source.writer_versions
    steps = []
    packages = [type(source.model).__module__]
    if isinstance(source.decision_model, OnnxModel):
        graph_model = source.decision_model.graph.model
        steps = [PipelineStep(str(node.name), str(node.op_type), {}) for node in graph_model.graph.node]
        packages = ["onnx", "onnxruntime"]
        if graph_model.producer_name:
            writer_versions = {str(graph_model.producer_name): str(graph_model.producer_version)}
    elif source.decision_model is None:
        steps = list_pipeline_steps(source.model)
        packages = [step.class_name for step in steps]
        packages += [base.__module__ for base in type(source.model).__mro__]
    if isinstance(deployed, bytes) or is_onnx_object(deployed) or _get_file_name(deployed).endswith(".onnx"):
        packages.append("onnxruntime")
    if hasattr(data.X, "columns"):
        packages.append(type(data.X).__module__)
    return ModelEvidence(
        training_data_hash=compute_hash(data.X, data.y, data.weights),
        test_data_hash=None if data.X_test is None else compute_hash(data.X_test, data.y_test),
        steps=tuple(steps),
        library_versions=_get_package_versions(packages),
        writer_versions=writer_versions,
        warnings=source.warnings,
    )


def _get_package_versions(qualified_names: Iterable[str]) -> dict[str, str]:
    """Return the version of the top-level package of each name, if it is imported and declares one."""
    versions = {}
    for package in dict.fromkeys(name.partition(".")[0] for name in qualified_names):
        version = getattr(sys.modules.get(package), "__version__", None)
        if isinstance(version, str):
            versions[_DISTRIBUTION_NAMES.get(package, package)] = version
    return versions

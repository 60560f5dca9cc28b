"""Give the content of a data file to a model in the form that it was trained on."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.core.decision_model import pad_columns
from svmqp.core.training_data import normalize_label
from svmqp.formats import Dataset, libsvm
from svmqp.formats.cells import normalize_class_name
from svmqp.formats.dataset import FrameSchema
from svmqp.formats.models.export import ExportedModel
from svmqp.formats.models.onnx import OnnxModel
from svmqp.models.readers.estimator_types import is_svm
from svmqp.models.wrappers.tracing import suppress_side_effects

_ONNX_STRING_TYPE = 8
_ONNX_CATEGORY_ATTRIBUTES = ("cats_strings", "keys_strings")


def build_estimator_schema(estimator: Any) -> FrameSchema | None:
    """Return what a fitted estimator records about its input, or None if it takes only finite numbers."""
    first_step = _get_first_step(estimator)
    feature_names = _get_feature_names(first_step)
    if is_svm(first_step) and not feature_names:
        return None
    return FrameSchema(
        feature_names=feature_names,
        categories=dict(_iterate_categories(estimator, (), set())),
        classes=_get_classes(estimator),
        is_text=hasattr(first_step, "build_analyzer"),
    )


def build_graph_schema(model: OnnxModel) -> FrameSchema | None:
    """Return what an ONNX graph declares about its input, or None if it takes only finite numbers."""
    if not model.takes_table:
        return None
    graph = model.graph.model.graph
    words = frozenset(
        word.decode(errors="replace")
        for node in graph.node
        for attribute in node.attribute
        if attribute.name in _ONNX_CATEGORY_ATTRIBUTES
        for word in attribute.strings
    )
    tensor_types = {graph_input.name: graph_input.type.tensor_type for graph_input in graph.input}
    has_column_inputs = all(
        dimension.dim_value <= 1 for tensor in tensor_types.values() for dimension in tensor.shape.dim[1:]
    )
    return FrameSchema(
        feature_names=tuple(tensor_types) if has_column_inputs else (),
        requires_names=False,
        categories={
            name: words - {""}
            for name, tensor in tensor_types.items()
            if tensor.elem_type == _ONNX_STRING_TYPE
        },
        classes=tuple(model.labels or ()),
    )


def build_export_schema(model: ExportedModel) -> FrameSchema | None:
    """Return the columns that an exported model records, or None if it records none."""
    if not model.encoder.features:
        return None
    return FrameSchema(
        feature_names=model.encoder.column_names,
        requires_names=False,
        categories=model.encoder.levels_by_column,
        classes=model.labels,
        target_name=model.target_name,
    )


def merge_schemas(schemas: Sequence[FrameSchema | None]) -> FrameSchema | None:
    """Return the schema of one DataFrame from which each of several models can select its columns."""
    known_schemas = [schema for schema in schemas if schema is not None]
    if not known_schemas:
        return None
    # An estimator's names are the table's own, and a graph finds its inputs among those.
    named_schemas = [schema for schema in known_schemas if schema.requires_names] or known_schemas
    names = dict.fromkeys(name for schema in named_schemas for name in schema.feature_names)
    return FrameSchema(
        feature_names=tuple(names),
        requires_names=named_schemas[0].requires_names,
        categories={name: words for schema in named_schemas for name, words in schema.categories.items()},
        classes=known_schemas[0].classes,
        target_name=known_schemas[0].target_name,
        is_text=all(schema.is_text for schema in known_schemas),
    )


def convert_rows(estimator: Any, dataset: Dataset) -> Any:
    """Return the rows of `dataset` as a DataFrame, a column of texts, an array or a sparse matrix."""
    first_step = _get_first_step(estimator)
    X = dataset.X
    is_frame = hasattr(X, "columns")
    if hasattr(first_step, "build_analyzer"):
        if not is_frame or X.shape[1] != 1:
            raise InputError(
                f"the model takes one column of texts, but {dataset.source} has {X.shape[1]:,} features; "
                "leave out the others with --ignore"
            )
        return X.iloc[:, 0]
    feature_count = getattr(first_step, "n_features_in_", None)
    if feature_count is None:
        return X
    names = list(_get_feature_names(first_step))
    if is_frame and names and set(names) <= set(X.columns):
        return X[names]
    if dataset.format == libsvm.FORMAT_NAME and X.shape[1] < feature_count:
        X = pad_columns(X, feature_count)  # the format omits trailing zero columns
    if X.shape[1] != feature_count:
        raise InputError(
            f"the model takes {feature_count:,} features, but {dataset.source} has {X.shape[1]:,}; "
            "give the data that it was fitted on, and leave out other columns with --ignore"
        )
    if names:
        import pandas as pd

        if is_frame:
            return X.set_axis(names, axis="columns")
        return pd.DataFrame(_densify_rows(X), columns=names)
    if is_frame:
        return X.to_numpy()
    if inputs.is_sparse(X):
        X = inputs.validate_matrix("X", X).copy()  # writable, and with the index type that LIBSVM requires
        if not _accepts_sparse_rows(estimator, X):
            return _densify_rows(X)
    return X


def convert_labels(estimator: Any, y: np.ndarray | None) -> np.ndarray | None:
    """Return the labels of a file in the type and the spelling of the estimator's classes, if it has all."""
    classes = _get_classes(estimator)
    if y is None or not classes:
        return y
    classes_by_key = {_get_label_key(label): label for label in classes}
    classes_by_key |= {label: label for label in classes if isinstance(label, str)}
    labels, label_indices = np.unique(y, return_inverse=True)
    keys = [label if label in classes_by_key else _get_label_key(label) for label in labels.tolist()]
    converted = [classes_by_key.get(key, label) for key, label in zip(keys, labels.tolist(), strict=True)]
    if len(set(map(type, converted))) > 1:
        return y
    return np.array(converted)[label_indices]


def _get_label_key(label: Any) -> float | str:
    return normalize_label(normalize_class_name(label) if isinstance(label, str) else label)


def _get_classes(estimator: Any) -> tuple[Any, ...]:
    classes = getattr(estimator, "classes_", None)
    if not isinstance(classes, np.ndarray) or classes.ndim != 1:
        return ()
    return tuple(classes.tolist())


def _get_first_step(estimator: Any) -> Any:
    """Return the estimator that first receives the rows, inside searches and pipelines."""
    attributes = getattr(estimator, "__dict__", {})
    if "best_estimator_" in attributes:
        return _get_first_step(estimator.best_estimator_)
    for _, step in attributes.get("steps", ()):
        if step not in (None, "passthrough"):
            return _get_first_step(step)
    return estimator


def _get_feature_names(estimator: Any) -> tuple[str, ...]:
    return tuple(map(str, getattr(estimator, "feature_names_in_", ())))


def _iterate_categories(
    value: Any, input_names: tuple[str, ...], visited_ids: set[int]
) -> Iterator[tuple[str, frozenset[str]]]:
    """Yield each column that an encoder in `value` takes as words, with those words.

    An encoder that follows an imputer has no names of its own. It has the `input_names` of their pipeline.
    """
    if isinstance(value, list | tuple):
        for item in value:
            yield from _iterate_categories(item, input_names, visited_ids)
    elif hasattr(type(value), "fit") and hasattr(value, "__dict__") and id(value) not in visited_ids:
        visited_ids.add(id(value))
        names = _get_feature_names(value) or input_names
        categories = vars(value).get("categories_")
        if isinstance(categories, list) and len(categories) == len(names):
            for name, column_categories in zip(names, categories, strict=True):
                if words := frozenset(word for word in column_categories if isinstance(word, str)):
                    yield name, words
        yield from _iterate_categories(list(vars(value).values()), names, visited_ids)


def _accepts_sparse_rows(estimator: Any, X: Any) -> bool:
    """Return whether the estimator predicts a sparse row. Its tags omit that a dense fit forbids it."""
    try:
        with suppress_side_effects():
            estimator.predict(X[:1])
    except Exception:  # the user's code may raise anything
        return False
    return True


def _densify_rows(X: Any) -> np.ndarray:
    limits.enforce_limit("entries of the dense rows", X.shape[0] * X.shape[1], limits.MAX_DENSE_ENTRIES)
    return inputs.to_dense(X)

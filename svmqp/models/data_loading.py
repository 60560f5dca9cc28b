"""The arguments X and X_test of `verify_model`, which may be arrays, files, a `Dataset` or a `Problem`."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from svmqp import formats
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.core.formulations import get_formulation
from svmqp.formats import Dataset
from svmqp.formats.dataset import FrameSchema
from svmqp.models.input_schema import convert_labels, convert_rows
from svmqp.models.raw_data import RawData


class LoadedData(NamedTuple):
    """The arrays, the `Problem` that held them if there was one, and how each file was read."""

    data: RawData
    problem: Problem | None
    descriptions: tuple[str, ...]


def load_data(
    arguments: RawData,
    task: str,
    *,
    has_label_map: bool,
    estimator: Any,
    build_schema: Callable[[], FrameSchema | None],
) -> LoadedData:
    """Replace files, datasets and a problem by their arrays. A y or weights that were given take precedence.

    `task` determines whether a data file has a target. `has_label_map` is whether the caller gave `labels`.
    `build_schema` describes the model's input. `estimator` is the model, or None if that is not an estimator.
    """
    if arguments.X_test is None and arguments.y_test is not None:
        raise InputError("y_test needs X_test, the rows that it belongs to")
    data = _read_files(arguments, task, build_schema)
    datasets = [value for value in (data.X, data.X_test) if isinstance(value, Dataset)]
    descriptions = tuple(dataset.source_description for dataset in datasets if dataset.source)
    data = data.replace(row_labels=_get_row_labels(data.X), test_row_labels=_get_row_labels(data.X_test))
    if estimator is not None:
        data = data.replace(
            X=_convert_dataset(estimator, data.X, has_label_map),
            X_test=_convert_dataset(estimator, data.X_test, has_label_map),
        )
    if isinstance(data.X_test, Dataset):
        data = _unpack_test_dataset(data, task, has_label_map)
    if isinstance(data.X, Dataset):
        dataset = data.X
        data = _fill_targets(data, dataset.y, dataset.weights)
        data = data.replace(X=dataset.problem or dataset.X, serial_numbers=dataset.serial_numbers)
    if not isinstance(data.X, Problem):
        return LoadedData(data, None, descriptions)
    problem = data.X
    labels = None if get_formulation(problem).task == "one-class" else problem.labels
    data = _fill_targets(data, labels, problem.weights).replace(X=problem.X)
    return LoadedData(data, problem, descriptions)


def _get_row_labels(X: Any) -> Any:
    """Return the index of a DataFrame or a Series, or None for other rows."""
    rows = X.X if isinstance(X, Dataset) else X
    return rows.index if hasattr(rows, "iloc") else None


def _convert_dataset(estimator: Any, X: Any, has_label_map: bool) -> Any:
    """Return a `Dataset` with its rows and labels as `estimator` takes them, and any other X unchanged."""
    if not isinstance(X, Dataset) or X.problem is not None or X.precomputed:
        return X
    y = X.y if has_label_map else convert_labels(estimator, X.y)
    return dataclasses.replace(X, X=convert_rows(estimator, X), y=y)


def _read_files(data: RawData, task: str, build_schema: Callable[[], FrameSchema | None]) -> RawData:
    if isinstance(data.X, str | os.PathLike):
        dataset = formats.read_data(
            data.X, labelled=task != "one-class", regression=task == "regression", schema=build_schema()
        )
        data = data.replace(X=dataset)
    if isinstance(data.X_test, str | os.PathLike):
        if not isinstance(data.X, Dataset):
            raise InputError("X_test is a file and X is not; give both as files, or both as arrays")
        data = data.replace(X_test=formats.read_test_data(data.X_test, data.X))
    return data


def _unpack_test_dataset(data: RawData, task: str, has_label_map: bool) -> RawData:
    test_dataset = data.X_test
    if isinstance(data.X, Dataset) and data.X.schema is None:
        data = data.replace(X=formats.pad_to_same_width(data.X, test_dataset)[0])
    # LIBSVM text has labels even for one-class data, but only ±1 mark the rows as inliers and outliers.
    has_usable_labels = (
        task != "one-class" or has_label_map or np.isin(np.asarray(test_dataset.y), (-1, 1)).all()
    )
    if data.y_test is None and has_usable_labels:
        data = data.replace(y_test=test_dataset.y)
    return data.replace(X_test=test_dataset.X)


def _fill_targets(data: RawData, y: Any, weights: Any) -> RawData:
    """Return `data` with these values in place of a y and weights that the caller did not give."""
    if data.y is None:
        data = data.replace(y=y)
    if data.weights is None:
        data = data.replace(weights=weights)
    return data

"""Detect a data file's format from its content, and read it."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

from svmqp import kernels
from svmqp.base.errors import InputError
from svmqp.core import Problem, formulations
from svmqp.formats import arff, holdout, libsvm, npz, tables, unsupported
from svmqp.formats.columns import ColumnOptions, ColumnReference, assign_roles
from svmqp.formats.dataset import Dataset, FrameSchema, TableOptions
from svmqp.formats.files import FilePath, decode_text, describe_path, prefix_errors_with_path, read_bytes
from svmqp.formats.json_files import JSON_START_PATTERN, parse_json

_MODEL_START_PATTERN = re.compile(r"\s*(?:svm_type |solver_type |SVM-light |%YAML|<\?xml)")


class _DataFormat(Enum):
    """The value is the format's name in error messages."""

    NPZ = "npz"
    LIBSVM = "LIBSVM text"
    PROBLEM_DOCUMENT = "a problem document"
    ARFF = "ARFF"
    DELIMITED = "a table"


def read_data(
    path: FilePath,
    *,
    target: ColumnReference | None = None,
    weights: ColumnReference | None = None,
    ignore: Sequence[ColumnReference] = (),
    keep: Sequence[ColumnReference] = (),
    header: bool | None = None,
    comments: bool | None = None,
    decimal: str | None = None,
    labelled: bool = True,
    regression: bool = False,
    precomputed: bool | None = None,
    schema: FrameSchema | None = None,
) -> Dataset:
    """Read LIBSVM text, CSV or TSV, ARFF, npz or a problem document, which may be compressed.

    A column is given by its name or by its position from 0. An option that is None is inferred from the
    content; if the content is ambiguous, InputError names the option that resolves it.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input.
    target, weights : str or int, optional
        The column, or in npz the array, that holds y and the one that holds the row weights.
    ignore : sequence of str or int
        Columns to leave out.
    keep : sequence of str or int
        Columns to use as features although they look like a row index.
    header : bool, optional
        Whether the first row of a table holds column names.
    comments : bool, optional
        Whether lines that start with # are skipped.
    decimal : {".", ","}, optional
        The decimal mark.
    labelled : bool, default True
        Pass False for one-class data. A column is then the target only if its name says so.
    regression : bool, default False
        If true, a column is not taken for the target because its values look like class labels.
    precomputed : bool, optional
        Whether the rows are those of a Gram matrix.
    schema : FrameSchema, optional
        The input of a pipeline. The X of a table is then a DataFrame, with words and missing values.

    Returns
    -------
    Dataset
        X, y and the weights, with a description of how the file was read.
    """
    table_options = TableOptions(header=header, comments=comments, decimal=decimal)
    column_options = ColumnOptions(
        target=target,
        weights=weights,
        ignore=_to_list(ignore),
        keep=_to_list(keep),
        labelled=labelled,
        regression=regression,
        schema=schema,
    )
    with prefix_errors_with_path(path):
        dataset = _read_training_file(path, table_options, column_options, precomputed)
    return dataclasses.replace(
        dataset,
        precomputed=dataset.precomputed or (bool(precomputed) and dataset.problem is None),
        source=describe_path(path),
        table_options=table_options,
    )


def read_test_data(path: FilePath, training: Dataset) -> Dataset:
    """Read rows to predict, with the columns, the index base and the labels of the training data.

    Parameters
    ----------
    path : str or path-like
        The file, in any format that `read_data` reads.
    training : Dataset
        The result of `read_data` for the training file.

    Returns
    -------
    Dataset
        `y` is None if the rows are unlabelled. X is wider than the training data only if that is LIBSVM
        text, which does not state its width; `pad_to_same_width` then widens the training data.
    """
    with prefix_errors_with_path(path):
        dataset = holdout.align_with_training(_read_test_file(path, training), training)
    return dataclasses.replace(dataset, source=describe_path(path))


def _to_list(columns: ColumnReference | Sequence[ColumnReference] | None) -> list[ColumnReference]:
    if isinstance(columns, str | int):
        return [columns]
    return list(columns or ())


def _read_training_file(
    path: FilePath, table_options: TableOptions, column_options: ColumnOptions, precomputed: bool | None
) -> Dataset:
    data_format, content = _read_content(path)
    if data_format in (_DataFormat.ARFF, _DataFormat.DELIMITED):
        column_names = [
            column_options.target,
            column_options.weights,
            *column_options.ignore,
            *column_options.keep,
            *(column_options.schema.feature_names if column_options.schema else ()),
        ]
        has_words = column_options.schema is not None
        table = _parse_table(data_format, content, table_options, column_names, has_words)
        return assign_roles(table, column_options)

    if data_format != _DataFormat.NPZ:
        _reject_options(data_format, target=column_options.target, weights=column_options.weights)
    _reject_options(data_format, ignore=column_options.ignore or None, keep=column_options.keep or None)
    _reject_table_options(data_format, table_options)
    if data_format == _DataFormat.NPZ:
        return npz.parse_npz(
            content, column_options.target, column_options.weights, labelled=column_options.labelled
        )
    if data_format == _DataFormat.LIBSVM:
        return libsvm.parse_training_data(content, precomputed)
    return _parse_problem_document(content)


def _read_test_file(path: FilePath, training: Dataset) -> Dataset:
    data_format, content = _read_content(path)
    match data_format:
        case _DataFormat.NPZ:
            return npz.parse_npz(content, labelled=False, default_target=training.target_name)
        case _DataFormat.LIBSVM:
            return libsvm.parse_test_data(content, training)
        case _DataFormat.PROBLEM_DOCUMENT:
            return _parse_problem_document(content)
        case _DataFormat.ARFF:
            return holdout.convert_test_table(arff.parse_arff(content), training)
        case _DataFormat.DELIMITED:
            names = training.feature_names or ()
            table = tables.parse_table(content, training.table_options, names, training.schema is not None)
            return holdout.convert_test_table(table, training)


def _read_content(path: FilePath) -> tuple[_DataFormat, Any]:
    """Return the format, and the content: bytes for npz, and text for the others."""
    content = read_bytes(path)
    if content.startswith(npz.ZIP_SIGNATURES):
        return _DataFormat.NPZ, content
    text = decode_text(content)
    unsupported.reject_range_file(text)
    if _MODEL_START_PATTERN.match(text):
        raise InputError("is a model, not data; give the data file first, then the model")
    if JSON_START_PATTERN.match(text):
        return _DataFormat.PROBLEM_DOCUMENT, text
    if arff.ARFF_START_PATTERN.match(text):
        return _DataFormat.ARFF, text
    if libsvm.is_libsvm(text):
        return _DataFormat.LIBSVM, text
    return _DataFormat.DELIMITED, text


def _parse_table(
    data_format: _DataFormat,
    text: str,
    options: TableOptions,
    column_names: Iterable[object],
    has_words: bool,
) -> tables.TextTable:
    if data_format == _DataFormat.DELIMITED:
        return tables.parse_table(text, options, column_names, has_words)
    _reject_table_options(data_format, options)
    return arff.parse_arff(text)


def _reject_table_options(data_format: _DataFormat, options: TableOptions) -> None:
    _reject_options(data_format, header=options.header, comments=options.comments, decimal=options.decimal)


def _reject_options(data_format: _DataFormat, **options: object) -> None:
    """Raise InputError for the first of `options` that is not None: none applies to this format."""
    for name, value in options.items():
        if value is not None:
            flag = f"--no-{name}" if value is False else f"--{name}"
            raise InputError(
                f"is {data_format.value}, and {flag} is only for tables such as CSV; drop that option"
            )


def _parse_problem_document(text: str) -> Dataset:
    problem = Problem.from_dict(parse_json(text))
    return Dataset(
        format="problem document",
        X=problem.X,
        y=None if formulations.get_formulation(problem).task == "one-class" else problem.labels,
        weights=problem.weights if (problem.weights != 1).any() else None,
        problem=problem,
        precomputed=isinstance(problem.kernel, kernels.Precomputed),
    )

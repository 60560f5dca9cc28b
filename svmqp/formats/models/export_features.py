"""The selection, encoding and scaling of columns that an exported model records."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core.decision_model import Scaler, pad_columns
from svmqp.core.training_data import normalize_label

_LOGICAL_VALUES = {"true": 1.0, "false": 0.0}


class Feature(NamedTuple):
    """One input of the SVM: a numeric column, or the number that it has for each level of a factor."""

    column: str
    levels: Mapping[str, float] | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class FeatureEncoder:
    """Converts raw rows to the SVM's input. Without `features`, it takes the columns as they are."""

    features: tuple[Feature, ...] = ()
    scaler: Scaler | None = None

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(feature.column for feature in self.features))

    @property
    def levels_by_column(self) -> dict[str, tuple[str, ...]]:
        return {feature.column: tuple(feature.levels) for feature in self.features if feature.levels}

    def transform(self, name: str, X: Any) -> Matrix:
        """Return the validated input of the SVM. `name` is the name of X in error messages."""
        if self.features and (self.levels_by_column or hasattr(X, "columns")):
            columns = self._select_columns(name, X)
            X = np.column_stack(
                [_encode_column(name, feature, columns[feature.column]) for feature in self.features]
            )
        X = inputs.validate_matrix(name, X)
        if self.scaler is None:
            return X
        column_count = len(self.scaler.scale)
        if inputs.is_sparse(X) and X.shape[1] < column_count:
            X = pad_columns(X, column_count)
        if X.shape[1] != column_count:
            raise InputError(f"{name} has {X.shape[1]} columns, but the model scales {column_count}")
        return self.scaler.transform(X)

    def _select_columns(self, name: str, X: Any) -> dict[str, np.ndarray]:
        """Return the model's columns: by name if X has any of their names, and otherwise by position."""
        table = np.asarray(inputs.to_dense(X) if inputs.is_sparse(X) else X, dtype=object)
        header = [str(column) for column in getattr(X, "columns", ())]
        indices = {column: _find_column(column, header) for column in self.column_names}
        missing_names = [column for column, index in indices.items() if index is None]
        if not missing_names:
            return {column: table[:, index] for column, index in indices.items()}
        if len(missing_names) < len(indices) or table.shape[1:] != (len(indices),):
            raise InputError(f"{name} lacks columns that the model takes: {format_value(missing_names)}")
        return dict(zip(indices, table.T, strict=True))


def _find_column(name: str, header: list[str]) -> int | None:
    """Return the index of `name`. R's read.csv replaces the punctuation of a name by dots."""
    if name in header:
        return header.index(name)
    key = re.sub(r"\W", ".", name)
    indices = [index for index, other in enumerate(header) if re.sub(r"\W", ".", other) == key]
    return indices[0] if len(indices) == 1 else None


def normalize_level(level: Any) -> float | str:
    """Return one value for all the forms of a level or a label, such as 1, "1.0", True and "TRUE"."""
    return _LOGICAL_VALUES.get(str(level).casefold(), normalize_label(level))


def _encode_column(name: str, feature: Feature, cells: np.ndarray) -> FloatArray:
    description = f"column {format_value(feature.column)} of {name}"
    if feature.levels is None:
        return inputs.validate_vector(description, cells.tolist())
    codes = {normalize_level(level): code for level, code in feature.levels.items()}
    encoded = [
        feature.levels.get(cell, codes.get(normalize_level(cell))) for cell in map(str, cells.tolist())
    ]
    if None in encoded:
        row = encoded.index(None)
        raise InputError(
            f"{description} has {format_value(cells[row])} in row {row}, "
            f"but the model knows only the levels {format_value(list(feature.levels))}"
        )
    return np.array(encoded)


def parse_encoder(fields: Mapping[str, Any]) -> FeatureEncoder:
    entries = fields.get("features", [])
    if isinstance(entries, np.ndarray):
        entries = entries.tolist()
    if not isinstance(entries, list | tuple):
        raise InputError(f"features must be a list of column names, not {format_value(entries)}")
    return FeatureEncoder(tuple(map(_parse_feature, entries)), parse_scaler(fields, "x"))


def _parse_feature(entry: Any) -> Feature:
    if isinstance(entry, str):
        return Feature(entry)
    if (
        not isinstance(entry, Mapping)
        or not isinstance(entry.get("levels"), Mapping)
        or "column" not in entry
    ):
        raise InputError(
            'a feature must be a name, or look like {"column": "size", "levels": {"small": 0, "large": 1}}, '
            f"not {format_value(entry)}"
        )
    levels = {
        str(level): inputs.validate_number(f"the number of the level {format_value(level)}", code)
        for level, code in entry["levels"].items()
    }
    return Feature(str(entry["column"]), levels)


def parse_scaler(fields: Mapping[str, Any], variable: str) -> Scaler | None:
    """Return the transformation (value − center) / scale of "x" or "y". A scale of 0 makes the value 0."""
    center_name = f"{variable}_center"
    scale_name = f"{variable}_scale"
    if center_name not in fields and scale_name not in fields:
        return None
    if center_name not in fields or scale_name not in fields:
        raise InputError(f"needs both {center_name} and {scale_name}, for ({variable} − center) / scale")
    centers = inputs.validate_vector(
        center_name, inputs.to_float_array(center_name, fields[center_name]).ravel()
    )
    scales = inputs.validate_vector(scale_name, inputs.to_float_array(scale_name, fields[scale_name]).ravel())
    if len(centers) != len(scales):
        raise InputError(f"{center_name} has {len(centers)} entries, but {scale_name} has {len(scales)}")
    if variable == "y" and (len(scales) != 1 or scales[0] <= 0):
        raise InputError(f"y_scale must be one positive number, not {format_value(fields[scale_name])}")
    return Scaler(centers, np.divide(1, scales, out=np.zeros(len(scales)), where=scales != 0))

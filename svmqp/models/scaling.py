"""The option `scale`: the data as svm-scale or e1071 scaled it before training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.decision_model import Scaler, pad_columns
from svmqp.core.promise import roundoff
from svmqp.formats.files import FilePath
from svmqp.formats.models.scaling import ScaledVariable, read_scaling
from svmqp.models.raw_data import RawData

# svm-scale prints six digits, so the tool was trained on a rounded copy of the scaled data.
SCALED_FEATURE_ROUNDOFF = roundoff(6)


def apply_scaling_files(data: RawData, paths: FilePath | Sequence[FilePath]) -> RawData:
    """Return the training and test data, scaled by a range file or by e1071's scale files."""
    path_list: Sequence[Any] = paths if isinstance(paths, list | tuple) else [paths]
    scalers = _read_scalers(path_list, data)
    if feature_scaler := scalers.get(ScaledVariable.FEATURES):
        data = data.replace(
            X=_scale_features(feature_scaler, "X", data.X),
            X_test=_scale_features(feature_scaler, "X_test", data.X_test),
        )
    if target_scaler := scalers.get(ScaledVariable.TARGETS):
        data = scale_targets(data, target_scaler)
    return data


def scale_targets(data: RawData, scaler: Scaler) -> RawData:
    return data.replace(
        y=_scale_vector(scaler, "y", data.y), y_test=_scale_vector(scaler, "y_test", data.y_test)
    )


def _read_scalers(paths: Sequence[FilePath], data: RawData) -> dict[ScaledVariable, Scaler]:
    scalers: dict[ScaledVariable, Scaler] = {}
    for path in paths:
        for declared_variable, scaler in read_scaling(path).items():
            variable = declared_variable
            if declared_variable is ScaledVariable.UNSPECIFIED:
                # e1071's two files have the same format. The file of the features comes first.
                has_feature_scaler = ScaledVariable.FEATURES in scalers
                variable = ScaledVariable.TARGETS if has_feature_scaler else ScaledVariable.FEATURES
            if variable in scalers:
                raise InputError(
                    f"scale (--scale) scales {variable.value} twice; give one file for each of x and y"
                )
            if declared_variable is ScaledVariable.UNSPECIFIED:
                _validate_column_count(
                    scaler, 1 if variable is ScaledVariable.TARGETS else np.shape(data.X)[-1]
                )
            scalers[variable] = scaler
    return scalers


def _validate_column_count(scaler: Scaler, column_count: int) -> None:
    """Raise InputError unless an e1071 file, which has no indices, has one line for each column."""
    if len(scaler.scale) != column_count:
        raise InputError(
            f"scale (--scale) lists {len(scaler.scale)} centres and scales for {column_count} columns; give "
            "the features' file first, with the line `0 1` for each column that was not scaled"
        )


def _scale_features(scaler: Scaler, name: str, X: Any) -> Matrix | None:
    if X is None:
        return None
    # svm-scale drops the features that its range file does not list.
    column_count = len(scaler.scale)
    return scaler.transform(pad_columns(inputs.validate_matrix(name, X)[:, :column_count], column_count))


def _scale_vector(scaler: Scaler, name: str, y: Any) -> FloatArray | None:
    if y is None:
        return None
    return scaler.transform(inputs.validate_vector(name, y)[:, None])[:, 0]

"""The range file that `svm-scale -s` saves, and the scale files that e1071's write.svm saves.

A range file has a section for the targets, for the features, or for both:

    y                       x
    LOWER UPPER             LOWER UPPER
    MINIMUM MAXIMUM         INDEX MINIMUM MAXIMUM      (one line for each feature)

An e1071 file has no section name, and the line `CENTRE SCALE` for each column.
"""

from enum import Enum

import numpy as np

from svmqp.base import limits
from svmqp.core.decision_model import Scaler
from svmqp.formats.files import FilePath, prefix_errors_with_path, read_text
from svmqp.formats.models.lines import LineReader


class ScaledVariable(Enum):
    """What a section of a scaling file applies to. The value is its name in a range file."""

    FEATURES = "x"
    TARGETS = "y"
    UNSPECIFIED = ""


type _Section = list[list[float]]


def read_scaling(path: FilePath) -> dict[ScaledVariable, Scaler]:
    """Return the scaler of each section. An e1071 file has one, under ScaledVariable.UNSPECIFIED."""
    with prefix_errors_with_path(path):
        reader = LineReader(read_text(path))
        sections: dict[ScaledVariable, _Section] = {}
        variable = ScaledVariable.UNSPECIFIED
        for tokens in reader:
            if tokens in (["x"], ["y"]):
                variable = ScaledVariable(tokens[0])
                continue
            section = sections.setdefault(variable, [])
            has_index = variable is ScaledVariable.FEATURES and len(section) > 0
            section.append(_parse_line(reader, tokens, has_index))
        if not sections or not all(_is_complete(variable, section) for variable, section in sections.items()):
            reader.raise_error("the file ends before its ranges; it is truncated")
        return {variable: _build_scaler(variable, section) for variable, section in sections.items()}


def _parse_line(reader: LineReader, tokens: list[str], has_index: bool) -> list[float]:
    values = [reader.parse_float(token, "each value of a scaling file") for token in tokens]
    expected_count = 3 if has_index else 2
    if len(values) != expected_count or not np.isfinite(values).all():
        reader.raise_error(
            f"expected {expected_count} finite numbers, as in svm-scale's range file or e1071's scale file"
        )
    if has_index:
        reader.parse_integer(tokens[0], "a feature's index", 1, limits.MAX_FEATURES)
    return values


def _is_complete(variable: ScaledVariable, section: _Section) -> bool:
    match variable:
        case ScaledVariable.TARGETS:
            return len(section) == 2
        case ScaledVariable.FEATURES:
            return len(section) >= 2
        case ScaledVariable.UNSPECIFIED:
            return True


@np.errstate(all="ignore")
def _build_scaler(variable: ScaledVariable, section: _Section) -> Scaler:
    if variable is ScaledVariable.UNSPECIFIED:
        centres, deviations = np.array(section).T
        return Scaler(centres, 1 / deviations)
    lower, upper = section[0]
    ranges = np.array(section[1:])
    minima = ranges[:, -2]
    maxima = ranges[:, -1]
    columns = np.zeros(1, dtype=int)
    if variable is ScaledVariable.FEATURES:
        columns = ranges[:, 0].astype(int) - 1
    # svm-scale omits a feature that is constant or has no range, so its scale stays 0.
    offset = np.zeros(columns.max() + 1)
    scale = np.zeros(columns.max() + 1)
    scale[columns] = (upper - lower) / (maxima - minima)
    offset[columns] = minima - lower / scale[columns]
    return Scaler(offset, scale)

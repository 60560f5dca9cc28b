"""An answer written as JSON, CSV or npz, for solvers that have no model format."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from svmqp import kernels
from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix, format_value
from svmqp.core import Problem, Solution
from svmqp.core.answers import MissingBiasError, parse_answer
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.promise import Promise
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats import npz, unsupported
from svmqp.formats.coefficient_fields import FORMAT_ADVICE, map_field_names
from svmqp.formats.coefficient_table import parse_coefficient_table
from svmqp.formats.digits import infer_storage_promise
from svmqp.formats.files import FilePath, decode_text, prefix_errors_with_path, read_bytes
from svmqp.formats.json_files import JSON_START_PATTERN, parse_json, write_json

VERSION = 2  # version 1 has no "problem"

# The keys of "problem": options of `verify_model`, and the description of the data.
_OPTION_KEYS = ("formulation", "C", "epsilon", "nu", "kernel", "loss", "bias", "bias_scale", "class_weight")
_DATA_KEYS = ("rows", "features", "weighted")
_NON_ANSWER_KEYS = ("version", "problem", "coef_step")
_WRITTEN_ANSWER_KEYS = ("coef", "w", "bias")


class DataSummary(NamedTuple):
    """What a solution file records about the data that it was solved for."""

    row_count: int
    feature_count: int
    is_weighted: bool

    def __str__(self) -> str:
        weights = "with weights" if self.is_weighted else "without weights"
        return f"{self.row_count} rows and {self.feature_count} features {weights}"


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredAnswer(DecisionModel):
    """A model that is given as a `Solution`: w, or one coefficient or decision value for each training row.

    It has no support vectors, so it cannot be evaluated without the training data. Its `parameters` are
    default options of `verify_model`, and are empty unless `svmqp solve` wrote the file.

    Attributes
    ----------
    solution : Solution
        The coefficients, with the solver's optional claims.
    data_summary : DataSummary or None
        The size of the training data, if the file records it.
    """

    solution: Solution
    data_summary: DataSummary | None = None

    @classmethod
    def from_solution(cls, solution: Solution) -> Self:
        return cls(
            tool=Tool.COEFFICIENTS,
            task=None,
            parameters={},
            functions=[DecisionFunction(bias=solution.bias)],
            solution=solution,
        )

    def compute_values(self, X: Matrix) -> FloatArray:
        raise InputError(
            "coefficients cannot predict without their problem; call .solution.decision_function(problem, X)"
        )

    def validate_training_data(self, X: Matrix, weights: FloatArray) -> None:
        """Raise InputError if the file records a different shape of X, or differs in having weights."""
        actual_summary = DataSummary(X.shape[0], X.shape[1], bool((weights != 1).any()))
        coef = self.solution.coef
        if coef is not None and len(coef) == X.shape[1] != X.shape[0]:
            raise InputError(
                f"coef has {len(coef)} entries, but the problem has {X.shape[0]} rows; give one for each "
                "row, or if it is a linear model's weight vector, name it w or coef_"
            )
        if self.data_summary not in (None, actual_summary):
            raise InputError(
                f"it was solved for {self.data_summary}, but the data has {actual_summary}; "
                "give the data that svmqp solve was given"
            )


def write_answer(path: FilePath, solution: Solution, problem: Problem, class_weight: Any = None) -> None:
    """Write `solution` with the parameters of `problem`, whose weights must not include `class_weight`."""
    summary = {"loss": problem.loss, "bias": problem.bias, **problem.to_summary_dict()}
    summary["class_weight"] = class_weight
    problem_record = {
        key: summary[key] for key in (*_OPTION_KEYS, *_DATA_KEYS) if summary.get(key) is not None
    }
    answer = {key: value for key, value in solution.to_dict().items() if key in _WRITTEN_ANSWER_KEYS}
    write_json(path, {"version": VERSION, "problem": problem_record, **answer})


def read_coefficients(path: FilePath, *, needs_bias: bool = True, decimal: str | None = None) -> Solution:
    """Read `bias` and `coef` (one signed number for each row) or `w`, or `values`, from JSON, CSV or npz.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed. Its format is detected from its content.
    needs_bias : bool
        Whether a missing bias is an error. Otherwise it is 0.
    decimal : {".", ","}, optional
        The decimal mark of a CSV file. By default it is detected from the numbers.

    Returns
    -------
    Solution
        The coefficients, and any of `alpha`, `alpha_hat`, `values`, `test_values`, `objective`,
        `converged` and `iterations` that the file has.
    """
    with prefix_errors_with_path(path):
        return parse_stored_answer(parse_document(read_bytes(path), decimal), needs_bias).solution


def parse_stored_answer(document: Mapping[str, Any], needs_bias: bool) -> StoredAnswer:
    """Return the answer in a file's `document`, with the problem and the rounding that it records."""
    version = document.get("version", VERSION)
    if version not in (1, VERSION):
        raise InputError(
            f"has version {format_value(version)}; this svmqp reads up to {VERSION}, so upgrade it"
        )
    solution = _parse_solution(document, needs_bias)
    problem_record = document.get("problem", {})
    inputs.validate_keys('"problem"', problem_record, (*_OPTION_KEYS, *_DATA_KEYS))
    promise = _infer_rounding(solution).replace(coef_step=document.get("coef_step", 0.0))
    return StoredAnswer.from_solution(solution).replace(
        parameters=_parse_options(problem_record),
        data_summary=_parse_data_summary(problem_record),
        tolerance=SolverTolerance(promise=promise),
    )


def parse_document(content: bytes, decimal: str | None = None) -> Mapping[str, Any]:
    """Return the keys and values of a JSON, CSV or npz file."""
    if content.startswith(npz.ZIP_SIGNATURES):
        arrays = npz.read_arrays(content)
        return {name: array.item() if array.ndim == 0 else array for name, array in arrays.items()}
    text = decode_text(content)
    unsupported.reject_range_file(text)
    if not JSON_START_PATTERN.match(text):
        return parse_coefficient_table(text, decimal)
    document = parse_json(text)
    if not isinstance(document, Mapping):
        raise InputError(f"holds a bare list, with no field name and no bias; {FORMAT_ADVICE}")
    return document


def _parse_solution(document: Mapping[str, Any], needs_bias: bool) -> Solution:
    fields = map_field_names(item for item in document.items() if item[0] not in _NON_ANSWER_KEYS)
    has_function = "coef" in fields or "w" in fields
    if "alpha" in fields and not has_function:
        raise InputError("gives alpha but no coef; add coef, which is y·alpha, or alpha_hat − alpha for SVR")
    try:
        return parse_answer(fields, require_bias=needs_bias and has_function)
    except MissingBiasError:
        raise InputError(f"gives no bias; {FORMAT_ADVICE}, with 0 if the model has none") from None


def _parse_options(problem_record: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: problem_record[key] for key in _OPTION_KEYS if key in problem_record}
    if "kernel" in options:
        options["kernel"] = kernels.as_kernel(options["kernel"])
    if options.get("C") == "inf":
        options["C"] = math.inf
    return options


def _parse_data_summary(problem_record: Mapping[str, Any]) -> DataSummary | None:
    if any(key not in problem_record for key in _DATA_KEYS):
        return None
    return DataSummary(problem_record["rows"], problem_record["features"], problem_record["weighted"])


def _infer_rounding(solution: Solution) -> Promise:
    if not solution.has_function:
        return Promise()
    fields = (solution.coef, solution.w, solution.bias)
    return infer_storage_promise(np.hstack([field for field in fields if field is not None]))

"""The JSON record of a report, from which every other format is rendered. report.schema.json describes it."""

import json
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any

import svmqp
from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.core.formulations import BIASES, FORMULATIONS, LOSSES
from svmqp.core.report import Cause, Finding, Report, Status, to_json_value
from svmqp.render.escaping import truncate_text

type Record = Mapping[str, Any]  # a report's record, or any JSON object inside it

FORMAT = "svmqp-report"
VERSION = 1
MAX_DETAILED_PARTS = 4  # ten classes give 45 parts, and plot data for each would take megabytes
_MAX_SCHEMA_MESSAGE_LENGTH = 200


def to_record(report: Report, *, details: bool = True) -> dict[str, Any]:
    """Return the report as strict JSON values. Only its most severe parts keep their plot data."""
    body = _serialize_report(report, details)
    body["provenance"] = {
        "versions": {"svmqp": svmqp.__version__},
        "seed": None,
        "data_hash": (report.problem or {}).get("data_hash"),
        "command": None,
        **body["provenance"],
    }
    return {"format": FORMAT, "version": VERSION, **body}


def from_record(document: Any) -> Report:
    """Return the report that a JSON record holds.

    Parameters
    ----------
    document : mapping
        The result of `Report.to_dict`, or the parsed content of a JSON report.

    Raises
    ------
    InputError
        If the document does not satisfy `schema()`.
    """
    import jsonschema

    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError("this is not an svmqp report; give a file that --report FILE.json wrote")
    if document.get("version") != VERSION:
        version = format_value(document.get("version"))
        raise InputError(
            f"the report has version {version}; this svmqp reads version {VERSION}, so upgrade it"
        )
    error = next(jsonschema.Draft202012Validator(schema()).iter_errors(document), None)
    if error is not None:
        reason = truncate_text(error.message, _MAX_SCHEMA_MESSAGE_LENGTH)
        raise InputError(f"the report is damaged at {error.json_path}: {reason}")
    return _deserialize_report(document)


def schema() -> dict[str, Any]:
    """Return the JSON Schema of a report, with the formulations, losses and bias modes of this version."""
    document = json.loads(resources.files("svmqp.render").joinpath("report.schema.json").read_text("utf-8"))
    problem_properties = document["$defs"]["outline"]["properties"]
    problem_properties["formulation"] = {"enum": list(FORMULATIONS)}
    problem_properties["loss"] = {"enum": list(LOSSES)}
    problem_properties["bias"] = {"enum": list(BIASES)}
    return document


def format_json(value: Any, indent: str = "") -> str:
    """Return JSON that gives readable diffs: one line for each field, and one for each list of numbers."""
    inner_indent = indent + " "
    if isinstance(value, Mapping) and value:
        lines = [f"{json.dumps(key)}: {format_json(item, inner_indent)}" for key, item in value.items()]
        opening, closing = "{}"
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        lines = [format_json(item, inner_indent) for item in value]
        opening, closing = "[]"
    else:
        return json.dumps(value, allow_nan=False)
    body = ",\n".join(inner_indent + line for line in lines)
    return f"{opening}\n{body}\n{indent}{closing}"


def sort_by_severity(entries: Iterable[Record]) -> list[Record]:
    """Sort parts or findings by status: the failures, the undecided, then the rest. The sort is stable."""
    return sorted(entries, key=lambda entry: Status(entry["status"]).rank)


def _serialize_report(report: Report, with_details: bool) -> dict[str, Any]:
    detailed_indices = []
    if with_details:
        indices = sorted(range(len(report.parts)), key=lambda index: Status(report.parts[index].status).rank)
        detailed_indices = indices[:MAX_DETAILED_PARTS]
    # A model's details are plot data, which take time to compute. A solver's are its failures.
    details = {}
    if with_details or report.kind == "solver":
        details = to_json_value(report.details)
    coverage = {}
    if report.records_not_checked:
        coverage["not_checked"] = to_json_value(report.not_checked)
    return {
        "status": str(report.status),
        "summary": report.summary,
        "kind": report.kind,
        "subject": report.subject,
        "problem": to_json_value(report.problem),
        "figures": to_json_value(report.figures),
        "findings": [finding.to_dict() for finding in report.findings],
        **coverage,
        "provenance": to_json_value(report.provenance),
        "parts": [
            _serialize_report(part, index in detailed_indices) for index, part in enumerate(report.parts)
        ],
        "details": details,
    }


def _deserialize_report(body: Record) -> Report:
    return Report(
        kind=body["kind"],
        status=Status(body["status"]),
        summary=body["summary"],
        findings=tuple(map(_deserialize_finding, body["findings"])),
        subject=body["subject"],
        problem=body["problem"],
        figures=body["figures"],
        parts=tuple(map(_deserialize_report, body["parts"])),
        provenance=body["provenance"],
        details_factory=dict(body["details"]).copy,
        not_checked=tuple(body.get("not_checked", ())),
        records_not_checked="not_checked" in body,
    )


def _deserialize_finding(entry: Record) -> Finding:
    return Finding(
        id=entry["id"],
        status=Status(entry["status"]),
        message=entry["message"],
        cause=None if entry["cause"] is None else Cause(entry["cause"]),
        figures=entry["figures"],
        rows=tuple(entry["rows"]),
        index=tuple(entry.get("index", ())),
    )

"""The findings of a record, as the reasons for its verdict and as a table of checks."""

from collections.abc import Sequence

from svmqp.core import Status
from svmqp.core.results.base import is_diagnosis_id
from svmqp.render.blocks import Badge, Block, Cell, Section, Table, Text, build_table
from svmqp.render.numbers import format_number
from svmqp.render.records import Record

_CAUSE_TITLES = {
    "wrong": "wrong answer",
    "timeout": "no answer in time",
    "crash": "crash",
    "refused": "refused a problem",
    "precision": "too little precision",
    "tolerance": "too loose a tolerance",
    "unconverged": "not converged",
}


def is_diagnosis(finding: Record) -> bool:
    return is_diagnosis_id(finding["id"])


def get_checks(record: Record) -> list[Record]:
    return [finding for finding in record["findings"] if not is_diagnosis(finding)]


def get_failed_or_undecided_checks(record: Record) -> list[Record]:
    """Return the checks that failed, and then those that are undecided."""
    checks = [check for check in get_checks(record) if check["status"] in ("fail", "undecided")]
    return sorted(checks, key=lambda check: Status(check["status"]).rank)


def list_explanations(record: Record) -> list[Text]:
    """Return the likely causes, and then the distinct pieces of advice."""
    diagnoses = [finding for finding in record["findings"] if is_diagnosis(finding)]
    advice = [
        finding["figures"].get("advice") for finding in diagnoses + get_failed_or_undecided_checks(record)
    ]
    causes = [Text(diagnosis["message"], "Likely cause:") for diagnosis in diagnoses]
    return causes + [Text(text, "What to do:") for text in dict.fromkeys(advice) if text]


def build_badge(outcome: Record) -> Badge:
    """Return the status and the cause of a finding, a part or a compared answer."""
    if outcome.get("cause"):
        return Badge(outcome["status"], f"{outcome['status']} ({outcome['cause']})")
    return Badge(outcome["status"], outcome["status"])


def get_headline(record: Record) -> str:
    """Return the first word of a report: its status, or for a solve the status that was proved."""
    optimum_status = record["figures"].get("optimum_status")
    if record["kind"] == "solve" and optimum_status:
        return str(optimum_status).upper()
    return str(record["status"]).upper()


def format_finding_title(finding_id: str, status: str, cause: str | None) -> str:
    return f"{finding_id}: {_CAUSE_TITLES.get(cause or '', status)}"


def build_finding_cards(findings: Sequence[Record]) -> list[Block]:
    return [
        Section(
            format_finding_title(finding["id"], finding["status"], finding.get("cause")),
            [Text(finding["message"])],
            finding["status"],
        )
        for finding in findings
    ]


def build_reason_blocks(record: Record) -> list[Block]:
    return [*build_finding_cards(get_failed_or_undecided_checks(record)), *list_explanations(record)]


def build_check_table(record: Record) -> Table | None:
    rows: list[list[Cell]] = [
        [
            check["id"],
            build_badge(check),
            format_number(check["figures"].get("figure")),
            format_number(check["figures"].get("limit")),
            check["message"],
        ]
        for check in get_checks(record)
    ]
    return build_table(["check", "verdict", "figure", "limit", "what was found"], rows, "prose")

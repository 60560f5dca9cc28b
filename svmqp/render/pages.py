"""Compose the page of a record: the verdict, its reasons, its parts, and how to reproduce it."""

from svmqp.render import (
    answer_facts,
    answer_sections,
    evidence_sections,
    finding_sections,
    label_changes,
    solver_sections,
)
from svmqp.render.blocks import (
    Badge,
    Block,
    Cell,
    Code,
    Fact,
    Facts,
    Page,
    Section,
    Text,
    build_facts,
    build_section,
    build_table,
    drop_missing_blocks,
)
from svmqp.render.numbers import format_fraction
from svmqp.render.records import MAX_DETAILED_PARTS, Record, sort_by_severity

# `_TITLES` and `_FUNCTION_NAMES` are keyed by the record's kind.
_TITLES = {
    "model": "Model",
    "solve": "Optimum",
    "compare": "Comparison",
    "crosscheck": "Crosscheck",
    "watch": "Watched fits",
    "check": "Certificate",
    "solver": "Solver",
    "tests": "Tests",
}
_FUNCTION_NAMES = {
    "model": "svmqp.verify_model or svmqp.verify",
    "solve": "svmqp.solve",
    "compare": "svmqp.compare",
    "crosscheck": "svmqp.crosscheck",
    "watch": "svmqp.watch",
    "solver": "svmqp.verify_solver",
}
_MAX_EXPANDED_PART_ROWS = 12
_PART_PROVENANCE_LABELS = {"command": "command", "seed": "seed", "data_hash": "data SHA-256"}
_STANDARD_PROVENANCE_KEYS = (
    "command",
    "versions",
    "seed",
    "data_hash",
    "read_as",
    *evidence_sections.EVIDENCE_KEYS,
)


def build_page(record: Record) -> Page:
    return Page(
        title=format_title(record),
        status=record["status"],
        summary=record["summary"],
        blocks=[*_build_body(record), *_build_part_blocks(record), _build_provenance_section(record)],
        headline=finding_sections.get_headline(record),
    )


def format_title(record: Record) -> str:
    title = str(_TITLES.get(record["kind"], record["kind"]))
    if record["subject"]:
        return f"{title}: {record['subject']}"
    return title


def list_facts(record: Record) -> list[Fact]:
    """Return the facts that the terminal and JUnit list beside the verdict."""
    if record["kind"] == "solver":
        return solver_sections.list_run_facts(record)
    return [
        *label_changes.list_change_facts(record),
        *evidence_sections.list_caveat_facts(record),
        *answer_facts.list_source_facts(record),
        *answer_facts.list_answer_facts(record),
    ]


def _build_body(record: Record) -> list[Block]:
    if record["kind"] == "solver":
        return solver_sections.build_solver_blocks(record)
    return answer_sections.build_answer_blocks(record)


def _build_part_blocks(record: Record) -> list[Block]:
    parts = sort_by_severity(record["parts"])
    detailed_sections = [_build_part_section(part) for part in parts[:MAX_DETAILED_PARTS]]
    if record["kind"] in ("compare", "crosscheck"):  # the comparison table already lists every part
        title = "Each answer" if len(parts) == len(detailed_sections) else "Some of them"
        return drop_missing_blocks(build_section(title, *detailed_sections))

    header = ["part", "verdict", "excess ≤", "what was found"]
    table = build_table(header, [_build_part_row(part) for part in parts], "prose")
    title = "The parts, failures first"
    if len(parts) > _MAX_EXPANDED_PART_ROWS:
        collapsed_table = build_section(f"All {len(parts):,} in brief", table, collapsed=True)
        return drop_missing_blocks(build_section(title, *detailed_sections, collapsed_table))
    return drop_missing_blocks(build_section(title, table, *detailed_sections))


def _build_part_row(part: Record) -> list[Cell]:
    if part["kind"] == "solve":
        badge = Badge(part["status"], finding_sections.get_headline(part).lower())
    else:
        badge = finding_sections.build_badge(part)
    return [part["subject"], badge, format_fraction(part["figures"].get("relative_excess")), part["summary"]]


def _build_part_section(part: Record) -> Section:
    provenance = part["provenance"]
    facts = [
        Fact(label, str(provenance[key]))
        for key, label in _PART_PROVENANCE_LABELS.items()
        if provenance.get(key) is not None
    ]
    facts += evidence_sections.list_evidence_facts(provenance)
    blocks = drop_missing_blocks(
        Text(part["summary"]), *_build_body(part), *_build_part_blocks(part), build_facts(facts)
    )
    title = f"{part['subject']}: {finding_sections.get_headline(part).lower()}"
    return Section(title, blocks, part["status"], collapsed=True)


def _build_provenance_section(record: Record) -> Section:
    command = record["provenance"].get("command")
    instruction: Block
    if command:
        instruction = Code(command, "console")
    else:
        function_name = _FUNCTION_NAMES.get(record["kind"], "svmqp")
        instruction = Text(f"Call {function_name} with the same data and the settings above.")
    facts = [fact for fact in _list_provenance_facts(record["provenance"]) if fact.value]
    file_table = evidence_sections.build_file_table(record["provenance"])
    return Section("To make this report again", drop_missing_blocks(instruction, file_table, Facts(facts)))


def _list_provenance_facts(provenance: Record) -> list[Fact]:
    versions = provenance.get("versions") or {}
    seed = provenance.get("seed")
    facts = [
        Fact("versions", evidence_sections.format_versions(versions)),
        Fact("seed", "none needed" if seed is None else str(seed)),
    ]
    if provenance.get("data_hash"):
        facts.append(Fact("data SHA-256", provenance["data_hash"]))
    elif seed is not None:
        facts.append(Fact("data", "made from the seed"))
    facts += evidence_sections.list_evidence_facts(provenance)
    for key, value in provenance.items():
        if key not in _STANDARD_PROVENANCE_KEYS and value is not None:
            facts.append(Fact(key.replace("_", " "), str(value)))
    return facts

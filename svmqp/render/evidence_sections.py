"""The provenance of a record as page content: its files, its hashes and its model's steps."""

from svmqp.render.blocks import Fact, Section, Table, build_section, build_table, list_fact_lines
from svmqp.render.records import Record

HASH_LABELS = {
    "training_data_hash": "training data SHA-256",
    "test_data_hash": "test data SHA-256",
    "coefficients_hash": "coefficients SHA-256",
}
EVIDENCE_KEYS = (*HASH_LABELS, "files", "pipeline", "written_by", "warnings")


def list_caveat_facts(record: Record) -> list[Fact]:
    """Return what the verdict does not cover, and the warnings of loading the model."""
    facts = []
    if record.get("not_checked"):
        facts.append(
            Fact("not checked", ", ".join(record["not_checked"]), "the verdict does not cover these")
        )
    return [*facts, *list_fact_lines("warning", record["provenance"].get("warnings") or (), "and")]


def list_evidence_facts(provenance: Record) -> list[Fact]:
    facts = [Fact(label, provenance[key]) for key, label in HASH_LABELS.items() if provenance.get(key)]
    if provenance.get("written_by"):
        facts.append(Fact("model saved with", format_versions(provenance["written_by"])))
    return facts


def format_versions(versions: Record) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def build_file_table(provenance: Record) -> Table | None:
    rows = [[file["role"], file["path"], file["sha256"]] for file in provenance.get("files") or ()]
    return build_table(["input", "file", "SHA-256"], rows, "prose")


def build_pipeline_section(provenance: Record) -> Section | None:
    rows = [[_format_step_name(step), _format_constructor(step)] for step in provenance.get("pipeline") or ()]
    return build_section("The model's steps", build_table(["step", "class and parameters"], rows, "prose"))


def format_step(step: Record) -> str:
    return f"{_format_step_name(step)}: {_format_constructor(step)}"


def _format_step_name(step: Record) -> str:
    return str(step["name"]).replace("__", " › ") or "the model"


def _format_constructor(step: Record) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in step["parameters"].items())
    return f"{step['class']}({arguments})"

"""Render a record as JUnit XML, in which a CI system sees success only if the verdict is a pass."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from svmqp.render import comparison_tables, evidence_sections, failure_sections, finding_sections, pages
from svmqp.render.escaping import escape_control_characters
from svmqp.render.records import Record
from svmqp.render.text_layout import format_table

# Each count attribute, and the element that it counts.
_COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_OVERALL_CHECK_ID = "verdict"
_TABLE_WIDTH = 1000


def render_junit(record: Record) -> str:
    root = Element("testsuites", name="svmqp")
    root.extend(_iter_test_suites(record, record["status"]))
    for element in (root, *root):
        for attribute, tag in _COUNTED_TAGS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    del root.attrib["skipped"]  # JUnit's schema allows it only on a suite
    for element in root.iter():  # XML cannot hold control characters, even as character references
        element.attrib = {key: escape_control_characters(value) for key, value in element.attrib.items()}
        if element.text:
            element.text = escape_control_characters(element.text, keep="\n\t")
    indent(root, " ")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _iter_test_suites(record: Record, overall_status: str) -> Iterator[Element]:
    """Yield a suite for the record and, recursively, one for each of its parts."""
    suite = Element("testsuite", name=pages.format_title(record))
    properties = SubElement(suite, "properties")
    for name, value in _list_properties(record):
        if value is not None:
            SubElement(properties, "property", name=name, value=str(value))

    overall_check = {"id": _OVERALL_CHECK_ID, "status": record["status"], "message": record["summary"]}
    class_name = f"svmqp.{record['subject'] or record['kind']}"
    id_counts: Counter[str] = Counter()
    for check in (overall_check, *finding_sections.get_checks(record)):
        name = check["id"]
        id_counts[name] += 1
        if id_counts[name] > 1:  # CI systems merge test cases that have the same name
            name = f"{name} {id_counts[name]}"
        _add_outcome(
            SubElement(suite, "testcase", classname=class_name, name=name), check, record, overall_status
        )
    yield suite
    for part in record["parts"]:
        yield from _iter_test_suites(part, overall_status)


def _list_properties(record: Record) -> list[tuple[str, object]]:
    provenance = dict(record["provenance"])
    versions = provenance.pop("versions", None) or {}
    source_descriptions = provenance.pop("read_as", ())
    files = provenance.pop("files", ())
    steps = provenance.pop("pipeline", ())
    writer_versions = provenance.pop("written_by", {})
    warnings = provenance.pop("warnings", ())
    return [
        ("status", record["status"]),
        ("not_checked", ", ".join(record.get("not_checked", ())) or None),
        *(("warning", warning) for warning in warnings),
        *((f"file.{file['role']}", f"{file['sha256']}  {file['path']}") for file in files),
        *(("read_as", description) for description in source_descriptions),
        *provenance.items(),
        *((f"version.{package}", version) for package, version in versions.items()),
        *((f"written_by.{package}", version) for package, version in writer_versions.items()),
        *(("step", evidence_sections.format_step(step)) for step in steps),
    ]


def _add_outcome(test_case: Element, check: Record, record: Record, overall_status: str) -> None:
    status = check["status"]
    message = check["message"]
    if status == "pass":
        SubElement(test_case, "system-out").text = "\n".join(_iter_output_lines(check, record))
    elif status == "fail" and overall_status == "fail":
        failure = SubElement(test_case, "failure", type=check.get("cause") or "fail", message=message)
        failure.text = "\n".join(_iter_output_lines(check, record))
    elif status == overall_status:
        # JUnit has no outcome for undecided, and a skip alone would count as success.
        SubElement(test_case, "error", type="undecided", message=f"undecided: {message}").text = message
    elif status == "skipped":
        SubElement(test_case, "skipped", message=message)
    else:
        SubElement(test_case, "skipped", message=f"{status}: {message}")


def _iter_output_lines(check: Record, record: Record) -> Iterator[str]:
    yield check["message"]
    if check["id"] == _OVERALL_CHECK_ID:
        for fact in pages.list_facts(record):
            yield f"{fact.label}: {fact.value}"
        comparison = comparison_tables.build_comparison_table(record["figures"])
        if comparison is not None:
            yield from format_table(comparison, max_width=_TABLE_WIDTH)
    if check["status"] != "fail":
        return
    for explanation in finding_sections.list_explanations(record):
        yield f"{explanation.lead} {explanation.text}"
    for failure in failure_sections.get_failures(record):
        if check["id"] in failure_sections.get_failed_properties(failure):
            yield ""
            yield f"{failure_sections.format_failure_title(failure)}. {failure['message']}"
            yield from (f"Likely cause: {sentence}" for sentence in failure.get("diagnosis") or ())
            yield from (failure[key] for key in ("replay", "stderr") if failure.get(key))

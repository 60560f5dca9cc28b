"""The section of a page that lists the rows at which deployed outputs differ from the model's."""

from svmqp.render.blocks import Section, Text, build_section, build_table
from svmqp.render.numbers import format_table_value
from svmqp.render.records import Record
from svmqp.render.row_index import format_index_label

_EXPANDED_ROW_COUNT = 8
_HEADINGS = {  # by the key of a row in the details
    "set": "data",
    "row": "row",
    "index": "index",
    "label": "model's label",
    "deployed_label": "deployed label",
    "value": "model's value",
    "deployed_value": "deployed value",
}


def build_deployed_rows_section(record: Record) -> Section | None:
    entries = record["details"].get("deployed")
    if not entries:
        return None
    keys = [key for key in _HEADINGS if any(entry.get(key) is not None for entry in entries)]
    header = [_HEADINGS[key] for key in keys]
    rows = [[_format_cell(key, entry.get(key)) for key in keys] for entry in entries]
    remaining_rows = rows[_EXPANDED_ROW_COUNT:]
    return build_section(
        "The rows where the deployed model differs",
        Text("The largest differences come first. Rows are counted from 0.", aside=True),
        build_table(header, rows[:_EXPANDED_ROW_COUNT]),
        build_section(f"{len(remaining_rows)} more", build_table(header, remaining_rows), collapsed=True),
    )


def _format_cell(key: str, value: object) -> str:
    return format_index_label(value) if key == "index" else format_table_value(value)

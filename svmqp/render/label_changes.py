"""The practical effect of an answer's error: the labels that differ from the optimum's, and both scores."""

from svmqp.render.blocks import Block, Fact, Section, Text, build_section, build_table
from svmqp.render.numbers import format_count, format_interval, format_number, format_table_value
from svmqp.render.records import Record
from svmqp.render.row_index import format_index_label

_EXPANDED_ROW_COUNT = 8


def list_change_facts(record: Record) -> list[Fact]:
    figures = record["figures"]
    count_phrases = []
    if figures.get("test_changed") is not None:
        count_phrases.append(
            _format_changed_count(figures["test_changed"], figures.get("test_rows"), "test row")
        )
    if figures.get("changed") is not None:
        count_phrases.append(
            _format_changed_count(figures["changed"], figures.get("training_rows"), "training row")
        )
    facts = []
    if count_phrases:
        explanation = "rows whose label is proved to differ from every optimum's"
        facts.append(Fact("changed labels", "; ".join(count_phrases), explanation))
    if figures.get("test_score") is not None:
        facts.append(Fact("on the test rows", _describe_scores(figures)))
    return facts


def _format_changed_count(changed_count: int, row_count: int | None, noun: str) -> str:
    if row_count:
        return f"{changed_count:,} of {format_count(row_count, noun)}"
    return format_count(changed_count, noun)


def _describe_scores(figures: Record) -> str:
    metric = figures.get("test_metric") or "score"
    answer_score = _format_score(metric, figures["test_score"])
    if figures.get("optimum_test_score") is None:
        return f"the {metric} is {answer_score}"
    optimum_score = _format_score(metric, figures.get("optimum_test_score"))
    if answer_score == optimum_score:
        return f"the {metric} is {answer_score}, as is the optimum's"
    return f"the {metric} is {answer_score}, and the optimum's is {optimum_score}"


def _format_score(metric: str, value: object) -> str:
    if metric == "accuracy" and isinstance(value, float):
        return f"{value:.2%}"
    return format_number(value, 5)


def build_changed_rows_section(record: Record) -> Section | None:
    """List the rows whose label differs or, in regression, whose prediction error exceeds the limit."""
    blocks: list[Block | None] = []
    for row_set in ("test", "training"):
        entries = [
            _format_row(row) for row in record["details"].get("changed") or () if row["set"] == row_set
        ]
        if not entries:
            continue
        header = list(entries[0])
        rows = [list(entry.values()) for entry in entries]
        remaining_rows = rows[_EXPANDED_ROW_COUNT:]
        blocks.append(build_table(header, rows[:_EXPANDED_ROW_COUNT]))
        blocks.append(
            build_section(f"{len(remaining_rows)} more", build_table(header, remaining_rows), collapsed=True)
        )
    explanation = Text("The furthest from the optimum come first. Rows are counted from 0.", aside=True)
    return build_section("The rows that change", explanation, *blocks)


def _format_row(row: Record) -> dict[str, str]:
    """Return the cells of one row, by column heading."""
    cells = {f"{row['set']} row": str(row["row"])}
    if "index" in row:
        cells["index"] = format_index_label(row["index"])
    if row.get("label") is not None:
        cells["model's label"] = format_table_value(row["label"])
        cells["optimum's label"] = format_table_value(row.get("optimum_label"))
    cells["f(x)"] = format_number(row.get("value"))
    lower = row.get("optimum_low")
    upper = row.get("optimum_high")
    if format_number(lower) == format_number(upper):
        cells["optimum's f(x)"] = format_number(lower)
    else:
        cells["optimum's f(x)"] = format_interval(lower, upper, 3)
    return cells

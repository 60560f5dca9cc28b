"""The sections of a page about one answer, one solve, or several answers side by side."""

from svmqp.render import (
    answer_facts,
    comparison_tables,
    deployed_sections,
    evidence_sections,
    finding_sections,
    label_changes,
    plots,
    problem_description,
)
from svmqp.render.blocks import (
    Bar,
    Block,
    Cell,
    Plots,
    Section,
    Text,
    build_facts,
    build_section,
    build_table,
    drop_missing_blocks,
)
from svmqp.render.numbers import MISSING_VALUE, format_number, format_table_value, is_finite
from svmqp.render.records import Record
from svmqp.render.row_index import format_index_label

_GAP_EXPLANATION = (
    "The gap between the answer's objective and its dual value is 0 at an optimum, and each row "
    "adds a share to it. Rows are counted from 0."
)


def build_answer_blocks(record: Record) -> list[Block]:
    figures = record["figures"]
    details = record["details"]
    facts = answer_facts.list_source_facts(record) + answer_facts.list_answer_facts(record)
    blocks = drop_missing_blocks(
        build_facts(evidence_sections.list_caveat_facts(record)),
        build_section("Does it matter?", build_facts(label_changes.list_change_facts(record))),
        build_section(
            "Side by side",
            comparison_tables.build_comparison_table(figures),
            *map(Text, comparison_tables.describe_differences(figures)),
        ),
        build_section("Why", *finding_sections.build_reason_blocks(record)),
        deployed_sections.build_deployed_rows_section(record),
        build_section("The picture", plots.build_boundary_plots(details.get("picture"))),
        label_changes.build_changed_rows_section(record),
        build_section("The figures", build_facts(facts), _build_objective_plot(record)),
        build_section("Row by row", plots.build_kkt_plots(details.get("rows"), figures)),
        _build_gap_section(record),
    )
    if record["kind"] == "model":
        blocks += drop_missing_blocks(build_section("The checks", finding_sections.build_check_table(record)))
    blocks += drop_missing_blocks(evidence_sections.build_pipeline_section(record["provenance"]))
    if problem := record["problem"]:
        formula = problem_description.build_formula(problem)
        blocks.append(
            Section("The problem", [formula, problem_description.build_symbol_definitions(problem)])
        )
    return blocks


def _build_gap_section(record: Record) -> Section | None:
    entries = record["details"].get("gap_rows") or ()
    index_header = ["index"] if any("index" in entry for entry in entries) else []
    rows = [_build_gap_row(entry, has_index=bool(index_header)) for entry in entries]
    return build_section(
        "The rows that carry the gap",
        Text(_GAP_EXPLANATION, aside=True),
        build_table(["row", *index_header, "y", "f(x)", "coef", "share of the gap"], rows),
        collapsed=record["status"] == "pass",
    )


def _build_gap_row(row: Record, *, has_index: bool) -> list[Cell]:
    fraction: Cell = MISSING_VALUE
    if is_finite(row.get("share")):
        fraction = Bar(row["share"], f"{row['share']:.1%}")
    index_cells = [format_index_label(row.get("index"))] if has_index else []
    return [
        str(row["row"]),
        *index_cells,
        format_table_value(row.get("label")),
        format_number(row.get("value"), 6),
        format_number(row.get("coef"), 6),
        fraction,
    ]


def _build_objective_plot(record: Record) -> Plots | None:
    figures = record["figures"]
    answers = figures.get("models") or figures.get("routes")
    if not answers:
        answers = [{"name": "this answer", "status": record["status"], "objective": figures.get("objective")}]
    return plots.build_objective_plot(figures.get("lower"), figures.get("upper"), answers)

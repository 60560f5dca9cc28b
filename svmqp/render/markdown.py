"""Render a page as Markdown for a GitHub issue or job summary. Plots are omitted."""

import html
import re
from collections.abc import Iterable, Sequence

from svmqp.render.blocks import Badge, Block, Cell, Code, Facts, Formula, Page, Section, Table, Text
from svmqp.render.escaping import escape_control_characters, truncate_text

_MAX_PAGE_LENGTH = 60_000  # GitHub rejects an issue of more than 65,536 characters
_MAX_SECTION_LENGTH = 40_000
_MAX_CODE_LENGTH = 5_000
_MAX_TEXT_LENGTH = 2_000
_MAX_HEADING_LEVEL = 6
_PARAGRAPH_SEPARATOR = "\n\n"
_TRUNCATION_NOTE = "The JSON record holds the rest."
_STATUS_ICONS = {"pass": "✅", "fail": "❌", "undecided": "❓"}
# Besides ordinary markup, $ opens mathematics, and :// and www. create links. An _ inside a word is safe.
_MARKUP_PATTERN = re.compile(
    r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[-+=](?!\w)", re.IGNORECASE
)


def render_markdown(page: Page) -> str:
    title = escape_markdown(page.title)
    if page.status:
        headline = escape_markdown(page.headline or page.status.upper())
        title = f"{_STATUS_ICONS[page.status]} {headline} · {title}"
    header = [f"## {title}", f"**{escape_markdown(page.summary)}**"]
    # The last section says how to reproduce the report, so it is never dropped.
    *body, last_section = _render_blocks(page.blocks, heading_level=3) or [""]
    available_length = _MAX_PAGE_LENGTH - sum(map(len, (*header, last_section)))
    paragraphs = [*header, *_drop_overlong_paragraphs(body, available_length), last_section]
    return _PARAGRAPH_SEPARATOR.join(paragraphs).rstrip() + "\n"


def escape_markdown(text: str) -> str:
    text = truncate_text(escape_control_characters(text), _MAX_TEXT_LENGTH).strip()
    text = _MARKUP_PATTERN.sub(r"\\\g<0>", text)
    text = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)  # it would start an ordered list
    # GitHub notifies @name even after a backslash, but not across a word joiner.
    return re.sub(r"@(?=\w)", "@&#8288;", html.escape(text, quote=False))


def _drop_overlong_paragraphs(paragraphs: list[str], available_length: int) -> list[str]:
    """Return the paragraphs that fit, in order, with a note if any was dropped."""
    included = []
    for paragraph in paragraphs:
        length = len(paragraph) + len(_PARAGRAPH_SEPARATOR)
        if length <= available_length:
            included.append(paragraph)
            available_length -= length
    if len(included) < len(paragraphs):
        included.append(f"Some of this is left out for length. {_TRUNCATION_NOTE}")
    return included


def _render_blocks(blocks: Sequence[Block], heading_level: int) -> list[str]:
    paragraphs = (_render_block(block, heading_level) for block in blocks)
    return [paragraph for paragraph in paragraphs if paragraph]


def _render_block(block: Block, heading_level: int) -> str:
    match block:
        case Text(aside=False, lead=""):
            return escape_markdown(block.text)
        case Text(aside=False):
            return f"**{escape_markdown(block.lead)}** {escape_markdown(block.text)}".rstrip()
        case Facts():
            return "\n".join(
                f"- **{escape_markdown(fact.label)}:** {escape_markdown(fact.value)}" for fact in block.facts
            )
        case Table():
            return _render_table(block)
        case Formula():
            return _render_code(Code("\n".join(f"{keyword:<12}{text}" for keyword, text in block.lines)))
        case Code():
            return _render_code(block)
        case Section():
            return _render_section(block, heading_level)
        case _:
            return ""


def _render_table(table: Table) -> str:
    lines = [_render_table_row(table.header), "| " + " | ".join("---" for _ in table.header) + " |"]
    lines.extend(map(_render_table_row, table.rows))
    return "\n".join(lines)


def _render_table_row(cells: Iterable[Cell]) -> str:
    return f"| {' | '.join(map(_render_cell, cells))} |"


def _render_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape_markdown(cell)
    if isinstance(cell, Badge) and cell.style in ("fail", "undecided"):
        return f"**{escape_markdown(cell.text)}**"
    return escape_markdown(cell.text)


def _render_section(section: Section, heading_level: int) -> str:
    paragraphs = _render_blocks(section.blocks, heading_level + 1)
    if not paragraphs:
        return ""
    body = _PARAGRAPH_SEPARATOR.join(_drop_overlong_paragraphs(paragraphs, _MAX_SECTION_LENGTH))
    if section.collapsed:
        title = html.escape(escape_control_characters(section.title))
        return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return f"{'#' * min(heading_level, _MAX_HEADING_LEVEL)} {escape_markdown(section.title)}\n\n{body}"


def _render_code(code: Code) -> str:
    full_text = escape_control_characters(code.text, keep="\n\t").rstrip()
    text = truncate_text(full_text, _MAX_CODE_LENGTH)
    longest_backtick_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_backtick_run + 1)
    rendered = f"{fence}{code.language}\n{text}\n{fence}"
    if text != full_text:
        rendered += _PARAGRAPH_SEPARATOR + _TRUNCATION_NOTE
    return rendered

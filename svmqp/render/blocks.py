"""The blocks of a page. A page is composed once, and HTML and Markdown each render its blocks.

Every string here is plain text, which the renderer escapes.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


class Badge(NamedTuple):
    """A table cell with a colour. `style` is "pass", "fail", "undecided", "skipped" or "limit"."""

    style: str
    text: str


class Bar(NamedTuple):
    """A table cell that shows a fraction from 0 to 1 as a bar."""

    fraction: float
    text: str


class Fact(NamedTuple):
    """One entry of a definition list. Only HTML shows the explanation."""

    label: str
    value: str
    explanation: str = ""


class LegendEntry(NamedTuple):
    colour: str  # a key of svg.COLOURS
    symbol: str
    text: str


type Cell = str | Badge | Bar
# "prose" shows each row as a card on a narrow screen, and "matrix" has vertical headings.
type TableStyle = Literal["numbers", "prose", "matrix"]


@dataclass(frozen=True)
class Text:
    text: str
    lead: str = ""  # a few bold words before the text
    aside: bool = False  # whether the text only explains how to read the page; Markdown omits such text


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    style: TableStyle = "numbers"


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "text"


@dataclass(frozen=True)
class Formula:
    lines: Sequence[tuple[str, str]]  # such as ("minimise", "½‖w‖²")


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[[Any], None]  # takes matplotlib axes
    height: float = 3.0  # inches


@dataclass(frozen=True)
class Plots:
    plots: Sequence[Plot]
    legend: Sequence[LegendEntry] = ()
    caption: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    status: str = ""  # if set, the section is shown as a card in that status's colour
    collapsed: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    status: str
    summary: str
    blocks: Sequence[Block]
    headline: str = ""  # the default is the status


type Block = Text | Facts | Table | Code | Formula | Plots | Section


def build_section(title: str, *blocks: Block | None, collapsed: bool = False) -> Section | None:
    """Return a section of the blocks that are not None; None if it would hold only asides."""
    content = drop_missing_blocks(*blocks)
    if all(isinstance(block, Text) and block.aside for block in content):
        return None
    return Section(title, content, collapsed=collapsed)


def build_table(
    header: Sequence[str], rows: Sequence[Sequence[Cell]], style: TableStyle = "numbers"
) -> Table | None:
    """Return a table; None if there are no rows."""
    if not rows:
        return None
    return Table(header, rows, style)


def build_facts(facts: Sequence[Fact]) -> Facts | None:
    """Return a definition list; None if there are no facts."""
    if not facts:
        return None
    return Facts(facts)


def list_fact_lines(label: str, lines: Iterable[str], continuation_label: str = "") -> list[Fact]:
    """Return a fact for each line, of which only the first has `label`."""
    facts = []
    for line in lines:
        facts.append(Fact(label, line))
        label = continuation_label
    return facts


def drop_missing_blocks(*blocks: Block | None) -> list[Block]:
    return [block for block in blocks if block is not None]

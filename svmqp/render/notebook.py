"""The display of an Optimum in a notebook: a page, a table of its rows, and a plot."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from svmqp.render import formats, pages, plot_data
from svmqp.render.blocks import Page, Section, Table
from svmqp.render.numbers import format_number, format_table_value
from svmqp.render.records import to_record
from svmqp.render.solve_report import build_solve_report
from svmqp.render.text_layout import format_table

if TYPE_CHECKING:
    from svmqp.reference.optimum import Optimum

_MAX_DISPLAYED_ROWS = 30
_COLUMN_HEADINGS = {
    "alpha": "α",
    "alpha_hat": "α̂",
    "mu": "μ",
    "mu_hat": "μ̂",
    "xi": "ξ",
    "xi_hat": "ξ̂",
    "y_f": "y·f",
    "residual": "y − f",
    "kkt_case": "KKT case",
}


class RowTable(dict[str, np.ndarray]):
    """Columns by name, each with one entry for each training row."""

    def to_pandas(self) -> Any:
        """Return the table as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self)

    def __repr__(self) -> str:
        return "\n".join(format_table(_build_table_block(self)))

    def _repr_html_(self) -> str:
        from svmqp.render import html

        page = Page(title="", status="", summary="", blocks=[_build_table_block(self)])
        return html.render_html(page, is_fragment=True)


def _build_table_block(table: RowTable) -> Table:
    columns = [map(format_table_value, column[:_MAX_DISPLAYED_ROWS].tolist()) for column in table.values()]
    rows = [[str(index), *cells] for index, cells in enumerate(zip(*columns, strict=True))]
    omitted_count = len(table["y"]) - _MAX_DISPLAYED_ROWS
    if omitted_count > 0:
        rows.append([f"{format_number(omitted_count)} more", *("…" for _ in table)])
    return Table(["row", *(_COLUMN_HEADINGS.get(name, name) for name in table)], rows)


def build_row_table(optimum: Optimum) -> RowTable:
    return RowTable(plot_data.compute_row_columns(optimum))


def plot_optimum(optimum: Optimum, ax: Any = None) -> Any:
    return formats.plot_report(build_solve_report(optimum), ax)


def render_optimum_html(optimum: Optimum) -> str:
    from svmqp.render import html

    page = pages.build_page(to_record(build_solve_report(optimum)))
    blocks = list(page.blocks)
    if optimum.solution is not None:
        blocks.insert(1, Section("The rows", [_build_table_block(build_row_table(optimum))]))
    return html.render_html(dataclasses.replace(page, blocks=blocks), is_fragment=True)

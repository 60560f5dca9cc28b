"""Render a report in the requested format."""

import os
from pathlib import Path
from typing import Any

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.file_output import write_atomic
from svmqp.core import Report
from svmqp.render import junit, markdown, pages, plots, terminal
from svmqp.render.records import format_json, to_record

_FORMATS = ("terminal", "html", "markdown", "json", "junit")
_FORMATS_BY_SUFFIX = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json", ".xml": "junit"}


def write_report(report: Report, path: str | os.PathLike[str]) -> None:
    """Write the report in the format that the suffix of `path` selects."""
    write_atomic(path, text(report, get_report_format(path)))


def get_report_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS_BY_SUFFIX:
        raise InputError(
            f"cannot tell the format of the report {os.fspath(path)}; "
            "end its name in .html, .md, .json or .xml (JUnit)"
        )
    return _FORMATS_BY_SUFFIX[suffix]


def text(report: Report, format: str) -> str:
    """Return a report as text.

    Parameters
    ----------
    report : Report
        The report to render.
    format : {"terminal", "html", "markdown", "json", "junit"}
        The output format.
    """
    match inputs.validate_choice("format", format, _FORMATS):
        case "json":
            return format_json(to_record(report)) + "\n"
        case "markdown":
            return markdown.render_markdown(pages.build_page(to_record(report)))
        case "junit":
            return junit.render_junit(to_record(report, details=False))
        case "html":
            from svmqp.render import html  # it imports jinja2

            return html.render_html(pages.build_page(to_record(report)))
        case _:
            return render_terminal_text(report)


def render_terminal_text(report: Report, *, colour: bool = False) -> str:
    """Return the verdict and its reasons, to fit one screen."""
    return terminal.render_terminal(to_record(report, details=False), colour)


def render_html_fragment(report: Report) -> str:
    """Return HTML to embed in another page, such as a notebook."""
    from svmqp.render import html

    return html.render_html(pages.build_page(to_record(report)), is_fragment=True)


def plot_report(report: Report, ax: Any = None) -> Any:
    """Draw the boundary or the tube on matplotlib axes, by default the current ones, and return them."""
    details = to_record(report)["details"]
    has_picture = bool((details.get("picture") or {}).get("panels"))
    has_multipliers = bool((details.get("rows") or {}).get("multiplier"))
    if not (has_picture or has_multipliers):
        raise InputError("there is nothing to draw: that needs an answer with coef, or at most two features")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    if has_picture:
        plots.draw_all_answers(details["picture"], ax)
    else:
        plots.draw_multipliers(details["rows"], ax)
    return ax

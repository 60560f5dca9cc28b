"""Render a page as one HTML file that needs no script and no network."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from svmqp.render.blocks import Page
from svmqp.render.escaping import escape_control_characters, truncate_text
from svmqp.render.svg import render_svg

_MAX_TEXT_LENGTH = 20_000


def render_html(page: Page, *, is_fragment: bool = False) -> str:
    """Return a document, or a fragment for a notebook, whose styles apply only inside it."""
    html = _get_environment().get_template("page.html").render(page=page, is_fragment=is_fragment)
    return re.sub(r"\n{2,}(?=<)", "\n", html).strip() + "\n"


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("svmqp.render", "templates"),
        autoescape=True,
        finalize=_sanitize_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg"] = lambda plot: Markup(render_svg(plot))
    environment.filters["type_name"] = lambda value: type(value).__name__
    return environment


def _sanitize_value(value: Any) -> Any:
    if isinstance(value, Markup):
        return value
    return truncate_text(escape_control_characters(value, keep="\n\t"), _MAX_TEXT_LENGTH)

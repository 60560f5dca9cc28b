"""Markup and control characters in a name, a label or a solver's output have no effect, in any format."""

import json
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from svmqp import render
from svmqp.core import Cause, Finding, Report, Status
from svmqp.render import markdown
from svmqp.render.escaping import escape_control_characters

MARKUP = (
    '<script>alert(1)</script><img src=x onerror="a">]]></code></pre></svg> &amp; {{ 7*7 }} '
    "[link](http://x.invalid) **bold** _it_ `code` a|b $x$ \\ @name [red]"
)
CONTROLS = "\x1b[2J\x07\x00\r\n```\n# heading\n\x9b\u202e\u2028\ud800\uffff"
FORMATS = ("terminal", "html", "markdown", "junit", "json")


def build_reports(text):
    """Return a report of each kind, with `text` in every field that can hold a user's text."""
    finding = Finding(text, Status.FAIL, text, Cause.WRONG, {"advice": text, "statement": text})
    diagnosis = Finding("diagnosis-C", Status.FAIL, text, Cause.WRONG)
    common = {"findings": (finding, diagnosis), "subject": text, "provenance": {"command": text, text: text}}
    points = {"X": [[0.0]], "y": [1.0], "support": [True], "violator": [False]}
    picture = {"features": 1, "task": "regression", "x": [0, 1], "points": points}
    picture["panels"] = [{"name": text, "values": [0, 1], "levels": [0]}]
    details = {"gap_rows": [{"row": 0, "share": 1.0, "label": text}], "picture": picture}
    model = Report("model", Status.FAIL, text, **common, details_factory=lambda: details)
    figures = {"lower": 1.0, "upper": 1.0, "models": [{"name": text, "status": "fail", "objective": 2.0}]}
    figures["differences"] = [{"pair": [text, text], "why": text}]
    failure = dict.fromkeys(("property", "message", "stderr", "replay", "snippet", "known"), text)
    failure["diagnosis"] = [text]
    failure["problem"] = {"formulation": "c-svc", "C": 1, "X": [[0], [1]], "y": [text, "b"]}
    run = {"failures": [failure], "skips": [{"property": text, "reason": text, "count": 1}]}
    run["families"] = [{"family": text, "properties": {text: {"failed": 1}}}]
    return [
        Report("compare", Status.FAIL, text, **common, figures=figures, parts=(model,)),
        Report("solver", Status.FAIL, text, **common, details_factory=lambda: run),
    ]


@pytest.fixture(scope="module", params=[0, 1], ids=["models", "solver"])
def outputs(request):
    """Each format with hostile text, and with harmless text."""
    hostile, harmless = (build_reports(text)[request.param] for text in (MARKUP + CONTROLS, "plain " * 9))
    return {name: (render.text(hostile, name), render.text(harmless, name)) for name in FORMATS}


class ParsedPage(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def render_as_github(text):
    return ParsedPage(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


@pytest.mark.parametrize("name", FORMATS)
def test_output_contains_no_control_character(outputs, name):
    categories = {unicodedata.category(character) for character in set(outputs[name][0]) - {"\n"}}
    assert not categories & {"Cc", "Cf", "Cs", "Cn", "Zl"}


def test_html_markup_adds_no_element(outputs):
    hostile, harmless = map(ParsedPage, outputs["html"])
    assert hostile.tags == harmless.tags
    assert MARKUP in hostile.text


def test_markdown_markup_adds_no_element(outputs):
    hostile, harmless = map(render_as_github, outputs["markdown"])
    assert hostile.tags == harmless.tags
    assert MARKUP.replace("@", "@\u2060") in hostile.text


def test_junit_markup_adds_no_element(outputs):
    hostile, harmless = map(ElementTree.fromstring, outputs["junit"])
    assert [e.tag for e in hostile.iter()] == [e.tag for e in harmless.iter()]
    assert hostile.find(".//failure").get("message").startswith(MARKUP)


def test_json_preserves_text(outputs):
    assert json.loads(outputs["json"][0])["subject"] == MARKUP + CONTROLS


def test_terminal_keeps_markup_and_escapes_controls(outputs):
    assert "[red]\\x1b[2J" in outputs["terminal"][0]


@settings(max_examples=200)
@given(st.text("\\`*_[]()<>&#|~!-+=.:1a $\n", min_size=1).filter(lambda text: text.strip(" ")))
def test_escape_markdown_round_trips(text):
    rendered = render_as_github(markdown.escape_markdown(text))
    assert (rendered.tags, rendered.text.strip()) == ([("p", [])], escape_control_characters(text).strip())

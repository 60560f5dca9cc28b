import dataclasses
import gzip
import json
import math
from pathlib import Path

import numpy as np
import pytest

import svmqp
from svmqp import InputError, Solution, render
from svmqp.core.formulations import FORMULATIONS
from svmqp.render import records


def parse_strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("name", ["json", "markdown", "junit", "terminal", "html"])
def test_record_round_trip_renders_identically(failing_report, name):
    restored = render.from_record(parse_strict_json(render.text(failing_report, "json")))
    assert render.text(restored, name) == render.text(failing_report, name)


def test_record_holds_status_and_provenance(failing_report, problem):
    record = failing_report.to_dict()
    assert (record["version"], record["status"], record["findings"][0]["cause"]) == (1, "fail", "wrong")
    assert record["provenance"]["data_hash"] == problem.data_hash
    assert record["provenance"]["versions"]["svmqp"] == svmqp.__version__


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e308])
def test_non_finite_values_serialize_and_render(problem, value):
    report = svmqp.verify(problem, Solution(coef=np.full(problem.n, value), bias=value), diagnose=False)
    restored = render.from_record(parse_strict_json(render.text(report, "json")))
    for name in ("html", "markdown", "junit", "terminal"):
        assert "fail" in render.text(restored, name).lower()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not an svmqp report"),
        ({"version": 2}, "version 2"),
        ({"status": "fine"}, r"\$\.status"),
        ({"findings": [{"id": "box"}]}, r"\$\.findings\[0\]"),
        ({"figures": {"lower": [1]}}, r"\$\.figures\.lower"),
    ],
)
def test_from_record_invalid_record_names_path(passing_report, change, message):
    with pytest.raises(InputError, match=message):
        render.from_record(passing_report.to_dict() | change)


def test_record_keeps_details_of_worst_parts(passing_report, failing_report):
    combined = dataclasses.replace(failing_report, parts=(*[passing_report] * 10, failing_report))
    detailed = [bool(part["details"]) for part in combined.to_dict()["parts"]]
    assert detailed[-1]
    assert sum(detailed) == records.MAX_DETAILED_PARTS


def test_terminal_text_does_not_compute_details(passing_report):
    assert str(dataclasses.replace(passing_report, details_factory=pytest.fail)).startswith("PASS")


@pytest.mark.parametrize(
    ("name", "start"), [("r.HTML", "<!doctype"), ("r.md", "## "), ("r.json", "{"), ("r.xml", "<?xml")]
)
def test_write_selects_format_by_suffix(passing_report, tmp_path, name, start):
    dataclasses.replace(passing_report, figures={}, details_factory=dict).write(tmp_path / name)
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_write_unknown_suffix_raises(passing_report, tmp_path):
    with pytest.raises(InputError, match=r"\.html, \.md"):
        passing_report.write(tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "expected_texts"),
    [
        ("failing-model", ["588.537813943", "Likely cause", "The rows that carry the gap", "KKT violation"]),
        ("comparison", ["trained-with-c-1.json", "588.537814", "They predict 6 rows differently"]),
        ("failing-solver", ["svmqp replay", "What went wrong", "What was not checked"]),
    ],
)
def test_release_0_1_record_renders_completely(name, expected_texts):
    stored = json.loads(gzip.decompress((Path(__file__).parent / f"version-1/{name}.json.gz").read_bytes()))
    report = render.from_record(stored)
    assert report.to_dict() == stored
    page = render.text(report, "html")
    assert [text for text in expected_texts if text not in page] == []
    for format in ("terminal", "markdown", "junit"):
        assert stored["status"] in render.text(report, format).lower()


def test_schema_lists_formulation_table(passing_report):
    record = passing_report.to_dict()
    with pytest.raises(InputError, match=r"\$\.problem\.formulation"):
        render.from_record(record | {"problem": record["problem"] | {"formulation": "other"}})
    assert render.schema()["$defs"]["outline"]["properties"]["formulation"]["enum"] == list(FORMULATIONS)

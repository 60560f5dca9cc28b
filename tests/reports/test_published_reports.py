"""The files in reports/ are correct and current. `python -m reports.generate REPORT` updates a stale one."""

import json
import math
import re
import shlex
import shutil
from pathlib import Path

import pytest

from reports.examples import generate as examples
from reports.parameters import generate as parameters
from reports.routes import generate as routes
from svmqp import cli, formats, proof, render

REPORTS_DIRECTORY = routes.DIRECTORY.parent
CERTIFICATE_PATHS = sorted(REPORTS_DIRECTORY.rglob("*.certificate.json"))
MAX_DIRECTORY_BYTES = 4_000_000
# The other figures of a report are bounds whose size depends on rounding.
STABLE_FIGURES = ("objective", "upper", "violation", "support_vectors", "best")
SAMPLE_FIGURES = {"optimum": 100.877292, "routes": ["optimal"], "vectors": 132}

parametrize_studies = pytest.mark.parametrize("study", [routes, parameters], ids=["routes", "parameters"])


def iter_differences(stored, current, path=""):
    """Yield a description of each value in which two JSON documents differ by more than rounding."""
    match stored, current:
        case dict(), dict() if stored.keys() == current.keys():
            for key in stored:
                yield from iter_differences(stored[key], current[key], f"{path}/{key}")
        case list(), list() if len(stored) == len(current):
            for index in range(len(stored)):
                yield from iter_differences(stored[index], current[index], f"{path}/{index}")
        case float(), float() if math.isclose(stored, current, rel_tol=2e-5, abs_tol=1e-9):
            pass
        case _ if stored != current:
            yield f"{path}: {stored!r} is now {current!r}"


def extract_stable_results(record):
    """Return the part of a JSON report that is the same in every run of its command."""
    findings = record["findings"]
    if record["kind"] == "solver":
        # Which other properties detect the bug depends on the problems that Hypothesis draws.
        findings = [finding for finding in findings if finding["id"] == "optimal"]
    return {
        "status": record["status"],
        "problem": record["problem"],
        "figures": {key: record["figures"].get(key) for key in STABLE_FIGURES},
        "findings": [[finding["id"], finding["status"], finding["cause"]] for finding in findings],
        "parts": [extract_stable_results(part) for part in record["parts"]],
    }


def read_figures(study):
    return formats.read_json(study.DIRECTORY / "figures.json")


def read_readme(study):
    return (study.DIRECTORY / "README.md").read_text("utf-8")


def test_iter_differences_ignores_rounding():
    assert list(iter_differences(SAMPLE_FIGURES, SAMPLE_FIGURES | {"optimum": 100.877292001})) == []


@pytest.mark.parametrize(
    "change",
    [{"optimum": 100.89}, {"routes": ["unproved"]}, {"vectors": 131}, {"routes": []}, {"new": 1}],
    ids=["float", "string", "integer", "length", "key"],
)
def test_iter_differences_detects_change(change):
    assert len(list(iter_differences(SAMPLE_FIGURES, SAMPLE_FIGURES | change))) == 1


def test_routes_page_lists_stored_certificates():
    listed_names = re.findall(r"[\w-]+\.certificate\.json", read_readme(routes))
    stored_names = [path.name for path in routes.DIRECTORY.glob("*.certificate.json")]

    assert listed_names != []
    assert sorted(listed_names) == sorted(stored_names)


@pytest.mark.parametrize("path", CERTIFICATE_PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_certificate_is_valid(path):
    result = proof.check(formats.read_json(path))

    assert result.valid, result.message
    assert result.status in ("optimal", "infeasible", "degenerate")


@parametrize_studies
def test_study_figures_match_new_measurement(study):
    current = json.loads(json.dumps(study.measure_problems()))

    assert list(iter_differences(read_figures(study)["measured"], current)) == []


@parametrize_studies
def test_study_readme_matches_figures(study):
    assert read_readme(study) == study.render_readme(read_figures(study))


def test_routes_page_passes():
    assert routes.build_page(read_figures(routes)).status == "pass"


def test_parameters_page_has_no_status():
    assert parameters.build_page(read_figures(parameters)).status == ""


@pytest.mark.parametrize("name", examples.COMMANDS)
def test_example_markdown_matches_json(name):
    report = render.from_record(formats.read_json(examples.DIRECTORY / f"{name}.json"))

    assert (examples.DIRECTORY / f"{name}.md").read_text("utf-8") == render.text(report, "markdown")


@pytest.mark.slow
@pytest.mark.parametrize("name", examples.COMMANDS)
def test_example_command_reproduces_report(name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples.DIRECTORY, tmp_path / "examples"))
    stored = formats.read_json(f"{name}.json")
    Path(f"{name}.json").unlink()
    _, *arguments = shlex.split(stored["provenance"]["command"])
    if stored["kind"] == "solver":
        arguments.append("--fail-fast")

    cli.main([*arguments, "--report", "current.json"])

    current = formats.read_json("current.json")
    assert list(iter_differences(extract_stable_results(stored), extract_stable_results(current))) == []


def test_reports_directory_is_below_size_limit():
    paths = [path for path in REPORTS_DIRECTORY.rglob("*") if "__pycache__" not in path.parts]

    assert sum(path.stat().st_size for path in paths if path.is_file()) < MAX_DIRECTORY_BYTES

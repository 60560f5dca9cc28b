"""Measure rows of the scoreboard, and regenerate its page. Run this from the repository's root."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import svmqp
from reports.scoreboard.catalogue import ENTRIES, SOLVERS, CatalogueEntry
from reports.scoreboard.measurement import build_minimal_case, measure_solver, reproduce_entry
from reports.scoreboard.page import DIRECTORY, render_page
from svmqp.base.file_output import write_atomic
from svmqp.render.messages.suite.call import format_property_result

_RESULTS_PATH = DIRECTORY / "results.json"
_RESULTS_VERSION = 1
_CASE_DIRECTORY = DIRECTORY / "cases"
# The program that runs a snippet, by the snippet's extension.
_INTERPRETERS = {".py": sys.executable, ".js": "node", ".R": "Rscript", ".sh": "sh"}


def write_scoreboard(solver_names: Iterable[str] = SOLVERS) -> None:
    """Measure the named solvers. The other rows, and those of uninstalled solvers, stay as stored."""
    results = _read_results()
    for name in solver_names:
        print(f"testing {name}", flush=True)
        try:
            results["solvers"][name] = measure_solver(name)
        except svmqp.InputError as error:
            print(f"keeping the stored row of {name}, if any: {str(error).splitlines()[0]}", file=sys.stderr)
            continue
        for entry in ENTRIES:
            if entry.solvers[0] == name:
                results["exhibits"][entry.id] = _write_exhibit(entry)
        # Each row is stored at once, so that an interrupted run keeps the rows that it completed.
        results = _sort_results(results)
        write_atomic(_RESULTS_PATH, json.dumps(results, indent=1, ensure_ascii=False) + "\n")
    if results["solvers"]:
        write_atomic(DIRECTORY / "README.md", render_page(results))


def _read_results() -> dict[str, Any]:
    if not _RESULTS_PATH.exists():
        return {"solvers": {}, "exhibits": {}}
    return json.loads(_RESULTS_PATH.read_text(encoding="utf-8"))


def _sort_results(results: dict[str, Any]) -> dict[str, Any]:
    """Return `results` in the catalogue's order, without solvers and entries that it no longer has."""
    records = results["solvers"]
    exhibits = results["exhibits"]
    return {
        "version": _RESULTS_VERSION,
        "solvers": {name: records[name] for name in SOLVERS if name in records},
        "exhibits": {entry.id: exhibits[entry.id] for entry in ENTRIES if entry.id in exhibits},
    }


def _write_exhibit(entry: CatalogueEntry) -> dict[str, Any]:
    """Write the entry's case and certificate, run its snippet, and return its record for results.json."""
    failure = reproduce_entry(entry)
    if failure is None:
        raise SystemExit(f"{entry.solvers[0]} no longer reproduces {entry.id}; remove it from catalogue.py")
    optimum = svmqp.solve(entry.build_certified_problem())
    _write_case_file(f"{entry.id}.json", build_minimal_case(entry).to_dict())
    _write_case_file(f"{entry.id}.certificate.json", optimum.certificate())
    midpoint = (optimum.lower + optimum.upper) / 2
    return {
        "finding": format_property_result(failure),
        # Adding 0.0 turns -0.0 into 0.0.
        "optimum": float(f"{midpoint:.6g}") + 0.0,
        "output": _run_snippet(entry.snippet),
    }


def _write_case_file(file_name: str, document: dict[str, Any]) -> None:
    _CASE_DIRECTORY.mkdir(exist_ok=True)
    write_atomic(_CASE_DIRECTORY / file_name, json.dumps(document) + "\n")


def _run_snippet(path: Path) -> str:
    process = subprocess.run(
        [_INTERPRETERS[path.suffix], path], stdout=subprocess.PIPE, text=True, check=True
    )
    return process.stdout.rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m reports.scoreboard.generate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SOLVER", help="the name of a row; by default all")
    names = parser.parse_args().names or list(SOLVERS)
    for name in names:
        if name not in SOLVERS:
            parser.error(f"unknown solver {name}; choose from {', '.join(SOLVERS)}")
    write_scoreboard(names)


if __name__ == "__main__":
    main()

"""Render the scoreboard's page from results.json."""

import json
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from reports.scoreboard.catalogue import ENTRIES, SOLVERS, WRAPPER_DIRECTORY, CatalogueEntry
from reports.scoreboard.measurement import UNEXPLAINED, SolverRecord
from svmqp import Command
from svmqp.core.results.suite.call import ResultCategory
from svmqp.suite.generation.families import DERIVED_FAMILIES

DIRECTORY = Path(__file__).parent
# The properties that each column of the table summarises.
_COLUMNS = {
    "answers": ("answers", "infeasible"),
    "constraints": ("constraints", "multipliers"),
    "optimal": ("optimal", "planted", "converged", "objective"),
    "model": ("model", "w"),
    "predictions": ("values", "predictions"),
    "multiclass": ("multiclass",),
    "derived": tuple(DERIVED_FAMILIES),
}
_FAULTS = [entry for entry in ENTRIES if not entry.is_limit]
_LIMITS = [entry for entry in ENTRIES if entry.is_limit]
_LABELS = {
    **{entry.id: f"F{number}" for number, entry in enumerate(_FAULTS, start=1)},
    **{entry.id: f"L{number}" for number, entry in enumerate(_LIMITS, start=1)},
}


class EntrySection(NamedTuple):
    """What the template shows for one catalogue entry.

    Attributes
    ----------
    affected_solvers : list of str
        The solvers in whose run the entry was observed.
    solver_argument : str
        The argument of `svmqp replay` that selects the entry's first solver.
    exhibit : mapping
        The entry's record in results.json: its "finding", its "optimum" and its snippet's "output".
    """

    entry: CatalogueEntry
    label: str
    affected_solvers: list[str]
    solver_argument: str
    snippet_source: str
    exhibit: Mapping[str, Any]


def render_page(results: Mapping[str, Any]) -> str:
    """Return the Markdown page for the content of results.json."""
    records = results["solvers"]
    exhibits = results["exhibits"]
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string((DIRECTORY / "page.md.jinja").read_text(encoding="utf-8"))
    return template.render(
        columns=list(_COLUMNS),
        rows={name: _format_row(record) for name, record in records.items()},
        versions=_list_versions(records.values()),
        sections=[
            _build_section(entry, exhibits[entry.id], records) for entry in ENTRIES if entry.id in exhibits
        ],
        unexplained_failures=[
            (name, json.dumps(failure, ensure_ascii=False))
            for name, record in records.items()
            for failure in record["unexplained"]
        ],
    )


def _list_versions(records: Iterable[SolverRecord]) -> list[str]:
    """Return each distinct "package version". Rows that were measured at different times may disagree."""
    versions = [
        f"{package} {version}" for record in records for package, version in record["versions"].items()
    ]
    return list(dict.fromkeys(versions))


def _collect_marks(record: SolverRecord, property_ids: Iterable[str]) -> set[str]:
    marks = set()
    for property_id in property_ids:
        marks.update(record["properties"].get(property_id, ()))
    return marks


def _format_row(record: SolverRecord) -> list[str]:
    return [_format_cell(_collect_marks(record, property_ids)) for property_ids in _COLUMNS.values()]


def _format_cell(marks: set[str]) -> str:
    """Return the faults among `marks`, or else whether any check passed, followed by the numerical limits."""
    symbols = [f"**{_format_link(entry)}**" for entry in _FAULTS if entry.id in marks]
    if UNEXPLAINED in marks:
        symbols.append("**?**")
    if not symbols:
        symbols.append("✓" if ResultCategory.PASSED in marks else "–")
    symbols += [_format_link(entry) for entry in _LIMITS if entry.id in marks]
    if ResultCategory.NUMERICAL_LIMIT in marks:
        symbols.append("L")
    return " ".join(symbols)


def _format_link(entry: CatalogueEntry) -> str:
    return f"[{_LABELS[entry.id]}](#{entry.id})"


def _build_section(
    entry: CatalogueEntry, exhibit: Mapping[str, Any], records: Mapping[str, SolverRecord]
) -> EntrySection:
    return EntrySection(
        entry=entry,
        label=_LABELS[entry.id],
        affected_solvers=[
            name
            for name, record in records.items()
            if entry.id in _collect_marks(record, record["properties"])
        ],
        solver_argument=_format_solver_argument(SOLVERS[entry.solvers[0]]),
        snippet_source=entry.snippet.read_text(encoding="utf-8").rstrip(),
        exhibit=exhibit,
    )


def _format_solver_argument(solver: str | Command) -> str:
    """Return the command-line argument for `solver`, with paths relative to the page's directory."""
    if isinstance(solver, str):
        return solver
    command_line = shlex.join(map(str, solver.line))
    command_line = command_line.replace(sys.executable, "python")
    command_line = command_line.replace(str(WRAPPER_DIRECTORY), "../../docs/examples")
    return f'--command "{command_line}"'

"""A report and its findings, as users receive them. `svmqp.render` displays them."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np


class Status(StrEnum):
    """The outcome of a check or of a report, from the most severe to the least."""

    FAIL = "fail"
    UNDECIDED = "undecided"
    PASS = "pass"
    SKIPPED = "skipped"  # for a finding only, never for a report

    @property
    def rank(self) -> int:
        return _STATUS_RANKS[self]

    @classmethod
    def from_statuses(cls, statuses: Iterable[str]) -> Status:
        """Return the most severe status, or UNDECIDED if every check was skipped or there was none."""
        checked = {cls(status) for status in statuses} - {cls.SKIPPED}
        return min(checked, key=lambda status: status.rank, default=cls.UNDECIDED)


_STATUS_RANKS = {status: rank for rank, status in enumerate(Status)}


class Cause(StrEnum):
    """Why a check failed. docs/verdict.md defines each cause."""

    WRONG = "wrong"
    TIMEOUT = "timeout"
    CRASH = "crash"
    REFUSED = "refused"
    PRECISION = "precision"
    TOLERANCE = "tolerance"
    UNCONVERGED = "unconverged"

    @property
    def is_numerical_limit(self) -> bool:
        return self in (Cause.PRECISION, Cause.TOLERANCE, Cause.UNCONVERGED)


def get_severity_rank(status: Status, cause: Cause | None) -> tuple[int, bool]:
    """Return the sort key of a check: faults first, then numerical limits, undecided, passed and skipped."""
    return status.rank, cause is not None and cause.is_numerical_limit


@dataclass(frozen=True)
class Finding:
    """The outcome of one check.

    Attributes
    ----------
    id : str
        The stable name of the check, such as "box".
    status : {"fail", "undecided", "pass", "skipped"}
        The outcome.
    message : str
        The outcome in sentences. Their text may change between releases.
    cause : str or None
        The cause of a failure, such as "wrong" or "tolerance".
    figures : mapping
        The values that the check measured.
    rows : tuple of int
        The zero-based indices of the worst rows, worst first: test rows if `figures["set"]` is "test".
    index : tuple
        The label of each of `rows` in the DataFrame's index. Empty if there is none, or it counts from 0.
    """

    id: str
    status: Status
    message: str
    cause: Cause | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    rows: tuple[int, ...] = ()
    index: tuple[Any, ...] = ()

    @property
    def is_numerical_limit(self) -> bool:
        """Whether the failure is due to the solver's precision, tolerance or iteration limit."""
        return self.cause is not None and self.cause.is_numerical_limit

    @property
    def rank(self) -> tuple[int, bool]:
        """The sort key that puts the most severe finding first."""
        return get_severity_rank(self.status, self.cause)

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as it is stored in a JSON report."""
        entry = {
            "id": self.id,
            "status": str(self.status),
            "message": self.message,
            "cause": to_json_value(self.cause),
            "figures": to_json_value(self.figures),
            "rows": to_json_value(self.rows),
        }
        if self.index:
            entry["index"] = to_json_value(self.index)
        return entry


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of a verification. It is true only if its status is "pass".

    Attributes
    ----------
    kind : str
        What was verified: "model", "solve", "check", "compare", "crosscheck", "watch", "solver" or "tests".
    status : {"fail", "undecided", "pass"}
        The verdict.
    summary : str
        The verdict and its main reason, in sentences.
    findings : tuple of Finding
        The outcome of each check, most severe first.
    subject : str
        The name of the model, subproblem or solver.
    problem : mapping or None
        The problem's parameters, size and data hash.
    figures : mapping
        The measured values, under the keys that docs/reports.md lists.
    parts : tuple of Report
        The nested reports, such as those of a multiclass model's binary subproblems.
    provenance : mapping
        The versions, seed and command that reproduce the report.
    not_checked : tuple of str
        The ids of what the verdict does not cover, such as "probabilities".
    records_not_checked : bool
        False for a report that was stored without `not_checked`, whose record must not claim an empty list.
    details_factory : callable
        Computes `details` when they are first read.
    """

    kind: str
    status: Status
    summary: str
    findings: tuple[Finding, ...] = ()
    subject: str = ""
    problem: Mapping[str, Any] | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    parts: tuple[Report, ...] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)
    details_factory: Callable[[], Mapping[str, Any]] = field(default=dict, repr=False)
    not_checked: tuple[str, ...] = ()
    records_not_checked: bool = True

    @cached_property
    def details(self) -> Mapping[str, Any]:
        """The bulky data: plot data, the rows whose predictions differ, and a solver's failing cases."""
        return self.details_factory()

    def __getstate__(self) -> dict[str, Any]:
        # `details_factory` may reference an entire solve, or a function that cannot be pickled.
        return {**self.__dict__, "details": self.details, "details_factory": dict(self.details).copy}

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the report to a file.

        Parameters
        ----------
        path : str or path-like
            Its suffix selects the format: .html, .md, .json or .xml (JUnit).
        """
        from svmqp import render

        render.write_report(self, path)

    def plot(self, ax: Any = None) -> Any:
        """Draw the decision boundary or the tube of each answer, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. The default is the current axes.
        """
        from svmqp import render

        return render.plot_report(self, ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record, which `svmqp.render.schema()` describes."""
        from svmqp import render

        return render.to_record(self)

    def __str__(self) -> str:
        from svmqp import render

        return render.render_terminal_text(self)

    def __repr__(self) -> str:
        # pytest prints the repr when `assert report` fails, so it includes the summary.
        return f"<Report {self.status}: {self.summary!r}>"

    def _repr_html_(self) -> str:
        from svmqp import render

        return render.render_html_fragment(self)

    def __bool__(self) -> bool:
        # So that `assert verify(...)` cannot pass on a wrong answer.
        return self.status == Status.PASS


def to_json_value(value: Any) -> Any:
    """Return `value` as strict JSON values: NaN and the infinities become "nan", "inf" and "-inf"."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, StrEnum) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value

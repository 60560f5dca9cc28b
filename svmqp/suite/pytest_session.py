"""The state that the pytest plugin shares with the tests. This module imports no heavy library."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from svmqp.core import Report


@dataclass
class PytestSession:
    """The settings and the reports of one pytest run.

    Attributes
    ----------
    option_overrides : dict
        Options of `verify_solver` from pytest's command line. They override those of every decorator.
    reports : list of Report, or None
        The reports that the plugin has not yet collected. None unless a report file is to be written.
    """

    option_overrides: dict[str, int] = field(default_factory=dict)
    reports: list[Report] | None = None

    def record_report(self, report: Report) -> None:
        if self.reports is not None:
            self.reports.append(report)


# This is a stack, because a test may run pytest itself. Its first entry serves code outside pytest.
_sessions = [PytestSession()]


def get_current_session() -> PytestSession:
    return _sessions[-1]


def push_session(session: PytestSession) -> None:
    _sessions.append(session)


def pop_session() -> None:
    _sessions.pop()

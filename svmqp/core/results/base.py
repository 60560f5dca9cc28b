"""The base class of every check's result."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.report import Cause, Status, get_severity_rank


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """The outcome of one check, as data. Each subclass adds the values that its check measured.

    Attributes
    ----------
    id : str
        The released id of the finding.
    status : Status
        Whether the check passed.
    cause : Cause or None
        The cause of a failure.
    rows : tuple of int
        The indices of the worst rows, worst first.
    """

    id: str
    status: Status
    cause: Cause | None = None
    rows: tuple[int, ...] = ()

    @property
    def is_numerical_limit(self) -> bool:
        """Whether the failure is due to the solver's precision, tolerance or iteration limit."""
        return self.cause is not None and self.cause.is_numerical_limit

    @property
    def rank(self) -> tuple[int, bool]:
        """The sort key that puts the most severe result first."""
        return get_severity_rank(self.status, self.cause)

    def to_figures(self) -> dict[str, Any]:
        """Return the `figures` of the finding. Their keys are a stored format."""
        return {}


def is_diagnosis_id(finding_id: str) -> bool:
    """Return whether a finding with this id explains a failed check, and is not a check itself."""
    # The report schema fixes this prefix.
    return finding_id.startswith("diagnosis")

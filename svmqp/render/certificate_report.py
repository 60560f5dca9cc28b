"""The report of `svmqp check`."""

from typing import TYPE_CHECKING, Any

from svmqp.core import Cause, Finding, Report, Status
from svmqp.render.messages.certificate import format_certificate_finding, format_certificate_summary

if TYPE_CHECKING:
    from svmqp.proof import CertificateCheck

# A valid certificate with one of these statuses proves neither an optimum nor infeasibility.
_INCONCLUSIVE_STATUSES = ("stationary", "unproved")


def build_certificate_report(certificate_check: CertificateCheck, subject: str) -> Report:
    status = _get_status(certificate_check)
    cause = Cause.WRONG if status == Status.FAIL else None
    return Report(
        kind="check",
        status=status,
        summary=format_certificate_summary(certificate_check),
        findings=(Finding("certificate", status, format_certificate_finding(certificate_check), cause),),
        subject=subject,
        problem=certificate_check.problem.to_summary_dict(),
        figures=_serialize_figures(certificate_check),
    )


def _get_status(certificate_check: CertificateCheck) -> Status:
    if not certificate_check.valid:
        return Status.FAIL
    if certificate_check.status in _INCONCLUSIVE_STATUSES:
        return Status.UNDECIDED
    return Status.PASS


def _serialize_figures(certificate_check: CertificateCheck) -> dict[str, Any]:
    if not certificate_check.valid:
        return {}  # its bounds would be displayed as proved
    return {
        "optimum_status": certificate_check.status,
        "lower": certificate_check.lower,
        "upper": certificate_check.upper,
    }

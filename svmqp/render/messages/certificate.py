"""The sentences of the report of `svmqp check`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from svmqp.proof import CertificateCheck

_VALID_SUMMARY_BY_STATUS = {
    "optimal": "The certificate is valid: the optimum lies within its bounds.",
    "degenerate": "The certificate is valid: the optimum lies within its bounds, and its margin is zero.",
    "infeasible": "The certificate is valid: the problem is infeasible.",
    "stationary": "The certificate is valid, but proves no optimum: the kernel is indefinite.",
    "unproved": "The certificate's bounds hold, but are too far apart to prove an optimum.",
}


def format_certificate_summary(certificate_check: CertificateCheck) -> str:
    if not certificate_check.valid:
        return "The certificate is invalid: its witness does not prove its claims."
    return _VALID_SUMMARY_BY_STATUS[certificate_check.status]


def format_certificate_finding(certificate_check: CertificateCheck) -> str:
    """Return the checker's message as a sentence."""
    return f"{certificate_check.message[:1].upper()}{certificate_check.message[1:]}."

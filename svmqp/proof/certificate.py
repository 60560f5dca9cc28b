"""Check a certificate: a JSON document with a problem, a claim and a witness (see docs/proof.md)."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from svmqp import kernels
from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.base.progress import report_progress
from svmqp.core import Problem
from svmqp.proof import feature_map
from svmqp.proof.arithmetic import (
    DOUBLE_DOUBLE_COEFFICIENTS,
    DOUBLE_DOUBLE_SUMS,
    EXACT,
    FLOAT64,
    FLOAT_PRECISIONS,
)
from svmqp.proof.bounds import Bound, Candidate, ObjectiveBounds
from svmqp.proof.dual_form import has_feasible_dual
from svmqp.proof.interval import round_down, round_up, to_fraction, to_rationals
from svmqp.proof.status import determine_status, is_infeasibility_ray, is_within_gap

FORMAT = "svmqp-certificate"
VERSION = 2  # the version that is written. Version 1 differs only in that its witness cannot have "w"
READABLE_VERSIONS = (1, 2)
STATUSES = ("optimal", "degenerate", "infeasible", "stationary", "unproved")
MAX_CHECK_SECONDS = 600

_REQUIRED_KEYS = ("format", "version", "status", "problem", "witness")
_BOUND_KEYS = ("gap", "lower", "upper")
_WITNESS_KEYS = ("bits", "coef", "bias", "level", "scale")
_RATIO_PATTERN = re.compile(r"(-?[0-9]+)(?:/(0*[1-9][0-9]*))?")
_RETRY_PRECISIONS = (DOUBLE_DOUBLE_SUMS, 256)
_MAX_RETRY_SECONDS = MAX_CHECK_SECONDS / 10
_MIN_SECONDS_TO_REPORT_PROGRESS = 2
_SECONDS_PER_EXACT_PRODUCT = 1e-6
_SECONDS_PER_BALL_OPERATION = 3e-7  # at 256 bits


@dataclass(frozen=True)
class CertificateCheck:
    """The result of `check`. It is true if the certificate is valid.

    Attributes
    ----------
    valid : bool
        Whether the witness proves every claim of the certificate.
    status : str
        The claimed status.
    lower, upper : float
        The claimed bounds on the optimal objective, rounded outward. They are infinite if absent.
    problem : Problem
        The certificate's problem.
    message : str
        What was proved, or why the certificate is rejected.
    """

    valid: bool
    status: str
    lower: float
    upper: float
    problem: Problem
    message: str

    def __bool__(self) -> bool:
        return self.valid


@np.errstate(all="ignore")
def check(document: Mapping[str, Any]) -> CertificateCheck:
    """Prove the claims of a certificate again, without any solver.

    Parameters
    ----------
    document : mapping
        A certificate of version 1 or 2, as returned by `Optimum.certificate` or parsed from its JSON.

    Returns
    -------
    CertificateCheck
        Its `valid` is false if the witness does not prove some claim.

    Raises
    ------
    InputError
        If `document` is malformed, or checking it would exceed a limit.
    """
    _validate_header(document)
    status = inputs.validate_choice("the certificate's status", document["status"], STATUSES)
    problem = Problem.from_dict(document["problem"])
    witness_keys = [*_WITNESS_KEYS, "ray"]
    if document["version"] == 2:
        witness_keys.append("w")
    inputs.validate_keys("the witness", document["witness"], witness_keys)
    lower = _parse_number("lower", document.get("lower", "-inf"))
    upper = _parse_number("upper", document.get("upper", "inf"))
    if status == "infeasible":
        rejection = _check_infeasibility_claim(problem, document)
    else:
        rejection = _check_bounds_claim(problem, status, document, lower, upper)
    message = rejection or f"the witness proves the status {status}"
    if not rejection and status in ("optimal", "stationary"):
        message += f", within a relative gap of {document['gap']}"
    return CertificateCheck(not rejection, status, round_down(lower), round_up(upper), problem, message)


def estimate_check_seconds(problem: Problem, support_count: int, bits: int) -> float:
    """Estimate from the sizes alone how long Kβ takes in balls or rationals; 0 for the compiled loops."""
    if bits in (*FLOAT_PRECISIONS, DOUBLE_DOUBLE_COEFFICIENTS):
        return 0.0
    monomial_count = feature_map.count_monomials(problem.kernel, problem.X)
    is_linear = isinstance(problem.kernel, kernels.Linear)
    if monomial_count and (is_linear or monomial_count <= support_count):
        return _SECONDS_PER_EXACT_PRODUCT * (problem.n * monomial_count)
    if is_linear:
        return _SECONDS_PER_EXACT_PRODUCT * problem.X.size
    operation_count = 2
    if problem.stored_gram is None:
        operation_count = sum(4 + min(problem.d, problem.X.size) for _ in problem.kernel.iter_components())
    precision_factor = max(bits / 256, 1) ** 1.5
    return float(_SECONDS_PER_BALL_OPERATION * problem.n * support_count * precision_factor * operation_count)


def _validate_header(document: Any) -> None:
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError(f'the document is not a certificate: it lacks "format": "{FORMAT}"')
    if document.get("version") not in READABLE_VERSIONS:
        version = inputs.format_value(document.get("version"))
        raise InputError(f"the certificate has version {version}, and this svmqp reads versions 1 and 2")
    inputs.validate_keys(
        "the certificate", document, (*_REQUIRED_KEYS, *_BOUND_KEYS, "precise"), _REQUIRED_KEYS
    )


def _check_infeasibility_claim(problem: Problem, document: Mapping[str, Any]) -> str | None:
    """Return the reason to reject the status "infeasible", or None."""
    witness = document["witness"]
    if set(document) != set(_REQUIRED_KEYS) or set(witness) - {"ray"}:
        return "the status is infeasible, but the certificate has bounds or a solution"
    if "ray" not in witness:
        if has_feasible_dual(problem):
            return "the witness has no ray, and nu is not too large for the problem"
        return None
    ray = to_rationals(_parse_numbers("ray", witness["ray"], problem.n))
    if not is_infeasibility_ray(problem, ray):
        return "the ray does not prove that the problem is infeasible"
    return None


def _check_bounds_claim(
    problem: Problem, status: str, document: Mapping[str, Any], lower: Bound, upper: Bound
) -> str | None:
    """Return the reason to reject `status`, `lower` or `upper`, or None."""
    witness = document["witness"]
    if set(witness) - {"w"} != set(_WITNESS_KEYS) or not set(_BOUND_KEYS) <= set(document):
        return f"the status {status} requires gap, lower, upper and a witness with {', '.join(_WITNESS_KEYS)}"
    gap = inputs.validate_number("gap", document["gap"], minimum=0)
    if gap >= 1:  # any two bounds of the same sign are within such a gap
        raise InputError(f"gap is relative to the optimum and must be below 1, not {gap!r}")
    if "precise" in document:
        inputs.validate_keys("precise", document["precise"], ("lower", "upper"), ("lower", "upper"))
        lower = max(lower, _parse_number("lower", document["precise"]["lower"]))
        upper = min(upper, _parse_number("upper", document["precise"]["upper"]))
    if status in ("optimal", "degenerate") and not is_within_gap(lower, upper, gap):
        return f"the claimed bounds are not within the claimed gap of {gap:g}"

    candidate, witness_bits = _parse_witness(problem, witness)
    support_count = int(np.count_nonzero(candidate.coef != 0))
    # Another machine's BLAS may round differently, so a rejected claim is retried at higher precision.
    retry_precisions = [bits for bits in _RETRY_PRECISIONS if FLOAT64 <= witness_bits < bits]
    rejection = None
    for bits in (witness_bits, *retry_precisions):
        seconds = estimate_check_seconds(problem, support_count, bits)
        if rejection and seconds > _MAX_RETRY_SECONDS:
            break
        limits.enforce_limit(f"expected seconds to check at {bits} bits", round(seconds), MAX_CHECK_SECONDS)
        if seconds > _MIN_SECONDS_TO_REPORT_PROGRESS:
            report_progress("checking in high precision", expected_seconds=seconds)
        rejection = _compare_with_claim(ObjectiveBounds(problem, candidate, bits), status, lower, upper, gap)
        if rejection is None:
            break
    return rejection


def _compare_with_claim(
    bounds: ObjectiveBounds, status: str, lower: Bound, upper: Bound, gap: float
) -> str | None:
    """Return the reason why `bounds` do not prove the claim, or None."""
    if not lower <= bounds.lower:
        return f"the witness proves the lower bound {round_down(bounds.lower)!r}, not the one claimed"
    if not upper >= bounds.upper:
        return f"the witness proves the upper bound {round_up(bounds.upper)!r}, not the one claimed"
    if status == "unproved":  # it claims the bounds only
        return None
    proved_status = determine_status(bounds, gap)
    if proved_status != status:
        return f"the witness proves the status {proved_status}, not {status}"
    return None


def _parse_witness(problem: Problem, witness: Mapping[str, Any]) -> tuple[Candidate, int]:
    """Return the witness's candidate and its precision."""
    bits = inputs.validate_integer("bits", witness["bits"], minimum=0, maximum=limits.MAX_PRECISION_BITS)
    if bits not in (EXACT, FLOAT64) and bits < DOUBLE_DOUBLE_SUMS:
        raise InputError(
            f"bits must be {EXACT} (exact), {FLOAT64}, or at least {DOUBLE_DOUBLE_SUMS}; got {bits}"
        )
    coef = _parse_numbers("coef", witness["coef"], problem.n)
    bias, rho_or_epsilon, scale = _parse_numbers(
        "the witness", [witness["bias"], witness["level"], witness["scale"]], 3
    )
    if not scale > 0:
        raise InputError(f"the witness's scale must be positive; got {inputs.format_value(witness['scale'])}")
    fields = {"coef": coef, "bias": bias, "rho_or_epsilon": rho_or_epsilon, "scale": scale}
    if "w" in witness:
        if type(problem.kernel) is not kernels.Linear:
            raise InputError("the witness has w, which requires the linear kernel")
        fields["w"] = _parse_numbers("w", witness["w"], problem.d)
    if bits not in FLOAT_PRECISIONS:
        return Candidate(**{name: to_rationals(values) for name, values in fields.items()}), bits
    if not all(isinstance(value, float) for values in fields.values() for value in np.ravel(values)):
        raise InputError(f"a witness of {bits} bits must hold float64 numbers only, and no ratios")
    return Candidate(**{name: np.asarray(values, dtype=float)[()] for name, values in fields.items()}), bits


def _parse_number(name: str, value: Any) -> Bound:
    """Parse a JSON number, "inf", "-inf" or a ratio such as "-3/8"."""
    if not isinstance(value, str):
        return inputs.validate_number(name, value)
    if value in ("inf", "-inf"):
        return float(value)
    limits.enforce_limit(f"digits of {name}", len(value), limits.MAX_RATIO_DIGITS)
    ratio = _RATIO_PATTERN.fullmatch(value)
    if not ratio:
        raise InputError(
            f'{name} must be a number or a ratio such as "-3/8", not {inputs.format_value(value)}'
        )
    return to_fraction(fmpq(fmpz(ratio[1]), fmpz(ratio[2] or 1)))


def _parse_numbers(name: str, values: Any, length: int) -> np.ndarray:
    """Parse a list of `length` finite numbers into an object array."""
    if not isinstance(values, list) or len(values) != length:
        raise InputError(f"{name} must be a list of {length} numbers")
    numbers = [_parse_number(name, value) for value in values]
    if not all(isinstance(number, Fraction) or math.isfinite(number) for number in numbers):
        raise InputError(f"{name} must be finite")
    return np.array(numbers, dtype=object)

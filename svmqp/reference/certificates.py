"""Write the certificates that `svmqp.proof.check` reads. docs/proof.md specifies the format."""

import math
from typing import Any

from svmqp.core import Problem
from svmqp.proof.bounds import ObjectiveBounds
from svmqp.proof.certificate import FORMAT, VERSION
from svmqp.proof.interval import round_down, round_up, to_rationals
from svmqp.proof.status import is_within_gap


def build_bounds_certificate(bounds: ObjectiveBounds, status: str, gap: float) -> dict[str, Any]:
    """Return the certificate that the candidate of `bounds` proves `status` at the relative `gap`."""
    lower = round_down(bounds.lower)
    upper = round_up(bounds.upper)
    claims: dict[str, Any] = {"gap": gap, "lower": _encode_number(lower), "upper": _encode_number(upper)}
    is_finite = -math.inf < bounds.lower and bounds.upper < math.inf
    if is_finite and not is_within_gap(lower, upper, gap):
        claims["precise"] = {"lower": _encode_number(bounds.lower), "upper": _encode_number(bounds.upper)}
    candidate = bounds.candidate
    witness = {
        "bits": bounds.bits,
        "coef": _encode_vector(candidate.coef),
        "bias": _encode_number(candidate.bias),
        "level": _encode_number(bounds.rho_or_epsilon),
        "scale": _encode_number(bounds.scale),
    }
    if candidate.w is not None:
        witness["w"] = _encode_vector(candidate.w)
    return _build_document(bounds.problem, status, claims, witness)


def build_infeasibility_certificate(problem: Problem, ray: Any) -> dict[str, Any]:
    """Return the certificate of infeasibility. `ray` is None if ν is too large, which needs no witness."""
    witness = {}
    if ray is not None:
        witness["ray"] = _encode_vector(ray)
    return _build_document(problem, "infeasible", {}, witness)


def _build_document(
    problem: Problem, status: str, claims: dict[str, Any], witness: dict[str, Any]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "status": status,
        **claims,
        "witness": witness,
        "problem": problem.to_dict(),
    }


def _encode_vector(values: Any) -> list[float | str]:
    return [_encode_number(value) for value in values]


def _encode_number(value: Any) -> float | str:
    """Return a finite float as a JSON number, and an infinity or a rational as a string."""
    if not isinstance(value, float):
        return str(to_rationals(value))
    if math.isfinite(value):
        return float(value)
    return str(value)

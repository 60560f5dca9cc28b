"""A document with the certificates of several problems, such as the class pairs of a multiclass model."""

from collections.abc import Mapping, Sequence
from typing import Any

from svmqp.base import inputs
from svmqp.base.errors import InputError

FORMAT = "svmqp-certificate-bundle"
VERSION = 1
_KEYS = ("format", "version", "parts")
_PART_KEYS = ("name", "certificate")

type NamedCertificate = tuple[str, Any]


def build_bundle(certificates: Sequence[NamedCertificate]) -> dict[str, Any]:
    parts = [{"name": name, "certificate": certificate} for name, certificate in certificates]
    return {"format": FORMAT, "version": VERSION, "parts": parts}


def is_bundle(document: Any) -> bool:
    return isinstance(document, Mapping) and document.get("format") == FORMAT


def parse_bundle(document: Mapping[str, Any]) -> list[NamedCertificate]:
    """Return the name and the certificate of each part. The certificates are not validated."""
    inputs.validate_keys("the bundle", document, _KEYS, _KEYS)
    if document["version"] != VERSION:
        version = inputs.format_value(document["version"])
        raise InputError(
            f"the bundle has version {version}; this svmqp reads version {VERSION}, so upgrade it"
        )
    parts = document["parts"]
    if not isinstance(parts, list) or not parts:
        raise InputError('"parts" must be a list of one or more certificates')
    for index, part in enumerate(parts):
        inputs.validate_keys(f"parts[{index}]", part, _PART_KEYS, _PART_KEYS)
    return [(str(part["name"]), part["certificate"]) for part in parts]

"""Make users' text safe to display: it must neither control a terminal nor hide in a page."""

import unicodedata

# Controls, format marks such as direction overrides, surrogates, unassigned code points and line separators.
_ESCAPED_CATEGORIES = ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp")


def escape_control_characters(text: object, keep: str = "") -> str:
    """Return `text` with each non-printing character, except those in `keep`, as its Python escape."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(_escape_character(character, keep) for character in text)


def _escape_character(character: str, keep: str) -> str:
    if character in keep or unicodedata.category(character) not in _ESCAPED_CATEGORIES:
        return character
    return character.encode("unicode_escape").decode()


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` shortened to at most `max_length` characters, with an ellipsis where it was cut."""
    if len(text) <= max_length:
        return text
    return text[: max_length - 1] + "…"

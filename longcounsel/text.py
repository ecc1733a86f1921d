"""Sanitizes text from users and models for terminals and exported files."""

import re

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def strip_control_characters(text: str) -> str:
    """Return `text` without the control characters that a terminal would interpret. Tabs and line feeds are kept."""
    return _CONTROL_CHARACTERS.sub("", text)

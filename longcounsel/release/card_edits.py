"""Merges a user's edits of the dataset card into the card of the next release."""

import re
from difflib import SequenceMatcher

CardLineChange = tuple[int, int, list[bytes]]
"""The start and end of a range of the original's lines, and the lines that replace it."""
_DELIMITER = b"---\n"


def merge_card(original: bytes, edited: bytes, generated: bytes) -> bytes:
    """Return `generated` with the changes from `original` to `edited` applied. On a conflict, `generated` is used."""
    lines = original.splitlines(keepends=True)
    generated_changes = _list_changes(lines, generated)
    front_matter_end = lines.index(_DELIMITER, 1) if lines[:1] == [_DELIMITER] and _DELIMITER in lines[1:] else -1

    def list_yaml_keys(change: CardLineChange) -> list[bytes]:
        return re.findall(rb"(?m)^(\w+):", b"".join(change[2])) if change[0] <= front_matter_end else []

    # The Hub rejects front matter with a duplicate key, such as a `license` from both the user and the config.
    generated_keys = {key for change in generated_changes for key in list_yaml_keys(change)}
    user_changes = [
        change
        for change in _list_changes(lines, edited)
        if generated_keys.isdisjoint(list_yaml_keys(change))
        and not any(_is_conflict(change, generated_change) for generated_change in generated_changes)
    ]
    for start, end, replacement in sorted(generated_changes + user_changes, reverse=True):
        lines[start:end] = replacement
    return b"".join(lines)


def _list_changes(lines: list[bytes], changed: bytes) -> list[CardLineChange]:
    # An editor may have saved the card with other line endings.
    changed_lines = [line + b"\n" for line in changed.splitlines()]
    return [
        (start, end, changed_lines[changed_start:changed_end])
        for tag, start, end, changed_start, changed_end in SequenceMatcher(
            None, lines, changed_lines, False
        ).get_opcodes()
        if tag != "equal"
    ]


def _is_conflict(first: CardLineChange, second: CardLineChange) -> bool:
    return first == second or (first[0] < second[1] and second[0] < first[1])

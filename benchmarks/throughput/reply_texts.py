"""Replies of random words in the shape that a session's requests ask for, for benchmarks without a real model."""

import re
from collections.abc import Sequence

import orjson

_LENGTH_PATTERN = re.compile(r"([Aa]bout|under) (\d+) words?")
_LIMIT_USE_RATIO = 0.85
"""The share of a note's word limit that a reply uses."""
_DEFAULT_WORD_COUNT = 10


def find_reply_length(message: str) -> tuple[int, bool]:
    """Return the number of words that the last `message` of a request asks for, and whether they are spoken."""
    relation, word_count = [("", _DEFAULT_WORD_COUNT), *_LENGTH_PATTERN.findall(message)][-1]
    is_spoken = relation.lower() == "about"
    return round(int(word_count) * (1 if is_spoken else _LIMIT_USE_RATIO)), is_spoken


def write_citations(message: str, flagged_turns: Sequence[int] = ()) -> str | None:
    """Return a reply that cites `flagged_turns` under the first criterion, or None if `message` is not the screen's."""
    if not message.startswith("List the numbered turns"):
        return None
    first_name, *other_names = re.findall(r"^(\w+): ", message, re.MULTILINE)
    return orjson.dumps({first_name: flagged_turns} | dict.fromkeys(other_names, ())).decode()

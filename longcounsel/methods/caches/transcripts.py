"""Converts each transcript once, although it recurs in the history of every later example."""

from collections.abc import Callable
from typing import TypeVar

from longcounsel.methods.method import Transcript

ConvertedT = TypeVar("ConvertedT")


def cache_by_transcript(convert: Callable[[Transcript], ConvertedT]) -> Callable[[Transcript], ConvertedT]:
    """Return `convert` with a cache. Its key is the transcript's identity, since hashing would read every turn."""
    entries: dict[int, tuple[Transcript, ConvertedT]] = {}

    def convert_once(transcript: Transcript) -> ConvertedT:
        if id(transcript) not in entries:
            entries[id(transcript)] = (transcript, convert(transcript))  # The reference prevents reuse of the id.
        return entries[id(transcript)][1]

    return convert_once

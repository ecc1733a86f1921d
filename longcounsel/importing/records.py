"""The records that pass from the readers of a corpus to the writer of its release."""

from dataclasses import dataclass, field

from longcounsel.edition.split import Split
from longcounsel.phq8 import Item
from longcounsel.release.format import CorpusName
from longcounsel.sources.types import Provenance, Speaker

SpokenTurn = tuple[Speaker, str]


@dataclass(frozen=True)
class Interview:
    """One labelled session."""

    visit: int
    turns: list[SpokenTurn]
    total: int
    items: dict[Item, int]
    """The scores of the items that are known."""


@dataclass(frozen=True)
class Participant:
    run_id: str
    case_id: str
    split: Split
    interviews: list[Interview]
    """In the order of their visits."""
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class InterviewCorpus:
    name: CorpusName
    participants: list[Participant]
    sources: list[Provenance] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out, and why. The manifest stores them, so they hold no path."""


@dataclass(frozen=True)
class TranscriptSet:
    """Transcripts that are not yet joined with their labels."""

    corpus: CorpusName
    turns: dict[str, dict[int | None, list[SpokenTurn]]]
    """By client id, and then by session number, which is None if the source has no such column."""
    checksums: list[str]
    """The SHA-256 of each source file."""
    notes: list[str]

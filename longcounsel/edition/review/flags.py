"""Reviewers' flags on trajectories, which a run adds to `filter.exclude`. This is a stored format.

Each event is a file of its own that is never rewritten, so that concurrent reviewers and a run need no lock.
"""

import uuid
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from longcounsel.edition.layout import FLAG_KEY_PATTERN, FLAGS_DIRECTORY, get_flag_key
from longcounsel.edition.review.regeneration import read_regeneration_counts
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store, map_concurrently

MAX_NOTE_LENGTH = 10_000
FlagStatus = Literal["flagged", "cleared", "regenerated"]


class FlagEvent(BaseModel, frozen=True):
    """A reviewer's action on a trajectory, with its note."""

    format: Literal[1] = 1
    run_id: str
    action: Literal["flag", "clear"]
    note: str = Field("", max_length=MAX_NOTE_LENGTH)
    session: int | None = Field(None, ge=1)
    """The session that was open. `turn` is the selected turn in it."""
    turn: int | None = Field(None, ge=1)
    regeneration_count: int = Field(0, ge=0)
    """The number of regenerations that preceded the version that the reviewer read."""
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class TrajectoryFlag:
    """The review history of one trajectory."""

    run_id: str
    status: FlagStatus
    """Only `flagged` excludes the trajectory. `regenerated` means that the flagged version has been replaced."""
    events: list[FlagEvent]
    """Oldest first."""


class FlagLog:
    """The flags of the edition in `store`. Each event's file is read only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._events_by_key: dict[str, FlagEvent | None] = {}

    def append_event(self, event: FlagEvent) -> None:
        """Store `event` after all existing events. The order is by sequence number, since clocks may differ."""
        sequence_number = 1 + max((number for number, _ in self._list_keys()), default=0)
        self._store.put(get_flag_key(sequence_number, uuid.uuid4().hex[:12]), event.model_dump_json(indent=1).encode())

    def read_flags(self) -> list[TrajectoryFlag]:
        """Return each trajectory that has an event. Raise `InputError` if the file of an event is damaged."""
        events_by_run_id = defaultdict(list)
        for event in map_concurrently(self._store, self._read_event, [key for _, key in self._list_keys()]):
            if event:
                events_by_run_id[event.run_id].append(event)
        regeneration_counts = read_regeneration_counts(self._store) if events_by_run_id else {}
        return [
            TrajectoryFlag(run_id, _get_status(events, regeneration_counts.get(run_id, 0)), events)
            for run_id, events in events_by_run_id.items()
        ]

    def list_flagged_run_ids(self) -> list[str]:
        """Return the ids of the trajectories whose status is `flagged`."""
        return [flag.run_id for flag in self.read_flags() if flag.status == "flagged"]

    def _list_keys(self) -> list[tuple[int, str]]:
        matches = map(FLAG_KEY_PATTERN.fullmatch, self._store.list(FLAGS_DIRECTORY))
        return sorted((int(match["number"]), match[0]) for match in matches if match)

    def _read_event(self, key: str) -> FlagEvent | None:
        if key not in self._events_by_key:
            remedy = "restore it, or move it away to discard that flag"
            self._events_by_key[key] = read_versioned(self._store, key, FlagEvent, remedy)
        return self._events_by_key[key]


def _get_status(events: list[FlagEvent], regeneration_count: int) -> FlagStatus:
    # An event on a replaced version, as from a page that is out of date, does not override one on the current version.
    last_event = [events[-1], *(event for event in events if event.regeneration_count >= regeneration_count)][-1]
    if last_event.action == "clear":
        return "cleared"
    return "flagged" if last_event.regeneration_count >= regeneration_count else "regenerated"

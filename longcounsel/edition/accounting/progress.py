"""How far a run has come, as `OUT/progress.json` keeps it. It is for people: resuming never depends on it."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from longcounsel.edition.layout import PROGRESS_KEY
from longcounsel.llm.protocol import Usage
from longcounsel.parsing.versioned import read_versioned
from longcounsel.serialization import define_stored_keys
from longcounsel.store import Store


class ReplicaProgress(BaseModel):
    name: str
    up: bool = False
    engine_version: str = ""
    gpus: list[str] = []
    in_flight: int = 0
    sessions: int = 0
    sessions_per_hour: float = 0
    usage: Usage = Field(default_factory=Usage)

    @computed_field
    @property
    def cache_hit_rate(self) -> float:
        return self.usage.tokens_cached / max(self.usage.tokens_in, 1)


class Progress(BaseModel):
    model_config = define_stored_keys(
        format="format",
        state="state",
        error="error",
        updated="updated",
        sessions_planned="sessions_planned",
        sessions_done="sessions_done",
        dropped="dropped",
        faults="faults",
        sessions_per_hour="sessions_per_hour",
        seconds_left="seconds_left",
        spent="spent",
        replicas="replicas",
        timeline="timeline",
    )

    format: int = 1
    state: Literal["running", "complete", "failed", "stopped"] = "running"
    error: str | None = None
    updated: datetime = Field(default_factory=lambda: datetime.now(UTC))
    sessions_planned: int = 0
    sessions_done: int = 0
    dropped: int = 0
    faults: int = 0
    """Requests that had to be sent again."""
    sessions_per_hour: float = 0
    seconds_left: float | None = None
    spent: Usage = Field(default_factory=Usage)
    """A copy of the ledger's total. The figures below are of the last one that generated."""
    replicas: list[ReplicaProgress] = []
    timeline: list[tuple[float, int]] = []
    """Seconds since generation began, and the sessions made by then."""

    def save(self, store: Store) -> None:
        self.updated = datetime.now(UTC)
        store.put(PROGRESS_KEY, self.model_dump_json().encode())


def read_progress(store: Store) -> Progress | None:
    return read_versioned(store, PROGRESS_KEY, Progress, "delete it", is_derived=True)

"""An edition under `OUT`: the snapshot of its inputs, its plan, and its checkpoints."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from longcounsel.config import Config
from longcounsel.edition.layout import DROPS_DIRECTORY, PROBED_BANK_KEY, SNAPSHOT_KEY, get_drop_key, get_session_key
from longcounsel.edition.planning import Trajectory, plan_trajectories
from longcounsel.edition.records import Drop, Session, TrajectoryRecord
from longcounsel.edition.split import SplitAssignment
from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum, dump_canonical_json
from longcounsel.parsing.versioned import build_mismatch_error, check_format
from longcounsel.serialization import dump_json
from longcounsel.sources.types import Profile, Sources
from longcounsel.store import Store, map_concurrently

T = TypeVar("T")
CHECKPOINT_FORMAT = 1
_SESSION_ADAPTER = TypeAdapter(Session)
_DROP_ADAPTER = TypeAdapter(Drop)


def normalize_run_ids(entries: Iterable[str]) -> dict[str, str]:
    """Return the run ids in `entries`, as written, by their case-folded form. Commas in an entry separate ids."""
    run_ids = (part.strip() for entry in entries for part in entry.split(","))
    return {run_id.casefold(): run_id for run_id in run_ids if run_id}


class SessionFingerprinter:
    """Computes the fingerprint of each session of a trajectory in turn, hashing each preceding session only once.

    A fingerprint equals `compute_digest([edition_fingerprint, trajectory, memory])`, where `memory` has both notes and
    the last turn of each preceding session.
    """

    def __init__(self, edition_fingerprint: str, record: TrajectoryRecord) -> None:
        """Start at the session that follows those of `record`, in the edition with `edition_fingerprint`."""
        prefix = dump_canonical_json([edition_fingerprint, record.trajectory, []]).removesuffix(b"]]")
        self._hash = hashlib.sha256(prefix)
        self._separator = b""
        for session in record.sessions:
            self.add_session(session)

    def add_session(self, session: Session) -> None:
        """Advance to the session that follows `session`."""
        memory = (session.counselor_note, session.client_note, session.turns[-1].text)
        self._hash.update(self._separator + dump_canonical_json(memory))
        self._separator = b","

    def compute_fingerprint(self) -> str:
        """Return the fingerprint of the next session."""
        final_hash = self._hash.copy()
        final_hash.update(b"]]")
        return final_hash.hexdigest()


class Edition:
    """Created by `snapshot.start_edition` or `snapshot.open_edition`, and never changed afterwards.

    It is not a dataclass, since Prefect would search all of its sources for futures whenever a task receives it.
    """

    def __init__(
        self, store: Store, config: Config, sources: Sources, fingerprint: str, assignment: SplitAssignment
    ) -> None:
        self.store = store
        self.config = config
        self.sources = sources
        """`sources.cues` is the bank in use."""
        self.fingerprint = fingerprint
        """A digest of every input that affects a session's content. Execution settings are excluded."""
        self.assignment = assignment

    def __reduce__(self) -> tuple[Any, ...]:
        # Omit the cached plan, which workers do not need.
        return Edition, (self.store, self.config, self.sources, self.fingerprint, self.assignment)

    @cached_property
    def plan(self) -> list[Trajectory]:
        inherited_split = self.assignment.cases if self.assignment.is_inherited else None
        return plan_trajectories(self.config.dataset, self.sources, inherited_split)

    @cached_property
    def included_plan(self) -> list[Trajectory]:
        """`plan` without the trajectories in `filter.exclude`."""
        return [trajectory for trajectory in self.plan if not self.is_excluded(trajectory.run_id)]

    @cached_property
    def _excluded_run_ids(self) -> dict[str, str]:
        return normalize_run_ids(self.config.filter.exclude)

    def is_excluded(self, run_id: str) -> bool:
        """Return True if `filter.exclude` has `run_id`, in any letter case."""
        return run_id.casefold() in self._excluded_run_ids

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        return {profile.id: profile for profile in self.sources.profiles}

    def read_record(self, trajectory: Trajectory) -> TrajectoryRecord:
        """Return `trajectory` with its sessions up to the first that is missing, damaged or stale.

        A session is stale if a preceding session was regenerated after it.
        """
        sessions: list[Session] = []
        fingerprinter = SessionFingerprinter(self.fingerprint, TrajectoryRecord(trajectory, ()))
        for session_number in range(1, len(trajectory.states) + 1):
            key = get_session_key(trajectory.run_id, session_number)
            session = self._read_checkpoint(
                key, _SESSION_ADAPTER, fingerprinter.compute_fingerprint(), may_be_stale=session_number > 1
            )
            if session is None:
                break
            sessions.append(session)
            fingerprinter.add_session(session)
        return TrajectoryRecord(trajectory, tuple(sessions))

    def read_records(self, trajectories: Iterable[Trajectory]) -> Iterator[TrajectoryRecord]:
        """Yield the record of each of `trajectories` in order. The checkpoints may be read concurrently."""
        return map_concurrently(self.store, self.read_record, trajectories)

    def save_session(
        self, record: TrajectoryRecord, session: Session, fingerprinter: SessionFingerprinter | None = None
    ) -> None:
        """Write the checkpoint of `session`. `record` holds its trajectory and the preceding sessions.

        A `fingerprinter` that has been given those sessions avoids hashing them again.
        """
        fingerprinter = fingerprinter or SessionFingerprinter(self.fingerprint, record)
        key = get_session_key(record.trajectory.run_id, session.number)
        self._write_checkpoint(key, session, fingerprinter.compute_fingerprint())

    def read_drops(self) -> dict[str, Drop]:
        """Return the drops by run id, except those of the trajectories in `filter.exclude`.

        Those marked `retrying` have new attempts, and do not count as dropped.
        """
        drops = map_concurrently(
            self.store,
            lambda key: self._read_checkpoint(key, _DROP_ADAPTER, self.fingerprint),
            self.store.list(DROPS_DIRECTORY),
        )
        return {drop.run_id: drop for drop in drops if drop and not self.is_excluded(drop.run_id)}

    def save_drop(self, drop: Drop) -> None:
        """Write the checkpoint of `drop`, replacing any previous drop of the same trajectory."""
        self._write_checkpoint(get_drop_key(drop.run_id), drop, self.fingerprint)

    def _write_checkpoint(self, key: str, record: Session | Drop, fingerprint: str) -> None:
        body = dump_json(record) + b"\n"
        header = {
            "format": CHECKPOINT_FORMAT,
            "fingerprint": fingerprint,
            "sha256": compute_checksum(body),
        }
        self.store.put(key, orjson.dumps(header) + b"\n" + body)

    def _read_checkpoint(
        self, key: str, adapter: TypeAdapter[T], fingerprint: str, may_be_stale: bool = False
    ) -> T | None:
        """Return the record at `key`, or None if it is missing or damaged.

        An intact record that does not match `adapter` raises `InputError`. So does one with a different `fingerprint`,
        unless `may_be_stale` is set, in which case the result is None.
        """
        header_line, _, body = (self.store.get(key) or b"").partition(b"\n")
        location = f"{self.store}/{key}"
        try:
            header = orjson.loads(header_line)
            check_format(header["format"], CHECKPOINT_FORMAT, location)
            if header["sha256"] != compute_checksum(body):
                return None
            is_match = header["fingerprint"] == fingerprint
        except (ValueError, KeyError, TypeError):
            return None
        if not is_match and not may_be_stale:
            raise InputError(
                f"{location} is intact, but was made from other inputs: restore the {SNAPSHOT_KEY} and "
                f"{PROBED_BANK_KEY} that it was made with, or delete it to generate it again"
            )
        try:
            return adapter.validate_json(body) if is_match else None
        except ValidationError as error:
            raise build_mismatch_error(error, Session, location, "delete it to generate it again") from None

"""Selects the trajectories that enter the release. Whether a label agrees with its state is never a criterion."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import SESSIONS_DIRECTORY
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Drop, TrajectoryRecord
from longcounsel.errors import RunError
from longcounsel.hashing import compute_digest


@dataclass(frozen=True)
class DropLimitResult:
    share: float
    """The fraction of trajectories that were dropped."""
    passed: bool


def evaluate_drop_limit(dropped_count: int, trajectory_count: int, max_dropped: float) -> DropLimitResult:
    """Compare the ratio of `dropped_count` to `trajectory_count` with `max_dropped`.

    `trajectory_count` includes the dropped ones. If all of them were dropped, the result fails at any limit.
    """
    dropped_ratio = dropped_count / max(trajectory_count, 1)
    return DropLimitResult(dropped_ratio, passed=dropped_ratio <= max_dropped and dropped_ratio < 1)


def get_exclusion_reason(record: TrajectoryRecord, drop: Drop | None) -> str | None:
    """Return why `record` is excluded from the release, using `drop` if there is one, or None if it is complete.

    Guards run as each turn is generated, so a trajectory that they rejected too often is already incomplete.
    """
    if record.is_complete:
        return None
    if drop and not drop.retrying:
        return f"session {drop.session}, {drop.reason}"
    return f"session {len(record.sessions) + 1} is missing"


def compute_content_digest(record: TrajectoryRecord) -> str:
    """Return a digest of all the content of `record` that a release includes."""
    sessions = [([turn.text for turn in session.turns], session.self_reports) for session in record.sessions]
    trajectory = record.trajectory
    content: list[object] = [trajectory.run_id, trajectory.case_id, trajectory.states, sessions]
    if trajectory.visits or trajectory.attributes:  # otherwise the digest is that of earlier versions
        content += [trajectory.visits, trajectory.attributes]
    return compute_digest(content)[:32]


class Selection:
    """The trajectories of `edition` that enter its release, and the exclusion reason for each incomplete one.

    The trajectories in `filter.exclude` are in neither group.
    """

    def __init__(self, edition: Edition, content_digests: Mapping[str, str], exclusion_reasons: dict[str, str]) -> None:
        """`content_digests` covers the complete trajectories and `exclusion_reasons` the others, both by run id."""
        self.edition = edition
        self.content_digests = content_digests
        self.exclusion_reasons = exclusion_reasons
        self.trajectories = [
            trajectory for trajectory in edition.included_plan if trajectory.run_id not in exclusion_reasons
        ]

    def read_records(self, trajectories: Iterable[Trajectory]) -> Iterator[TrajectoryRecord]:
        """Yield the records of kept `trajectories`. Raise `RunError` for one that has changed since the selection."""
        for record in self.edition.read_records(trajectories):
            run_id = record.trajectory.run_id
            if compute_content_digest(record) != self.content_digests[run_id]:
                raise RunError(
                    f"a checkpoint of {run_id} in {self.edition.store}/{SESSIONS_DIRECTORY} was changed or "
                    "removed during this run, so nothing is published. Restore it, or run again to generate it"
                )
            yield record


def select_trajectories(edition: Edition, content_digests: Mapping[str, str]) -> Selection:
    """Return the selection from `edition`, whose complete trajectories have `content_digests` by run id."""
    drops = edition.read_drops()
    incomplete_records = edition.read_records(
        trajectory for trajectory in edition.included_plan if trajectory.run_id not in content_digests
    )
    exclusion_reasons = {
        record.trajectory.run_id: reason
        for record in incomplete_records
        if (reason := get_exclusion_reason(record, drops.get(record.trajectory.run_id)))
    }
    return Selection(edition, content_digests, exclusion_reasons)

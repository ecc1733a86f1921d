"""Compares the plan with the stored checkpoints, to find what is left to generate."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.review.regeneration import read_regeneration_counts
from longcounsel.edition.selection import compute_content_digest


class PendingTrajectory(NamedTuple):
    trajectory: Trajectory
    sessions_done: int
    retry_round: int
    regeneration_count: int


class Backlog:
    """The stored and the pending work. It is not a dataclass, since Prefect would traverse one to find futures."""

    def __init__(self) -> None:
        self.pending: list[PendingTrajectory] = []
        self.content_digests: dict[str, str] = {}
        """The digest of each complete trajectory, by run id."""
        self.session_count = 0
        self.dropped_count = 0
        self.skipped_session_count = 0
        """The number of sessions that dropped trajectories lack."""


@task(name="plan", cache_policy=NO_CACHE)
def plan_backlog(edition: Edition, retry_dropped: bool, check_lock: Callable[[], None]) -> Backlog:
    """Return the backlog of `edition`. Every checkpoint is read, since only an intact one with its fingerprint counts.

    With `retry_dropped`, dropped trajectories get a new round of attempts. `check_lock` precedes writes.
    """
    backlog = Backlog()
    drops = edition.read_drops()
    regeneration_counts = read_regeneration_counts(edition.store)
    check_lock()
    for record in edition.read_records(edition.included_plan):
        trajectory = record.trajectory
        drop = drops.get(trajectory.run_id)
        backlog.session_count += len(record.sessions)
        if drop and not drop.retrying and (retry_dropped or record.is_complete):
            drop = replace(drop, retrying=True, round=drop.round + 1)
            edition.save_drop(drop)
        if record.is_complete:
            backlog.content_digests[trajectory.run_id] = compute_content_digest(record)
        elif drop and not drop.retrying:
            backlog.dropped_count += 1
            backlog.skipped_session_count += len(trajectory.states) - len(record.sessions)
        else:
            regeneration_count = regeneration_counts.get(trajectory.run_id, 0)
            backlog.pending.append(
                PendingTrajectory(trajectory, len(record.sessions), drop.round if drop else 0, regeneration_count)
            )
    return backlog

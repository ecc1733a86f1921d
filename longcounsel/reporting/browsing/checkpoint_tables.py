"""Reads the trajectories that an edition's release lacks, such as those of a run in progress, from checkpoints."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import SESSIONS_DIRECTORY, parse_session_run_id
from longcounsel.edition.planning import Trajectory, split_plan
from longcounsel.edition.review.regeneration import read_regeneration_counts
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_rows, build_session_table
from longcounsel.reporting.browsing.search import number_turns

_BATCH_SESSION_COUNT = 2000
"""The page shows each batch as soon as it is read."""
_EMPTY_RELEASE = Release.from_table(build_session_table([]))
RunStatus = Literal["unpublished", "unfinished", "excluded", "dropped"]


@dataclass(frozen=True)
class RunVersion:
    """A trajectory is read again when one of these changes."""

    status: RunStatus
    checkpoint_count: int
    regeneration_count: int


@dataclass(frozen=True)
class CheckpointTables:
    sessions: pl.DataFrame = field(default_factory=lambda: _EMPTY_RELEASE.sessions)
    turns: pl.DataFrame = field(default_factory=lambda: number_turns(_EMPTY_RELEASE.turns))
    versions: Mapping[str, RunVersion] = field(default_factory=dict)
    """The version of each trajectory in the tables, by run id."""


def update_tables(
    tables: CheckpointTables, edition: Edition, published_counts: Mapping[str, int]
) -> Iterator[CheckpointTables]:
    """Yield `tables`, updated from `edition`, after each batch of changed trajectories.

    `published_counts` has the regeneration count of each trajectory in the release. Those versions are not read.
    """
    versions = _list_versions(edition, published_counts)
    if removed_run_ids := tables.versions.keys() - versions.keys():
        yield (tables := _remove_runs(tables, removed_run_ids))
    changed = [entry for entry in edition.plan if versions.get(entry.run_id) != tables.versions.get(entry.run_id)]
    batch_size = _BATCH_SESSION_COUNT // edition.config.dataset.sessions
    for start in range(0, len(changed), batch_size):
        batch = changed[start : start + batch_size]
        batch_versions = {trajectory.run_id: versions[trajectory.run_id] for trajectory in batch}
        added = _read_trajectories(edition, batch)
        kept = _remove_runs(tables, set(batch_versions))
        tables = CheckpointTables(
            pl.concat([kept.sessions, added.sessions], how="diagonal"),
            pl.concat([kept.turns, number_turns(added.turns)]),
            {**kept.versions, **batch_versions},
        )
        yield tables


def _list_versions(edition: Edition, published_counts: Mapping[str, int]) -> dict[str, RunVersion]:
    checkpoint_counts = Counter(map(parse_session_run_id, edition.store.list(SESSIONS_DIRECTORY)))
    regeneration_counts = read_regeneration_counts(edition.store)
    drops = edition.read_drops()

    def get_status(trajectory: Trajectory) -> RunStatus:
        if edition.is_excluded(trajectory.run_id):
            return "excluded"
        if checkpoint_counts[trajectory.run_id] >= len(trajectory.states):
            return "unpublished"
        return "dropped" if (drop := drops.get(trajectory.run_id)) and not drop.retrying else "unfinished"

    return {
        run_id: RunVersion(get_status(trajectory), checkpoint_counts[run_id], regeneration_counts.get(run_id, 0))
        for trajectory in edition.plan
        if checkpoint_counts[run_id := trajectory.run_id]
        and published_counts.get(run_id) != regeneration_counts.get(run_id, 0)
    }


def _read_trajectories(edition: Edition, trajectories: list[Trajectory]) -> Release:
    splits = split_plan(trajectories, edition.assignment, edition.config.split)
    rows = []
    for record in edition.read_records(trajectories):
        planned = record.trajectory
        session_count = len(record.sessions)
        # Rows are built for complete records, so the plan is truncated. The type stays that of the whole course.
        truncated = replace(planned, states=planned.states[:session_count], visits=planned.visits[:session_count])
        session_rows = build_session_rows(replace(record, trajectory=truncated), splits[planned.run_id])
        rows += [row | {"trajectory_type": planned.type} for row in session_rows]
    return Release.from_table(build_session_table(rows))


def _remove_runs(tables: CheckpointTables, run_ids: set[str]) -> CheckpointTables:
    if run_ids.isdisjoint(tables.versions):
        return tables
    is_kept = ~pl.col("run_id").is_in(list(run_ids))
    versions = {run_id: version for run_id, version in tables.versions.items() if run_id not in run_ids}
    return CheckpointTables(tables.sessions.filter(is_kept), tables.turns.filter(is_kept), versions)

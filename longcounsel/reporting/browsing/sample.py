"""Selects the transcripts that the offline file holds."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import polars as pl

from longcounsel.audits.base import shuffle_ids
from longcounsel.release.read import Release
from longcounsel.reporting.browsing.annotations import AuditAnnotations
from longcounsel.reporting.browsing.payloads import MEAN_ERROR, Payload, build_index, build_trajectory
from longcounsel.reporting.comparison import AuditedRelease

MAX_TRANSCRIPT_BYTES = 12_000_000
"""The approximate limit for all the releases of a file together."""
LARGEST_ERROR_RUN_COUNT = 10
_TURN_OVERHEAD_BYTES = 16
_SESSION_OVERHEAD_BYTES = 120


def sample_releases(releases: Sequence[AuditedRelease]) -> list[Payload]:
    """Return the index of each of `releases`, with as many transcripts as fit in `MAX_TRANSCRIPT_BYTES`.

    All releases take run ids in the same order, so that their samples can be read side by side. A release of real
    people contributes no row and no transcript, since the file is made to be shared.
    """
    annotations = [AuditAnnotations.from_audit(audit) for _, _, audit in releases]
    ordered_run_ids = _order_run_ids([release for _, release, _ in releases], annotations)
    max_bytes = MAX_TRANSCRIPT_BYTES // max(1, sum(not release.is_real for _, release, _ in releases))
    return [
        {"name": name} | _sample_release(release, release_annotations, ordered_run_ids, max_bytes)
        for (name, release, _), release_annotations in zip(releases, annotations, strict=True)
    ]


def _order_run_ids(releases: Sequence[Release], annotations: Sequence[AuditAnnotations]) -> list[str]:
    """Return the run ids with the largest errors, then those with a finding or a reading, then all others shuffled."""
    largest_errors = [
        release.sessions.group_by("run_id")
        .agg(MEAN_ERROR)
        .sort("error", "run_id", descending=[True, False])["run_id"]
        .head(LARGEST_ERROR_RUN_COUNT)
        for release in releases
    ]
    annotated = [[run_id for run_id, _ in (*entry.findings, *entry.readings)] for entry in annotations]
    shuffled = shuffle_ids(pl.concat(release.runs["run_id"] for release in releases), 0, "browser")
    run_ids = chain(*zip_longest(*largest_errors), *zip_longest(*annotated), shuffled)
    return list(dict.fromkeys(filter(None, run_ids)))


def _sample_release(
    release: Release, annotations: AuditAnnotations, ordered_run_ids: list[str], max_bytes: int
) -> Payload:
    if release.is_real:
        return {"index": build_index(release.sessions.clear(), AuditAnnotations(), None, True), "trajectories": []}
    sizes = release.turns.group_by("run_id").agg(
        byte_count=(pl.col("text").str.len_bytes().cast(int) + _TURN_OVERHEAD_BYTES).sum()
        + pl.col("session_id").n_unique() * _SESSION_OVERHEAD_BYTES
    )
    selected = (
        pl.DataFrame({"run_id": ordered_run_ids})
        .join(sizes, on="run_id", maintain_order="left")
        .filter(pl.col("byte_count").cum_sum() <= max_bytes)
    )
    is_selected = pl.col("run_id").is_in(selected["run_id"].to_list())
    sessions, turns = (
        table.filter(is_selected).partition_by("run_id", as_dict=True) for table in (release.sessions, release.turns)
    )
    language = release.manifest.language if release.manifest else None
    return {
        "index": build_index(release.sessions, annotations, language, False),
        "trajectories": [(key[0], build_trajectory(sessions[key], turns[key], annotations)) for key in sessions],
    }

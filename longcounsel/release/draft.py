"""A release before it is written: the selected trajectories with their splits."""

from collections.abc import Mapping
from functools import cached_property

import polars as pl

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import RELEASE_DIRECTORY
from longcounsel.edition.planning import split_plan
from longcounsel.edition.review.regeneration import read_regeneration_counts
from longcounsel.edition.selection import Selection
from longcounsel.edition.split import Split
from longcounsel.hashing import compute_digest
from longcounsel.release.format import ManualReview, ReviewedRun
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_rows, build_session_table


def _build_review(edition: Edition) -> ManualReview:
    """Return the excluded and the regenerated trajectories of `edition`. One that is both is listed as excluded."""
    counts = read_regeneration_counts(edition.store)
    trajectories = [entry for entry in edition.plan if entry.run_id in counts or edition.is_excluded(entry.run_id)]
    review = ManualReview()
    for run_id, split in split_plan(trajectories, edition.assignment, edition.config.split).items():
        runs = review.excluded if edition.is_excluded(run_id) else review.regenerated
        runs[run_id] = ReviewedRun(split=split, regeneration_count=counts.get(run_id, 0))
    return review


class ReleaseDraft:
    """Computes the content id eagerly, and reads checkpoints only when `table` or `release` is first used."""

    def __init__(self, selection: Selection, splits: Mapping[str, Split]) -> None:
        """`splits` has the split of each kept trajectory of `selection`, by run id."""
        self.edition = selection.edition
        self.selection = selection
        self.splits = splits
        self.review = _build_review(self.edition)
        digests_and_splits = {run_id: (selection.content_digests[run_id], split) for run_id, split in splits.items()}
        self.content_id = compute_digest(digests_and_splits)[:16]

    @cached_property
    def table(self) -> pl.DataFrame:
        records = self.selection.read_records(self.selection.trajectories)
        return build_session_table(
            row for record in records for row in build_session_rows(record, self.splits[record.trajectory.run_id])
        )

    @cached_property
    def release(self) -> Release:
        return Release.from_table(self.table, f"{self.edition.store}/{RELEASE_DIRECTORY}", self.content_id)

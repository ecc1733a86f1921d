"""Assigns the selected trajectories to train, val and test."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.edition.planning import split_plan
from longcounsel.edition.selection import Selection
from longcounsel.release.draft import ReleaseDraft


@task(name="split", cache_policy=NO_CACHE)
def split_selection(selection: Selection) -> ReleaseDraft:
    """Return the draft of the release that holds `selection`."""
    edition = selection.edition
    return ReleaseDraft(selection, split_plan(selection.trajectories, edition.assignment, edition.config.split))

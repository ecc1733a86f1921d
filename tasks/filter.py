"""Selects the trajectories that enter the release."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.selection import Selection, select_trajectories


@task(name="filter", cache_policy=NO_CACHE)
def filter_trajectories(edition: Edition, content_digests: dict[str, str]) -> Selection:
    """Return the selection from `edition`, whose complete trajectories have `content_digests` by run id."""
    return select_trajectories(edition, content_digests)

"""Runs jobs from their journals alone, without a model."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import TypeVar

from longcounsel.edition.layout import JOURNAL_DIRECTORY, get_journal_key
from longcounsel.llm.protocol import Job, Reply, Request
from longcounsel.store import Store, map_concurrently

from ..storage.journal import Journal

T = TypeVar("T")


class _NotJournaledError(Exception):
    """A job made a request that its journal does not hold."""

    pass


def replay_jobs(jobs: Sequence[Job[T]], store: Store, identity: str) -> dict[str, T]:
    """Return the results, by job key, of those `jobs` whose journals in `store` hold every reply.

    `identity` is the hash of the model and its sampling settings, as in `open_journal`.
    """
    journal_keys = set(store.list(JOURNAL_DIRECTORY))
    journaled_jobs = [job for job in jobs if get_journal_key(job.key) in journal_keys]
    results = {}

    async def reject_request(request: Request) -> Reply:
        raise _NotJournaledError

    async def run_journaled_jobs() -> None:
        for job, journal_data in zip(
            journaled_jobs,
            map_concurrently(store, lambda job: store.get(get_journal_key(job.key)), journaled_jobs),
            strict=True,
        ):
            with contextlib.suppress(_NotJournaledError):
                results[job.key] = await job.run(
                    Journal(reject_request, store, get_journal_key(job.key), identity, journal_data or b"")
                )

    asyncio.run(run_journaled_jobs())
    return results

"""Prunes the cue bank by a probe, before any session is generated from it."""

from collections.abc import Callable

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import PROBE_STEM
from longcounsel.edition.snapshot import needs_probe, save_probed_bank
from longcounsel.llm.protocol import JobRunner
from longcounsel.logs import get_logger

logger = get_logger(__name__)


@task(name="probe_cues", cache_policy=NO_CACHE)
def probe_cues(edition: Edition, job_runner: JobRunner, check_lock: Callable[[], None]) -> Edition:
    """Return `edition` with its final cue bank, probing on `job_runner` if needed. `check_lock` precedes writes."""
    if not needs_probe(edition):
        return edition
    from longcounsel.cues.probe import prune_by_probe  # it imports scipy

    logger.info("Probing the cue bank.")
    pruning = prune_by_probe(edition.sources, edition.config, job_runner)
    check_lock()
    pruning.save_files(edition.store, PROBE_STEM)
    probed_edition = save_probed_bank(edition, pruning.bank)
    logger.info("%s", pruning.format_summary())
    return probed_edition

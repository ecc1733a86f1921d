"""Writes a cue bank for the next edition from this one's self-reports. This edition does not change."""

from collections.abc import Callable

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.cues.evidence import prune_by_evidence
from longcounsel.edition.layout import EVIDENCE_STEM
from longcounsel.logs import get_logger
from longcounsel.release.draft import ReleaseDraft

logger = get_logger(__name__)


@task(name="prune_cues", cache_policy=NO_CACHE)
def prune_cues(draft: ReleaseDraft, check_lock: Callable[[], None]) -> None:
    """Store the bank that the training split of `draft` supports. `check_lock` precedes the write."""
    edition = draft.edition
    training = [entry for entry in draft.selection.trajectories if draft.splits[entry.run_id] == "train"]
    pruning = prune_by_evidence(edition.sources.cues, draft.selection.read_records(training), edition.config.cues)
    check_lock()
    pruning.save_files(edition.store, EVIDENCE_STEM)
    logger.info("Cues for the next edition: %s", pruning.format_summary())

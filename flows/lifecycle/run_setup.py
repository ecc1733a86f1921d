"""Sets up a run around its flow: the lock, the snapshot and the pool. It also records how the run ended."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from longcounsel.config import Config
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import SESSIONS_DIRECTORY, get_session_key
from longcounsel.edition.review import regeneration
from longcounsel.edition.review.flags import FlagLog
from longcounsel.edition.review.run_ids import check_exclusions
from longcounsel.edition.selection import evaluate_drop_limit
from longcounsel.edition.snapshot import save_snapshot, start_edition
from longcounsel.edition.split import SplitAssignment
from longcounsel.errors import RunError
from longcounsel.estimate import estimate_run
from longcounsel.logs import get_logger
from longcounsel.plan_summary import check_study
from longcounsel.store import Store

from ...infra.diagnostics.preflight import check_free_space
from ...infra.storage.lock import lock_store
from ...infra.workers.pool import WorkerPool
from ...infra.workers.progress_tracker import ProgressTracker
from .notifications import StallDetector

logger = get_logger(__name__)


@dataclass(frozen=True)
class RunResources:
    """The inputs of the generation flow."""

    edition: Edition
    """The edition before any cue probe of this run."""
    pool: WorkerPool
    tracker: ProgressTracker
    check_lock: Callable[[], None]
    """Raises `LockLostError` if another run has taken over. Each task calls it before it writes."""


@contextlib.contextmanager
def open_run(
    config: Config,
    store: Store,
    parent_split: SplitAssignment | None = None,
    check_root_lock: Callable[[], None] = lambda: None,
    *,
    regenerated_run_ids: Sequence[str] = (),
) -> Iterator[RunResources]:
    """Lock `store`, and yield the resources for its edition. Bad input is refused before anything is written.

    Args:
        config: Must agree with the edition in `store`, if there is one.
        store: The edition's `OUT`.
        parent_split: The split that a new edition inherits.
        check_root_lock: For a scheduled edition, the check of its root's lock.
        regenerated_run_ids: The trajectories to generate again with new seeds. The request is stored, so any later run
            finishes it.
    """
    edition, snapshot = start_edition(config, store, parent_split)
    check_study(edition.config, edition.sources, edition.plan)
    check_exclusions(edition, FlagLog(store).list_flagged_run_ids())
    requested_trajectories = regeneration.resolve_request(edition, regenerated_run_ids)
    _check_corpora(config)
    _log_published_attributes(edition)
    # The default spending cap follows from the estimate, and the ledger also counts the replaced versions.
    replaced_trajectories = [*regeneration.list_replaced_trajectories(edition), *requested_trajectories]
    estimate = estimate_run(edition.config, edition.sources, [*edition.plan, *replaced_trajectories])
    pool = WorkerPool(edition.config, store, estimate=estimate)
    check_free_space(store, estimate)
    with lock_store(store) as check_edition_lock:

        def check_lock() -> None:
            check_edition_lock()
            check_root_lock()

        save_snapshot(edition, snapshot)
        regeneration.start_regenerations(edition, requested_trajectories, check_lock)
        session_count = sum(len(trajectory.states) for trajectory in edition.included_plan)
        tracker = ProgressTracker(store, pool, session_count, check_lock)
        tracker.progress.trajectories_planned = len(edition.included_plan)
        stall_detector = StallDetector(edition.config.run, str(store))
        pool.tick_listeners.append(lambda: stall_detector.check_progress(tracker.progress))
        tracker.save_progress()
        failure = None
        try:
            with pool:
                yield RunResources(edition, pool, tracker, check_lock)
            if tracker.progress.state == "complete":
                regeneration.finish_regenerations(edition, check_lock)
        except Exception as error:
            failure = error
            raise
        finally:
            tracker.record_end(failure)
            with contextlib.suppress(RunError):  # a full disk or a lost lock must not hide the first error
                check_lock()
                tracker.save_progress()


def has_missing_sessions(edition: Edition, retry_dropped: bool) -> bool:
    """Return True if a run of `edition` with `retry_dropped` will generate sessions. It reads no checkpoint."""
    drops = {} if retry_dropped else edition.read_drops()
    dropped_run_ids = {run_id for run_id, drop in drops.items() if not drop.retrying}
    trajectories = [entry for entry in edition.included_plan if entry.run_id not in dropped_run_ids]
    planned_count = len(edition.included_plan)
    drop_gate = evaluate_drop_limit(planned_count - len(trajectories), planned_count, edition.config.filter.max_dropped)
    last_keys = {get_session_key(entry.run_id, len(entry.states)) for entry in trajectories}
    return bool(drop_gate.passed and last_keys.difference(edition.store.list(SESSIONS_DIRECTORY)))


def _log_published_attributes(edition: Edition) -> None:
    if names := sorted({name for trajectory in edition.included_plan for name in trajectory.attributes}):
        logger.info("The release will publish these client attributes: %s.", ", ".join(names))


def _check_corpora(config: Config) -> None:
    """Read the audit corpora of `config`, so that an invalid path fails before generation instead of after it."""
    for paths in (config.audit.reference, *([path] for path in config.audit.corpora)):
        if paths:
            from longcounsel.audits.corpora import open_corpus_release  # it imports polars
            from longcounsel.sources.readers.corpus import read_corpus

            if not open_corpus_release(paths):
                read_corpus(paths)

"""Generates the pending trajectories as jobs on the worker pool."""

import contextlib
from collections.abc import Callable, Container
from functools import partial

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.config import ModelSettings
from longcounsel.config.roles import SPEAKER_ROLES
from longcounsel.dialogue.requester import SERVER_FAILURE
from longcounsel.dialogue.resources import SessionResources
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.layout import DROPS_DIRECTORY, SESSION_JOURNAL_DIRECTORY, get_journal_key, get_session_name
from longcounsel.edition.records import Drop
from longcounsel.edition.selection import evaluate_drop_limit
from longcounsel.errors import LimitReachedError
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.judge.controls import SCREENING_CONTROL_TYPES, require_screening, run_controls
from longcounsel.llm.protocol import Job, JobRunner
from longcounsel.logs import get_logger

from ..infra.workers.job_context import JobContext
from ..infra.workers.pool import WorkerPool
from ..infra.workers.progress_tracker import ProgressTracker
from .early_check import EarlyCheck
from .plan import Backlog, PendingTrajectory
from .trajectory import count_remaining_calls, create_worker_scope, run_trajectory_job

_MAX_EXAMPLE_COUNT = 5
_AFFINITY_GROUP_SIZE = 8
"""The number of a profile's trajectories that run together. More would share more cache, but reach profiles later."""
logger = get_logger(__name__)


@task(name="generate", cache_policy=NO_CACHE)
def generate_trajectories(
    edition: Edition, backlog: Backlog, pool: WorkerPool, tracker: ProgressTracker, check_lock: Callable[[], None]
) -> dict[str, str]:
    """Return the content digest of each complete trajectory of `edition` by run id, after generating `backlog`.

    The jobs run on `pool` and report to `tracker`. `check_lock` precedes writes.
    """
    tracker.record_stored_work(
        backlog.content_digests, backlog.session_count, backlog.dropped_count, backlog.skipped_session_count
    )
    tracker.progress.sessions_skipped = backlog.skipped_session_count
    _check_drop_limit(edition, backlog.dropped_count)
    content_digests = dict(backlog.content_digests)
    if backlog.pending:
        content_digests |= _generate_pending(edition, backlog, pool, tracker)
    check_lock()
    _delete_stale_journals(edition, content_digests)
    return content_digests


def _generate_pending(edition: Edition, backlog: Backlog, pool: WorkerPool, tracker: ProgressTracker) -> dict[str, str]:
    early_check = EarlyCheck(edition, tracker)
    early_check.run_if_due()
    screening_enabled = _can_model_screen(
        edition.config.resolve_role("judge").model, edition.config.dataset.language, pool.get_runner("judge")
    )
    resources = SessionResources(edition.config, edition.sources, screening_enabled)
    jobs = [_build_job(edition, resources, pending) for pending in backlog.pending]
    scope = create_worker_scope(edition, screening_enabled)
    model_names = dict.fromkeys(resources.models[role].name for role in SPEAKER_ROLES)
    logger.info("Making %s trajectories with %s.", f"{len(jobs):,}", " and ".join(model_names))
    content_digests = {}
    dropped_count = backlog.dropped_count
    tracker.start_generation()
    try:
        with contextlib.closing(pool.stream_results(jobs, "client", scope)) as results:
            for index, result in results:
                run_id = jobs[index].key
                if isinstance(result, Drop):
                    logger.debug("%s is dropped in session %d: %s", run_id, result.session, result.reason)
                    dropped_count += 1
                    skipped_session_count = len(backlog.pending[index].trajectory.states) - result.session + 1
                    tracker.record_drop(skipped_session_count)
                    tracker.progress.sessions_skipped += skipped_session_count
                    _check_drop_limit(edition, dropped_count)
                else:
                    logger.debug("%s is complete.", run_id)
                    content_digests[run_id] = result
                    tracker.record_completion(run_id)
                early_check.run_if_due()
    finally:
        tracker.stop_generation()
    return content_digests


def _build_job(
    edition: Edition, resources: SessionResources, pending: PendingTrajectory
) -> Job[str | Drop, JobContext]:
    trajectory = pending.trajectory
    return Job(
        trajectory.run_id,
        partial(run_trajectory_job, trajectory, pending.retry_round, pending.regeneration_count),
        calls=count_remaining_calls(resources, trajectory, pending.sessions_done),
        affinity=f"{trajectory.profile_id}/{trajectory.index // (_AFFINITY_GROUP_SIZE * len(edition.profiles))}",
    )


def _delete_stale_journals(edition: Edition, complete_run_ids: Container[str]) -> None:
    """Delete the journals of `complete_run_ids`, which remain if a run is killed right after a checkpoint.

    The journals of dropped trajectories are kept.
    """
    stale_keys = {
        get_journal_key(get_session_name(trajectory.run_id, session_number))
        for trajectory in edition.plan
        if trajectory.run_id in complete_run_ids
        for session_number in range(1, len(trajectory.states) + 1)
    }
    for key in stale_keys.intersection(edition.store.list(SESSION_JOURNAL_DIRECTORY)):
        edition.store.delete(key)


def _check_drop_limit(edition: Edition, dropped_count: int) -> None:
    """Raise `LimitReachedError` as soon as `dropped_count` is more than `edition` may be published with."""
    max_dropped = edition.config.filter.max_dropped
    if evaluate_drop_limit(dropped_count, len(edition.included_plan), max_dropped).passed:
        return
    drops = [drop for drop in edition.read_drops().values() if not drop.retrying][:_MAX_EXAMPLE_COUNT]
    examples = "".join(
        f"\n  {drop.run_id}: session {drop.session}, {drop.reason}{_quote_failure(drop)}" for drop in drops
    )
    raise LimitReachedError(
        f"{dropped_count} of {len(edition.included_plan)} trajectories were dropped, and filter.max_dropped allows "
        f"{max_dropped:.0%}:{examples}\n{edition.store}/{DROPS_DIRECTORY} has the rejected text. "
        "Run with --retry-dropped, or raise the limit. Both keep all completed work"
    )


def _quote_failure(drop: Drop) -> str:
    return next((f" ({rejection.text})" for rejection in drop.rejections if rejection.reason == SERVER_FAILURE), "")


def _can_model_screen(model: ModelSettings, language: str, job_runner: JobRunner) -> bool:
    """Return True if `model` passes the screening controls in `language`. Their journal gives a resume the same answer.

    Raise `RunError` if it fails them and the English-only patterns do not apply to `language`.
    """
    logger.info("Checking whether %s can screen dialogue.", model.name)
    results = run_controls(ModelAnnotator(job_runner, model.name, model.form_size), SCREENING_CONTROL_TYPES, language)
    require_screening(language, model.name, results)
    if failures := [name for name, is_correct in results.items() if not is_correct]:
        logger.info(
            "The model failed planted controls (%s), so only patterns will check each turn.", "; ".join(failures)
        )
    return not failures

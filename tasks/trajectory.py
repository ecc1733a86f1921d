"""What runs on a worker: a task for each trajectory, with a checkpointed task for each session."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from prefect import Flow, Task, task
from prefect.cache_policies import NO_CACHE
from prefect.context import AsyncClientContext, hydrated_context, serialize_context
from prefect.settings import get_current_settings
from prefect.transactions import CommitMode, get_transaction

from longcounsel.dialogue.requester import AttemptsExhaustedError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.checkpoints import Edition, SessionFingerprinter
from longcounsel.edition.layout import get_session_name
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import Drop, TrajectoryRecord
from longcounsel.edition.review.regeneration import derive_regeneration_config
from longcounsel.edition.selection import compute_content_digest

from ..infra.orchestration.flow_run_states import flush_events
from ..infra.orchestration.health import is_server_healthy
from ..infra.storage.journal import run_store_operation
from ..infra.workers.job_context import JobContext
from ..infra.workers.messages import WorkerScope


class WorkerContext:
    """The state that all the trajectories on one worker share. Unless `is_tracked`, they run without Prefect."""

    def __init__(self, edition: Edition, screening_enabled: bool, is_tracked: bool) -> None:
        self.edition = edition
        self.resources = SessionResources(edition.config, edition.sources, screening_enabled)
        self.run_trajectory = run_trajectory if is_tracked else run_trajectory.fn
        self.run_session = run_session if is_tracked else run_session.fn

    def resolve_resources(self, regeneration_count: int) -> SessionResources:
        """Return the resources of a trajectory that has been regenerated `regeneration_count` times."""
        if not regeneration_count:
            return self.resources
        config = derive_regeneration_config(self.edition.config, regeneration_count)
        return SessionResources(config, self.edition.sources, self.resources.screening_enabled)


class _TrajectoryState:
    """The sessions of a running trajectory. It is a plain class, so that Prefect neither searches nor copies them."""

    def __init__(
        self, job_context: JobContext, record: TrajectoryRecord, retry_round: int, regeneration_count: int
    ) -> None:
        self.job_context = job_context
        self.worker_context: WorkerContext = job_context.shared
        self.record = record
        self.retry_round = retry_round
        self.resources = self.worker_context.resolve_resources(regeneration_count)
        self.fingerprinter = SessionFingerprinter(self.worker_context.edition.fingerprint, record)
        self.remaining_call_count = count_remaining_calls(self.resources, record.trajectory, len(record.sessions))


def count_remaining_calls(resources: SessionResources, trajectory: Trajectory, sessions_done: int) -> int:
    """Return the model calls, as `resources` counts them, of the sessions of `trajectory` after `sessions_done`."""
    session_count = len(trajectory.states)
    return sum(resources.count_calls(number, session_count) for number in range(sessions_done + 1, session_count + 1))


def create_worker_scope(edition: Edition, screening_enabled: bool) -> WorkerScope:
    """Return the scope in which workers generate `edition`, with the judge's screen if `screening_enabled`.

    Call it in a task on the driver. The workers' tasks then appear under that task.
    """
    context = serialize_context()
    # Prefect would pickle the driver's functions and arguments. Workers need only their names and ids.
    flow_run = context["flow_run_context"]
    flow_run.update(flow=Flow(_do_nothing, name=flow_run["flow"].name), parameters={})
    task_run = context["task_run_context"]
    task_run.update(task=Task(_do_nothing, name=task_run["task"].name), parameters={})
    return partial(_open_worker_context, edition, screening_enabled, context, get_current_settings().api.url or "")


def _do_nothing() -> None: ...


@contextlib.asynccontextmanager
async def _open_worker_context(
    edition: Edition, screening_enabled: bool, flow_context: dict[str, Any], api_url: str
) -> AsyncIterator[WorkerContext]:
    """Yield the worker's context. Prefect only displays a run, so tasks run untracked if `api_url` is unreachable."""
    if not await asyncio.to_thread(is_server_healthy, api_url):
        yield WorkerContext(edition, screening_enabled, is_tracked=False)
        return
    logging.getLogger("prefect.task_runs").setLevel(logging.WARNING)  # or each session adds a line to the log
    with hydrated_context(flow_context):
        async with AsyncClientContext():
            yield WorkerContext(edition, screening_enabled, is_tracked=True)
    await asyncio.to_thread(flush_events, api_url)


async def run_trajectory_job(
    trajectory: Trajectory, retry_round: int, regeneration_count: int, job_context: JobContext
) -> str | Drop:
    """Generate the missing sessions of `trajectory` with the attempts of `retry_round`, on `job_context`.

    `regeneration_count` selects the seed. Return the content digest of the complete trajectory, or the stored reason
    why it is dropped.
    """
    edition: Edition = job_context.shared.edition
    record = await run_store_operation(edition.store, lambda: edition.read_record(trajectory))
    state = _TrajectoryState(job_context, record, retry_round, regeneration_count)
    try:
        await state.worker_context.run_trajectory(trajectory.run_id, state)
    except AttemptsExhaustedError as error:
        drop = Drop(trajectory.run_id, len(state.record.sessions) + 1, str(error), error.rejections, retry_round)
        await run_store_operation(edition.store, lambda: edition.save_drop(drop))
        return drop
    return compute_content_digest(state.record) if state.record.is_complete else job_context.migrate_job()


@task(name="trajectory", task_run_name="{run_id}", cache_policy=NO_CACHE, persist_result=False)
async def run_trajectory(run_id: str, state: _TrajectoryState) -> None:
    """Add sessions to `state` until the trajectory `run_id` is complete or should migrate."""
    if transaction := get_transaction():
        # Otherwise the UI shows checkpointed sessions as rolled back when a later one fails or is stopped.
        transaction.commit_mode = CommitMode.EAGER
    while not (state.record.is_complete or state.job_context.should_migrate()):
        await state.worker_context.run_session(run_id, len(state.record.sessions) + 1, state)


@task(name="session", task_run_name="{run_id} session {number}", cache_policy=NO_CACHE, persist_result=False)
async def run_session(run_id: str, number: int, state: _TrajectoryState) -> None:
    """Generate session `number` of `run_id`, checkpoint it, and add it to `state`."""
    edition = state.worker_context.edition
    resources = state.resources
    record = state.record
    calls = resources.count_role_calls(number, len(record.trajectory.states))
    calls_after = state.remaining_call_count - sum(calls.values())
    async with state.job_context.open_session(get_session_name(run_id, number), calls, calls_after) as journal:
        session = await generate_session(resources, record, journal, state.retry_round)
        await run_store_operation(edition.store, lambda: edition.save_session(record, session, state.fingerprinter))
        state.job_context.count_checkpoint()
        await journal.delete_replies()
    state.record = TrajectoryRecord(record.trajectory, (*record.sessions, session))
    state.fingerprinter.add_session(session)
    state.remaining_call_count = calls_after

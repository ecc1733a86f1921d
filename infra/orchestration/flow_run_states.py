"""Keeps Prefect's history accurate: all events are sent, and no run stays Running after its process has exited."""

import contextlib
import math
import queue
import time
from datetime import datetime
from typing import Any
from uuid import UUID

from prefect._internal.concurrency.services import _active_services
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType, TaskRun
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.states import Cancelled, Crashed

from .health import is_server_healthy
from .liveness import FlowRunLock

COMMAND_LINE_DEPLOYMENT = "command line"
"""The deployment that holds the runs of `longcounsel run`. Nothing serves it."""
UNFINISHED_STATES = ("PENDING", "RUNNING", "CANCELLING")


def build_state_filter(*state_types: str) -> dict[str, Any]:
    """Return the filter fields that match runs in any of `state_types`."""
    return {"state": {"type": {"any_": state_types}}}


def find_flow_runs(client: SyncPrefectClient, **filters: Any) -> list[FlowRun]:
    """Return the flow runs that `client` finds for the `FlowRunFilter` fields in `filters`."""
    return client.read_flow_runs(flow_run_filter=FlowRunFilter(**filters))


def find_task_runs(client: SyncPrefectClient, flow_run_id: UUID, **filters: Any) -> list[TaskRun]:
    """Return the first page of task runs of `flow_run_id` that `client` finds for the fields in `filters`."""
    filters["flow_run_id"] = {"any_": [flow_run_id]}
    return client.read_task_runs(task_run_filter=TaskRunFilter(**filters))


def flush_events(api_url: str) -> None:
    """Send this process's queued events and logs, or discard them if the server at `api_url` does not respond."""
    senders = [service for service in list(_active_services) if isinstance(service, EventsWorker | APILogWorker)]
    if is_server_healthy(api_url):
        EventsWorker.drain_all(timeout=20)
        APILogWorker.drain_all(timeout=5)
    # Prefect has no API to discard the queues. At exit it would spend seconds on each item that cannot be sent.
    for sender in senders:
        with contextlib.suppress(queue.Empty):
            while sender._queue.get_nowait() is not None:
                pass
            sender._queue.put_nowait(None)  # the sentinel that stops the sender


def finalize_task_runs(
    client: SyncPrefectClient, flow_run_id: UUID, state: State, state_types: tuple[str, ...], timeout: float = math.inf
) -> None:
    """Force the unfinished task runs of a flow run into a final state.

    Args:
        client: The Prefect client.
        flow_run_id: The flow run whose task runs are updated.
        state: The flow run's final state, whose type the task runs get.
        state_types: Only task runs in these states are updated.
        timeout: The seconds after which any remaining task runs are left unchanged.
    """
    deadline = time.monotonic() + timeout
    while task_runs := find_task_runs(client, flow_run_id, **build_state_filter(*state_types)):
        for task_run in task_runs:
            if time.monotonic() > deadline:
                return
            client.set_task_run_state(task_run.id, State(type=state.type, message="Ended with its run."), force=True)


def finalize_orphaned_runs(client: SyncPrefectClient, idle_timestamp: datetime | None = None) -> None:
    """Give the flow runs of dead processes a final state, through `client`.

    A run without a lock file counts as orphaned if it entered its state before `idle_timestamp`.
    """
    for flow_run in find_flow_runs(client, **build_state_filter(*UNFINISHED_STATES)):
        if _is_orphaned(flow_run, idle_timestamp):
            lock = FlowRunLock(flow_run.id)
            final_state = _get_final_state(flow_run, lock)
            finalize_task_runs(client, flow_run.id, final_state, UNFINISHED_STATES)
            # Since the list was read, the run may have acquired its lock, finished, or been retried.
            if client.read_flow_run(flow_run.id).state_id == flow_run.state_id and _is_orphaned(
                flow_run, idle_timestamp
            ):
                client.set_flow_run_state(flow_run.id, final_state, force=True)
                lock.remove_file()


def cancel_command_line_retries(client: SyncPrefectClient) -> None:
    """Cancel the scheduled runs of `COMMAND_LINE_DEPLOYMENT` through `client`.

    The UI offers Retry for a command-line run too, but no process would execute the retry.
    """
    filters: dict[str, Any] = {"name": {"any_": [COMMAND_LINE_DEPLOYMENT]}}
    scheduled_filter = FlowRunFilter(**build_state_filter("SCHEDULED"))
    for flow_run in client.read_flow_runs(
        deployment_filter=DeploymentFilter(**filters), flow_run_filter=scheduled_filter
    ):
        client.set_flow_run_state(flow_run.id, Cancelled(message="To resume, run its command again."), force=True)


def _is_orphaned(flow_run: FlowRun, idle_timestamp: datetime | None) -> bool:
    lock = FlowRunLock(flow_run.id)
    state = flow_run.state
    if lock.path.exists():
        return lock.is_abandoned
    return bool(idle_timestamp and state and state.timestamp < idle_timestamp and not flow_run.work_pool_name)


def _get_final_state(flow_run: FlowRun, lock: FlowRunLock) -> State:
    with contextlib.suppress(OSError, ValueError):
        return State(type=StateType(lock.path.read_text()), message="It ended while the Prefect server was away.")
    if flow_run.state_type == StateType.CANCELLING:
        return Cancelled()
    return Crashed(message="Its process was killed. All finished work is kept.")

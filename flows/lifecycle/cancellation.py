"""Stops a flow run and records its final state. A Prefect outage must neither stop nor delay the work."""

import contextlib
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import httpx
from prefect import runtime, task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Abort
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Crashed, Failed

from ...infra.orchestration.flow_run_states import (
    UNFINISHED_STATES,
    build_state_filter,
    finalize_task_runs,
    find_task_runs,
    flush_events,
)
from ...infra.orchestration.health import is_server_healthy
from ...infra.orchestration.liveness import FlowRunLock
from ...infra.processes.periodic import run_periodically

_POLL_SECONDS = 1.5


class FlowRunAborted(Abort):
    """Exits Prefect's engine without a request to the server. `__cause__` is the flow body's exception, if any."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state


def get_api_url() -> str:
    """Return the URL of the current Prefect API, or an empty string if none is set."""
    return get_current_settings().api.url or ""


def detach_deployment(flow_run: FlowRun) -> FlowRun:
    """Return a copy of `flow_run` without its deployment id.

    Otherwise `run_flow` would watch the run through an event stream, which private servers do not have.
    """
    return flow_run.model_copy(update={"deployment_id": None})


@contextlib.contextmanager
def supervise_flow_run() -> Iterator[None]:
    """Wrap the body of a flow, and record its final state.

    Ctrl-C, SIGTERM and Cancel in the UI all raise `KeyboardInterrupt` inside the body.
    """
    logging.getLogger("prefect.flow_runs").setLevel(logging.INFO)
    flow_run_id = runtime.flow_run.id
    client = get_client(sync_client=True)
    run_lock = FlowRunLock(flow_run_id)
    error = None
    final_state = Completed()
    with run_lock.hold_lock(), _handle_stop_signals() as request_stop:

        def poll_for_cancellation() -> None:
            state = client.read_flow_run(flow_run_id).state
            if state and (state.is_cancelling() or state.is_cancelled() or state.is_paused()):
                request_stop()

        try:
            with run_periodically(_POLL_SECONDS, poll_for_cancellation):
                yield
        except (KeyboardInterrupt, SystemExit):  # while Ray starts, its handler turns SIGTERM into SystemExit
            error = KeyboardInterrupt()
            final_state = Cancelled(message="Stopped. All finished work is kept.")
        except Exception as failure:
            error = failure
            final_state = Failed()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        run_lock.record_state(final_state.type.value)
        is_recorded = is_server_healthy(get_api_url()) and _complete_history(client, flow_run_id, final_state)
        if not is_recorded:
            flush_events(get_api_url())
            raise FlowRunAborted(final_state) from error
        run_lock.remove_file()
    if final_state.is_cancelled():
        raise FlowRunAborted(final_state) from error
    if error:
        raise error


@contextlib.contextmanager
def _handle_stop_signals() -> Iterator[Callable[[], None]]:
    """Turn SIGINT and SIGTERM into `KeyboardInterrupt`, and yield a function that requests a stop from any thread.

    One stop request often arrives as several signals, so only a second Ctrl-C interrupts the cleanup.
    """
    stop_event = threading.Event()

    def handle_signal(signal_number: int, _: Any) -> None:
        if signal_number == signal.SIGINT or not stop_event.is_set():
            stop_event.set()
            raise KeyboardInterrupt

    def request_stop() -> None:
        if not stop_event.is_set():
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    previous_handlers = {
        signal_number: signal.signal(signal_number, handle_signal) for signal_number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield request_stop
    finally:
        stop_event.set()
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


@task(name="close", cache_policy=NO_CACHE)
def mark_flow_end() -> None:
    """Mark the end of a flow run. The server records task runs in order, so once it has this one it has the others."""


def _complete_history(client: SyncPrefectClient, flow_run_id: Any, final_state: State) -> bool:
    """Finalize the task runs of `flow_run_id` for `final_state`. Return False if a request of `client` fails."""
    marker_filter = {"name": {"like_": "close-"}, "start_time": {"after_": datetime.now(UTC)}}
    marker_filter |= build_state_filter("COMPLETED")
    deadline = time.monotonic() + 30
    try:
        mark_flow_end()
        while not (marker_runs := find_task_runs(client, flow_run_id, **marker_filter)) and time.monotonic() < deadline:
            time.sleep(0.2)
        if marker_runs:  # any task run that is still unfinished belongs to a worker that died
            task_state = final_state if final_state.is_cancelled() else Crashed()
            finalize_task_runs(client, flow_run_id, task_state, UNFINISHED_STATES)
        if final_state.is_cancelled():
            client.set_flow_run_state(flow_run_id, final_state, force=True)
            # An interrupted task reports itself as crashed.
            finalize_task_runs(client, flow_run_id, final_state, ("CRASHED",), timeout=3)
    except httpx.HTTPError:
        return False
    return True

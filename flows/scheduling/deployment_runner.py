"""Serves a schedule's deployment. Prefect's own runner stops the current run when its server is unreachable."""

import contextlib
import re
import time
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import httpx
from prefect import flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import SetStateStatus
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow_in_subprocess
from prefect.states import AwaitingRetry, Cancelled, Failed, Pending

from longcounsel.hashing import compute_digest
from longcounsel.logs import get_logger

from ...infra.orchestration.flow_run_states import build_state_filter, finalize_orphaned_runs, find_flow_runs
from ...infra.orchestration.health import get_error_status
from ...infra.orchestration.liveness import FlowRunLock, mark_process_active
from ..lifecycle.cancellation import detach_deployment
from ..lifecycle.command_line_flow import FLOW_NAME
from ..lifecycle.notifications import send_notification
from .edition_runner import ScheduleRequest, get_scheduled_name, run_scheduled_edition
from .edition_series import format_edition_name

_POLL_SECONDS = 2
_MAX_SERVER_ERRORS = 3
"""The number of consecutive polls with a status in `_DATABASE_ERRORS` after which the database counts as failed."""
_DATABASE_ERRORS = (500, 503)  # Prefect reports a full disk as 500, and a damaged file as 503
logger = get_logger(__name__)


@flow(name=FLOW_NAME, flow_run_name=get_scheduled_name, persist_result=False, validate_parameters=False)
def run_served_edition(request: ScheduleRequest) -> None:
    """Generate the edition for `request`, which arrives through a pipe.

    The deployment has no parameters, so the server can neither read nor alter `request`.
    """
    run_scheduled_edition(request)


class DeploymentRunner:
    """Registers a deployment for `request` on `schedule`, and executes its due runs one at a time."""

    def __init__(self, client: SyncPrefectClient, request: ScheduleRequest, schedule: CronSchedule) -> None:
        self._client = client
        self._request = request
        self.has_due_run = False
        """True if a run is due and the server has not yet allowed it to start."""
        self.deployment_id: UUID = client.create_deployment(
            client.create_flow(run_served_edition),
            re.sub(r"\W", "-", Path(request.out).name) + f"-{compute_digest(request.out)[:6]}",
            schedules=[DeploymentScheduleCreate(schedule=schedule)],
            description="Served by `longcounsel schedule`. Each run makes a dated edition, and Retry resumes it.",
            paused=False,
        )

    def poll_until_failure(self, start_now: bool) -> None:
        """Execute due runs until the server's database fails. With `start_now`, first create a run that is due at once.

        Ctrl-C or SIGTERM stops the current run and pauses the deployment.
        """
        try:
            if start_now:
                self._client.create_flow_run_from_deployment(self.deployment_id)
            error_count = 0
            while error_count < _MAX_SERVER_ERRORS:
                error_count = error_count + 1 if get_error_status(self._poll_server) in _DATABASE_ERRORS else 0
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            with contextlib.suppress(httpx.HTTPError, ObjectNotFound):
                self._client.pause_deployment(self.deployment_id)
            raise

    def _poll_server(self) -> None:
        with contextlib.suppress(ObjectNotFound):
            finalize_orphaned_runs(self._client)
            self._retry_crashed_runs()
            flow_run = self._select_due_run()
            self.has_due_run = flow_run is not None
            if flow_run:
                self._execute_run(flow_run)

    def _retry_crashed_runs(self) -> None:
        """Reschedule crashed runs, up to the retry limit. A run retries its own failures, but not once it is killed."""
        for flow_run in find_flow_runs(
            self._client, deployment_id={"any_": [self.deployment_id]}, **build_state_filter("CRASHED")
        ):
            # A process that dies before its run is Running leaves `run_count` as it was.
            state_history = self._client.read_flow_run_states(flow_run.id)
            if sum(state.is_crashed() for state in state_history) <= self._request.retries:
                self._client.set_flow_run_state(flow_run.id, AwaitingRetry())
            else:
                message = "Its process was killed too often: check the machine's memory, then Retry."
                self._client.set_flow_run_state(flow_run.id, Failed(message=message), force=True)
                send_notification(
                    self._request.notify_url, "failure", f"{self._request.out}/{_get_edition_name(flow_run)}", message
                )

    def _select_due_run(self) -> FlowRun | None:
        """Return the newest due run, so that an old failure never blocks a new edition. Skip missed runs."""
        due_entries = self._client.get_scheduled_flow_runs_for_deployments([self.deployment_id], datetime.now(UTC))
        due_runs = sorted((self._client.read_flow_run(entry.id) for entry in due_entries), key=_get_edition_name)
        unstarted_runs = [
            run for run in due_runs if run.auto_scheduled and run.state_name != "AwaitingRetry" and not run.run_count
        ]
        for missed_run in unstarted_runs[:-1]:
            self._client.set_flow_run_state(
                missed_run.id, Cancelled(name="Skipped", message="A later edition was due.")
            )
        return due_runs[-1] if due_runs else None

    def _execute_run(self, flow_run: FlowRun) -> None:
        run_lock = FlowRunLock(flow_run.id)
        # The run's process also holds this lock, and removes its file once Prefect has recorded the final state.
        with mark_process_active(), run_lock.hold_lock():
            if self._client.set_flow_run_state(flow_run.id, Pending()).status != SetStateStatus.ACCEPT:
                return run_lock.remove_file()
            self.has_due_run = False
            logger.info("%s: starting", _get_edition_name(flow_run))
            pending_run = detach_deployment(self._client.read_flow_run(flow_run.id))
            process = run_flow_in_subprocess(run_served_edition, pending_run, {"request": self._request})
            try:
                process.join()
            finally:
                process.terminate()
                process.join(60)
                process.kill()
        finalize_orphaned_runs(self._client)
        if state := self._client.read_flow_run(flow_run.id).state:
            logger.info("%s: %s. %s", _get_edition_name(flow_run), state.name, state.message or "")


def _get_edition_name(flow_run: FlowRun) -> str:
    return format_edition_name(flow_run.expected_start_time or datetime.now(UTC))

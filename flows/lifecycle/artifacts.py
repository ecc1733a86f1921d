"""Publishes a run to the Prefect UI: its log, its progress, and tables of throughput, failures and quality."""

import contextlib
import json
import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID

from prefect import get_run_logger, runtime
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter

from longcounsel.audits.result import read_audit
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.records import Rejection
from longcounsel.edition.snapshot import reload_cue_bank

from ...infra.orchestration.health import is_server_healthy
from ...infra.processes.periodic import run_periodically
from ...infra.workers.progress_tracker import ProgressTracker
from .cancellation import get_api_url
from .log_handlers import attach_handler
from .progress_display import format_throughput

ArtifactRow = dict[str, Any]
_UPDATE_INTERVAL_SECONDS = 3
_GATE_COLUMNS: list[str] = ["Gate", "Value", "Limit", "Outcome"]
_MAX_FAILURE_ROWS = 200
_MAX_SEARCHED_TRAJECTORIES = 100
_MAX_REJECTED_CHARACTERS = 600
_FORWARDED_LOGGERS = ("longcounsel.tasks", "longcounsel.flows.lifecycle.notifications")
"""Other loggers may name a model's URL, which must stay out of Prefect's database."""


@contextlib.contextmanager
def publish_artifacts(edition: Edition, tracker: ProgressTracker) -> Iterator[None]:
    """Keep the artifacts and the log of the current flow run up to date with `edition` and `tracker` until exit."""
    publisher = _ArtifactPublisher(edition, tracker)
    handler = _FlowRunLogHandler()
    try:
        with contextlib.ExitStack() as stack:
            for logger_name in _FORWARDED_LOGGERS:
                stack.enter_context(attach_handler(handler, logger_name))
            stack.enter_context(run_periodically(_UPDATE_INTERVAL_SECONDS, publisher.update_artifacts, join_timeout=3))
            yield
    finally:
        if is_server_healthy(get_api_url()):
            with contextlib.suppress(Exception):  # artifacts are for display, and must not change the run's outcome
                publisher.update_artifacts(is_final=True)


class _FlowRunLogHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._run_logger = get_run_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._run_logger.log(record.levelno, "%s", record.getMessage())


def _build_throughput_rows(progress: Progress) -> list[ArtifactRow]:
    return [
        {
            "Replica": replica.name + ("" if replica.up else " (down)"),
            "Sessions": replica.sessions,
            "Sessions an hour": round(replica.sessions_per_hour),
            "Calls": replica.usage.calls,
            "Tokens in": replica.usage.tokens_in,
            "Tokens out": replica.usage.tokens_out,
            "Cache hits": f"{replica.cache_hit_rate:.0%}",
        }
        for replica in progress.replicas
    ]


def _generate_failure_rows(edition: Edition, kept_run_ids: set[str]) -> Iterator[ArtifactRow]:
    """Yield the last rejected reply of each dropped trajectory, then the rejected replies of `kept_run_ids`."""
    for drop in edition.read_drops().values():
        if not drop.retrying:
            rejection = drop.rejections[-1] if drop.rejections else Rejection("", drop.reason, "")
            yield _build_failure_row(drop.run_id, drop.session, "dropped", rejection)
    for record in edition.read_records(entry for entry in edition.plan if entry.run_id in kept_run_ids):
        for session in record.sessions:
            for rejection in session.rejections:
                yield _build_failure_row(record.trajectory.run_id, session.number, "asked again", rejection)


def _build_failure_row(run_id: str, session_number: int, outcome: str, rejection: Rejection) -> ArtifactRow:
    return {
        "Run id": run_id,
        "Session": session_number,
        "Place": rejection.request_id,
        "Outcome": outcome,
        "Reason": rejection.reason,
        "Rejected text": rejection.text[:_MAX_REJECTED_CHARACTERS],
    }


class _ArtifactPublisher:
    def __init__(self, edition: Edition, tracker: ProgressTracker) -> None:
        self._edition = edition
        self._tracker = tracker
        self._flow_run_id = UUID(runtime.flow_run.id)
        self._client = get_client(sync_client=True)
        self._artifact_ids: dict[str | None, UUID] = {}
        self._published: dict[str, tuple[Any, str]] = {}
        self._searched_magnitudes: tuple[int, int] | None = None

    def update_artifacts(self, is_final: bool = False) -> None:
        """Publish each artifact that has changed. With `is_final`, always search the store for failures again."""
        progress = self._tracker.progress
        share = 1 if progress.state == "complete" else progress.sessions_done / max(progress.sessions_planned, 1)
        description = f"{progress.sessions_done:,} of {progress.sessions_planned:,} sessions"
        if self._tracker.is_generating:
            description += f", {format_throughput(progress)}"
        self._publish_artifact("progress", round(100 * share, 1), description)
        if rows := _build_throughput_rows(progress):
            self._publish_artifact("throughput", rows, "Since generation last began.")
        self._update_failures(is_final)
        if progress.state == "complete" and (audit := read_audit(self._edition.store)):
            rows = [dict(zip(_GATE_COLUMNS, gate.cells, strict=True)) for gate in audit.gates]
            self._publish_artifact("quality", rows, audit.verdict)

    def _update_failures(self, is_final: bool) -> None:
        """Publish the failures. Unless `is_final`, the store is searched only when a count doubles, to limit reads."""
        dropped_count = self._tracker.progress.dropped
        kept_run_ids = set(self._tracker.completed_run_ids[:_MAX_SEARCHED_TRAJECTORIES])
        magnitudes = (dropped_count.bit_length(), len(kept_run_ids).bit_length())
        if is_final or magnitudes != self._searched_magnitudes:
            rows = list(islice(_generate_failure_rows(reload_cue_bank(self._edition), kept_run_ids), _MAX_FAILURE_ROWS))
            description = (
                f"Trajectories dropped: {dropped_count:,}. Also the replies rejected in {len(kept_run_ids)} that were "
                f"kept (at most {_MAX_FAILURE_ROWS} rows)."
            )
            self._publish_artifact("failures", rows or [{"Outcome": "none"}], description)
            self._searched_magnitudes = magnitudes

    def _publish_artifact(self, key: str, value: float | list[ArtifactRow], description: str) -> None:
        if self._published.get(key) == (value, description):
            return
        if not self._published:  # a retried flow run already has artifacts
            criteria: dict[str, Any] = {"flow_run_id": {"any_": [self._flow_run_id]}}
            artifacts = self._client.read_artifacts(artifact_filter=ArtifactFilter(**criteria))
            self._artifact_ids = {artifact.key: artifact.id for artifact in artifacts}
        data = json.dumps(value) if isinstance(value, list) else value
        if key in self._artifact_ids:
            self._client.update_artifact(self._artifact_ids[key], ArtifactUpdate(data=data, description=description))
        else:
            artifact = ArtifactCreate(
                key=key,
                type="table" if isinstance(value, list) else "progress",
                data=data,
                description=description,
                flow_run_id=self._flow_run_id,
            )
            self._artifact_ids[key] = self._client.create_artifact(artifact).id
        self._published[key] = (value, description)

"""`longcounsel.run`."""

import contextlib
import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger

from .arguments import ConfigSource, Overrides, format_overrides, list_strings, resolve_config, resolve_edition_location
from .isolation import call_isolated

if TYPE_CHECKING:
    from longcounsel.audits.result import Audit
    from longcounsel.config import Config
    from longcounsel.edition.planning import Trajectory
    from longcounsel.edition.records import Session
    from longcounsel.llm.protocol import Usage
    from longcounsel.release.read import Release
    from longcounsel.store import Store

logger = get_logger(__name__)


@dataclass(frozen=True)
class RunResult:
    """A published edition."""

    out: str
    release: str
    """The location of the release."""
    report: str
    """The location of the report's page."""
    content_id: str
    passed: bool
    """True if the edition passed its quality gates."""
    planned_count: int
    run_ids: list[str] = field(repr=False)
    """The trajectories in the release."""
    usage: "Usage"
    """All that has been spent on `out`."""
    cost: float | None
    audit: "Audit" = field(repr=False)
    first_trajectory: "Trajectory" = field(repr=False)
    first_session: "Session" = field(repr=False)

    def load_release(self) -> "Release":
        """Open the release, as `longcounsel.load_release` does."""
        from longcounsel.release.read import load_release

        from ...infra.stores import open_store

        return load_release(open_store(self.release))


class FailedGatesError(RunError):
    """The edition of `result` was published, but failed its quality gates while `audit.require_pass` is set."""

    def __init__(self, result: RunResult) -> None:
        super().__init__("the edition failed its quality gates, and audit.require_pass is set")
        self.result = result


def run(
    config: ConfigSource = "quickstart",
    *,
    out: str | Path | None = None,
    overrides: Overrides = None,
    retry_dropped: bool = False,
    regenerate: str | Sequence[str] = (),
    parent: str | Path | None = None,
    quiet: bool = False,
) -> RunResult:
    """Generate, audit and publish an edition. Call it again to resume.

    Raise `InputError` for bad input, and `RunError` if the run stops. All finished work is kept.

    Args:
        config: A YAML file, the name of a preset, or the sections of a config.
        out: A directory or `s3://...`. For a file or preset, the default is `out/<its name>`.
        overrides: Config values by dotted key.
        retry_dropped: Give dropped trajectories new attempts.
        regenerate: The run ids of trajectories to regenerate with new seeds.
        parent: An earlier edition, whose cases keep their split.
        quiet: Send progress to the `longcounsel` logger instead of standard error.
    """
    settings = resolve_config(config, overrides)
    request = _RunRequest(
        settings,
        str(config) if isinstance(config, str | Path) else None,
        resolve_edition_location(config, out),
        format_overrides(overrides),
        retry_dropped,
        list_strings(regenerate),
        str(parent) if parent else None,
    )
    result = call_isolated(partial(_run_with_notifications, request), "longcounsel", quiet)
    if settings.audit.require_pass and not result.passed:
        raise FailedGatesError(result)
    return result


@dataclass(frozen=True, repr=False)
class _RunRequest:
    config: "Config"
    config_name: str | None
    out: str
    overrides: list[str]
    retry_dropped: bool
    regenerated_run_ids: list[str]
    parent: str | None


def _run_with_notifications(request: _RunRequest) -> RunResult:
    from ...infra.stores import open_store
    from ..lifecycle.notifications import send_notification

    settings = request.config.run
    store = open_store(request.out, settings.outage_timeout)
    try:
        result = _generate_in_store(request, store)
    except InputError:
        raise
    except Exception as error:
        send_notification(settings.notify_url, "failure", store, str(error))
        raise
    if not result.passed:
        send_notification(settings.notify_url, "failed_gate", store, result.audit.format_summary())
    return result


def _generate_in_store(request: _RunRequest, store: "Store") -> RunResult:
    from longcounsel.edition.accounting.ledger import read_ledger
    from longcounsel.edition.layout import RELEASE_DIRECTORY, REPORT_DIRECTORY, REPORT_PAGE_KEY
    from longcounsel.edition.retained_settings import retain_preset_values, retain_settings
    from longcounsel.release.split_inheritance import read_parent_assignment

    from ...infra.orchestration.server import connect_prefect
    from ...infra.stores import open_store
    from ..lifecycle.log_handlers import open_run_log
    from ..lifecycle.progress_display import display_progress
    from ..lifecycle.run_setup import has_missing_sessions, open_run

    outage_timeout = request.config.run.outage_timeout
    parent_split = read_parent_assignment(open_store(request.parent, outage_timeout)) if request.parent else None
    config = retain_preset_values(request.config, request.config_name, request.overrides, store)
    retained = retain_settings(config, request.overrides, store, request.regenerated_run_ids)
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(
            open_run(retained.config, store, parent_split, regenerated_run_ids=request.regenerated_run_ids)
        )
        retained.overridden.save(store)
        stack.enter_context(open_run_log("run"))
        for message in retained.messages:
            logger.info("%s", message)
        stack.enter_context(display_progress(run.pool, run.tracker))

        def prepare_flow() -> None:
            if has_missing_sessions(run.edition, request.retry_dropped):
                run.pool.start_models()
            importlib.import_module("longcounsel.flows.generate")

        stack.enter_context(connect_prefect(preload=prepare_flow))
        run.pool.preload_module("longcounsel.tasks.trajectory")
        from ..generate import run_generation_flow

        generation = run_generation_flow(run, request.retry_dropped)
    edition = generation.selection.edition
    trajectories = generation.selection.trajectories
    ledger = read_ledger(store)
    return RunResult(
        out=str(store),
        release=f"{store}/{RELEASE_DIRECTORY}",
        report=f"{store}/{REPORT_DIRECTORY}/{REPORT_PAGE_KEY}",
        content_id=generation.audit.content_id,
        passed=generation.audit.passed,
        planned_count=len(edition.plan),
        run_ids=[trajectory.run_id for trajectory in trajectories],
        usage=ledger.sum_usage(),
        cost=ledger.sum_cost(edition.config),
        audit=generation.audit,
        first_trajectory=trajectories[0],
        first_session=edition.read_record(trajectories[0]).sessions[0],
    )

"""`longcounsel schedule`."""

import contextlib
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger

from ....infra.processes.listeners import open_listener
from ....infra.processes.private_directories import ensure_writable_home
from ...lifecycle.log_handlers import is_verbose
from ..options import ConfigArgument, SetOption
from .ui import DEFAULT_UI_PORT, PortOption, serve_ui

if TYPE_CHECKING:
    from longcounsel.config import Config

    from ...scheduling.deployment_runner import DeploymentRunner

logger = get_logger(__name__)


def schedule_editions(
    config: ConfigArgument = "quickstart",
    *,
    cron: Annotated[str, typer.Option(help='The schedule as a cron expression, such as "0 3 1 * *".')],
    out: Annotated[
        str | None, typer.Option(help="The root: a directory or s3://... [default: out/<name>-editions]")
    ] = None,
    overrides: SetOption = None,
    timezone: Annotated[str, typer.Option(help="The time zone of the cron expression.")] = "UTC",
    now: Annotated[bool, typer.Option("--now", help="Also generate an edition immediately.")] = False,
    carry_cues: Annotated[
        bool, typer.Option("--carry-cues", help="Use the cues that the last good edition's evidence kept.")
    ] = False,
    retries: Annotated[int, typer.Option(min=0, max=10, help="The number of retries of a failed run.")] = 3,
    retry_delay: Annotated[
        float,
        typer.Option(min=0, max=86_400, help="Seconds before the first retry. The delay doubles for each further one."),
    ] = 60,
    port: PortOption = None,
) -> None:
    """Generate a new dated edition on a schedule, until stopped."""
    from longcounsel.config.loader import load_config

    from ....infra.stores import open_store

    settings = load_config(config, overrides)
    root = open_store(out or f"out/{Path(config).stem}-editions")

    from ....infra.engines.credentials import read_credentials
    from ....infra.orchestration.server import diagnose_external_server, get_external_server_url
    from ...scheduling.edition_series import check_root

    # Validate the inputs at startup, so that an error does not first appear in an unattended run.
    for setup in settings.list_model_setups():
        read_credentials(setup)
    check_root(root)
    _check_scheduled_study(settings)
    if (external_url := get_external_server_url()) and (problem := diagnose_external_server(external_url)):
        raise RunError(f"the server at PREFECT_API_URL {problem}: fix that, or unset PREFECT_API_URL for a private one")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def create_deployment(location: str) -> "DeploymentRunner":
        import httpx
        from prefect.client.orchestration import get_client
        from prefect.client.schemas.schedules import CronSchedule

        from ...scheduling.deployment_runner import DeploymentRunner
        from ...scheduling.edition_runner import ScheduleRequest

        try:
            cron_schedule = CronSchedule(cron=cron, timezone=timezone)
        except ValueError:
            raise InputError(
                f'--cron {cron!r} in --timezone {timezone!r} is no schedule: write five fields, such as "0 3 1 * *", '
                "and a zone such as Europe/Berlin"
            ) from None
        request = ScheduleRequest(
            config, str(root), carry_cues, retries, retry_delay, overrides or (), settings.run.notify_url, is_verbose()
        )
        try:
            runner = DeploymentRunner(get_client(sync_client=True), request, cron_schedule)
        except httpx.HTTPStatusError as error:
            raise RunError(f"{location} refused the deployment with status {error.response.status_code}") from None
        print(f"Making editions in {root} at {cron!r} ({timezone}). Watch at {location}. Ctrl-C stops.", flush=True)
        return runner

    with contextlib.suppress(KeyboardInterrupt):
        if external_url:
            _poll_external_server(create_deployment("your Prefect server"), now)
        previous_deployment_id = None
        with open_listener(port, DEFAULT_UI_PORT) as listener:
            while True:
                with serve_ui(listener, scheduling=True) as (address, login_instructions):
                    runner = create_deployment(address)
                    print(login_instructions, flush=True)
                    # If the database survived the restart, the deployment id is unchanged and its due run still exists.
                    runner.poll_until_failure(now and runner.deployment_id != previous_deployment_id)
                logger.warning("the Prefect server's database failed, so the server restarts.")
                now = runner.has_due_run
                previous_deployment_id = runner.deployment_id


def _check_scheduled_study(config: "Config") -> None:
    """Raise `InputError` if no scheduled edition can be generated from `config`."""
    from longcounsel.edition.planning import plan_trajectories
    from longcounsel.plan_summary import check_study
    from longcounsel.sources.load import load_sources

    if config.filter.exclude:
        raise InputError(
            "filter.exclude names run ids of one edition, but each scheduled edition has its own plan: "
            "remove it from the schedule's config"
        )
    sources = load_sources(config.sources, config.dataset)
    check_study(config, sources, plan_trajectories(config.dataset, sources))


def _poll_external_server(runner: "DeploymentRunner", start_now: bool) -> NoReturn:
    with ensure_writable_home():
        while True:
            runner.poll_until_failure(start_now)
            logger.warning("no run can start while the server at PREFECT_API_URL returns errors.")
            start_now = False
            time.sleep(60)

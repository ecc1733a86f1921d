"""The flow that a Prefect deployment runs for each scheduled edition."""

from prefect import flow

from .lifecycle.command_line_flow import FLOW_NAME
from .scheduling.edition_runner import ScheduleRequest, get_scheduled_name, run_scheduled_edition


@flow(name=FLOW_NAME, flow_run_name=get_scheduled_name, persist_result=False)
def scheduled_edition(
    config: str, out: str, carry_cues: bool = False, retries: int = 3, retry_delay: float = 60
) -> None:
    """Generate a dated edition.

    Args:
        config: A config file or preset on the worker.
        out: The schedule's root: a directory or `s3://...`.
        carry_cues: Use the cues that the evidence of the last good edition kept.
        retries: The number of times that a failed run is retried automatically.
        retry_delay: The seconds before the first retry. It doubles for each further one.
    """
    run_scheduled_edition(ScheduleRequest(config, out, carry_cues, retries, retry_delay))

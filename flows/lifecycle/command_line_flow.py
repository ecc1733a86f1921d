"""Runs a function as the flow run of a command. Its result or error survives a Prefect outage."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import httpx
from prefect import Flow, flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.flow_engine import run_flow
from prefect.states import Failed, Pending

from longcounsel.errors import RunError

from ...infra.backoff import call_with_retries
from ...infra.orchestration.flow_run_states import COMMAND_LINE_DEPLOYMENT
from .cancellation import FlowRunAborted, detach_deployment, supervise_flow_run
from .parent_flow import get_parent_task_run_id

T = TypeVar("T")
FLOW_NAME = "longcounsel"


def run_as_flow(
    function: Callable[[], T],
    location: str,
    describe_failure: Callable[[T], str | None] = lambda _: None,
    flow_name: str = FLOW_NAME,
    run_name: str | None = None,
) -> T:
    """Return the result of `function`, or raise what it raised.

    Args:
        function: The body of the flow. It is not a flow parameter: Prefect stores those, and a config has secrets.
        location: The output location.
        describe_failure: Returns a message if Prefect should show a result as failed.
        flow_name: The name of the flow.
        run_name: The name of the flow run. The default is the last part of `location`.
    """
    results: list[T] = []

    @flow(name=flow_name, persist_result=False)
    def run_function(out: str) -> State | None:
        with supervise_flow_run():
            results.append(function())
        message = describe_failure(results[0])
        return Failed(message=message) if message else None

    parameters = {"out": location}
    try:
        # A server answers 503 while another, such as that of a run that was just killed, locks the shared database.
        flow_run = call_with_retries(
            lambda: _create_flow_run(run_function, parameters, run_name or location.rstrip("/").rpartition("/")[2]),
            delays=[0, 0, 0],
            should_retry=lambda error: isinstance(error, httpx.HTTPStatusError),
        )
        state = run_flow(run_function, detach_deployment(flow_run), parameters, return_type="state")
        if not results:
            cast(State, state).result()
    except FlowRunAborted as aborted:
        if cause := aborted.__cause__:
            raise cause from cause.__cause__
    except httpx.HTTPError as error:
        if not results:
            reason = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
            raise RunError(
                f"the Prefect server failed ({reason}). All finished work is kept: run again to resume"
            ) from None
    return results[0]


def _create_flow_run(edition_flow: Flow[..., Any], parameters: dict[str, str], name: str) -> FlowRun:
    with get_client(sync_client=True) as client:
        # The UI offers Cancel only for the runs of a deployment.
        description = "Runs started by a command or from Python. To resume one, run its command again."
        deployment_id = client.create_deployment(
            client.create_flow(edition_flow), COMMAND_LINE_DEPLOYMENT, description=description
        )
        return client.create_flow_run_from_deployment(
            deployment_id,
            parameters=parameters,
            state=Pending(),
            name=name,
            parent_task_run_id=get_parent_task_run_id(),
        )

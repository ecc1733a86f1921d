"""Makes a flow run in a child process a subflow of the caller's own Prefect flow."""

import contextlib
import sys
import uuid
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class ParentFlow:
    task_run_id: uuid.UUID
    """The task run that stands for the subflow in the caller's flow run."""
    variables: dict[str, str]
    """The environment variables that lead to the caller's Prefect server. They may hold a credential."""


_PARENT_FLOW: ContextVar[ParentFlow | None] = ContextVar("parent_flow", default=None)
set_parent_flow = _PARENT_FLOW.set


def get_parent_task_run_id() -> uuid.UUID | None:
    """Return the task run under which this process must create its flow run, or None."""
    parent_flow = _PARENT_FLOW.get()
    return parent_flow.task_run_id if parent_flow else None


@contextlib.contextmanager
def find_parent_flow(flow_name: str) -> Iterator[ParentFlow | None]:
    """Yield the link for a subflow called `flow_name`, or None if the caller is not inside a flow run."""
    if "prefect" not in sys.modules:
        yield None
        return
    from prefect import Task
    from prefect.client.orchestration import get_client
    from prefect.context import FlowRunContext, TaskRunContext
    from prefect.settings import get_current_settings
    from prefect.states import Failed, Pending

    flow_context = FlowRunContext.get()
    task_context = TaskRunContext.get()
    flow_run_id = (task_context and task_context.task_run.flow_run_id) or (
        flow_context and flow_context.flow_run and flow_context.flow_run.id
    )
    if not flow_run_id:
        yield None
        return
    settings = get_current_settings().api
    with get_client(sync_client=True) as client:
        placeholder = Task(lambda: None, name=flow_name)
        task_run = client.create_task_run(placeholder, flow_run_id, str(uuid.uuid4()), state=Pending())
        secrets = {"PREFECT_API_KEY": settings.key, "PREFECT_API_AUTH_STRING": settings.auth_string}
        variables = {name: secret.get_secret_value() for name, secret in secrets.items() if secret}
        try:
            yield ParentFlow(task_run.id, variables | {"PREFECT_API_URL": str(client.api_url)})
        except BaseException:
            # The server copies a subflow's state to its task run, but bad input ends a call before there is a subflow.
            state = client.read_task_run(task_run.id).state
            if state and not state.is_final():
                client.set_task_run_state(task_run.id, Failed(), force=True)
            raise

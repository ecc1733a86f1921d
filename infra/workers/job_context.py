"""What a job runs with on a worker: its model, and the means to checkpoint and to migrate."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any, NoReturn, Protocol

from longcounsel.config.roles import ModelRole
from longcounsel.llm.protocol import Model, Reply, Request

from ..admission.controller import JobState
from ..storage.journal import Journal


class JobMigration(Exception):
    """Ends a job that another replica should continue. It is no failure."""


class JobHost(Protocol):
    """The part of a worker that a `JobContext` uses."""

    shared: Any

    def open_session(
        self, state: JobState, name: str, calls: int | Mapping[ModelRole, int], calls_after: int
    ) -> contextlib.AbstractAsyncContextManager[Journal]:
        """Implement `JobContext.open_session`, with its `name`, `calls` and `calls_after`, for the job with `state`."""
        ...

    def should_migrate(self, state: JobState) -> bool:
        """Return True if another replica should continue the job with `state`."""
        ...

    def count_checkpoint(self) -> None:
        """Add a saved session to the next report."""


class JobContext(contextlib.AsyncExitStack):
    """The argument of `Job.run`.

    Most jobs call it as a `Model`, whose journal is named by the job's key. A job with checkpoints calls
    `open_session` for each of them instead.
    """

    def __init__(self, host: JobHost, state: JobState, job_key: str, has_recurrent_state: bool) -> None:
        super().__init__()
        self.has_recurrent_state = has_recurrent_state
        self._host = host
        self._state = state
        self._job_key = job_key
        self._model: Model | None = None
        self._opening_lock = asyncio.Lock()

    @property
    def shared(self) -> Any:
        """The value of the batch's `WorkerScope`."""
        return self._host.shared

    async def __call__(self, request: Request, /) -> Reply:
        async with self._opening_lock:
            if self._model is None:
                self._model = await self.enter_async_context(self.open_session(self._job_key, self._state.calls_left))
        return await self._model(request)

    def open_session(
        self, name: str, calls: int | Mapping[ModelRole, int], calls_after: int = 0
    ) -> contextlib.AbstractAsyncContextManager[Journal]:
        """Return a context manager that yields the model for requests that should be cached together.

        Args:
            name: Names the journal of these requests.
            calls: About how many requests there will be. If they are given by role, each request goes to the role
                of its context.
            calls_after: About how many requests the job makes in later sessions.
        """
        return self._host.open_session(self._state, name, calls, calls_after)

    def count_checkpoint(self) -> None:
        """Report to the driver that a session has been saved."""
        self._host.count_checkpoint()

    def should_migrate(self) -> bool:
        """Return True if a job that has just saved its progress should move. It must then call `migrate_job`."""
        return self._host.should_migrate(self._state)

    def migrate_job(self) -> NoReturn:
        """End the job on this worker, so that a replica with less work runs it again."""
        raise JobMigration

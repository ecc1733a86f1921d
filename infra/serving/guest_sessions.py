"""The sessions that a worker serves for jobs on other workers, whose roles use its model."""

import asyncio
import contextlib
from dataclasses import dataclass, field

from longcounsel.config.roles import ModelRole
from longcounsel.llm.protocol import Model, Reply, Request

from ..engines.failures import ReplicaCrashError
from .model_service import ModelService

_IDLE_TIMEOUT_SECONDS = 30
"""An idle session then loses its cache slot until its next request. Its worker may have died, or may have paused
it in favour of a session that is waiting for this slot."""


class SessionClosedError(ReplicaCrashError):
    """The request was cancelled with its session. The replica itself has not failed."""


@dataclass(eq=False)
class _GuestSession:
    model: Model
    stack: contextlib.AsyncExitStack
    calls: set[asyncio.Task[Reply]] = field(default_factory=set)
    last_reply_time: float = 0


class GuestSessions:
    """Admits each session on `service` at its first request."""

    def __init__(self, service: ModelService) -> None:
        self._service = service
        self._sessions: dict[str, _GuestSession] = {}

    async def call_model(self, session_id: str, role: ModelRole, calls: int, request: Request) -> Reply:
        """Return the reply to `request`, in the session `session_id`, which has about `calls` of `role` left."""
        if session_id not in self._sessions:
            stack = contextlib.AsyncExitStack()
            model = await stack.enter_async_context(self._service.open_guest_session(role, calls))
            self._sessions[session_id] = _GuestSession(model, stack)
        session = self._sessions[session_id]
        call = asyncio.create_task(session.model(request))
        session.calls.add(call)
        await asyncio.wait([call])
        session.calls.discard(call)
        session.last_reply_time = asyncio.get_running_loop().time()
        if call.cancelled():
            raise SessionClosedError
        return call.result()

    async def close_session(self, session_id: str) -> None:
        """Cancel the requests of `session_id`, if it is open, and free its slot."""
        if session := self._sessions.pop(session_id, None):
            for call in session.calls:
                call.cancel()
            await asyncio.gather(*session.calls, return_exceptions=True)
            await session.stack.aclose()

    async def close_idle_sessions(self) -> None:
        """Close the sessions that have had no request for too long."""
        oldest_time = asyncio.get_running_loop().time() - _IDLE_TIMEOUT_SECONDS
        for session_id, session in list(self._sessions.items()):
            if not session.calls and session.last_reply_time < oldest_time:
                await self.close_session(session_id)

    async def close_all_sessions(self) -> None:
        """Close every session."""
        await asyncio.gather(*map(self.close_session, list(self._sessions)))

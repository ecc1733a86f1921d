"""Records each call's usage, and the time since its last response."""

import time
from collections.abc import Awaitable, Callable

from longcounsel.llm.protocol import Model, Reply, Request, Usage

from ..engines.failures import ThinkingOverrunError


class UsageMeter:
    """Measures the calls on one engine, and awaits `record_usage` before it returns each reply."""

    def __init__(self, record_usage: Callable[[Usage], Awaitable[None]]) -> None:
        self.slowest_reply_seconds = 0.0
        self._record_usage = record_usage
        self._in_flight_count = 0
        self._last_activity_time = 0.0

    @property
    def silent_seconds(self) -> float:
        """How long requests have been in flight with no response of any kind."""
        return time.monotonic() - self._last_activity_time if self._in_flight_count else 0

    async def call_model(self, model: Model, request: Request) -> Reply:
        """Return the reply of `model` to `request`."""
        start_time = time.monotonic()
        if not self._in_flight_count:
            self._last_activity_time = start_time
        self._in_flight_count += 1
        try:
            reply = await model(request)
        except ThinkingOverrunError as error:
            await self._record_usage(error.usage)
            raise
        finally:
            self._in_flight_count -= 1
            self._last_activity_time = time.monotonic()
        self.slowest_reply_seconds = max(self.slowest_reply_seconds, self._last_activity_time - start_time)
        await self._record_usage(reply.usage)
        return reply

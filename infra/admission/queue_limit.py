"""Limits the requests in flight on a server that queues them for too long."""

import asyncio
import math
from collections import deque

from longcounsel.llm.protocol import Model, Reply, Request

from ..engines.failures import RequestTimeoutError

_MAX_LATENCY_RATIO = 0.5
_TARGET_LATENCY_RATIO = 0.25
"""Mean latencies, as shares of the timeout, above which the limit falls and below which it rises."""
_INCREASE_PER_REPLY = 1 / 16
_TIMEOUT_GROWTH_PER_REPLY = 1.001
"""A timeout that was learned from a gateway returns to the configured one, since its cause may have been transient."""


class QueueLimit:
    """Halves `max_requests` after a timeout, or when the mean latency approaches one, and raises it again slowly."""

    def __init__(self, max_sessions: int, request_timeout: float) -> None:
        """No request waits until the limit first falls, or once it is back at `max_sessions`."""
        self._upper_bound = max_sessions
        self._limit = float(max_sessions)
        self._is_active = False
        self._request_timeout = request_timeout
        self._timeout = request_timeout
        self._in_flight_count = 0
        self._waiters: deque[asyncio.Future[None]] = deque()
        self._mean_latency = 0.0
        self._decrease_time = -math.inf

    @property
    def max_requests(self) -> int:
        return int(self._limit)

    async def call_model(self, model: Model, request: Request) -> Reply:
        """Return the reply of `model` to `request`, once fewer than `max_requests` are in flight."""
        loop = asyncio.get_running_loop()
        if self._waiters or not self._has_capacity():
            await self._wait_for_capacity(loop.create_future())
        else:
            self._in_flight_count += 1
        start_time = loop.time()
        try:
            reply = await model(request)
        except RequestTimeoutError:
            if start_time > self._decrease_time:
                # A gateway's timeout may be far shorter than ours.
                self._timeout = min(self._timeout, max(loop.time() - start_time, 4 * self._mean_latency))
                self._lower_limit(loop.time())
            raise
        else:
            # A request from before the last decrease says nothing about the current limit.
            if start_time > self._decrease_time:
                self._observe_latency(loop.time() - start_time, loop.time())
            return reply
        finally:
            self._release_slot()

    def _has_capacity(self) -> bool:
        return not self._is_active or self._in_flight_count < self.max_requests

    async def _wait_for_capacity(self, waiter: asyncio.Future[None]) -> None:
        self._waiters.append(waiter)
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():
                self._release_slot()
            raise

    def _release_slot(self) -> None:
        self._in_flight_count -= 1
        while self._waiters and self._has_capacity():
            if not (waiter := self._waiters.popleft()).done():
                self._in_flight_count += 1
                waiter.set_result(None)

    def _observe_latency(self, seconds: float, now: float) -> None:
        if seconds > self._timeout:
            self._timeout = self._request_timeout  # this reply disproves the learned timeout
        self._timeout = min(self._timeout * _TIMEOUT_GROWTH_PER_REPLY, self._request_timeout)
        self._mean_latency += (seconds - self._mean_latency) / (1 + self._in_flight_count / 4)
        if self._mean_latency > _MAX_LATENCY_RATIO * self._timeout:
            self._lower_limit(now)
        elif self._is_active and self._mean_latency < _TARGET_LATENCY_RATIO * self._timeout:
            self._limit = min(self._limit + _INCREASE_PER_REPLY, self._upper_bound)
            self._is_active = self._limit < self._upper_bound

    def _lower_limit(self, now: float) -> None:
        self._limit = max(1, min(self._limit, self._in_flight_count) / 2)
        self._is_active = True
        self._mean_latency /= 2
        self._decrease_time = now

"""Retries model requests, and finds out whether a failure belongs to the request, the replica or the run."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from longcounsel.config import RunSettings
from longcounsel.llm.protocol import Message, Model, Reply, Request

from ..backoff import FailureClock, generate_delays
from .failures import ReplicaUnavailableError, RequestRefusedError, ThinkingOverrunError, TransientRequestError

_MAX_REQUESTED_DELAY_SECONDS = 300
_ERRORS_BEFORE_CONTROL = 5
_CONTROL_ROUND_COUNT = 3
"""Consecutive times that a request must fail right after its control succeeds. For a `RequestRefusedError`, once."""
_MIN_CONTROL_TIMEOUT_SECONDS = 30
CONTROL_TEXT = "Reply with one word."


class RetryingModel:
    """Retries a request after a transient error, until it succeeds or the failure's scope is known.

    A control request, the same request with trivial text, determines the scope. If controls succeed while the request
    fails, its reply counts as rejected. A refused control stops the run. If no request succeeds within the timeout, the
    replica is unavailable.
    """

    def __init__(self, model: Model, settings: RunSettings, on_throttle: Callable[[], None] = lambda: None) -> None:
        self.fault_count = 0
        self._model = model
        self._on_throttle = on_throttle
        self._outage_clock = FailureClock(settings.outage_timeout)
        # A rate limit expires without intervention, but that can take minutes.
        self._rate_limit_clock = FailureClock(settings.stall_timeout)

    async def __call__(self, request: Request, /) -> Reply:
        # A retry library would add a tenth to the CPU time of every call, nearly all of which succeed at once.
        outcome = await self._send_request(request)
        return await self._retry_request(request, outcome) if isinstance(outcome, TransientRequestError) else outcome

    async def _retry_request(self, request: Request, outcome: Reply | TransientRequestError) -> Reply:
        delays = generate_delays()
        error_counts: Counter[str] = Counter()
        passed_control_count = 0
        while isinstance(error := outcome, TransientRequestError):
            if not error.is_throttled:
                error_counts[error.category] += 1
                is_refusal = isinstance(error, RequestRefusedError)
                if passed_control_count >= (1 if is_refusal else _CONTROL_ROUND_COUNT):
                    return Reply("", failure=str(error))
                is_persistent = error_counts[error.category] >= _ERRORS_BEFORE_CONTROL or self._outage_clock.is_expired
                if is_refusal or is_persistent or passed_control_count:
                    passed_control_count = passed_control_count + 1 if await self._send_control(request) else 0
            self._check_timeout(error)
            requested_delay = min(max(0, error.retry_after or 0), _MAX_REQUESTED_DELAY_SECONDS)
            await asyncio.sleep(
                requested_delay + (next(delays) if error.is_throttled or not passed_control_count else 0)
            )
            outcome = await self._send_request(request)
        return error

    async def _send_request(self, request: Request) -> Reply | TransientRequestError:
        start_time = time.monotonic()
        try:
            reply = await self._model(request)
        except ThinkingOverrunError:
            self._outage_clock.reset()
            return await self._send_request(request)  # the limit has risen, which it does only a few times
        except TransientRequestError as error:
            self.fault_count += 1
            if error.is_throttled:
                self._on_throttle()
                self._rate_limit_clock.record_failure(start_time)
                self._outage_clock.reset()  # a server that answers 429 is up
            else:
                self._outage_clock.record_failure(start_time)
            return error
        self._outage_clock.reset()
        self._rate_limit_clock.reset()
        return reply

    async def _send_control(self, request: Request) -> bool:
        """Return True if the control of `request` succeeds."""
        try:
            async with asyncio.timeout(max(self._outage_clock.timeout, _MIN_CONTROL_TIMEOUT_SECONDS)):
                outcome = await self._send_request(build_control_request(request))
        except TimeoutError:
            return False
        if isinstance(outcome, RequestRefusedError):
            raise outcome.run_error
        return isinstance(outcome, Reply)

    def _check_timeout(self, error: TransientRequestError) -> None:
        clock = self._rate_limit_clock if error.is_throttled else self._outage_clock
        if clock.is_expired:
            setting = "run.stall_timeout" if error.is_throttled else "run.outage_timeout"
            raise ReplicaUnavailableError(
                f"no request succeeded for {clock.timeout:g} s ({setting}={clock.timeout:g}). Last error: {error}"
            )


def build_control_request(request: Request) -> Request:
    """Return a request with the roles, form and sampling of `request`, and none of its text."""
    messages: list[Message] = [{"role": message["role"], "content": CONTROL_TEXT} for message in request.messages]
    return replace(request, messages=messages, suffix="")

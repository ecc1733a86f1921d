"""The retry mechanism, and the backoff and failure clock that model requests share with it."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import tenacity

T = TypeVar("T")
_FIRST_BACKOFF_SECONDS = 0.25
_MAX_BACKOFF_SECONDS = 15


def call_with_retries(
    operation: Callable[[], T],
    delays: Iterable[float],
    should_retry: Callable[[BaseException], bool],
    on_retry: Callable[[BaseException, int, float], None] | None = None,
) -> T:
    """Return the result of `operation`, calling it again after a failure. The last failure is raised as it is.

    Args:
        operation: The function to call.
        delays: The seconds to wait before each retry. When they run out, there is no further retry.
        should_retry: Returns True for a failure that a retry may fix.
        on_retry: Called before each wait with the failure, the number of the retry (from 1) and the delay.
    """
    remaining_delays = iter(delays)

    def report_retry(state: tenacity.RetryCallState) -> None:
        if on_retry and state.outcome and (error := state.outcome.exception()):
            on_retry(error, state.attempt_number, state.upcoming_sleep)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, Exception) and should_retry(error)),
        # Tenacity computes the wait first, and then asks whether to stop.
        wait=lambda _: next(remaining_delays, -1),
        stop=lambda state: state.upcoming_sleep < 0,
        before_sleep=report_retry,
        reraise=True,
    )
    return retrying(operation)


def generate_doubling_delays(first_delay: float, retry_count: int) -> Iterator[float]:
    """Yield `retry_count` delays in seconds, which start at `first_delay` and double."""
    return (first_delay * 2**retry for retry in range(retry_count))


def generate_delays() -> Iterator[float]:
    """Yield delays in seconds without end. They are random, so that retries spread out, below a bound that doubles."""
    bound = _FIRST_BACKOFF_SECONDS
    while True:
        yield random.uniform(0, bound)
        bound = min(2 * bound, _MAX_BACKOFF_SECONDS)


def is_transient_status(status: int) -> bool:
    """Return True if a model server or an object store that answered with HTTP `status` may accept a retry."""
    return status in (408, 409, 425, 429) or status >= 500


class FailureClock:
    """Measures a series of failures against `timeout` seconds."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._first_failure_time: float | None = None
        self._reset_time = 0.0

    @property
    def is_running(self) -> bool:
        return self._first_failure_time is not None

    @property
    def is_expired(self) -> bool:
        return self._first_failure_time is not None and time.monotonic() - self._first_failure_time > self.timeout

    def record_failure(self, start_time: float) -> None:
        """Count the failure of an operation that began at `start_time`, by `time.monotonic`."""
        self._first_failure_time = self._first_failure_time or max(start_time, self._reset_time)

    def reset(self) -> None:
        """End the current series of failures."""
        self._first_failure_time = None
        self._reset_time = time.monotonic()

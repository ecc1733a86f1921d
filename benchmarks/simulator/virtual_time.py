"""An event loop whose clock jumps to the next timer, so that hours of simulated serving take seconds."""

import asyncio
import selectors
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class _VirtualTimeSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("deadlock: every task waits, and no timer is set")
        # Every iteration advances the clock, or a timer set for the current time would repeat indefinitely.
        self.now += max(timeout, 1e-6)
        return []


class _VirtualTimeEventLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _VirtualTimeSelector()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now


def run_in_virtual_time(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` and return its result. It may wait on timers and tasks, but never on a socket or a thread."""
    with asyncio.Runner(loop_factory=_VirtualTimeEventLoop) as runner:
        return runner.run(coroutine)

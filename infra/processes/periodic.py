"""Periodic background actions, which must never block or fail a run."""

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator

from longcounsel.logs import get_logger

logger = get_logger(__name__)


@contextlib.contextmanager
def run_periodically(interval: float, action: Callable[[], object], join_timeout: float = 0) -> Iterator[None]:
    """Call `action` in a thread at once, and then every `interval` seconds until exit. Its exceptions are logged.

    Exit waits up to `join_timeout` seconds for a call in progress.
    """
    stop_event = threading.Event()

    def repeat_action() -> None:
        while True:
            try:
                action()
            except Exception:
                logger.debug("A periodic action failed, and runs again in %g s.", interval, exc_info=True)
            if stop_event.wait(interval):
                return

    thread = threading.Thread(target=contextvars.copy_context().run, args=(repeat_action,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join(join_timeout)

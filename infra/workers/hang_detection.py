"""Finds hung replicas, so that their work moves long before its requests time out."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .replica import Replica

_SLOWEST_REPLY_FACTOR = 3
_MIN_WORKER_TIMEOUT_SECONDS = 60
_MAX_TICK_SECONDS = 1
"""A longer gap between two checks is the driver's own pause, such as Ctrl-Z, and counts against no worker."""


class HangDetector:
    """Detects hung replicas during one batch, since replies to another type of job may take much longer."""

    def __init__(self, outage_timeout: float) -> None:
        self._outage_timeout = outage_timeout
        self._slowest_reply_seconds = 0.0
        self._check_time = time.monotonic()

    def observe_reply(self, seconds: float) -> None:
        """Record that a reply took `seconds`. The slowest reply sets the hang timeout."""
        self._slowest_reply_seconds = max(self._slowest_reply_seconds, seconds)

    def find_hangs(self, replicas: Sequence["Replica"]) -> Iterator[tuple["Replica", str]]:
        """Yield each hung replica among `replicas`, with a description of the cause."""
        elapsed_seconds = min(time.monotonic() - self._check_time, _MAX_TICK_SECONDS)
        self._check_time = time.monotonic()
        active_replicas = [replica for replica in replicas if replica.phase == "exchanging"]
        for replica in active_replicas:
            replica.unanswered_seconds += elapsed_seconds
            timeout = max(self._outage_timeout, _SLOWEST_REPLY_FACTOR * self._slowest_reply_seconds)
            # A slow model looks like a hung one, unless another replica shows how long a reply takes.
            has_responsive_peer = self._slowest_reply_seconds and any(
                peer.silent_seconds < timeout / 2 for peer in active_replicas
            )
            if replica.unanswered_seconds > max(self._outage_timeout, _MIN_WORKER_TIMEOUT_SECONDS):
                yield replica, f"the worker has not answered for {replica.unanswered_seconds:.0f} s"
            elif has_responsive_peer and replica.silent_seconds > timeout:
                self.observe_reply(replica.silent_seconds / 2)  # or a slow request would migrate repeatedly
                yield replica, f"no reply for {replica.silent_seconds:.0f} s, while other replicas answer"

"""Notifies `run.notify_url` of a failure, a stall or a failed gate."""

import http.client
import json
import threading
import time
import urllib.request
from datetime import UTC, datetime
from typing import Literal

from longcounsel.config import RunSettings
from longcounsel.edition.accounting.progress import Progress
from longcounsel.logs import get_logger

from ...infra.backoff import call_with_retries, generate_doubling_delays
from ...infra.environment import build_url_opener

NOTIFICATION_FORMAT = 1
_MAX_TICK_GAP_SECONDS = 30
"""A longer gap between two ticks means that a task made no model calls, which is not a stall."""
logger = get_logger(__name__)


def send_notification(
    url: str | None, event: Literal["failure", "stall", "failed_gate"], location: object, message: str
) -> None:
    """POST `event` and `message` about the edition at `location` to `url`, if there is one.

    It never raises, and never logs `url`, which is often a secret.
    """
    if not url:
        return
    notification = {
        "format": NOTIFICATION_FORMAT,
        "event": event,
        "out": str(location),
        "message": message[:2000],
        "time": datetime.now(UTC).isoformat(),
        # Chat services show `text`, and act on mentions and links in it, so it holds none of `message`.
        "text": f"longcounsel: {event.replace('_', ' ')} in {location}",
    }
    try:
        request = urllib.request.Request(url, json.dumps(notification).encode(), {"Content-Type": "application/json"})
        delays = generate_doubling_delays(0.5, retry_count=2)
        call_with_retries(lambda: build_url_opener(url).open(request, timeout=10), delays, lambda _: True).close()
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "code", type(error).__name__)
        logger.warning("run.notify_url did not accept the notification (%s): check it", cause)


class StallDetector:
    """Reports each stall of the edition at `location` once, by the timeout and URL in `settings`. The run continues."""

    def __init__(self, settings: RunSettings, location: str) -> None:
        self._settings = settings
        self._location = location
        self._call_count = -1
        self._is_reported = False
        self._reply_time = self._check_time = time.monotonic()

    def check_progress(self, progress: Progress) -> None:
        """Report a stall if the calls in `progress` have not risen for `run.stall_timeout` seconds."""
        now = time.monotonic()
        if progress.spent.calls != self._call_count or now - self._check_time > _MAX_TICK_GAP_SECONDS:
            self._call_count = progress.spent.calls
            self._reply_time = now
            self._is_reported = False
        self._check_time = now
        silent_seconds = now - self._reply_time
        if not self._is_reported and silent_seconds > self._settings.stall_timeout:
            self._is_reported = True
            message = f"No model reply for {silent_seconds:,.0f} s, with {progress.sessions_done:,} sessions made."
            logger.warning("%s", message)
            arguments = (self._settings.notify_url, "stall", self._location, message)
            threading.Thread(target=send_notification, args=arguments).start()

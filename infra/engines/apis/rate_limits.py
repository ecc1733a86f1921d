"""Reads how long a server asks to wait, and tells a rate limit from an exhausted daily quota."""

import contextlib
import math
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from longcounsel.errors import LimitReachedError

from ..failures import TransientRequestError

_MAX_RATE_LIMIT_SECONDS = 900
"""A longer requested delay means that a quota is exhausted."""
_MIN_DAILY_DELAY_SECONDS = 120
"""Gemini asks for a delay of under a minute even when the quota is gone until the next day."""
_DAY_SECONDS = 24 * 3600
_DAILY_PATTERN = re.compile(r"per[ _-]?day|\bdaily\b|\b[RT]PD\b", re.IGNORECASE)
_DURATION_PART = r"(\d{1,9}(?:\.\d{1,12})?) ?(ms|milli|h|m|s)"
_DELAY_PATTERN = re.compile(
    rf'(?:"retryDelay"\s*:\s*"|(?:try again|retry) (?:in|after) )((?:{_DURATION_PART}){{1,3}})', re.IGNORECASE
)
_RESET_TIME_PATTERN = re.compile(r'"x-ratelimit-reset"\s*:\s*"?(\d{13})', re.IGNORECASE)
_UNIT_SECONDS = {"ms": 1e-3, "milli": 1e-3, "s": 1, "m": 60, "h": 3600}


def parse_retry_delay(headers: Mapping[str, str], text: str) -> float | None:
    """Return the seconds that a response with `headers` and the body `text` asks to wait, or None."""
    with contextlib.suppress(ValueError, TypeError):
        if "retry-after-ms" in headers:
            delay = float(headers["retry-after-ms"]) / 1000
        elif ":" in (header_value := headers.get("retry-after", "")):
            delay = (parsedate_to_datetime(header_value) - datetime.now(UTC)).total_seconds()
        else:
            delay = float(header_value)
        if math.isfinite(delay):
            return delay
    if delay_match := _DELAY_PATTERN.search(text):
        parts = re.findall(_DURATION_PART, delay_match[1].lower())
        return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    reset_match = _RESET_TIME_PATTERN.search(text)
    return int(reset_match[1]) / 1000 - time.time() if reset_match else None


def classify_rate_limit(cause: str, headers: Mapping[str, str], text: str) -> Exception:
    """Return the failure for an HTTP 429 with `cause`, `headers` and the body `text`."""
    delay = parse_retry_delay(headers, text)
    is_daily = _DAILY_PATTERN.search(text) is not None
    if not is_daily and (delay or 0) <= _MAX_RATE_LIMIT_SECONDS:
        return TransientRequestError(cause, delay, is_throttled=True)
    if delay and delay >= _MIN_DAILY_DELAY_SECONDS:
        resume_time = f"after {_format_time_after(delay)}"
    else:
        resume_time = f"once it has been reset, by {_format_time_after(_DAY_SECONDS)} at the latest"
    return LimitReachedError(
        f"the API's {'daily ' * is_daily}quota is exhausted ({cause}). "
        f"All finished work is kept: run again to resume {resume_time}"
    )


def _format_time_after(seconds: float) -> str:
    moment = datetime.now(UTC) + timedelta(seconds=min(seconds, 366 * _DAY_SECONDS) + 59)
    return moment.astimezone().strftime("%Y-%m-%d %H:%M %Z")

"""Checks whether a Prefect server responds."""

import urllib.error
from collections.abc import Callable

from ..environment import build_url_opener


def is_server_healthy(api_url: str) -> bool:
    """Return True if the Prefect server at `api_url` responds within 5 seconds, even to require authentication."""
    try:
        with build_url_opener(api_url).open(f"{api_url}/health", timeout=5):
            return True
    except urllib.error.HTTPError as error:
        return error.code in (401, 403)  # the server is up, and requires the key that Prefect's client sends
    except (OSError, ValueError):
        return False


def get_error_status(send_request: Callable[[], object]) -> int | None:
    """Call `send_request`, and return the HTTP status of its failure, or None if it succeeds or gets no response."""
    import httpx

    try:
        send_request()
    except httpx.HTTPError as error:
        return error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
    return None

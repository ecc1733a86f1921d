"""Reads the errors that servers return, in any of their shapes, and raises the matching failure."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from longcounsel.errors import RunError
from longcounsel.llm.protocol import Reply, Usage

from ...backoff import is_transient_status
from ..failures import (
    KeyRefusedError,
    RequestRefusedError,
    RequestTimeoutError,
    ServerRejectionError,
    TransientRequestError,
    UnknownRouteError,
    build_short_context_error,
)
from .rate_limits import classify_rate_limit, parse_retry_delay

_CONTEXT_OVERFLOW_PATTERN = re.compile(
    r"context.(?:length|window|size|limit)|maximum (?:model length|number of tokens)|(?:prompt|input) is too long",
    re.IGNORECASE,
)
_INVALID_KEY_PATTERN = re.compile(r"api.?key.(?:is.)?(?:not.valid|invalid|expired)|valid api.?key", re.IGNORECASE)
_NO_CREDIT_PATTERN = re.compile(r"credit balance is too low|insufficient.(?:quota|balance|credits)", re.IGNORECASE)
_UNKNOWN_ROUTE_PATTERN = re.compile(
    r"unexpected endpoint|invalid.model|model.not.(?:found|exist)|not a valid model", re.IGNORECASE
)
_FILTER_PATTERN = re.compile(r"invalid_prompt|content_filter|content exists risk|requires moderation", re.IGNORECASE)
_OUTPUT_LIMIT_PATTERN = re.compile(r"could not finish the message|output limit was reached", re.IGNORECASE)
_GATEWAY_TIMEOUT_STATUSES = (408, 504, 524)
_OVERLOADED_STATUS = 529


@dataclass(frozen=True)
class ServerError:
    status: int
    message: str
    codes: str = ""
    """Its `code` and `type` fields."""


def find_error(status: int, body: Any, text: str) -> ServerError | None:
    """Return the error in a response with `status` and `text`, or None. `body` is its JSON value, if it has one.

    An error inside a response with status 200 gets the status in its own `code`, or else 502.
    """
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error") if isinstance(body, dict) else None
    if status == 200 and not error and isinstance(body, dict) and isinstance(choices := body.get("choices"), list):
        error = choices[0].get("error") if choices and isinstance(choices[0], dict) else None
    if status == 200 and not error:
        return None
    error = error or body
    fields = error if isinstance(error, dict) else {"message": error if isinstance(error, str) else text}
    if status == 200:
        status = int(code) if re.fullmatch(r"[45]\d\d", code := str(fields.get("code"))) else 502
    message = str(fields.get("message") or fields.get("detail") or text)
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"  # the upstream provider's own error
    return ServerError(status, " ".join(message.split()), f"{fields.get('code')} {fields.get('type')}")


def classify_error(
    error: ServerError, headers: Mapping[str, str], text: str, redact_text: Callable[[str], str]
) -> Reply:
    """Return a failed reply if `error` concerns only this prompt, or else raise the matching failure.

    `headers` and `text` are those of the HTTP response. `redact_text` removes credentials from the quoted message.
    """
    status = error.status
    description = f"{error.codes} {error.message[:4000]}"
    cause = f"HTTP {status}: {redact_text(error.message[:4000])[:400]}"
    key_error = KeyRefusedError(
        f"the server refused the key ({cause}). Check the variable that model.api_key_env names"
    )
    if status == 402 or _NO_CREDIT_PATTERN.search(description):
        raise RunError(f"the API's quota is exhausted ({cause}). Add credit, then run again to resume")
    if status == 429:
        raise classify_rate_limit(cause, headers, text)
    if status == 401 or _INVALID_KEY_PATTERN.search(description):
        raise key_error
    if status in (404, 405) or status < 400 or _UNKNOWN_ROUTE_PATTERN.search(description):
        raise UnknownRouteError(
            f"the server does not know this model or path ({cause}). Check model.name and model.urls"
        )
    if status in _GATEWAY_TIMEOUT_STATUSES:
        raise RequestTimeoutError(cause)
    if is_transient_status(status):
        raise TransientRequestError(cause, parse_retry_delay(headers, text), is_throttled=status == _OVERLOADED_STATUS)
    if _FILTER_PATTERN.search(description):
        return Reply("", usage=Usage(calls=1), failure=cause)
    if _OUTPUT_LIMIT_PATTERN.search(description):
        return Reply("", cut_off=True, usage=Usage(calls=1))
    if status == 403:
        raise RequestRefusedError(cause, key_error)
    # Dropping only the longest trajectories would bias the edition, so this belongs to the run.
    if _CONTEXT_OVERFLOW_PATTERN.search(description):
        raise build_short_context_error(cause)
    raise RequestRefusedError(
        cause,
        ServerRejectionError(
            f"the server refuses such requests whatever the prompt ({cause}). Check model.name and model.extra_body, "
            "then run again: the next start tests what the server accepts"
        ),
    )

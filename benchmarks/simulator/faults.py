"""Fault injection for the simulated server."""

import asyncio
from dataclasses import dataclass
from typing import Any

import orjson
from aiohttp import web

TRANSIENT_FAULT_KINDS = ("rate_limit", "server_error", "unavailable", "drop", "silence", "malformed")
FAULT_KINDS = (*TRANSIENT_FAULT_KINDS, "insufficient_quota", "bad_request", "forbidden", "filtered", "surrogate")


@dataclass(frozen=True)
class FaultSettings:
    """The faults to inject. `server.build_parser` documents each field as a command-line option."""

    fault_rate: float = 0.0
    fail: str | None = None
    hang_seconds: float = 2.0
    retry_after_ms: int = 50
    max_concurrent: int | None = None
    spoil: str | None = None
    spoil_rate: float = 0.0
    poison: str | None = None
    poison_kind: str = "bad_request"
    reply_model: str | None = None
    truncate_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.fail not in (None, *FAULT_KINDS):
            raise ValueError(f"fail is {self.fail!r}, but must be one of {', '.join(FAULT_KINDS)}")


def build_json_response(payload: Any, status: int = 200) -> web.Response:
    """Return a response with the HTTP `status`, and `payload` as its JSON body."""
    return web.Response(body=orjson.dumps(payload), status=status, content_type="application/json")


def build_error_response(
    status: int, error_type: str, message: str, param: str | None = None, code: str | None = None
) -> web.Response:
    """Return an OpenAI-style error with `status`, `error_type`, `message` and the offending `param`.

    `code` defaults to `status`, as in vLLM. OpenAI's codes are strings.
    """
    return build_json_response(
        {"error": {"message": message, "type": error_type, "param": param, "code": code or status}}, status
    )


async def inject_fault(request: web.Request, fault_kind: str, faults: FaultSettings) -> web.Response:
    """Return the response for `fault_kind`, with delays from `faults`, or abort the connection of `request`."""
    match fault_kind:
        case "rate_limit":
            response = build_error_response(429, "requests", "Rate limit reached.", code="rate_limit_exceeded")
            response.headers["retry-after-ms"] = str(faults.retry_after_ms)
            return response
        case "insufficient_quota":
            return build_error_response(429, fault_kind, "You exceeded your current quota.", code=fault_kind)
        case "bad_request":
            return build_error_response(400, "BadRequestError", "The request was refused.")
        case "forbidden":
            return build_error_response(403, "PermissionDeniedError", "The request was blocked.")
        case "filtered":
            return build_json_response({"choices": [{"finish_reason": "content_filter"}]})
        case "surrogate":
            return web.Response(body=rb'{"choices":[{"message":{"content":"I feel \ud83d fine."}}]}')
        case "server_error":
            return build_error_response(500, "InternalServerError", "Internal server error.")
        case "unavailable":
            return build_error_response(503, "ServiceUnavailableError", "The server is overloaded.")
        case "malformed":
            return web.Response(body=b'{"choices":[{"message":{"cont', content_type="application/json")
        case "silence":
            await asyncio.sleep(faults.hang_seconds)
    if request.transport:
        request.transport.abort()
    return web.Response()

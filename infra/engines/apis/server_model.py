"""Sends requests in the form that a server's capabilities prescribe."""

import json
import math
from collections.abc import Awaitable, Callable
from typing import Any

from longcounsel.config import ModelSettings
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.llm.protocol import Reply, Request
from longcounsel.parsing.urls import join_url

from ..failures import (
    ContextTooShortError,
    MalformedReplyError,
    RequestRefusedError,
    ThinkingOverrunError,
    TransientRequestError,
    build_short_context_error,
)
from .base import JsonObject, count_prompt_tokens
from .connection import Connection
from .errors import classify_error, find_error
from .request_bodies import build_request_body, get_api

DEFAULT_THINKING_TOKENS = 4096
THINKING_NOT_DISABLED = "the server cannot disable reasoning"
SETTING_IGNORED = "the server ignores it"
_MAX_THINKING_TOKENS = 16_384
_MIN_THINKING_TOKENS = 1024
_PROMPT_ESTIMATE_MARGIN = 1.25
# orjson refuses a whole body for one lone surrogate, or for an infinite log-probability.
_JSON_DECODER = json.JSONDecoder(parse_constant=lambda _: -math.inf)


def build_route_headers(connection: Connection, capabilities: ServerCapabilities) -> dict[str, str]:
    """Return the headers of a request on `connection` to a server with `capabilities`."""
    return connection.build_headers(get_api(capabilities).headers, capabilities.key_header)


def find_thinking_off_key(model: ModelSettings) -> str | None:
    """Return the key by which `model` disables thinking, or None."""
    if model.thinking_budget == 0:
        return "thinking_budget"
    return "reasoning_effort" if model.reasoning_effort == "none" else None


async def send_body(
    connection: Connection, capabilities: ServerCapabilities, body: JsonObject, request: Request
) -> tuple[Reply, Any]:
    """Post the `body` of `request` on `connection`, by `capabilities`. Return the reply and its JSON value."""
    api = get_api(capabilities)
    url = join_url(connection.url, capabilities.path_suffix + api.route)
    response = await connection.post_json(url, build_route_headers(connection, capabilities), body)
    try:
        reply_body = _JSON_DECODER.decode(response.text)
    except (ValueError, RecursionError):
        reply_body = None
    if error := find_error(response.status, reply_body, response.text):
        return classify_error(error, response.headers, response.text, connection.credentials.redact_text), reply_body
    try:
        return api.parse_reply(reply_body, request), reply_body  # pyright: ignore[reportArgumentType]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise MalformedReplyError("a malformed reply") from None


class ServerModel:
    """A model on one server. It raises the allowance for reasoning when a reply shows that it is too low."""

    def __init__(
        self,
        connection: Connection,
        settings: ModelSettings,
        capabilities: ServerCapabilities,
        context_length: int | None,
        save_capabilities: Callable[[ServerCapabilities], Awaitable[None]],
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._capabilities = capabilities
        self._context_length = context_length or math.inf
        self._save_capabilities = save_capabilities
        self._max_thinking_tokens = _MAX_THINKING_TOKENS
        self._trial_thinking_tokens = {True: 0, False: 0}
        """By `Request.may_think`, a raised allowance. It enters `capabilities` once the server has accepted it."""

    async def __call__(self, request: Request, /) -> Reply:
        capabilities = self._capabilities
        profile = capabilities.sampled if request.may_think else capabilities.greedy
        allowance = max(profile.thinking_tokens, self._trial_thinking_tokens[request.may_think])
        thinking_tokens = self._fit_in_context(request, allowance) if allowance else 0
        body_profile = profile
        if request.sample and request.skip_thinking:
            body_profile = capabilities.sampled.model_copy(update={"thinking_switch": profile.thinking_switch})
        limit = request.max_tokens + thinking_tokens
        body = build_request_body(request, self._settings, capabilities, body_profile, limit)
        try:
            reply, _ = await send_body(self._connection, capabilities, body, request)
        except (RequestRefusedError, ContextTooShortError) as error:
            if allowance <= profile.thinking_tokens:
                raise
            self._max_thinking_tokens = self._trial_thinking_tokens[request.may_think] = allowance // 2
            raise TransientRequestError(f"the higher output limit was refused: {error}") from None
        if allowance > profile.thinking_tokens:
            await self._record_thinking(profile, allowance)
        if reply.cut_off and not reply.failure:
            self._check_cut_off_reply(request, reply, allowance, thinking_tokens)
        return reply

    def _fit_in_context(self, request: Request, thinking_tokens: int) -> int:
        """Return as much of `thinking_tokens` as fits. Some servers refuse a limit that exceeds the context."""
        free_tokens = self._context_length - _PROMPT_ESTIMATE_MARGIN * count_prompt_tokens(request) - request.max_tokens
        return int(min(thinking_tokens, max(free_tokens, self._settings.thinking_budget or 0)))

    def _check_cut_off_reply(self, request: Request, reply: Reply, allowance: int, thinking_tokens: int) -> None:
        """Raise if `reply` was cut off by the context, or by reasoning that `thinking_tokens` of `allowance` missed."""
        is_overrun = not reply.text or reply.usage.tokens_thinking > thinking_tokens + request.max_tokens / 4
        # vLLM rejects only a prompt that fills the context. If a few tokens are left, it truncates the reply.
        if reply.usage.tokens >= self._context_length:
            raise build_short_context_error(f"{self._context_length} tokens")
        if is_overrun and thinking_tokens < min(allowance, _MIN_THINKING_TOKENS):
            raise build_short_context_error(f"{self._context_length} tokens leave no room for the model's reasoning")
        if is_overrun and thinking_tokens == allowance < self._max_thinking_tokens:
            self._trial_thinking_tokens[request.may_think] = max(
                self._trial_thinking_tokens[request.may_think],
                min(max(4 * allowance, DEFAULT_THINKING_TOKENS), self._max_thinking_tokens),
            )
            raise ThinkingOverrunError(reply.usage)

    async def _record_thinking(self, profile: RequestProfile, thinking_tokens: int) -> None:
        profile.thinking_tokens = thinking_tokens
        if key := find_thinking_off_key(self._settings):
            self._capabilities.unapplied_settings[key] = THINKING_NOT_DISABLED
        elif self._settings.thinking_budget and profile is self._capabilities.sampled:
            self._capabilities.unapplied_settings["thinking_budget"] = SETTING_IGNORED
        await self._save_capabilities(self._capabilities)

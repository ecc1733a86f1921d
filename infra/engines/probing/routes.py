"""Finds the request format, path, key header and token-limit field by which a server answers."""

import asyncio
import re
import uuid
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from longcounsel.edition.accounting.capabilities import ApiName, RequestProfile, ServerCapabilities
from longcounsel.errors import LimitReachedError, RunError
from longcounsel.llm.protocol import Reply, Request

from ...backoff import generate_doubling_delays
from ..apis.request_bodies import APIS
from ..failures import (
    KeyRefusedError,
    MalformedReplyError,
    RequestRefusedError,
    TransientRequestError,
    UnknownRouteError,
)
from .client import PLAIN_REQUEST, ProbeClient

_CACHE_TEST_SENTENCE_COUNT = 460
"""About 5,000 tokens. Some Claude models cache no prefix under 4,096."""


async def find_route(client: ProbeClient) -> tuple[ServerCapabilities, Reply]:
    """Return how to reach the server of `client`, and its reply to the plainest request. Raise `RunError` if none."""
    requested_api = client.settings.api
    outcome = await _try_api(client, "anthropic" if requested_api == "anthropic" else "openai")
    if requested_api != "auto" or client.settings.engine != "endpoint":
        pass
    elif isinstance(outcome, UnknownRouteError):
        alternative = await _try_api(client, "anthropic")
        outcome = outcome if isinstance(alternative, UnknownRouteError) else alternative
    elif isinstance(outcome, tuple):
        outcome = await _prefer_caching_route(client, outcome)
    if isinstance(outcome, RunError):
        raise outcome
    return outcome


async def _try_api(client: ProbeClient, api_name: ApiName) -> tuple[ServerCapabilities, Reply] | RunError:
    """Return the first route of `api_name` that answers, or else the error of the one that came closest."""
    api = APIS[api_name]
    errors: list[RunError] = []
    for path_suffix in _list_path_suffixes(client.connection.url):
        for key_header in api.key_headers[: None if client.connection.credentials.api_key else 1]:
            for field_name in api.token_limit_fields:
                capabilities = ServerCapabilities(
                    api=api_name, path_suffix=path_suffix, key_header=key_header, token_limit_field=field_name
                )
                outcome = await client.try_request(PLAIN_REQUEST, capabilities, RequestProfile())
                if isinstance(outcome, Reply):
                    return capabilities, outcome
                errors.append(outcome)
                if isinstance(outcome, KeyRefusedError | UnknownRouteError):
                    break
            if not isinstance(errors[-1], KeyRefusedError):
                break
    return min(errors, key=lambda error: {UnknownRouteError: 2, KeyRefusedError: 1}.get(type(error), 0))


def _list_path_suffixes(url: str) -> tuple[str, ...]:
    parts = urlsplit(url)
    if parts.query or re.search(r"/v\d", parts.path):
        return ("",)
    return ("", "/v1") if parts.path else ("/v1", "")


async def _prefer_caching_route(
    client: ProbeClient, chat_route: tuple[ServerCapabilities, Reply]
) -> tuple[ServerCapabilities, Reply]:
    """Return the route of the Messages API if only that caches a prompt, or else `chat_route`.

    Many servers offer that API beside the chat API, which has more options. Only caching is a reason to prefer it.
    """
    chat_capabilities = chat_route[0]
    # A refused `extra_body` must stop the run with its cause, instead of selecting a route without caching.
    client = replace(client, settings=client.settings.model_copy(update={"extra_body": {}}))
    for key_header in APIS["anthropic"].key_headers:
        capabilities = ServerCapabilities(
            api="anthropic", path_suffix=chat_capabilities.path_suffix, key_header=key_header
        )
        try:
            reply = await _test_explicit_caching(client, capabilities, chat_capabilities)
        except KeyRefusedError:
            continue
        except LimitReachedError:
            raise
        except (RunError, RequestRefusedError, MalformedReplyError):
            break
        except TransientRequestError:
            chat_capabilities.unapplied_settings["prompt_caching"] = "the test of the Messages API failed with a fault"
            chat_capabilities.is_stale = True
            break
        return (capabilities, reply) if reply else chat_route
    return chat_route


async def _test_explicit_caching(
    client: ProbeClient, capabilities: ServerCapabilities, chat_capabilities: ServerCapabilities
) -> Reply | None:
    """Return a plain reply by `capabilities` if that route caches a long prompt and `chat_capabilities` does not."""
    reply, body = await _send_with_retries(client, PLAIN_REQUEST, capabilities)
    if (body.get("usage") or {}).get("cache_creation_input_tokens") is None:
        return None
    text = (
        f"{uuid.uuid4()} " + "This sentence only makes the prompt long enough to cache. " * _CACHE_TEST_SENTENCE_COUNT
    )
    long_request = replace(PLAIN_REQUEST, messages=[{"role": "system", "content": text}, *PLAIN_REQUEST.messages])
    long_reply, _ = await _send_with_retries(client, long_request, capabilities)
    if not long_reply.usage.tokens_cache_write:
        return None
    # vLLM reports cache writes on its Messages route, but both routes share one prefix cache.
    chat_reply = await client.try_request(long_request, chat_capabilities, RequestProfile())
    return None if isinstance(chat_reply, Reply) and chat_reply.usage.tokens_cached else reply


async def _send_with_retries(
    client: ProbeClient, request: Request, capabilities: ServerCapabilities
) -> tuple[Reply, Any]:
    """Send `request` on a route that may not exist. A fault gets five retries, and a rate limit more."""
    fault_delays = generate_doubling_delays(0.25, 5)
    throttle_delays = generate_doubling_delays(1, 8)
    while True:
        try:
            return await client.send_once(request, capabilities, RequestProfile())
        except TransientRequestError as error:
            delay = next(throttle_delays if error.is_throttled else fault_delays, None)
            if delay is None and error.is_throttled:
                raise LimitReachedError(f"the server keeps refusing requests ({error}): run again later") from None
            if delay is None or isinstance(error, RequestRefusedError | MalformedReplyError):
                raise
            await asyncio.sleep(error.retry_after or delay)

"""Builds a request's body from a model's settings and a server's capabilities."""

from dataclasses import replace

from longcounsel.config import ModelSettings
from longcounsel.edition.accounting.capabilities import ApiName, RequestProfile, ServerCapabilities
from longcounsel.llm.protocol import Request

from .anthropic_messages import ANTHROPIC_MESSAGES
from .base import ChatApi, JsonObject, merge_fields
from .openai_chat import OPENAI_CHAT, build_cache_options

APIS: dict[ApiName, ChatApi] = {"openai": OPENAI_CHAT, "anthropic": ANTHROPIC_MESSAGES}
CACHE_OPTIONS = ("cache_key", "cache_breakpoints")


def get_api(capabilities: ServerCapabilities) -> ChatApi:
    """Return the request format in `capabilities`."""
    return APIS[capabilities.api or "openai"]


def build_request_body(
    request: Request, model: ModelSettings, capabilities: ServerCapabilities, profile: RequestProfile, limit: int
) -> JsonObject:
    """Return the body of `request` for a server with `capabilities`, with an output of at most `limit` tokens.

    It has the settings of `model` that `profile` lists, and then `model.extra_body`.
    """
    api = get_api(capabilities)
    if not capabilities.has_system_role and request.messages[0]["role"] == "system":
        system_message, user_message, *later_messages = request.messages
        content = f"{system_message['content']}\n\n{user_message['content']}"
        request = replace(request, messages=[{"role": "user", "content": content}, *later_messages])
    body = {"model": model.name, **api.build_prompt(request), capabilities.token_limit_field: limit}
    temperature = model.get_retry_temperature(request.rejection_count) if request.sample else 0
    options = api.build_options(request, model, min(temperature, capabilities.max_temperature))
    if any(name in profile.options for name in CACHE_OPTIONS):
        options |= build_cache_options(request)
    for name, fields in options.items():
        if name in profile.options:
            merge_fields(body, fields)
    if profile.thinking_switch:
        merge_fields(body, api.thinking_switches[profile.thinking_switch])
    merge_fields(body, model.extra_body)
    return body

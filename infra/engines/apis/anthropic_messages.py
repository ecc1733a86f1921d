"""Anthropic's Messages format: request bodies with cache breakpoints, and replies."""

from longcounsel.config import ModelSettings
from longcounsel.llm.protocol import Reply, Request, Usage

from ..failures import build_short_context_error
from .base import (
    ChatApi,
    JsonObject,
    append_suffix,
    build_sampling_options,
    complete_usage,
    read_count,
    replace_surrogates,
    split_content,
    split_reusable_prefix,
)

_SERVICE_TIERS = {"default": "standard_only"}


def build_prompt(request: Request) -> JsonObject:
    """Return the body fields that hold the messages of `request`, with a cache breakpoint where its suffix starts.

    The server finds the previous request's entry by looking back from that breakpoint.
    """
    prefix_messages, suffix = split_reusable_prefix(request)
    system_blocks: list[JsonObject] = []
    messages: list[JsonObject] = []
    for index, message in enumerate(append_suffix(prefix_messages, suffix)):
        block: JsonObject = {"type": "text", "text": message["content"]}
        if index == len(prefix_messages) - 1:
            block["cache_control"] = {"type": "ephemeral"}
        if message["role"] == "system":
            system_blocks.append(block)
        elif messages and messages[-1]["role"] == message["role"]:
            messages[-1]["content"].append(block)
        else:
            messages.append({"role": message["role"], "content": [block]})
    return {"messages": messages} | ({"system": system_blocks} if system_blocks else {})


def build_options(request: Request, model: ModelSettings, temperature: float) -> dict[str, JsonObject]:
    """Return the optional parts of the body of `request`, by name, for `temperature` and the settings of `model`.

    A change of thinking or of the output format invalidates the cache. So forms think as turns do, and get no schema.
    """
    options: dict[str, JsonObject] = {}
    if model.reasoning_effort not in (None, "none"):
        options["reasoning_effort"] = {"output_config": {"effort": model.reasoning_effort}}
        options["enable_thinking"] = {"thinking": {"type": "adaptive"}}
    if model.thinking_budget and not request.skip_thinking:
        options["thinking_budget"] = {"thinking": {"type": "enabled", "budget_tokens": model.thinking_budget}}
    options |= build_sampling_options(request, model, temperature)
    if model.service_tier:
        options["service_tier"] = {"service_tier": _SERVICE_TIERS.get(model.service_tier, model.service_tier)}
    return options


def parse_reply(body: JsonObject, request: Request) -> Reply:
    """Return the reply to `request` in `body`."""
    stop_reason = body.get("stop_reason")
    is_cut_off = stop_reason == "max_tokens"
    text, reasoning = split_content(body["content"], is_cut_off)
    text = replace_surrogates(text)
    counts = body.get("usage")
    tokens_cached = read_count(counts, "cache_read_input_tokens")
    tokens_cache_write = read_count(counts, "cache_creation_input_tokens")
    reported = Usage(
        tokens_in=read_count(counts, "input_tokens") + tokens_cached + tokens_cache_write,
        tokens_cached=tokens_cached,
        tokens_out=read_count(counts, "output_tokens"),
        tokens_cache_write=tokens_cache_write,
        tokens_thinking=read_count(counts, "output_tokens_details", "thinking_tokens"),
    )
    usage = complete_usage(reported, request, text, reasoning, is_cut_off)
    if stop_reason == "model_context_window_exceeded":
        raise build_short_context_error(f"it ended a reply at {usage.tokens:,} tokens")
    is_refused = stop_reason == "refusal"
    return Reply(
        "" if is_refused else text,
        cut_off=is_cut_off,
        usage=usage,
        failure="the server filtered the reply" if is_refused else "",
        model=replace_surrogates(body.get("model") or ""),
    )


ANTHROPIC_MESSAGES = ChatApi(
    route="/messages",
    headers={"anthropic-version": "2023-06-01"},
    key_headers=("x-api-key", "Authorization"),
    token_limit_fields=("max_tokens",),
    thinking_switches={name: {"thinking": {"type": name}} for name in ("disabled", "between_tools")},
    can_vary_thinking=False,
    build_prompt=build_prompt,
    build_options=build_options,
    parse_reply=parse_reply,
)

"""The OpenAI chat format: request bodies and replies."""

import math
import re
from typing import Any

from longcounsel.config import ModelSettings
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import Reply, Request, Usage

from ..failures import TransientRequestError, build_short_context_error
from .base import (
    ChatApi,
    JsonObject,
    append_suffix,
    build_sampling_options,
    complete_usage,
    count_prompt_tokens,
    read_count,
    replace_surrogates,
    split_content,
    split_reusable_prefix,
)

_ANSWER_PREFIX_PATTERN = re.compile(r'"(\w+)"\s*:\s*"$')
_CUT_OFF_REASONS = ("length", "max_tokens", "model_length", "repetition")
_FILTER_REASONS = ("content_filter", "safety", "prohibited_content", "recitation", "refusal")
_ABORT_REASONS = ("abort", "error", "insufficient_system_resource")
_COMMON_TOP_LOGPROBS = 5
"""The lowest limit on `top_logprobs` among the hosted APIs that have one. OpenAI's is 20."""


def build_prompt(request: Request) -> JsonObject:
    """Return the body fields that hold the messages of `request`."""
    return {"messages": request.messages}


def build_options(request: Request, model: ModelSettings, temperature: float) -> dict[str, JsonObject]:
    """Return the optional parts of the body of `request`, by name, for `temperature` and the settings of `model`."""
    options: dict[str, JsonObject] = {}
    thinking_budget = model.thinking_budget if request.may_think else 0
    if model.reasoning_effort:
        options["reasoning_effort"] = {"reasoning_effort": model.reasoning_effort}
    if model.thinking_budget is not None:
        options["enable_thinking"] = {"chat_template_kwargs": {"enable_thinking": bool(thinking_budget)}}
    if thinking_budget:
        options["thinking_budget"] = {"thinking_token_budget": thinking_budget}
    if request.form:
        schema = {"name": "answers", "strict": True, "schema": _build_form_schema(request.form)}
        options["json_schema"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        if "json" in request.messages[-1]["content"].lower():  # JSON mode requires that the prompt asks for JSON
            options["json_object"] = {"response_format": {"type": "json_object"}}
    options |= build_sampling_options(request, model, temperature)
    if request.form and model.logprobs:
        top_count = min(20, 1 + max(map(len, request.form.values())))
        options["logprobs"] = {"logprobs": True, "top_logprobs": min(top_count, _COMMON_TOP_LOGPROBS)}
        options["more_logprobs"] = {"logprobs": True, "top_logprobs": top_count}
    options["seed"] = {"seed": request.seed}
    if model.service_tier:
        options["service_tier"] = {"service_tier": model.service_tier}
    return options


def build_cache_options(request: Request) -> dict[str, JsonObject]:
    """Return the options that help OpenAI's reasoning models to cache the prompt of `request`, by name.

    From gpt-5.6 on, a prefix is reused only up to a breakpoint, and the default one follows `request.suffix`. With
    that, every request would pay for a cache write, and none would get a hit. Older models refuse breakpoints.
    """
    prefix_messages, suffix = split_reusable_prefix(request)
    messages: list[Any] = append_suffix(prefix_messages, suffix)
    # This request writes the cache at the last breakpoint. The previous request wrote it at the one before.
    for index in [index for index, message in enumerate(prefix_messages) if message["role"] != "assistant"][-2:]:
        part = {"type": "text", "text": messages[index]["content"], "prompt_cache_breakpoint": {"mode": "explicit"}}
        messages[index] = messages[index] | {"content": [part]}
    return {
        # The first message is specific to one speaker in one session of a trajectory.
        "cache_key": {"prompt_cache_key": compute_digest(request.messages[0])[:32]},
        "cache_breakpoints": {"messages": messages, "prompt_cache_options": {"mode": "explicit"}},
    }


def parse_reply(body: JsonObject, request: Request) -> Reply:
    """Return the reply to `request` in `body`. Raise `TransientRequestError` if the server aborted it."""
    choice = body["choices"][0]
    finish_reason = str(choice.get("finish_reason")).lower()
    if finish_reason in _ABORT_REASONS:
        raise TransientRequestError("the server abandoned a reply")
    is_filtered = finish_reason.startswith(_FILTER_REASONS)
    is_cut_off = finish_reason in _CUT_OFF_REASONS
    message = choice.get("message") or {} if is_filtered or is_cut_off else choice["message"]
    text, reasoning = split_content(message.get("content"), is_cut_off)
    text = replace_surrogates(text)
    reasoning += str(message.get("reasoning") or message.get("reasoning_content") or "")
    usage = complete_usage(_read_usage(body.get("usage"), request), request, text, reasoning, is_cut_off)
    if finish_reason == "model_length" and usage.tokens_out < request.max_tokens:
        raise build_short_context_error(f"it ended a reply at {usage.tokens:,} tokens")
    logprobs = choice.get("logprobs") if request.form else None
    token_logprobs = logprobs.get("content") if isinstance(logprobs, dict) else None
    return Reply(
        text,
        cut_off=is_cut_off or is_filtered,
        usage=usage,
        probabilities=_extract_probabilities(token_logprobs) if token_logprobs else None,
        failure="the server filtered the reply" if (is_filtered or message.get("refusal")) and not text else "",
        model=replace_surrogates(body.get("model") or ""),
    )


def _build_form_schema(form: dict[str, tuple[str, ...]]) -> JsonObject:
    """Return the JSON Schema of a reply to `form`."""
    properties = {key: {"type": "string", "enum": letters} for key, letters in form.items()}
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _read_usage(counts: JsonObject | None, request: Request) -> Usage:
    """Return the usage of `request` in `counts`. Some servers count reasoning only in `total_tokens`."""
    prompt_tokens = read_count(counts, "prompt_tokens")
    tokens_in = prompt_tokens or count_prompt_tokens(request)
    completion_tokens = read_count(counts, "completion_tokens")
    unlisted_tokens = max(0, read_count(counts, "total_tokens") - tokens_in - completion_tokens)
    return Usage(
        tokens_in=tokens_in,
        tokens_cached=read_count(counts, "prompt_tokens_details", "cached_tokens")
        or read_count(counts, "prompt_cache_hit_tokens"),
        tokens_out=completion_tokens + unlisted_tokens,
        tokens_cache_write=read_count(counts, "prompt_tokens_details", "cache_write_tokens"),
        tokens_thinking=read_count(counts, "completion_tokens_details", "reasoning_tokens")
        or (unlisted_tokens if prompt_tokens and completion_tokens else 0),
    )


def _extract_probabilities(tokens: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """Return each letter's probability by form key, from the alternatives to the token that holds the answer.

    A token may hold the letter together with its quotes.
    """
    probabilities_by_key = {}
    preceding_text = ""
    for token in tokens:
        token_prefix = re.split("[A-Z]", token["token"], maxsplit=1)[0]
        if token_prefix != token["token"] and (
            key_match := _ANSWER_PREFIX_PATTERN.search(preceding_text[-40:] + token_prefix)
        ):
            letter_probabilities: dict[str, float] = {}
            for alternative in token.get("top_logprobs") or ():
                letter = alternative["token"][len(token_prefix) :].rstrip('",} ')
                is_letter = alternative["token"].startswith(token_prefix) and len(letter) == 1 and letter.isascii()
                if is_letter and (logprob := alternative.get("logprob")) is not None:
                    letter_probabilities[letter] = letter_probabilities.get(letter, 0) + math.exp(min(logprob, 0))
            # Without the chosen letter's probability, the others would give an expected score far from the answer.
            is_complete = token["token"][len(token_prefix)] in letter_probabilities
            probabilities_by_key[key_match[1]] = letter_probabilities if is_complete else {}
        preceding_text += token["token"]
    return probabilities_by_key


OPENAI_CHAT = ChatApi(
    route="/chat/completions",
    headers={},
    key_headers=("Authorization", "api-key", "x-api-key"),
    # A server that does not know the second field may ignore it, while one that needs it refuses the first.
    token_limit_fields=("max_tokens", "max_completion_tokens"),
    thinking_switches={
        "chat_template_kwargs": {"chat_template_kwargs": {"enable_thinking": False}},
        "reasoning_effort": {"reasoning_effort": "none"},
        "thinking": {"thinking": {"type": "disabled"}},
        "reasoning": {"reasoning": {"enabled": False}},
    },
    can_vary_thinking=True,
    build_prompt=build_prompt,
    build_options=build_options,
    parse_reply=parse_reply,
)

"""What the request formats have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from longcounsel.config import ModelSettings
from longcounsel.llm.protocol import Message, Reply, Request, Usage, estimate_tokens

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class ChatApi:
    """One request format."""

    route: str
    headers: Mapping[str, str]
    key_headers: tuple[str, ...]
    """The headers in which a server may expect the API key, likeliest first."""
    token_limit_fields: tuple[str, ...]
    thinking_switches: Mapping[str, JsonObject]
    """The fields that stop some model from thinking, by name."""
    can_vary_thinking: bool
    """True if greedy requests can turn thinking off and still read what turns have cached."""
    build_prompt: Callable[[Request], JsonObject]
    build_options: Callable[[Request, ModelSettings, float], dict[str, JsonObject]]
    """Returns the optional parts of a request at a temperature, by name. In a conflict, the earlier one is kept."""
    parse_reply: Callable[[JsonObject, Request], Reply]


def merge_fields(body: JsonObject, fields: Mapping[str, Any]) -> None:
    """Merge `fields` into `body` as a JSON merge patch: objects are merged, and None removes a field."""
    for name, value in fields.items():
        if value is None:
            body.pop(name, None)
        elif isinstance(value, dict):
            body[name] = dict(body[name]) if isinstance(body.get(name), dict) else {}
            merge_fields(body[name], value)
        else:
            body[name] = value


def build_sampling_options(request: Request, model: ModelSettings, temperature: float) -> dict[str, JsonObject]:
    """Return the options for `temperature`, and for the other sampling settings of `model` if `request` is sampled."""
    options: dict[str, JsonObject] = {"temperature": {"temperature": temperature}}
    if request.sample:
        options["top_p"] = {"top_p": model.top_p}
        if model.top_k:
            options["top_k"] = {"top_k": model.top_k}
    return options


def split_reusable_prefix(request: Request) -> tuple[list[Message], str]:
    """Return the messages of `request` that later requests repeat, and the remaining text, which may be empty."""
    if request.suffix is None:
        return list(request.messages), ""
    *prefix_messages, last_message = request.messages
    suffix = request.suffix or last_message["content"]
    if reusable_text := last_message["content"].removesuffix(suffix).removesuffix("\n\n"):
        prefix_messages.append({"role": "user", "content": reusable_text})
    return prefix_messages, suffix


def append_suffix(prefix_messages: list[Message], suffix: str) -> list[Message]:
    """Return `prefix_messages`, followed by `suffix` as a message of its own unless it is empty."""
    return [*prefix_messages, {"role": "user", "content": suffix}] if suffix else list(prefix_messages)


def split_content(content: Any, is_cut_off: bool) -> tuple[str, str]:
    """Return the visible text and the reasoning in `content`: null, a string, or a list of typed parts.

    An unclosed `<think>` tag counts as reasoning if the reply `is_cut_off`.
    """
    reasoning = ""
    if isinstance(content, list):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        is_visible = [part.get("type", "text") in ("text", "output_text") for part in parts]
        reasoning = "".join(str(part) for part, visible in zip(parts, is_visible, strict=True) if not visible)
        content = "".join(part["text"] for part, visible in zip(parts, is_visible, strict=True) if visible)
    thought, closing_tag, text = (content or "").rpartition("</think>")
    if is_cut_off and not closing_tag and text.lstrip().startswith("<think>"):
        return "", reasoning + text
    return text.lstrip() if closing_tag else text, reasoning + thought.replace("<think>", "").strip()


def complete_usage(reported: Usage, request: Request, text: str, reasoning: str, is_cut_off: bool) -> Usage:
    """Return `reported`, with each missing count estimated from `request` and the reply's `text` and `reasoning`.

    A reply that `is_cut_off` with no text has spent its tokens on reasoning that the server hides.
    """
    tokens_in = reported.tokens_in or count_prompt_tokens(request)
    tokens_out = reported.tokens_out or estimate_tokens(text + reasoning)
    tokens_thinking = reported.tokens_thinking
    if not tokens_thinking and reasoning.strip():
        tokens_thinking = max(1, tokens_out * len(reasoning) // len(text + reasoning))
    elif not tokens_thinking and is_cut_off and not text.strip():
        tokens_thinking = tokens_out
    elif not tokens_thinking and tokens_out > len(text.encode()) + 32:  # a visible token has at least one byte
        tokens_thinking = tokens_out - estimate_tokens(text)
    tokens_cached = min(reported.tokens_cached, tokens_in)
    tokens_cache_write = min(reported.tokens_cache_write, tokens_in - tokens_cached)
    return Usage(1, tokens_in, tokens_cached, tokens_out, tokens_cache_write, min(tokens_thinking, tokens_out))


def count_prompt_tokens(request: Request) -> int:
    """Return an estimate of the tokens in the messages of `request`."""
    return sum(estimate_tokens(message["content"]) for message in request.messages)


def read_count(counts: Any, *path: str) -> int:
    """Return the integer at `path` in the nested `counts`, or 0 if a step is missing or null."""
    for key in path:
        counts = (counts or {}).get(key)
    return int(counts or 0)


def replace_surrogates(text: str) -> str:
    """Return `text` with U+FFFD, which the guards reject, for each lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

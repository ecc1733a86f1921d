"""The simulated model's replies, which are a pure function of a request's messages and seed."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import orjson

from benchmarks.simulator.cache import CHARACTERS_PER_TOKEN
from benchmarks.simulator.faults import FaultSettings
from benchmarks.simulator.text import generate_text

REQUESTED_LENGTH_PATTERN = re.compile(r"[Aa]bout (\d+) words")
TOKEN_PATTERN = re.compile(r" ?\w+| ?[^\w\s]+|\s")


@dataclass(slots=True)
class SimulatedCompletion:
    key: bytes
    """The hash of the request's seed and prompt. It seeds every random choice."""
    content: str | None
    reasoning: str = ""
    finish_reason: str = "stop"
    form: dict[str, list[str]] | None = None
    """The allowed letters for each field, if the request has a JSON schema."""


def flatten_message(message: dict[str, Any]) -> dict[str, Any]:
    """Return `message` with its content as one string, joining the parts if it has several."""
    parts = message["content"]
    return message if isinstance(parts, str) else message | {"content": "".join(part["text"] for part in parts)}


def render_prompt(messages: Sequence[Mapping[str, Any]]) -> str:
    """Return `messages` in a chat template that adds about as many tokens as a real one."""
    rendered_messages = [f"<|{message['role']}|>\n{message['content']}<|end|>\n" for message in messages]
    return "".join(rendered_messages) + "<|assistant|>\n"


def generate_completion(
    body: dict[str, Any],
    prompt: str,
    max_tokens: int,
    thinking_tokens: int,
    faults: FaultSettings,
    length_spread: float = 1,
) -> SimulatedCompletion:
    """Return the completion for the request `body`.

    Args:
        prompt: The rendered messages of `body`.
        max_tokens: The limit on reasoning and content together.
        thinking_tokens: The length of the reasoning before a sampled reply that is not a form.
        faults: Its `spoil` and `spoil_rate` select the completions to corrupt.
        length_spread: The largest factor by which a speaker's replies are longer or shorter than requested.
    """
    key = hashlib.sha256(f"{body.get('seed')}\n{prompt}".encode()).digest()
    response_format = body.get("response_format") or {}
    if response_format.get("type") == "json_schema":
        properties = response_format["json_schema"]["schema"]["properties"]
        form = {name: field["enum"] for name, field in properties.items()}
        rng = Random(key)
        answers = {name: rng.choice(letters) for name, letters in form.items()}
        completion = SimulatedCompletion(key, orjson.dumps(answers).decode(), form=form)
    else:
        requested_lengths = REQUESTED_LENGTH_PATTERN.findall(body["messages"][-1]["content"])
        word_count = min(int(requested_lengths[-1]), max_tokens) if requested_lengths else 20 + key[0] % 51
        if length_spread != 1:
            word_count = round(word_count * length_spread ** Random(body["messages"][0]["content"]).uniform(-1, 1))
        completion = SimulatedCompletion(key, generate_text(key, max(1, word_count)))
        if thinking_tokens and _is_thinking_enabled(body):
            reasoning_tokens = min(thinking_tokens, body.get("thinking_token_budget") or thinking_tokens)
            reasoning_length = CHARACTERS_PER_TOKEN * reasoning_tokens
            filler = generate_text(key + b"thought", 12) + " "
            completion.reasoning = (filler * (reasoning_length // len(filler) + 1))[:reasoning_length]
    _truncate_completion(completion, max_tokens * CHARACTERS_PER_TOKEN)
    if faults.spoil and faults.spoil in prompt:
        completion.content = None
    elif int.from_bytes(key[1:5]) < faults.spoil_rate * 2**32:
        _corrupt_completion(completion)
    return completion


def compute_log_probabilities(completion: SimulatedCompletion, top_count: int) -> dict[str, Any]:
    """Return the `logprobs` field for `completion`, with up to `top_count` alternatives for each token.

    In a form, the chosen letter is the most probable, and the field's other letters share the remaining probability.
    """
    rng = Random(completion.key)
    content = completion.content or ""
    entries = []
    for token_match in TOKEN_PATTERN.finditer(content):
        weights = {token_match[0]: 1.0}
        for name, letters in (completion.form or {}).items():
            if token_match[0] in letters and content.endswith(f'"{name}":"', 0, token_match.start()):
                weights = {letter: 2.0 if letter == token_match[0] else 1 - rng.random() for letter in letters}
                break
        total_weight = sum(weights.values())
        candidates = [
            {"token": token, "logprob": math.log(weight / total_weight), "bytes": list(token.encode())}
            for token, weight in sorted(weights.items(), key=lambda pair: -pair[1])
        ]
        entries.append(candidates[0] | {"top_logprobs": candidates[:top_count]})
    return {"content": entries}


def _is_thinking_enabled(body: dict[str, Any]) -> bool:
    return body.get("temperature") != 0 and (body.get("chat_template_kwargs") or {}).get("enable_thinking", True)


def _truncate_completion(completion: SimulatedCompletion, max_length: int) -> None:
    content = completion.content or ""
    if len(completion.reasoning) + len(content) > max_length:
        completion.reasoning = completion.reasoning[:max_length]
        completion.content = content[: max_length - len(completion.reasoning)] or None
        completion.finish_reason = "length"


def _corrupt_completion(completion: SimulatedCompletion) -> None:
    content = completion.content or ""
    match completion.key[5] % 4:
        case 0:
            completion.content = None
        case 1:
            completion.content = f"<think>\n{content}"
        case 2:
            completion.content = content[: len(content) // 2].rstrip(".? ")
            completion.finish_reason = "length"
        case _:
            completion.content = f"Counselor: {content}\nClient: {generate_text(completion.key + b'other', 8)}"

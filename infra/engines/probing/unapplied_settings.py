"""Finds the settings that a server refuses, or accepts and visibly ignores."""

from dataclasses import replace

from longcounsel.config import ModelSettings
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.llm.protocol import Reply

from ..apis.request_bodies import get_api
from ..apis.server_model import SETTING_IGNORED, THINKING_NOT_DISABLED, find_thinking_off_key
from .client import PLAIN_REQUEST, TURN_REQUEST, ProbeClient

_REFUSED = "the server refuses it"
_TEST_THINKING_BUDGET = 8


async def find_unapplied_settings(client: ProbeClient, capabilities: ServerCapabilities) -> dict[str, str]:
    """Return the reason for each setting of `client` that a server with `capabilities` does not apply, by key."""
    model = client.settings
    options = capabilities.sampled.options
    offered_options = get_api(capabilities).build_options(TURN_REQUEST, model, 0)
    reasons = {
        key: _REFUSED if key in offered_options else "the API has no such field"
        for key in _list_sent_keys(model)
        if key not in options
    }
    if "temperature" in options and "temperature" not in capabilities.greedy.options:
        reasons["greedy_decoding"] = "the server refuses a temperature of 0"
    if model.logprobs and not capabilities.has_logprobs:
        reasons["logprobs"] = "the server returns no usable log-probabilities"
    if (key := find_thinking_off_key(model)) and capabilities.always_thinks:
        reasons[key] = THINKING_NOT_DISABLED
    if "top_k" in options and model.engine == "endpoint" and await _ignores_top_k(client, capabilities):
        reasons["top_k"] = SETTING_IGNORED
    if "thinking_budget" in options and (reason := await _check_thinking_budget(client, capabilities)):
        reasons["thinking_budget"] = reason
    for key in (*_list_sent_keys(model), "max_tokens", "logprobs"):
        if key in model.extra_body:
            reasons[key] = f"extra_body {'removes' if model.extra_body[key] is None else 'replaces'} it"
    return reasons


def _list_sent_keys(model: ModelSettings) -> list[str]:
    optional_keys = [key for key in ("top_k", "thinking_budget", "service_tier") if getattr(model, key)]
    return ["temperature", "top_p", "seed", *optional_keys] + ["reasoning_effort"] * (
        model.reasoning_effort not in (None, "none")
    )


async def _ignores_top_k(client: ProbeClient, capabilities: ServerCapabilities) -> bool:
    """Return True if two replies differ although a `top_k` of 1 leaves no choice."""
    settings = client.settings.model_copy(update={"top_k": 1, "temperature": 1, "top_p": 1})
    profile = RequestProfile(
        options=[name for name in capabilities.sampled.options if name in ("temperature", "top_k", "seed")],
        thinking_switch=capabilities.greedy.thinking_switch,
    )
    request = replace(TURN_REQUEST, messages=[{"role": "user", "content": "Invent a name for a boat."}], max_tokens=16)
    texts = set()
    for seed in (1, 2):
        reply = await replace(client, settings=settings).try_request(replace(request, seed=seed), capabilities, profile)
        texts |= {reply.text} if isinstance(reply, Reply) else set()
    return len(texts) > 1


async def _check_thinking_budget(client: ProbeClient, capabilities: ServerCapabilities) -> str | None:
    """Return why a thinking budget has no effect, or None if a small one limits the reasoning or is refused."""
    settings = client.settings.model_copy(update={"thinking_budget": _TEST_THINKING_BUDGET})
    profile = RequestProfile(options=capabilities.sampled.options, thinking_tokens=_TEST_THINKING_BUDGET)
    request = replace(PLAIN_REQUEST, sample=True, max_tokens=128)
    reply = await replace(client, settings=settings).try_request(request, capabilities, profile)
    if not isinstance(reply, Reply):
        return None
    if not reply.usage.tokens_thinking:
        return "the model does not think"
    return SETTING_IGNORED if reply.usage.tokens_thinking > 6 * _TEST_THINKING_BUDGET else None

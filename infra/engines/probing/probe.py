"""Finds out from a few test requests what a server accepts. It relies on the answers alone, never on a name."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from longcounsel.config import ModelSettings, RunSettings
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Reply, Request, Usage
from longcounsel.llm.questionnaire import find_last_object

from ..apis.base import JsonObject
from ..apis.connection import Connection
from ..apis.openai_chat import build_cache_options
from ..apis.request_bodies import CACHE_OPTIONS, get_api
from ..apis.server_model import DEFAULT_THINKING_TOKENS, find_thinking_off_key
from .client import FORM_REQUEST, PLAIN_REQUEST, TURN_REQUEST, ProbeClient
from .routes import find_route
from .unapplied_settings import find_unapplied_settings

# A reasoning effort has no budget of its own, and counts against the limit on output.
_THINKING_TOKENS_BY_EFFORT = {"none": 0, "minimal": 2048, "low": 4096, "medium": 12_288, "high": 24_576}
_THINKING_TOKENS_BY_EFFORT |= {"xhigh": 49_152, "max": 98_304}
_MIN_HALVED_THINKING_TOKENS = 256
_THINKING_OPTIONS = ("thinking_budget", "reasoning_effort")
_COMMON_OPTIONS = ("seed", "service_tier", *CACHE_OPTIONS)
"""If a server refuses one of these in a turn, it is not tried in a form."""
_MAX_REJECTION_COUNT = 100
"""A rejection count at which the temperature has reached its maximum."""


async def probe_server(
    connection: Connection,
    settings: ModelSettings,
    run_settings: RunSettings,
    record_usage: Callable[[Usage], Awaitable[None]],
) -> ServerCapabilities:
    """Return what the server on `connection` accepts of `settings`. Raise `RunError` if it answers no request.

    Faults are retried within the timeouts of `run_settings`. Each reply's usage goes to `record_usage`.
    """
    client = ProbeClient(connection, settings, run_settings, record_usage)
    capabilities, plain_reply = await find_route(client)
    await _Probe(client, capabilities).complete_capabilities(_is_thinking(plain_reply))
    capabilities.unapplied_settings |= await find_unapplied_settings(client, capabilities)
    return capabilities


def _is_thinking(reply: Reply) -> bool:
    return reply.usage.tokens_thinking > 0 or (reply.cut_off and not reply.text)


class _Probe:
    """Fills in `capabilities`, which has a working route."""

    def __init__(self, client: ProbeClient, capabilities: ServerCapabilities) -> None:
        self._client = client
        self._settings = client.settings
        self._capabilities = capabilities
        self._is_system_role_tested = False

    async def complete_capabilities(self, thinks_by_default: bool) -> None:
        settings = self._settings
        capabilities = self._capabilities
        effort_tokens = _THINKING_TOKENS_BY_EFFORT[settings.reasoning_effort or "none"]
        turn_tokens = settings.thinking_budget or effort_tokens
        is_thinking_off = find_thinking_off_key(settings) is not None
        # On OpenAI's reasoning models too, a change of effort can invalidate the cached prompt.
        can_vary_thinking = get_api(capabilities).can_vary_thinking and not self._is_reasoning_api()
        if thinks_by_default and not effort_tokens and (is_thinking_off or can_vary_thinking):
            capabilities.greedy.thinking_switch = await self._find_thinking_switch()
        if is_thinking_off:
            capabilities.sampled.thinking_switch = capabilities.greedy.thinking_switch
        capabilities.always_thinks = thinks_by_default and capabilities.greedy.thinking_switch is None
        await self._complete_profile(TURN_REQUEST, capabilities.sampled, turn_tokens)
        await self._find_max_temperature()
        form_tokens = effort_tokens if can_vary_thinking else turn_tokens
        form_reply = await self._complete_profile(FORM_REQUEST, capabilities.greedy, form_tokens)
        options = capabilities.greedy.options
        if not find_last_object(form_reply.text).keys() >= {"q1", "q2"} and not form_reply.cut_off:
            options = []  # the server accepts the format, but does not enforce it
        capabilities.form_format = (
            "json_schema" if "json_schema" in options else "json_object" if "json_object" in options else "text"
        )
        capabilities.has_logprobs = any((form_reply.probabilities or {}).values())

    async def _find_thinking_switch(self) -> str | None:
        for name in get_api(self._capabilities).thinking_switches:
            reply = await self._try_request(PLAIN_REQUEST, RequestProfile(thinking_switch=name))
            if reply and not _is_thinking(reply):
                return name
        return None

    async def _complete_profile(self, request: Request, profile: RequestProfile, thinking_tokens: int) -> Reply:
        """Fill in `profile` for requests like `request`, and return a reply to it.

        `thinking_tokens` is the allowance for reasoning that the config implies.
        """
        capabilities = self._capabilities
        if thinking_tokens or capabilities.always_thinks:
            await self._fit_thinking_tokens(profile, thinking_tokens or DEFAULT_THINKING_TOKENS)
        options = get_api(capabilities).build_options(request, self._settings, 0)
        if capabilities.api == "openai" and (
            self._is_reasoning_api() or self._settings.reasoning_effort not in (None, "none")
        ):
            options |= build_cache_options(request)
        if not request.sample:
            refused_names = set(_COMMON_OPTIONS) - set(capabilities.sampled.options)
            options = {name: fields for name, fields in options.items() if name not in refused_names}
        # An option that is only accepted or refused needs no room for reasoning, which would take long.
        trial = profile if thinking_tokens else profile.model_copy(update={"thinking_tokens": 0})
        json_mode = options.pop("json_object", None)
        # Thinking goes first, so that a sampling option that conflicts with it is the one left out.
        thinking_options = {name: options.pop(name) for name in _THINKING_OPTIONS if name in options}
        reply = await self._add_options(request, trial, thinking_options) if thinking_options else None
        reply = await self._add_options(request, trial, options) or reply
        if json_mode and "json_schema" not in trial.options:
            reply = await self._add_options(request, trial, {"json_object": json_mode}) or reply
        profile.options = trial.options
        reply = reply or await self._require_reply(request, trial)
        if _is_thinking(reply) and not profile.thinking_tokens:
            await self._fit_thinking_tokens(profile, DEFAULT_THINKING_TOKENS)
        if request.form and reply.cut_off and profile.thinking_tokens > trial.thinking_tokens:
            reply = await self._try_request(request, profile) or reply
        return reply

    def _is_reasoning_api(self) -> bool:
        return self._capabilities.token_limit_field == "max_completion_tokens"

    async def _add_options(
        self, request: Request, profile: RequestProfile, options: Mapping[str, JsonObject], refusal: str | None = None
    ) -> Reply | None:
        """Add to `profile` those of `options` that the server accepts, and return the last reply, if any.

        A refused group is split into the options that the error names and the others, or else in half. `refusal` is
        that error, if the group is already known to be refused.
        """
        names = list(options)
        if refusal is None:
            trial = profile.model_copy(update={"options": [*profile.options, *names]})
            outcome = await self._client.try_request(request, self._capabilities, trial)
            if isinstance(outcome, Reply):
                profile.options = trial.options
                return outcome
            refusal = str(outcome)
        candidate_names = [
            name
            for name in names
            if any(re.search(rf"\b{key}\b", refusal) for key in options[name] if key != "messages")
        ]
        if not candidate_names and await self._drop_refused_system_role(request, profile):
            return await self._add_options(request, profile, options)
        if len(names) <= 1:
            return None
        if not 0 < len(candidate_names) < len(names):
            candidate_names = names[len(names) // 2 :]
        others = {name: options[name] for name in names if name not in candidate_names}
        reply = await self._add_options(request, profile, others)
        refusal = refusal if others.keys() <= set(profile.options) else None
        return (
            await self._add_options(request, profile, {name: options[name] for name in candidate_names}, refusal)
            or reply
        )

    async def _drop_refused_system_role(self, request: Request, profile: RequestProfile) -> bool:
        """Return True if the server refuses `request` even without options, and accepts it without a system role."""
        if self._is_system_role_tested or profile.options or not request.sample:
            return False
        self._is_system_role_tested = True
        if await self._try_request(request, profile):
            return False
        self._capabilities.has_system_role = False
        await self._require_reply(request, profile)
        return True

    async def _fit_thinking_tokens(self, profile: RequestProfile, thinking_tokens: int) -> None:
        """Give `profile` an allowance of `thinking_tokens`, halved until the server accepts the output limit."""
        request = replace(PLAIN_REQUEST, max_tokens=self._settings.max_tokens)
        while thinking_tokens and not await self._try_request(request, RequestProfile(thinking_tokens=thinking_tokens)):
            thinking_tokens = thinking_tokens // 2 if thinking_tokens > _MIN_HALVED_THINKING_TOKENS else 0
        profile.thinking_tokens = thinking_tokens

    async def _find_max_temperature(self) -> None:
        """Limit the temperature of retries, which rises above the 1 that some servers allow."""
        profile = self._capabilities.sampled
        if "temperature" in profile.options and self._settings.temperature <= 1:
            trial = RequestProfile(options=["temperature"], thinking_switch=profile.thinking_switch)
            if not await self._try_request(
                replace(TURN_REQUEST, rejection_count=_MAX_REJECTION_COUNT, max_tokens=16), trial
            ):
                self._capabilities.max_temperature = 1

    async def _try_request(self, request: Request, profile: RequestProfile) -> Reply | None:
        outcome = await self._client.try_request(request, self._capabilities, profile)
        return outcome if isinstance(outcome, Reply) else None

    async def _require_reply(self, request: Request, profile: RequestProfile) -> Reply:
        outcome = await self._client.try_request(request, self._capabilities, profile)
        if isinstance(outcome, RunError):
            raise outcome
        return outcome

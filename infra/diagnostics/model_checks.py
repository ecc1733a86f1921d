"""Checks one replica of a model with real requests: its key, its settings, its context, a turn and a form."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from longcounsel.config import Config, ModelSetup
from longcounsel.config.roles import BASE_SECTION, ModelRole
from longcounsel.dialogue.requester import AttemptsExhaustedError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.accounting.capabilities import ServerCapabilities
from longcounsel.edition.accounting.ledger import Ledger
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.errors import InputError, RunError
from longcounsel.llm.protocol import Model, Request, Usage
from longcounsel.sources.types import Sources

from ..admission.spending import SpendingCap
from ..direct_model import open_replica
from ..engines.failures import ContextTooShortError, KeyRefusedError, ReplicaCrashError, check_context_length
from ..engines.truncation import TruncationDetector
from .result import CheckResult

_TIMEOUT_SECONDS = 50
_RETRY_TIMEOUTS = {"outage_timeout": 8, "stall_timeout": 25}
"""They replace the run's, so that a failing server's own error is reported within `_TIMEOUT_SECONDS`."""
_SHORT_SESSION = {"exchanges": 1, "experiences": False, "self_reports": 1}
_AUDIT_CONTEXT_REMEDY = "the longest prompt may be an audit's: set roles.judge, or audit.reader_sessions to 0"
_FILLER = "The rain had stopped by the time that we got to the old house on the hill. "
_FILLER_TOKENS = 18
_API_NAMES = {"openai": "OpenAI's chat API", "anthropic": "Anthropic's Messages API, with cache breakpoints"}
_FORM_FORMATS = {"json_schema": "a JSON schema", "json_object": "JSON mode", "text": "plain text"}


@dataclass(frozen=True)
class SessionSample:
    """The inputs for a short real session."""

    sources: Sources
    trajectory: Trajectory


async def check_replica(
    setup: ModelSetup, url: str | None, context_tokens: int, sample: SessionSample | None
) -> list[CheckResult]:
    """Check the replica of `setup` at `url`, or its own engine, within a minute.

    Its context must hold `context_tokens`. With a `sample`, it also generates an exchange and a self-report.
    """
    config = setup.config.model_copy(update={"run": setup.config.run.model_copy(update=_RETRY_TIMEOUTS)})
    # `config` has no roles, so its model is that of the base section.
    setup = ModelSetup(BASE_SECTION, config, setup.role_models)
    spending_cap = SpendingCap(config, Ledger([], Usage()))
    results: list[CheckResult] = []
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            checks = _run_checks(setup, url, context_tokens, sample, spending_cap)
            async for result in checks:
                results.append(result)
    except TimeoutError:
        call_count = spending_cap.spent.calls
        results.append(
            CheckResult(
                "Speed",
                "warning" if call_count or not url else "failed",
                f"the checks did not end in {_TIMEOUT_SECONDS} s, in which {call_count} requests were answered",
                "if the model is only slow or still loading, try `longcounsel preview`, which waits for it",
            )
        )
    except (InputError, RunError, ReplicaCrashError) as error:
        name = {InputError: "Key", KeyRefusedError: "Key", ContextTooShortError: "Context"}.get(type(error), "Server")
        results.append(CheckResult(name, "failed", str(error)))
    return results


def check_context(context_length: int, context_tokens: int) -> CheckResult:
    """Compare a model's `context_length` with the estimated `context_tokens` of the longest session."""
    try:
        check_context_length(context_length, context_tokens)
    except ContextTooShortError as error:
        return CheckResult("Context", "failed", str(error), _AUDIT_CONTEXT_REMEDY)
    detail = f"{context_length:,} tokens, and the longest session needs about {context_tokens:,}"
    if context_length < 1.25 * context_tokens:
        return CheckResult("Context", "warning", detail, "raise the server's limit, or a long session stops the run")
    return CheckResult("Context", "ok", detail)


async def _run_checks(
    setup: ModelSetup, url: str | None, context_tokens: int, sample: SessionSample | None, spending_cap: SpendingCap
) -> AsyncIterator[CheckResult]:
    async with open_replica(setup, url, spending_cap) as replica:
        roles: list[ModelRole] = [roles[0] for _, roles in setup.group_roles()]
        if url:
            yield _describe_connection(url, setup.config)
            for role in roles:
                yield _describe_capabilities(replica.capabilities[role])
        for role in roles:
            for key, reason in replica.capabilities[role].unapplied_settings.items():
                yield CheckResult("Settings", "warning", f"{key} is not applied, since {reason}")
        if url and replica.context_length:
            yield check_context(replica.context_length, context_tokens)
        for role in roles:
            config = setup.config.model_copy(update={"model": setup.role_models[role]})
            for result in await _check_session(config, sample, replica.models[role]) if sample else ():
                yield result
        if url and context_tokens and not replica.context_length:
            yield await _check_long_prompt(replica.models[roles[0]], context_tokens)


def _describe_connection(url: str, config: Config) -> CheckResult:
    from ..engines.apis.connection import find_proxy

    parts = [f"{url} answers{' through the proxy' * bool(find_proxy(url))}"]
    parts += ["its certificate is trusted"] * url.startswith("https")
    parts += ["it accepts the key"] * bool(config.model.api_key_env or config.model.headers)
    return CheckResult("Connection", "ok", ", ".join(parts))


def _describe_capabilities(capabilities: ServerCapabilities) -> CheckResult:
    parts = [
        f"{capabilities.engine_version} ({_API_NAMES[capabilities.api or 'openai']})",
        f"forms use {_FORM_FORMATS[capabilities.form_format]}",
    ]
    if capabilities.always_thinks:
        parts.append("the model thinks in every request")
    elif capabilities.sampled.thinking_tokens:
        parts.append("the model thinks before each turn, which model.thinking_budget=0 stops")
    return CheckResult("Server", "ok", "; ".join(parts))


async def _check_session(config: Config, sample: SessionSample, model: Model) -> list[CheckResult]:
    config = config.model_copy(update={"dataset": config.dataset.model_copy(update=_SHORT_SESSION)})
    trajectory = replace(sample.trajectory, states=sample.trajectory.states[:1], visits=())
    try:
        resources = SessionResources(config, sample.sources)
        session = await generate_session(resources, TrajectoryRecord(trajectory, ()), TruncationDetector(model))
    except AttemptsExhaustedError as error:
        detail = f"every attempt was rejected ({error}); the last reply was {error.rejections[-1].text!r:.200}"
        name = "Form" if "/report" in str(error) else "Turn"
        return [CheckResult(name, "failed", detail, "raise model.max_tokens, or choose a stronger model")]
    report = session.self_reports[0]
    return [
        CheckResult("Turn", "ok", f"{session.turns[-1].text!r:.120}"),
        CheckResult(
            "Form", "ok", f"a PHQ-8 total of {sum(report.scores)}{', with expected scores' * bool(report.expected)}"
        ),
    ]


async def _check_long_prompt(model: Model, context_tokens: int) -> CheckResult:
    """Send a prompt of about `context_tokens`. A refusal or a truncation raises `ContextTooShortError`."""
    text = _FILLER * (context_tokens // _FILLER_TOKENS) + "Reply with one word."
    reply = await TruncationDetector(model)(Request("context", "test", [{"role": "user", "content": text}], 0, 16))
    if reply.failure:
        return CheckResult("Context", "failed", f"a long prompt failed ({reply.failure})", "raise the server's limit")
    return CheckResult(
        "Context", "ok", f"it took a prompt of {reply.usage.tokens_in:,} tokens, as in the longest session"
    )

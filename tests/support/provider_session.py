"""Generates a session in this process, on a server for which the config gives only a URL, a name and a key."""

import asyncio
import contextlib
import os
from dataclasses import dataclass
from unittest import mock

from longcounsel.config import Config
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.edition.accounting.ledger import Ledger
from longcounsel.edition.records import Session, TrajectoryRecord
from longcounsel.infra.admission.spending import SpendingCap
from longcounsel.infra.direct_model import open_replica
from longcounsel.infra.engines.base import ProbeHooks
from longcounsel.infra.engines.credentials import Credentials
from longcounsel.infra.engines.endpoint import EndpointEngine
from longcounsel.infra.engines.retries import RetryingModel
from longcounsel.llm.protocol import Usage
from tests.dialogue.test_session import SOURCES, TRAJECTORY

KEY_VARIABLE = "PROVIDER_TEST_KEY"


@dataclass
class ProviderRun:
    result: object
    capabilities: ServerCapabilities
    spent: Usage
    """The usage of the probe and of the action."""
    probe_count: int
    """The number of entries in `server.requests` that precede the action."""

    @property
    def session(self) -> Session:
        return self.result


def build_model_section(server, key_variable=KEY_VARIABLE, **settings):
    section = {"engine": "endpoint", "name": server.model, "urls": [server.url]}
    return section | ({"api_key_env": key_variable} if server.api_key else {}) | settings


def run_on_provider(server, action=None, *, api_key=None, run=None, exchanges=2, **settings):
    """Probe `server`, then await `action(model)`, which by default generates a session. `settings` go into `model`."""
    config = Config.model_validate(
        {
            "dataset": {"exchanges": exchanges, "self_reports": 2},
            "model": build_model_section(server, **settings),
            "run": run or {},
        }
    )
    (setup,) = config.list_model_setups()
    spending_cap = SpendingCap(config, Ledger([], Usage()))

    def generate_first_session(model):
        return generate_session(SessionResources(config, SOURCES), TrajectoryRecord(TRAJECTORY, ()), model)

    async def probe_and_run():
        async with open_replica(setup, config.model.urls[0], spending_cap) as replica:
            probe_count = len(server.requests)
            result = await (action or generate_first_session)(replica.models["client"])
            return ProviderRun(result, replica.capabilities["client"], spending_cap.spent, probe_count)

    with mock.patch.dict(os.environ, {KEY_VARIABLE: api_key or server.api_key or ""}):
        return asyncio.run(probe_and_run())


@contextlib.asynccontextmanager
async def open_probed_model(config, capabilities, api_key=None):
    """Yield the engine at the first URL of `config`, and a model that retries. `capabilities` replace the probe."""

    async def ignore_value(_):
        pass

    engine = EndpointEngine(config.model.urls[0], config, Credentials(api_key, secrets=(api_key,) * bool(api_key)))
    try:
        model = await engine.open_model(config.model, ProbeHooks(ignore_value, ignore_value, capabilities))
        yield engine, RetryingModel(model, config.run)
    finally:
        await engine.stop()


def build_permissive_capabilities(api="openai", thinking_tokens=0):
    """Return the capabilities of a server of `api` that accepts every option but those for OpenAI's cache."""
    options = ["reasoning_effort", "enable_thinking", "thinking_budget", "temperature", "top_p", "top_k", "seed"]
    options += ["json_schema", "logprobs", "more_logprobs", "service_tier"]
    return ServerCapabilities(
        api=api,
        sampled=RequestProfile(options=options, thinking_tokens=thinking_tokens),
        greedy=RequestProfile(options=options),
    )


def list_session_requests(server, provider_run):
    """Return the records of the requests that followed the probe."""
    return server.requests[provider_run.probe_count :]

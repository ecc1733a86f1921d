"""One replica of a model, with its admission, retries, ledger entry and spending allowance."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial

from longcounsel.config import Config, ModelSettings, ModelSetup
from longcounsel.config.roles import ModelRole
from longcounsel.dialogue.estimate import estimate_call
from longcounsel.edition.accounting.capabilities import ServerCapabilities, read_capabilities, write_capabilities
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Model, Reply, Request, Usage
from longcounsel.store import Store

from ..admission.controller import AdmissionController
from ..admission.spending import Allowance, SpendingGate
from ..engines.base import Engine, ProbeHooks
from ..engines.credentials import Credentials
from ..engines.factory import create_engine
from ..engines.failures import ServerRejectionError, qualify_errors
from ..engines.retries import CONTROL_TEXT, RetryingModel
from ..storage.journal import run_store_operation
from ..storage.ledger_writer import LedgerWriter
from .usage_meter import UsageMeter


@dataclass(frozen=True)
class ReplicaSettings:
    """What a worker needs to serve one replica."""

    setup: ModelSetup
    url: str | None = None
    """The server of the `endpoint` engine. Without it, the engine starts a model."""
    credentials: Credentials = field(default_factory=Credentials)
    counts_toward_default_cap: bool = False
    """The value of `LedgerEntry.counts_toward_default_cap`."""


@dataclass(frozen=True)
class EngineDescription:
    version: str
    context_length: int | None
    capabilities: dict[ModelRole, ServerCapabilities]


@dataclass
class ServiceActivity:
    """What a service has done since it last reported."""

    usage: Usage = field(default_factory=Usage)
    fault_count: int = 0
    silent_seconds: float = 0
    slowest_reply_seconds: float = 0
    served_name: str | None = None
    """The model name in a reply, while the driver has given none."""


class ModelService:
    """Answers the requests of each role of `settings.setup`. Its ledger entry and capabilities go into `store`."""

    def __init__(self, settings: ReplicaSettings, store: Store) -> None:
        self._settings = settings
        self._setup = settings.setup
        self._run_settings = settings.setup.config.run
        self._store = store
        self.admission = AdmissionController(self._run_settings.max_in_flight, None)
        self.has_recurrent_state = False
        self._ledger = LedgerWriter(store, settings.setup, settings.counts_toward_default_cap)
        self._spending_gate = SpendingGate(settings.setup.config.prices)
        self._meter = UsageMeter(self._record_usage)
        self._activity = ServiceActivity()
        self._served_name: str | None = None
        self._has_served_name = asyncio.Event()
        self._engine: Engine | None = None
        self._models: dict[ModelRole, RetryingModel] = {}
        self._capabilities: dict[ModelRole, ServerCapabilities] = {}

    async def start_engine(self, engine_config: Config, has_hung: bool) -> EngineDescription:
        """Start and probe the engine for `engine_config`. A replica that `has_hung` must also answer a request."""
        await self._ledger.create_entry()
        url = self._settings.url
        with qualify_errors(self._setup):
            self._engine = engine = create_engine(engine_config, url, self._settings.credentials)
            cache_size = await engine.start()
            self.has_recurrent_state = bool(cache_size and cache_size.state_tokens)
            for settings, roles in self._setup.group_roles():
                await self._open_model(engine, settings, roles)
            # A hosted API's cache misses do not depend on how many sessions we run.
            is_hosted = cache_size is None and any(
                capabilities.api == "anthropic" or "cache_key" in capabilities.sampled.options
                for capabilities in self._capabilities.values()
            )
            thinking_tokens = max(
                estimate_call(settings, 0, 0, may_think=True).tokens_thinking
                for settings in self._setup.role_models.values()
            )
            self.admission = AdmissionController(
                self._run_settings.max_in_flight,
                cache_size,
                is_hosted,
                self._run_settings.request_timeout,
                thinking_tokens,
            )
            if has_hung:
                control = Request("control", "control", [{"role": "user", "content": CONTROL_TEXT}], 0, 16)
                await next(iter(self._models.values()))(control)
        return EngineDescription(engine.version, engine.context_length, self._capabilities)

    async def stop_engine(self) -> None:
        """Stop the engine, if it has been created."""
        if self._engine:
            await self._engine.stop()

    def renew_limits(self, allowance: Allowance, served_name: str | None) -> None:
        """Apply the driver's new `allowance`, and the `served_name` that replies must carry, if it has one."""
        self._spending_gate.renew_allowance(allowance, self._activity.usage)
        if served_name:
            self._served_name = served_name
            self._has_served_name.set()

    @contextlib.asynccontextmanager
    async def open_guest_session(self, role: ModelRole, calls: int) -> AsyncIterator[Model]:
        """Yield the admitted model for about `calls` requests of `role`, from a job on another worker."""
        with self.admission.track_job(calls) as state:
            async with self.admission.open_session(state, partial(self.call_model, role), calls, 0) as session:
                yield session.model

    async def call_model(self, role: ModelRole, request: Request) -> Reply:
        """Return the reply to `request` with the settings of `role`. The caller must have been admitted."""
        await self._spending_gate.wait_until_open()
        with qualify_errors(self._setup):
            try:
                reply = await self._models[role](request)
            except ServerRejectionError:
                stale_capabilities = self._capabilities[role].model_copy(update={"is_stale": True})
                await self._save_capabilities([role], stale_capabilities)
                raise
            if reply.model and reply.model != self._served_name:
                await self._check_served_name(reply.model)
        return reply

    async def flush_usage(self) -> None:
        """Store the usage that has been recorded so far."""
        await self._ledger.flush_usage()

    def take_activity(self) -> ServiceActivity:
        """Return the activity since the last call."""
        activity = self._activity
        self._activity = ServiceActivity()
        for model in set(self._models.values()):
            activity.fault_count += model.fault_count
            model.fault_count = 0
        activity.silent_seconds = self._meter.silent_seconds
        activity.slowest_reply_seconds = self._meter.slowest_reply_seconds
        self._meter.slowest_reply_seconds = 0
        return activity

    async def _open_model(self, engine: Engine, settings: ModelSettings, roles: list[ModelRole]) -> None:
        stored = await run_store_operation(
            self._store, lambda: read_capabilities(self._store, settings, self._settings.url)
        )
        hooks = ProbeHooks(self._record_usage, partial(self._save_capabilities, roles), stored)
        metered_model = partial(self._meter.call_model, await engine.open_model(settings, hooks))
        model = RetryingModel(
            lambda request: self.admission.queue_limit.call_model(metered_model, request),
            self._run_settings,
            lambda: self.admission.record_throttle(),
        )
        self._models |= dict.fromkeys(roles, model)

    async def _save_capabilities(self, roles: list[ModelRole], capabilities: ServerCapabilities) -> None:
        settings = self._setup.role_models[roles[0]]
        self._capabilities |= dict.fromkeys(roles, capabilities)
        await run_store_operation(
            self._store, lambda: write_capabilities(self._store, settings, self._settings.url, capabilities)
        )

    async def _record_usage(self, usage: Usage) -> None:
        self._activity.usage.add(usage)
        self._spending_gate.charge_usage(usage)
        await self._ledger.record_usage(usage)

    async def _check_served_name(self, name: str) -> None:
        """The driver picks the first name, so that two replicas cannot each start with a different one."""
        if self._served_name is None:
            self._activity.served_name = self._activity.served_name or name
            await self._has_served_name.wait()
        if name != self._served_name and name not in self._run_settings.accept_models:
            raise RunError(
                f"the server's model has changed from {self._served_name!r} to {name!r}. Restore it and run again to "
                "resume, or list the new name in run.accept_models to mix the two"
            )

"""Opens models in this process, for work that needs no Ray, journal or admission."""

import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from longcounsel.config import Config, ModelSetup
from longcounsel.config.roles import ROLES, ModelRole, get_context_role
from longcounsel.edition.accounting.capabilities import ServerCapabilities, describe_unapplied_settings
from longcounsel.edition.accounting.ledger import Ledger
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Model, Reply, Request, Usage
from longcounsel.logs import get_logger

from .admission.spending import SpendingCap
from .engines.base import ProbeHooks
from .engines.credentials import read_credentials
from .engines.factory import create_engine
from .engines.failures import ReplicaCrashError, qualify_errors
from .engines.retries import RetryingModel
from .engines.truncation import TruncationDetector
from .serving.usage_meter import UsageMeter

logger = get_logger(__name__)


@dataclass(frozen=True)
class DirectReplica:
    """A started engine, with a model that retries for each role."""

    models: dict[ModelRole, Model]
    capabilities: dict[ModelRole, ServerCapabilities]
    context_length: int | None


@contextlib.asynccontextmanager
async def open_replica(setup: ModelSetup, url: str | None, spending_cap: SpendingCap) -> AsyncIterator[DirectReplica]:
    """Yield the replica of `setup` at `url`, or its own engine. Every call is checked against `spending_cap`."""
    engine = create_engine(setup.config, url, read_credentials(setup))
    models: dict[ModelRole, Model] = {}
    capabilities: dict[ModelRole, ServerCapabilities] = {}

    async def record_usage(usage: Usage) -> None:
        spending_cap.record_usage(setup.section, usage)

    async def save_capabilities(roles: list[ModelRole], result: ServerCapabilities) -> None:
        capabilities.update(dict.fromkeys(roles, result))

    async def call_model(model: Model, request: Request) -> Reply:
        spending_cap.check_limits()
        return await UsageMeter(record_usage).call_model(model, request)

    try:
        await engine.start()
        for settings, roles in setup.group_roles():
            model = await engine.open_model(settings, ProbeHooks(record_usage, partial(save_capabilities, roles)))
            models |= dict.fromkeys(roles, RetryingModel(partial(call_model, model), setup.config.run))
        yield DirectReplica(models, capabilities, engine.context_length)
    finally:
        await engine.stop()


@contextlib.asynccontextmanager
async def open_model(config: Config, roles: Sequence[ModelRole] = ROLES) -> AsyncIterator[Model]:
    """Yield a model that sends each request to the first replica of its role, one of `roles` in `config`.

    A failed replica raises `RunError`. The spending caps count the calls of this context alone.
    """
    spending_cap = SpendingCap(config, Ledger([], Usage()))
    setups = {role: setup for setup in config.list_model_setups() for role in setup.role_models if role in roles}
    models: dict[ModelRole, Model] = {}

    async def route_request(request: Request) -> Reply:
        role = get_context_role(request.context)
        with _convert_errors(setups[role]):
            return await models[role](request)

    async with contextlib.AsyncExitStack() as stack:
        for role, setup in setups.items():
            if role not in models:
                with _convert_errors(setup):
                    url = next(iter(setup.config.model.urls), None)
                    replica = await stack.enter_async_context(open_replica(setup, url, spending_cap))
                models |= replica.models
                for message in describe_unapplied_settings(setup, replica.capabilities):
                    logger.warning("%s", message)
        yield TruncationDetector(route_request) if config.run.detect_truncation else route_request


@contextlib.contextmanager
def _convert_errors(setup: ModelSetup) -> Iterator[None]:
    try:
        with qualify_errors(setup):
            yield
    except ReplicaCrashError as error:
        raise RunError(str(error)) from None

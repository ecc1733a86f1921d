"""The interface that a worker requires of a model engine."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from longcounsel.config import ModelSettings
from longcounsel.edition.accounting.capabilities import ServerCapabilities
from longcounsel.llm.protocol import Model, Usage


@dataclass(frozen=True)
class CacheSize:
    """The capacity and block size of a KV cache, in tokens."""

    tokens: int
    block_tokens: int
    state_tokens: int = 0
    """The capacity that one recurrent state of a hybrid model takes. 0 for a model with only attention layers."""
    match_tokens: int | None = None
    """The granularity of cache hits, if it is finer than `block_tokens`."""


@dataclass(frozen=True)
class ProbeHooks:
    """Connects the probe of a server to the store and the ledger."""

    record_usage: Callable[[Usage], Awaitable[None]]
    """Called with the usage of each test request."""
    save_capabilities: Callable[[ServerCapabilities], Awaitable[None]]
    """Called with the result of the probe, and again whenever a reply corrects it."""
    stored_capabilities: ServerCapabilities | None = None
    """The result of an earlier probe, which replaces a new one unless it is stale."""


class Engine(Protocol):
    version: str
    context_length: int | None
    """The maximum number of tokens in a prompt and its reply, if known. It is set once a model is open."""

    async def start(self) -> CacheSize | None:
        """Wait until the engine accepts requests. Return the size of its KV cache, or None if that is unknown."""

    async def open_model(self, settings: ModelSettings, hooks: ProbeHooks) -> Model:
        """Return a model that applies the request `settings`. What it cannot apply is saved through `hooks`."""
        ...

    async def stop(self) -> None:
        """Release the engine's connections, threads and processes."""

"""The `endpoint` engine: one URL that speaks OpenAI's or Anthropic's API."""

import asyncio

from longcounsel.config import Config, ModelSettings
from longcounsel.llm.protocol import Model

from .apis.connection import Connection
from .apis.server_model import ServerModel
from .base import CacheSize, ProbeHooks
from .credentials import Credentials
from .failures import ReplicaUnavailableError, TransientRequestError
from .probing.probe import probe_server
from .probing.server_info import check_reachable, read_cache_size, read_context_length, read_version


class EndpointEngine:
    """Sends requests to a server over HTTP, in the form that a probe finds it to accept."""

    def __init__(self, url: str, config: Config, credentials: Credentials, socket_path: str | None = None) -> None:
        """With `socket_path`, requests go to that Unix socket instead of the host in `url`."""
        self.version = "OpenAI-compatible endpoint"
        self.context_length: int | None = None
        self._run_settings = config.run
        self._connection = Connection(url, credentials, config.run.request_timeout, socket_path)

    async def start(self) -> CacheSize | None:
        """Return the server's KV cache size if it reports one, and read its version.

        Raise `ReplicaUnavailableError` if the server does not respond after three retries.
        """
        retry_delays = [4, 2, 1]
        while error := await self.find_connection_error():
            if not retry_delays:
                raise ReplicaUnavailableError(
                    f"nothing answers at {self._connection.url} ({error}): {self._connection.remedy}"
                )
            await asyncio.sleep(retry_delays.pop())
        version, cache_size = await asyncio.gather(read_version(self._connection), read_cache_size(self._connection))
        self.version = version or self.version
        return cache_size

    async def find_connection_error(self) -> TransientRequestError | None:
        """Return None if the server responds, with any status, and otherwise the failure."""
        try:
            await check_reachable(self._connection)
        except TransientRequestError as error:
            return error
        return None

    async def open_model(self, settings: ModelSettings, hooks: ProbeHooks) -> Model:
        """Return a model that applies `settings`, after probing the server unless `hooks` has a current result."""
        stored = hooks.stored_capabilities
        # An upgraded server may accept other settings. A hosted API reports no version.
        if (
            stored
            and not stored.is_stale
            and (stored.api == "anthropic" or stored.engine_version in ("", self.version))
        ):
            capabilities = stored
        else:
            capabilities = await probe_server(self._connection, settings, self._run_settings, hooks.record_usage)
            # Earlier sessions were made without what the server refused then.
            capabilities.unapplied_settings |= stored.unapplied_settings if stored else {}
        if capabilities.api == "anthropic":
            self.version = "Anthropic Messages API"
        capabilities.engine_version = self.version
        await hooks.save_capabilities(capabilities)
        # Ollama reports a context length only after a request has loaded the model.
        self.context_length = await read_context_length(self._connection, capabilities, settings.name)
        return ServerModel(self._connection, settings, capabilities, self.context_length, hooks.save_capabilities)

    async def stop(self) -> None:
        """Close the HTTP session."""
        await self._connection.close()

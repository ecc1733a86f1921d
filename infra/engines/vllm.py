"""The `vllm` engine: a `vllm serve` process that the worker starts, watches and stops."""

import asyncio
import tempfile
import time

from longcounsel.config import Config, ModelSettings
from longcounsel.llm.protocol import Model, Reply, Request

from ..processes.child_process import ChildProcess
from ..processes.private_directories import find_temporary_root
from .base import CacheSize, ProbeHooks
from .credentials import Credentials
from .endpoint import EndpointEngine
from .failures import ReplicaCrashError, ReplicaUnavailableError, TransientRequestError
from .vllm_process import describe_vllm_failure, start_vllm_process


class VllmEngine:
    """Runs `vllm serve` as a child process, and sends it requests over a Unix socket."""

    def __init__(self, config: Config) -> None:
        self.version = ""
        self.context_length: int | None = None
        self._config = config
        # Other users of a machine can reach its loopback, and vLLM's key guards only some routes. A Unix socket in a
        # private directory guards all of them. Its path must be short.
        self._socket_directory = tempfile.TemporaryDirectory(prefix="lc-vllm-", dir=find_temporary_root())
        self._socket_path = f"{self._socket_directory.name}/socket"
        self._endpoint = EndpointEngine("http://vllm/v1", config, Credentials(), self._socket_path)
        self._server: ChildProcess | None = None

    async def start(self) -> CacheSize | None:
        """Start the server, installing vLLM on first use, and return the size of its KV cache.

        Raise `ReplicaUnavailableError` if it exits, or does not respond within `vllm.start_timeout`.
        """
        self._server = await start_vllm_process(self._config, self._socket_path)
        deadline = time.monotonic() + self._config.vllm.start_timeout
        while await self._endpoint.find_connection_error():
            if self._server.exit_status is not None:
                raise ReplicaUnavailableError(
                    f"vllm serve exited with status {self._server.exit_status}:\n{describe_vllm_failure(self._server)}"
                )
            if time.monotonic() > deadline:
                raise ReplicaUnavailableError(
                    f"vllm serve did not answer within vllm.start_timeout:\n{describe_vllm_failure(self._server)}"
                )
            await asyncio.sleep(0.25)
        cache_size = await self._endpoint.start()
        self.version = self._endpoint.version
        return cache_size

    async def stop(self) -> None:
        """Stop the server, and remove its socket."""
        await self._endpoint.stop()
        if self._server:
            await asyncio.to_thread(self._server.stop)
        self._socket_directory.cleanup()

    async def open_model(self, settings: ModelSettings, hooks: ProbeHooks) -> Model:
        """Return a model that applies `settings`, after probing the server unless `hooks` has a current result."""
        try:
            model = await self._endpoint.open_model(settings, hooks)
        except ReplicaUnavailableError:
            self._check_alive()
            raise
        self.context_length = self._endpoint.context_length

        async def call_server(request: Request) -> Reply:
            try:
                return await model(request)
            except TransientRequestError:
                self._check_alive()
                raise

        return call_server

    def _check_alive(self) -> None:
        if self._server and self._server.exit_status is not None:
            raise ReplicaCrashError(
                f"vllm serve died with status {self._server.exit_status}:\n{describe_vllm_failure(self._server)}"
            ) from None

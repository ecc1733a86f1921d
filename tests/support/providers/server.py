"""Serves an imitation on 127.0.0.1 from a background thread of the test process."""

import asyncio
import ssl
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import orjson
from aiohttp import web

from tests.support.providers.base import ProviderError, ProviderImitation, RequestRecord


@dataclass
class ProviderServer:
    imitation: ProviderImitation
    """Its options can be changed while the server runs."""
    scheme: str
    port: int = 0
    requests: list[RequestRecord] = field(default_factory=list)
    """Every request, in order of arrival."""

    @property
    def url(self) -> str:
        """The base URL, with the path and query that the real provider documents."""
        return self.build_url("127.0.0.1")

    @property
    def model(self) -> str:
        return self.imitation.model

    @property
    def api_key(self) -> str | None:
        return self.imitation.api_key

    def build_url(self, host: str) -> str:
        """Return the base URL with another `host`, for a client that connects through a test proxy."""
        return f"{self.scheme}://{host}:{self.port}{self.imitation.base_path}{self.imitation.url_suffix}"


@contextmanager
def run_background_loop() -> Iterator[Callable]:
    """Run an event loop in a thread, and yield a function that runs a coroutine on it and returns the result."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="provider-imitation", daemon=True)

    def run_coroutine(coroutine: Coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    async def cancel_tasks() -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    thread.start()
    try:
        yield run_coroutine
    finally:
        run_coroutine(cancel_tasks())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def serve_provider(imitation: ProviderImitation, ssl_context: ssl.SSLContext | None = None) -> Iterator[ProviderServer]:
    """Serve `imitation` on a free port, over HTTPS if `ssl_context` is given.

    An unexpected exception in `imitation` is raised again on exit, because a client would retry the HTTP 500.
    """
    server = ProviderServer(imitation, "https" if ssl_context else "http")
    unexpected_errors: list[Exception] = []

    async def handle_request(request: web.Request) -> web.Response:
        record = RequestRecord(request.method, request.path, dict(request.query), request.headers.copy())
        try:
            with suppress(orjson.JSONDecodeError):
                record.body = orjson.loads(await request.read())
        except ConnectionError:  # the client disconnected before it sent the whole body
            return web.Response(status=400)
        server.requests.append(record)
        try:
            response = await imitation.handle_request(record)
        except ProviderError as error:
            response = web.json_response(error.body, status=error.status, headers=error.headers)
        except Exception as error:
            unexpected_errors.append(error)
            response = web.Response(status=500, text=repr(error))
        record.status = response.status
        with suppress(orjson.JSONDecodeError):
            record.response = orjson.loads(response.body or b"")
        return response

    application = web.Application(client_max_size=2**26)
    application.router.add_route("*", "/{path:.*}", handle_request)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.01)
    with run_background_loop() as run_coroutine:
        run_coroutine(runner.setup())
        try:
            run_coroutine(web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context, backlog=1024).start())
            server.port = runner.addresses[0][1]
            yield server
        finally:
            run_coroutine(runner.cleanup())
            if unexpected_errors:
                raise unexpected_errors[0]

"""Runs the viewer's application on a thread of its own, so that it works in any caller's process."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Iterator

from aiohttp import web

from .routes import create_application
from .state import ViewerState

_SHUTDOWN_TIMEOUT_SECONDS = 2


@contextlib.contextmanager
def serve_viewer(state: ViewerState, listener: socket.socket, password: str) -> Iterator[None]:
    """Until exit, serve `state` on the socket `listener` to requests that have `password`."""
    application = create_application(state, password)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=_SHUTDOWN_TIMEOUT_SECONDS)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="viewer", daemon=True)

    async def start_site() -> None:
        await runner.setup()
        await web.SockSite(runner, listener).start()

    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(start_site(), loop).result()
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

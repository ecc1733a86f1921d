"""`longcounsel ui`."""

import contextlib
import os
import signal
import socket
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from longcounsel.logs import get_logger
from longcounsel.paths import get_data_directory

from ....infra.processes.listeners import open_listener

DEFAULT_UI_PORT = 4200
PortOption = Annotated[
    int | None,
    typer.Option(min=1, max=65_535, help="The port of the UI, on loopback. [default: 4200, or else a free port]"),
]
logger = get_logger(__name__)


def open_ui(
    port: PortOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Open the Prefect UI on the history of local runs, live ones included."""
    from ....infra.orchestration.server import get_external_server_url

    if get_external_server_url():
        logger.warning("PREFECT_API_URL is set, so new runs appear on that server and not here.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        open_listener(port, DEFAULT_UI_PORT) as listener,
        serve_ui(listener) as (address, login_instructions),
    ):
        page_url = f"{address}/runs"
        print(f"The history of local runs is at {page_url} (Ctrl-C stops)\n{login_instructions}", flush=True)
        if browser and sys.stdout.isatty():
            typer.launch(page_url)
        while True:
            signal.pause()


@contextlib.contextmanager
def serve_ui(listener: socket.socket, scheduling: bool = False) -> Iterator[tuple[str, str]]:
    """Run a private server on `listener`, and yield the address of its UI and the login instructions.

    With `scheduling`, the server also creates the flow runs of scheduled deployments.
    """
    from ....infra.orchestration.server import start_private_server

    port = listener.getsockname()[1]
    with start_private_server(listener, scheduling) as api_url:
        password = os.environ["PREFECT_API_AUTH_STRING"]
        password_path = get_data_directory("prefect") / f"password-{port}"
        password_path.touch(mode=0o600)
        password_path.write_text(f"{password}\n")
        instructions = f"Log in with the password in {password_path}"
        if sys.stdout.isatty():  # any other output may be a log
            instructions += f", which is {password}"
        try:
            yield api_url.removesuffix("/api"), instructions
        finally:
            with contextlib.suppress(OSError):
                password_path.unlink()

"""`longcounsel view`."""

import contextlib
import signal
import sys
from typing import Annotated

import typer

from ..output import print_text


def open_viewer(
    locations: Annotated[
        list[str],
        typer.Argument(
            metavar="OUT|RELEASE...", help="Editions, finished or not, or releases. Several can be read side by side."
        ),
    ],
    port: Annotated[
        int | None, typer.Option(min=1, max=65_535, help="The port, on loopback. [default: 4300, or else a free port]")
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="DIR", help="Show the audits in this --out of `longcounsel report`.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Read, search and flag every session of an edition in a browser."""
    from ....infra.processes.private_directories import create_temporary_directory
    from ...api.viewing import view

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        view(*locations, port=port, report=report) as viewer,
        create_temporary_directory() as private_directory,
    ):
        password_path = private_directory / "password"
        password_path.write_text(f"{viewer.password}\n")
        print_text(f"The viewer is at {viewer.url}#trajectories (Ctrl-C stops)")
        print_text(f"Log in with the password in {password_path}")
        if sys.stdout.isatty():  # any other output may be a log
            print_text(f"or open {viewer.login_url}")
            if browser:
                # Other users can read a browser's command line, so it gets a private file that redirects.
                redirect_path = private_directory / "login.html"
                redirect_path.write_text(f'<meta http-equiv="refresh" content="0; url={viewer.login_url}">')
                typer.launch(str(redirect_path))
        while True:
            signal.pause()

"""`longcounsel.view` and `longcounsel.read_flags`."""

import contextlib
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from longcounsel.errors import InputError

if TYPE_CHECKING:
    from longcounsel.edition.review.flags import TrajectoryFlag
    from longcounsel.store import Store

DEFAULT_PORT = 4300


@dataclass(frozen=True)
class Viewer:
    """A running viewer. It serves until `close` is called, its `with` block ends, or the process exits."""

    url: str
    """The address of the page, which asks for `password`."""
    password: str = field(repr=False)
    _resources: contextlib.ExitStack = field(repr=False)

    @property
    def login_url(self) -> str:
        """The address that logs in without asking. It contains the password, so keep it out of shared output."""
        return f"{self.url}#password={self.password}"

    def close(self) -> None:
        """Stop the server. Every saved flag is already in the store."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_running_viewers: set[Viewer] = set()
"""Keeps a viewer alive if the caller discards it, since finalizing its resources would stop it."""


def view(*locations: str | Path, port: int | None = None, report: str | Path | None = None) -> Viewer:
    """Serve the report and every session on loopback, from a background thread, and return at once.

    Args:
        *locations: Editions, finished or not, or releases. Several can be read side by side.
        port: The port. The default is 4300, or else a free one.
        report: The output directory of a `report`, whose audits are shown for the releases that they describe.
    """
    from longcounsel.edition.layout import REPORT_DATA_KEY
    from longcounsel.reporting.browsing.catalog import EditionCatalog
    from longcounsel.reporting.page import build_display_names

    from ...infra.processes.listeners import open_listener
    from ...infra.stores import open_store
    from ...infra.viewer.server import serve_viewer
    from ...infra.viewer.state import ViewerState

    if not locations:
        raise InputError("give at least one edition or release")
    report_stores = [open_store(report)] if report else []
    if report_stores and report_stores[0].get(REPORT_DATA_KEY) is None:
        raise InputError(f"{report} has no {REPORT_DATA_KEY}: give the --out of `longcounsel report`")
    stores = list(map(_open_edition_store, locations))
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(open_listener(port, DEFAULT_PORT))
        names = build_display_names(list(map(str, stores)))
        catalogs = [EditionCatalog(name, store, report_stores) for name, store in zip(names, stores, strict=True)]
        state = stack.enter_context(contextlib.closing(ViewerState(catalogs)))
        password = secrets.token_urlsafe(24)
        stack.enter_context(serve_viewer(state, listener, password))
        stack.callback(lambda: _running_viewers.discard(viewer))
        viewer = Viewer(f"http://127.0.0.1:{listener.getsockname()[1]}/", password, stack.pop_all())
    _running_viewers.add(viewer)
    return viewer


def read_flags(out: str | Path) -> "list[TrajectoryFlag]":
    """Return the status and the notes of every trajectory that a reviewer has flagged.

    Args:
        out: An edition, as a directory or `s3://...`.
    """
    from longcounsel.edition.review.flags import FlagLog
    from longcounsel.edition.snapshot import require_last_config

    store = _open_edition_store(out)
    require_last_config(store)
    return FlagLog(store).read_flags()


def _open_edition_store(location: str | Path) -> "Store":
    """Return the store at `location`. For a schedule's root, it is the latest edition, or else the newest begun."""
    from longcounsel.edition.latest import list_scheduled_editions, resolve_latest_edition

    from ...infra.stores import open_store

    store = resolve_latest_edition(open_store(location))
    edition_names = list_scheduled_editions(store)
    return store.get_child(edition_names[-1]) if edition_names else store

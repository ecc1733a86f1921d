"""The viewer's catalogs: refreshes them in the background while a page asks, and renders their report."""

import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger
from longcounsel.reporting.browsing.catalog import EditionCatalog
from longcounsel.reporting.comparison import compare_releases, find_crossings
from longcounsel.reporting.figures import ReportData, collect_figures
from longcounsel.reporting.summary import render_summary

logger = get_logger(__name__)


class ViewerState:
    """What the server shows of `catalogs`. Its methods block, and may be called from any thread."""

    def __init__(self, catalogs: Sequence[EditionCatalog]) -> None:
        self.catalogs = catalogs
        self._server_id = uuid.uuid4().hex
        self._is_closed = False
        self._executor = ThreadPoolExecutor(len(catalogs), thread_name_prefix="viewer-refresh")
        self._refresh_lock = threading.Lock()
        self._errors: dict[str, str | None] = {}
        """The error of each catalog's last refresh, by name. A catalog is absent until its first refresh ends."""
        self._refreshes: dict[str, Future[None]] = {}
        self._summary_lock = threading.Lock()
        self._summary: tuple[int, str] | None = None
        self._start_refreshes()

    def close(self) -> None:
        """Cancel the refreshes, without waiting for them."""
        self._is_closed = True
        self._executor.shutdown(wait=False, cancel_futures=True)

    def get_status(self) -> dict[str, Any]:
        """Return the revision, progress and flags of each catalog, and start to refresh them for the next call."""
        self._start_refreshes()
        return {
            "serverId": self._server_id,
            "summaryRevision": self._get_summary_revision(),
            "releases": list(map(self._describe_catalog, self.catalogs)),
        }

    def get_summary(self) -> str:
        """Return the report's sections for the catalogs that have a release. They are rendered once per revision."""
        with self._summary_lock:
            revision = self._get_summary_revision()
            if self._summary is None or self._summary[0] != revision:
                self._summary = (revision, self._render_summary())
            return self._summary[1]

    def _get_summary_revision(self) -> int:
        return sum(catalog.publication_revision for catalog in self.catalogs)

    def _render_summary(self) -> str:
        releases = []
        figures = []
        for catalog in self.catalogs:
            if audited_release := catalog.ensure_audited():
                releases.append(audited_release)
                figures.append(collect_figures(*audited_release, catalog.store))
        comparison = compare_releases(releases) if len(releases) > 1 else None
        report = ReportData(releases=figures, comparison=comparison)
        return render_summary(report, find_crossings(releases), len(self.catalogs))

    def _describe_catalog(self, catalog: EditionCatalog) -> dict[str, Any]:
        is_loading = catalog.name not in self._errors
        error = self._errors.get(catalog.name)
        try:
            flags = catalog.read_flags() if catalog.edition else None
        except (InputError, RunError) as flag_error:
            flags, error = None, str(flag_error)
        progress_fields = {"state", "sessions_done", "sessions_planned", "updated"}
        return {
            "name": catalog.name,
            "revision": catalog.revision,
            "isLoading": is_loading,
            "error": error,
            "progress": catalog.progress and catalog.progress.model_dump(include=progress_fields),
            "flags": flags,
        }

    def _start_refreshes(self) -> None:
        with self._refresh_lock:
            for catalog in self.catalogs:
                if catalog.name not in self._refreshes or self._refreshes[catalog.name].done():
                    self._refreshes[catalog.name] = self._executor.submit(self._refresh_catalog, catalog)

    def _refresh_catalog(self, catalog: EditionCatalog) -> None:
        try:
            catalog.read_changes(lambda: self._is_closed)
            self._errors[catalog.name] = None
        except Exception as error:  # the page shows it, and the next refresh tries again
            logger.debug("Cannot read %s", catalog.store, exc_info=True)
            self._errors[catalog.name] = str(error)

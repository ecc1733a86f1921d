"""Everything that the viewer shows of one location: its release, its other checkpoints and its flags."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.edition import layout
from longcounsel.edition.accounting.progress import Progress, read_progress
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.review.flags import FlagEvent, FlagLog, TrajectoryFlag
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import InputError
from longcounsel.release.read import find_release, open_release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.reporting.browsing.annotations import AuditAnnotations
from longcounsel.reporting.browsing.checkpoint_tables import CheckpointTables, update_tables
from longcounsel.reporting.browsing.payloads import Payload, build_index, build_trajectory
from longcounsel.reporting.browsing.publication import Publication, find_stored_audit
from longcounsel.reporting.browsing.search import SearchRequest, search_turns
from longcounsel.reporting.comparison import AuditedRelease
from longcounsel.store import Store

# Small files that change whenever the edition, the publication or the checkpoints do.
_EDITION_KEYS = (layout.LAST_CONFIG_KEY, layout.PROBED_BANK_KEY)
_PUBLICATION_KEYS = (
    layout.PUBLISHED_STAMP_KEY,
    f"{layout.REPORT_DIRECTORY}/{layout.CHECKSUMS_KEY}",
    f"{layout.EVALUATION_DIRECTORY}/{layout.CHECKSUMS_KEY}",
)
_CHECKPOINT_KEYS = (layout.PROGRESS_KEY, layout.REGENERATIONS_KEY, *_EDITION_KEYS, *_PUBLICATION_KEYS)


class EditionCatalog:
    """The edition or release in `store`, shown as `name`. `report_stores` may hold a report with its audit.

    One thread may call `read_changes` while others read: it replaces attributes, and never modifies their values.
    """

    def __init__(self, name: str, store: Store, report_stores: Sequence[Store] = ()) -> None:
        self.name = name
        self.store = store
        self.edition: Edition | None = None
        self.publication: Publication | None = None
        self.progress: Progress | None = None
        self.revision = 0
        """Increases whenever the result of `build_index` changes."""
        self.publication_revision = 0
        """Increases whenever the release, its stored audit or its leaderboard may have changed."""
        self._report_stores = [*report_stores, store.get_child(layout.REPORT_DIRECTORY)]
        self._tables = CheckpointTables()
        self._flag_log = FlagLog(store)
        self._file_contents: dict[tuple[str, ...], list[bytes | None]] = {}
        self._reload_if_changed(_EDITION_KEYS, self._load_edition)
        self._reload_if_changed(_PUBLICATION_KEYS, self._load_publication)

    def read_changes(self, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        """Read what has changed in the store. `is_cancelled` is checked between batches of checkpoints."""
        self._reload_if_changed(_EDITION_KEYS, self._load_edition)
        self._reload_if_changed(_PUBLICATION_KEYS, self._load_publication)
        if self.publication:
            _ = self.publication.turns  # so that the first search does not wait for them
        self._reload_if_changed(_CHECKPOINT_KEYS, lambda: self._load_checkpoints(is_cancelled))

    def build_index(self) -> Payload:
        """Return the index of all trajectories. `statuses` has those that are read from checkpoints."""
        publication, tables = self.publication, self._tables
        sessions = tables.sessions
        annotations = AuditAnnotations(reader_unavailable="It reads a sample when the run has generated every session.")
        if publication:
            published_sessions = publication.release.sessions.filter(_is_published(tables))
            sessions = pl.concat([published_sessions, sessions], how="diagonal")
            annotations = publication.annotations
            annotations = replace(
                annotations,
                readings={key: value for key, value in annotations.readings.items() if key[0] not in tables.versions},
                findings={key: value for key, value in annotations.findings.items() if key[0] not in tables.versions},
            )
        manifest = publication.release.manifest if publication else None
        language = self.edition.config.dataset.language if self.edition else manifest.language if manifest else None
        is_real = publication is not None and publication.release.is_real
        return build_index(sessions.sort(SESSION_KEY_COLUMNS), annotations, language, is_real) | {
            "statuses": [(run_id, version.status) for run_id, version in tables.versions.items()],
        }

    def build_trajectory(self, run_id: str) -> Payload:
        """Return the sessions of `run_id`. Raise `InputError` if the catalog does not have it."""
        publication, tables = self.publication, self._tables
        if version := tables.versions.get(run_id):
            sessions, turns = (table.filter(run_id=run_id) for table in (tables.sessions, tables.turns))
            trajectory = build_trajectory(sessions, turns, AuditAnnotations())
            return trajectory | {"regenerationCount": version.regeneration_count}
        if publication and run_id in publication.regeneration_counts:
            sessions = publication.release.sessions.filter(run_id=run_id)
            trajectory = build_trajectory(sessions, publication.read_run_turns(run_id), publication.annotations)
            return trajectory | {"regenerationCount": publication.regeneration_counts[run_id]}
        raise InputError(f"{self.name} has no trajectory {run_id!r}")

    def search_turns(self, request: SearchRequest) -> Payload:
        """Return the turns that match `request`."""
        publication, tables = self.publication, self._tables
        published_turns = [publication.turns.lazy().filter(_is_published(tables))] if publication else []
        return search_turns([*published_turns, tables.turns.lazy()], request)

    def read_flags(self) -> list[TrajectoryFlag]:
        """Return the flags of the edition. A release without its edition has none."""
        return self._flag_log.read_flags() if self.edition else []

    def append_flag_event(self, event: FlagEvent) -> list[TrajectoryFlag]:
        """Store `event`, and return all flags. Raise `InputError` unless an edition's plan has the trajectory."""
        if self.edition is None:
            raise InputError(f"{self.name} is a release, which must not change: view its edition's OUT to flag")
        known_run_ids = {entry.run_id for entry in (*self.edition.plan, *self.read_flags())}
        if event.run_id not in known_run_ids:
            raise InputError(f"the plan of {self.name} has no trajectory {event.run_id!r}")
        self._flag_log.append_event(event)
        return self.read_flags()

    def ensure_audited(self) -> AuditedRelease | None:
        """Return the release with its audit, or None if there is no release.

        If no audit is stored, run those that need no model. Their result is not stored.
        """
        if (publication := self.publication) is None:
            return None
        if (audit := publication.audit) is None:
            settings = self.edition.config.audit if self.edition else AuditSettings()
            audit = audit_release(publication.release, settings, edition=self.edition)
            publication.set_audit(audit)
            self.revision += 1
        return self.name, publication.release, audit

    def _reload_if_changed(self, keys: tuple[str, ...], reload: Callable[[], None]) -> None:
        contents = list(map(self.store.get, keys))
        if contents != self._file_contents.get(keys):
            reload()
            self._file_contents[keys] = contents

    def _load_edition(self) -> None:
        self.edition = open_edition(self.store) if self.store.get(layout.SNAPSHOT_KEY) else None

    def _load_publication(self) -> None:
        try:
            release_store = find_release(self.store)
        except InputError:
            if self.edition is None:
                raise
            return
        release = open_release(release_store)
        if self.publication and self.publication.release.manifest == release.manifest:
            release = self.publication.release  # its turns may have been read
        self.publication = Publication(release, find_stored_audit(release.content_id, self._report_stores, self.store))
        self.publication_revision += 1
        self.revision += 1

    def _load_checkpoints(self, is_cancelled: Callable[[], bool]) -> None:
        if self.edition is None:
            return
        self.progress = read_progress(self.store)
        published_counts = self.publication.regeneration_counts if self.publication else {}
        for tables in update_tables(self._tables, self.edition, published_counts):
            self._tables = tables
            self.revision += 1
            if is_cancelled():
                return


def _is_published(tables: CheckpointTables) -> pl.Expr:
    """Return the predicate for the rows of a release that no newer version in `tables` supersedes."""
    return ~pl.col("run_id").is_in(list(tables.versions)) if tables.versions else pl.lit(True)

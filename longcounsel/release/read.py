"""Reads a release, ours or the authors', into polars frames."""

import contextlib
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic import TypeAdapter, ValidationError

from longcounsel.edition.latest import resolve_latest_edition
from longcounsel.edition.layout import RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY, SWITCH_MARKER_KEY
from longcounsel.errors import InputError, QualityWarning, RunError
from longcounsel.hashing import compute_checksum, compute_digest
from longcounsel.parsing.validation import format_validation_error
from longcounsel.parsing.versioned import parse_versioned
from longcounsel.phq8 import ITEMS, Item, classify_trajectory
from longcounsel.release import format as release_format
from longcounsel.release.tables import (
    SESSION_KEY_COLUMNS,
    SessionRow,
    build_imported_label_rows,
    build_label_row,
    build_session_table,
    list_attribute_columns,
    list_attribute_names,
    select_label_columns,
)
from longcounsel.store import DirectoryStore, Store, map_concurrently

ParsedT = TypeVar("ParsedT")

_get_type_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Release:
    """Frames are sorted by run and session. Transcripts are read when `turns` is first used."""

    location: str
    content_id: str
    manifest: release_format.Manifest | None
    """None for the authors' releases, and for an edition that is not yet published."""
    sessions: pl.DataFrame
    """One row per session, with every column of `tables.SESSION_SCHEMA` except `turns`, and the attributes."""
    _read_turns: Callable[[Sequence[str] | None], pl.DataFrame]
    """Reads the turns of the specified run ids, or of all runs for None."""

    @property
    def is_real(self) -> bool:
        """True for an imported release, which holds real people's data.

        Its one label is in both the `state_` and the `self_report_` columns, and its item scores may be null.
        """
        return self.manifest is not None and self.manifest.imported is not None

    @property
    def attribute_names(self) -> list[str]:
        """The sorted names of the clients' attributes. `sessions` and `runs` have a column `attribute_<name>` each."""
        return list_attribute_names(self.sessions.columns)

    @cached_property
    def runs(self) -> pl.DataFrame:
        """One row per trajectory, with its attributes."""
        columns = ("run_id", "profile_id", "case_id", "trend_name", "split", "trajectory_type")
        attribute_columns = list_attribute_columns(self.sessions.columns)
        return self.sessions.select(*columns, *attribute_columns).unique("run_id", maintain_order=True)

    @cached_property
    def turns(self) -> pl.DataFrame:
        """One row per turn, in spoken order: `run_id`, `session_id`, `turn_id`, `speaker`, `text`."""
        return self.turns_of(None)

    def turns_of(self, run_ids: Sequence[str] | None) -> pl.DataFrame:
        """Return the rows of `turns` for `run_ids`, or for all runs if it is None, without retaining the others."""
        return self._read_turns(run_ids).sort(SESSION_KEY_COLUMNS).explode("turns").unnest("turns")

    @classmethod
    def from_table(cls, table: pl.DataFrame, location: str = "", content_id: str = "") -> "Release":
        """Return an in-memory release with no manifest, from `table`, a result of `tables.build_session_table`.

        `location` names the release in messages, and `content_id` identifies its content.
        """
        return cls(
            location,
            content_id,
            None,
            select_label_columns(table.lazy()).collect().sort(SESSION_KEY_COLUMNS),
            lambda run_ids: _select_run_turns(table.lazy(), run_ids),
        )


def load_release(source: str | Path | Store) -> Release:
    """Open the release at `source`, which may also be the `OUT` that contains it.

    Raise `InputError` if the release is incomplete or modified. Emit a `QualityWarning` if it failed its quality gates.
    """
    release = open_release(source)
    if release.manifest and (failure := release.manifest.describe_failure()):
        warnings.warn(f"{release.location}: {failure}", QualityWarning, stacklevel=2)
    return release


def open_release(source: str | Path | Store) -> Release:
    """Open the release at `source` like `load_release`, but without a `QualityWarning`."""
    store = find_release(source)
    manifest = read_manifest(store)
    if manifest is None:
        return _load_run_directories(store)

    def scan_parquet_files() -> pl.LazyFrame:
        return pl.concat(
            pl.scan_parquet(read_verified_file(store, manifest, name)) for name in release_format.PARQUET_FILES.values()
        )

    sessions = select_label_columns(scan_parquet_files()).collect().sort(SESSION_KEY_COLUMNS)
    return Release(
        str(store),
        manifest.content_id,
        manifest,
        sessions,
        lambda run_ids: _select_run_turns(scan_parquet_files(), run_ids),
    )


def _select_run_turns(table: pl.LazyFrame, run_ids: Sequence[str] | None) -> pl.DataFrame:
    return (
        table.filter(run_ids is None or pl.col("run_id").is_in(run_ids)).select(*SESSION_KEY_COLUMNS, "turns").collect()
    )


def find_release(source: str | Path | Store) -> Store:
    """Return the store of the release at `source`: a release, an `OUT` or a schedule's root.

    During a switch, the result is the staged release. Raise `InputError` if there is no release.
    """
    if isinstance(source, str) and source.startswith("s3://"):
        raise InputError(f"pass longcounsel.infra.stores.open_store({source!r}) to read from S3")
    store = DirectoryStore(source) if isinstance(source, str | Path) else source
    output_store = store.get_parent() if str(store).endswith(f"/{RELEASE_DIRECTORY}") else store
    with contextlib.suppress(RunError):  # A reader may have access to the release directory only.
        if output_store.get(SWITCH_MARKER_KEY) is not None:
            return output_store.get_child(STAGED_RELEASE_DIRECTORY)
    for candidate in (store, store.get_child(RELEASE_DIRECTORY)):
        if any(candidate.get(name) is not None for name in (release_format.SPLIT_FILE, release_format.MANIFEST_FILE)):
            return candidate
    if (edition_store := resolve_latest_edition(store)) is not store:
        return find_release(edition_store)
    raise InputError(
        f"{store} holds no release ({release_format.SPLIT_FILE} is missing): check the path, or finish the run"
    )


def read_manifest(store: Store) -> release_format.Manifest | None:
    """Return the manifest of the release in `store`, or None if longcounsel did not generate the release.

    Raise `InputError` if a longcounsel release has a missing or damaged manifest.
    """
    data = store.get(release_format.MANIFEST_FILE)
    if data is not None and b'"content_id"' in data:
        return parse_versioned(
            data, release_format.Manifest, f"{store}/{release_format.MANIFEST_FILE}", "copy the release again"
        )
    if data is not None and b'"schema_version"' in data and store.get(release_format.SPLIT_FILE) is None:
        raise _build_archive_error(store)
    if (
        read_json_file(store, release_format.SplitFile, release_format.SPLIT_FILE).generator
        == release_format.GENERATOR_NAME
    ):
        raise InputError(
            f"{store} is half written ({release_format.MANIFEST_FILE} is missing or damaged): run again to finish it"
        )
    return None


def _build_archive_error(store: Store) -> InputError:
    return InputError(f"{store} is still archived: extract it with `longcounsel import {store} --out RELEASE`")


def read_verified_file(store: Store, manifest: release_format.Manifest, name: str) -> bytes:
    """Return the file `name` in `store`. Raise `InputError` if it is missing or fails its checksum in `manifest`."""
    data = store.get(name)
    if data is None or compute_checksum(data) != manifest.checksums.get(name):
        problem = "is missing" if data is None else "does not match its checksum"
        raise InputError(f"{store}/{name} {problem}: copy the release again, or run again to rewrite it")
    return data


def parse_json(schema: type[ParsedT], data: bytes, location: str) -> ParsedT:
    """Parse the JSON `data` as `schema`. Raise an `InputError` that names `location` if it is invalid."""
    try:
        return _get_type_adapter(schema).validate_json(data)
    except ValidationError as error:
        raise InputError(f"{location}: {format_validation_error(error, schema)}") from None


def read_json_file(store: Store, schema: type[ParsedT], name: str) -> ParsedT:
    """Parse the JSON file `name` in `store` as `schema`. Raise `InputError` if it is missing or invalid."""
    return parse_json(schema, _read_required_file(store, name), f"{store}/{name}")


def _read_required_file(store: Store, name: str) -> bytes:
    data = store.get(name)
    if data is None:
        raise InputError(f"{store}/{name} is missing: copy the release again")
    return data


def read_label_rows(directory: Store, run: release_format.RunEntry) -> list[SessionRow]:
    """Return the session table rows of `run`, without turns, from the JSON files in `directory`."""
    ground_truth = read_json_file(directory, release_format.GroundTruth, release_format.GROUND_TRUTH_FILE)
    if ground_truth.attributes and ground_truth.attributes != run.attributes:
        raise InputError(
            f"{directory}/{release_format.GROUND_TRUTH_FILE} and {release_format.SPLIT_FILE} hold different "
            "attributes: copy the release again"
        )
    state_sessions = sorted(ground_truth.sessions, key=lambda session: session.session_id)
    reports_by_session = {
        session.session_id: session.self_report_score
        for session in read_json_file(directory, release_format.SelfReports, release_format.SELF_REPORT_FILE).sessions
    }
    if not state_sessions or sorted(reports_by_session) != [session.session_id for session in state_sessions]:
        raise InputError(f"{directory}: the states and self-reports cover different sessions: copy the release again")
    trajectory_type = classify_trajectory(
        [sum(session.ground_truth_score.symptom_scores.values()) for session in state_sessions]
    )
    rows = []
    for session in state_sessions:
        report = reports_by_session[session.session_id]
        state = _list_item_scores(session.ground_truth_score.symptom_scores)
        self_report = _list_item_scores(report.symptom_scores)
        expected_scores = _list_item_scores(report.expected_symptom_scores) if report.expected_symptom_scores else None
        rows.append(
            build_label_row(
                run, session.session_id, trajectory_type, state, self_report, expected_scores, session.visit
            )
        )
    return rows


def read_imported_label_rows(directory: Store, run: release_format.RunEntry) -> list[SessionRow]:
    """Return the rows that `read_label_rows` would, for the imported `run` in `directory`."""
    labels = read_json_file(directory, release_format.ImportedLabels, release_format.GROUND_TRUTH_FILE)
    return build_imported_label_rows(run, labels)


def _list_item_scores(scores: Mapping[Item, release_format.ScoreT]) -> list[release_format.ScoreT]:
    return [scores[item] for item in ITEMS]


def read_turn_rows(directory: Store, run_id: str) -> list[SessionRow]:
    """Return the session table rows of `run_id`, with only keys and turns, from the transcript in `directory`."""
    turns_by_session = defaultdict(list)
    for line_number, data in enumerate(_read_required_file(directory, release_format.TRANSCRIPT_FILE).splitlines(), 1):
        if data.strip():
            line = parse_json(
                release_format.TranscriptLine, data, f"{directory}/{release_format.TRANSCRIPT_FILE}, line {line_number}"
            )
            turns_by_session[line["session_id"]].append(
                line
            )  # `build_session_table` ignores keys outside `TURN_SCHEMA`.
    return [
        {"run_id": run_id, "session_id": session_id, "turns": session_turns}
        for session_id, session_turns in turns_by_session.items()
    ]


def _load_run_directories(store: Store) -> Release:
    """Read a release in the authors' layout, in which a run's directory may be inside a group's directory."""
    runs = read_json_file(store, release_format.SplitFile, release_format.SPLIT_FILE).runs
    if len({run.run_id for run in runs}) < len(runs):
        raise InputError(f"{store}/{release_format.SPLIT_FILE} lists a run twice: keep one entry for each run_id")
    suffix = f"/{release_format.GROUND_TRUTH_FILE}"
    keys = store.list()
    directories = [key.removesuffix(suffix) for key in keys if key.endswith(suffix)]
    if not directories and any(key.endswith(release_format.AUTHORS_ARCHIVE_SUFFIX) for key in keys):
        raise _build_archive_error(store)
    directories_by_run_id = {directory.rpartition("/")[2]: directory for directory in directories}

    @cache
    def get_run_directory(run_id: str) -> Store:
        return store.get_child(directories_by_run_id.get(run_id, run_id))

    def read_turns(run_ids: Sequence[str] | None) -> pl.DataFrame:
        selected_run_ids = [run.run_id for run in runs if run_ids is None or run.run_id in run_ids]
        turn_rows = map_concurrently(
            store, lambda run_id: read_turn_rows(get_run_directory(run_id), run_id), selected_run_ids
        )
        return build_session_table(chain.from_iterable(turn_rows)).select(*SESSION_KEY_COLUMNS, "turns")

    label_rows = map_concurrently(store, lambda run: read_label_rows(get_run_directory(run.run_id), run), runs)
    sessions = build_session_table(chain.from_iterable(label_rows)).drop("turns").sort(SESSION_KEY_COLUMNS)
    # Without a skipped visit, the column is not hashed, so that content ids from earlier versions remain valid.
    hashed_sessions = sessions.drop("visit") if sessions["visit"].equals(sessions["session_id"]) else sessions
    return Release(str(store), compute_digest(hashed_sessions.rows())[:16], None, sessions, read_turns)

"""Checks that a release is complete, unmodified and consistent."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import orjson
import polars as pl

from longcounsel.errors import InputError
from longcounsel.phq8 import get_severity_band
from longcounsel.release import format as release_format
from longcounsel.release.read import (
    Release,
    find_release,
    open_release,
    read_imported_label_rows,
    read_json_file,
    read_label_rows,
    read_manifest,
    read_verified_file,
)
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.store import Store, map_concurrently


def verify_release(source: str | Path | Store) -> list[str]:
    """Return a description of each problem in the release at `source`. The list is empty if the release is valid."""
    return open_and_verify_release(source)[1]


def open_and_verify_release(source: str | Path | Store) -> tuple[Release | None, list[str]]:
    """Return the release at `source`, or None if it cannot be opened, and a description of each problem in it."""
    store = find_release(source)
    try:
        manifest = read_manifest(store)
        if manifest and (problems := find_changed_files(store, manifest)):
            return None, problems
        release = open_release(store)
        problems = list(_find_structure_problems(release))
        if manifest:
            problems += [
                *_find_consistency_problems(store, release, manifest),
                *_compare_run_files(store, release, manifest),
            ]
        return release, problems
    except InputError as error:
        return None, [str(error)]


def find_changed_files(store: Store, manifest: release_format.Manifest) -> list[str]:
    """Describe each file of `manifest` that is missing or modified in `store`, and each run file that it omits.

    The card only has to exist, since its publisher may edit it.
    """

    def check_file(name: str) -> str | None:
        try:
            if name != release_format.CARD_FILE or not store.get(name):
                read_verified_file(store, manifest, name)
        except InputError as error:
            return str(error)

    unlisted_keys = [key for key in store.list() if release_format.is_run_file(key) and key not in manifest.checksums]
    return [
        *filter(None, map_concurrently(store, check_file, manifest.checksums)),
        *(f"{key} is not in the manifest" for key in unlisted_keys),
    ]


def _compare_run_files(store: Store, release: Release, manifest: release_format.Manifest) -> Iterator[str]:
    """Yield a problem for each run whose turns or labels differ between its JSON files and the Parquet files.

    In the Hub's copy of a large release, `manifest` lists the run directories inside groups, or lists none.
    """
    suffix = f"/{release_format.GROUND_TRUTH_FILE}"
    directories = [key.removesuffix(suffix) for key in manifest.checksums if key.endswith(suffix)]
    if not directories:
        return iter(())
    directories_by_run_id = {directory.rpartition("/")[2]: directory for directory in directories}
    turns_by_run = release.turns.partition_by("run_id", as_dict=True, include_key=False)
    sessions_by_run = release.sessions.partition_by("run_id", as_dict=True)
    read_rows = read_imported_label_rows if release.is_real else read_label_rows
    empty_row = dict.fromkeys(release.sessions.columns)

    def compare_run(run: release_format.RunEntry) -> str | None:
        directory = store.get_child(directories_by_run_id.get(run.run_id, run.run_id))
        partition_key = (run.run_id,)
        if partition_key not in turns_by_run or not _is_same_transcript(
            directory.get(release_format.TRANSCRIPT_FILE) or b"", turns_by_run[partition_key]
        ):
            return f"{run.run_id}/{release_format.TRANSCRIPT_FILE} and the Parquet files hold different turns"
        label_rows = [empty_row | row for row in read_rows(directory, run)]
        if partition_key not in sessions_by_run or label_rows != sessions_by_run[partition_key].to_dicts():
            return f"the JSON files of {run.run_id} and the Parquet files hold different labels"

    return filter(
        None,
        map_concurrently(
            store, compare_run, read_json_file(store, release_format.SplitFile, release_format.SPLIT_FILE).runs
        ),
    )


def _is_same_transcript(transcript: bytes, turns: pl.DataFrame) -> bool:
    try:
        return list(map(itemgetter(*turns.columns), map(orjson.loads, transcript.splitlines()))) == turns.rows()
    except (ValueError, KeyError, TypeError):
        return False


def _find_structure_problems(release: Release) -> Iterator[str]:
    speaker = pl.col("speaker")
    speaker_problem, has_speakers = (
        ("lacks the client's turns", (speaker == "Client").any())
        if release.is_real
        else ("lacks the turns of one or both speakers", speaker.n_unique() == 2)
    )
    speakers = release.turns.group_by(SESSION_KEY_COLUMNS).agg(has_speakers=has_speakers)
    sessions = release.sessions.join(speakers, on=SESSION_KEY_COLUMNS, how="full", coalesce=True)
    conditions_by_problem = {
        speaker_problem: ~pl.col("has_speakers").fill_null(False),
        "has turns but no labels": pl.col("state_total").is_null(),
        "follows a missing session": pl.col("session_id") > pl.len().over("run_id"),
        "has a visit number that does not increase": pl.col("visit").diff().over("run_id", order_by="session_id") < 1,
    }
    for problem, condition in conditions_by_problem.items():
        yield from (
            f"{run_id}, session {session_id} {problem}"
            for run_id, session_id in sessions.filter(condition)[SESSION_KEY_COLUMNS].rows()
        )


def _find_consistency_problems(store: Store, release: Release, manifest: release_format.Manifest) -> Iterator[str]:
    listed_runs = Counter(
        (run.run_id, run.split)
        for run in read_json_file(store, release_format.SplitFile, release_format.SPLIT_FILE).runs
    )
    if listed_runs != Counter(release.runs["run_id", "split"].rows()):
        yield f"{release_format.SPLIT_FILE} and the Parquet files list different runs"
    if (len(release.runs), len(release.sessions)) != (manifest.counts["trajectories"], manifest.counts["sessions"]):
        yield "the manifest's counts differ from the Parquet files'"
    if any(
        get_severity_band(total) != band
        for total, band in release.sessions["state_total", "severity_band"].unique().rows()
    ):
        yield "a severity band does not match its total"
    if manifest.recipe.get("split.by") == "case":
        crossing_cases = release.runs.group_by("case_id").agg(pl.col("split").n_unique()).filter(pl.col("split") > 1)
        yield from (f"case {case_id} is in more than one split" for case_id in crossing_cases["case_id"])

"""Writes a release to a staging directory, and replaces the old release only after the new one is verified."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson
import polars as pl
from pydantic import BaseModel, TypeAdapter, ValidationError

from longcounsel.edition.layout import RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.errors import RunError
from longcounsel.hashing import compute_checksum
from longcounsel.parsing.validation import format_validation_error
from longcounsel.release import format as release_format
from longcounsel.release.card_edits import merge_card
from longcounsel.release.originals import prune_originals, read_original_card, save_originals
from longcounsel.release.read import Release
from longcounsel.release.switch import discard_staged_release, finish_switch, switch_release
from longcounsel.release.verify import open_and_verify_release
from longcounsel.store import Store, map_concurrently

MetadataBuilder = Callable[[release_format.Manifest], Mapping[str, bytes]]
"""Returns further files by name, given a manifest with the checksums of all other files."""


def write_release(
    output_store: Store,
    table: pl.DataFrame,
    records: Iterable[TrajectoryRecord],
    manifest: release_format.Manifest,
    card: str,
    check_lock: Callable[[], None] = lambda: None,
    build_metadata_files: MetadataBuilder = lambda _: {},
) -> release_format.Manifest:
    """Publish `records`, whose session table is `table`, in `output_store`. Return `manifest` with its checksums.

    A user's edits of the previous dataset card are merged into `card`. `check_lock` is called before the switch, and
    raises if the lock was lost. The files from `build_metadata_files` are added to the release and its checksums.
    """
    finish_switch(output_store)
    staged_store = output_store.get_child(STAGED_RELEASE_DIRECTORY)
    try:
        run_files = chain.from_iterable(map(_build_run_files, records))
        manifest = stage_release(staged_store, table, run_files, manifest, card, build_metadata_files)
        current_card = output_store.get_child(RELEASE_DIRECTORY).get(release_format.CARD_FILE)
        original_card = read_original_card(output_store)
        if current_card and original_card and current_card != original_card:
            staged_store.put(release_format.CARD_FILE, merge_card(original_card, current_card, card.encode()))
        originals = (card.encode(), _dump_manifest(manifest))
        save_originals(output_store, originals)
    except Exception:
        discard_staged_release(output_store)  # If the disk is full, this frees space to record the failure.
        raise
    check_lock()
    switch_release(output_store, {*manifest.checksums, release_format.MANIFEST_FILE})
    prune_originals(output_store, originals)
    return manifest


def _build_verification_error(problem: str) -> RunError:
    return RunError(f"the new release failed verification, so it is not published: {problem}\nRun again")


def stage_release(
    staged_store: Store,
    table: pl.DataFrame,
    run_files: Iterable[tuple[str, bytes]],
    manifest: release_format.Manifest,
    card: str,
    build_metadata_files: MetadataBuilder = lambda _: {},
) -> release_format.Manifest:
    """Write and verify a release in the empty `staged_store`, and return `manifest` with its checksums.

    `run_files` has the key and content of each run's files. The other parameters are those of `write_release`.
    """

    def write_file(file: tuple[str, bytes]) -> tuple[str, str]:
        staged_store.put(*file)
        return file[0], compute_checksum(file[1])

    runs = [release_format.RunEntry.model_validate(row) for row in Release.from_table(table).runs.to_dicts()]
    # The split file is written first: its `generator` tells readers that the release must have a manifest.
    split_file = release_format.SplitFile(generator=release_format.GENERATOR_NAME, runs=runs)
    checksums = dict([write_file((release_format.SPLIT_FILE, _dump_model(split_file)))])
    schemas = release_format.FILE_SCHEMAS
    if manifest.imported:
        schemas = release_format.IMPORTED_FILE_SCHEMAS
        table = table.with_columns(pl.lit(True).alias(release_format.REAL_DATA_FIELD))
    schema_files = {
        f"{name}.schema.json": _dump_json(TypeAdapter(schema).json_schema()) for name, schema in schemas.items()
    }
    files = chain(schema_files.items(), [(release_format.CARD_FILE, card.encode())], run_files)
    checksums.update(map_concurrently(staged_store, write_file, files))
    for split, name in release_format.PARQUET_FILES.items():
        parquet_buffer = io.BytesIO()
        table.filter(split=split).write_parquet(parquet_buffer, row_group_size=2000)
        checksums.update([write_file((name, parquet_buffer.getvalue()))])
    metadata_files = build_metadata_files(manifest.model_copy(update={"checksums": checksums}))
    checksums.update(map(write_file, metadata_files.items()))
    manifest = manifest.model_copy(update={"checksums": checksums})
    staged_store.put(release_format.MANIFEST_FILE, _dump_manifest(manifest))
    if problems := open_and_verify_release(staged_store)[1]:
        raise _build_verification_error(problems[0])
    return manifest


def _dump_manifest(manifest: release_format.Manifest) -> bytes:
    return manifest.model_dump_json(indent=1).encode()


def _build_run_files(record: TrajectoryRecord) -> Iterable[tuple[str, bytes]]:
    run_id = record.trajectory.run_id
    try:
        ground_truth = release_format.GroundTruth.from_trajectory(record.trajectory)
        self_reports = release_format.SelfReports.from_sessions(run_id, record.sessions)
    except ValidationError as error:
        raise _build_verification_error(
            f"the labels of {run_id}: {format_validation_error(error, release_format.SelfReports)}"
        ) from None
    return dump_run_files(
        run_id,
        {session.number: release_format.build_transcript_turns(session) for session in record.sessions},
        {release_format.GROUND_TRUTH_FILE: ground_truth, release_format.SELF_REPORT_FILE: self_reports},
    )


def dump_run_files(
    run_id: str,
    turns_by_session: Mapping[int, Sequence[release_format.TranscriptTurn]],
    label_files: Mapping[str, BaseModel],
) -> list[tuple[str, bytes]]:
    """Return the key and content of each file of `run_id`: a transcript of `turns_by_session`, and `label_files`."""
    transcript = b"".join(
        orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
        for session_id, turns in turns_by_session.items()
        for line in release_format.build_transcript_lines(run_id, session_id, turns)
    )
    contents = {release_format.TRANSCRIPT_FILE: transcript} | {
        name: _dump_model(model) for name, model in label_files.items()
    }
    return [(f"{run_id}/{name}", content) for name, content in contents.items()]


def _dump_model(model: BaseModel) -> bytes:
    return _dump_json(model.model_dump(exclude_none=True))


def _dump_json(value: Mapping[str, Any]) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

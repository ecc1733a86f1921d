"""Writes real interviews as a release that only its owner can read."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl

from longcounsel.config.languages import DEFAULT_LANGUAGE
from longcounsel.edition.split import SPLITS
from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum, compute_digest
from longcounsel.importing.records import InterviewCorpus, Participant, SpokenTurn
from longcounsel.parsing.urls import check_not_url
from longcounsel.phq8 import ITEMS, get_severity_band
from longcounsel.release import format as release_format
from longcounsel.release.real_data import REAL_DATA_NOTICE
from longcounsel.release.tables import build_imported_label_rows, build_session_table
from longcounsel.release.write import dump_run_files, stage_release
from longcounsel.store import DirectoryStore

SPLIT_SEED = 0
LICENCE = "Not for redistribution: the terms under which the source data is held apply"


def resolve_output_directory(location: str | Path) -> Path:
    """Return the absolute path of `location`. Raise `InputError` unless it is new or empty, and outside any release."""
    check_not_url(str(location), "--out")
    path = Path(location).expanduser().resolve()
    with _convert_write_errors(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"--out {location} exists, and is never overwritten: give a new directory, or delete it")
        if release := next((parent for parent in path.parents if (parent / release_format.SPLIT_FILE).exists()), None):
            raise InputError(f"--out {location} is inside the release {release}: give a path outside it")
    return path


@contextlib.contextmanager
def _convert_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): give another --out") from None


@contextlib.contextmanager
def stage_directory(output_directory: Path) -> Iterator[DirectoryStore]:
    """Yield a store inside a private temporary directory, and rename it to `output_directory` on success."""
    with _convert_write_errors(output_directory):
        output_directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".import-", dir=output_directory.parent) as directory:
            store = DirectoryStore(Path(directory, "staged"))
            yield store
            store.root.rename(output_directory)


def write_interviews(
    corpus: InterviewCorpus, output_directory: Path, language: str = DEFAULT_LANGUAGE
) -> release_format.Manifest:
    """Write `corpus`, whose dialogue has the language tag `language`, as a release in the new `output_directory`."""
    rows = []
    run_files = []
    for participant in corpus.participants:
        run = release_format.RunEntry(
            run_id=participant.run_id,
            profile_id=participant.case_id,
            case_id=participant.case_id,
            trend_name=corpus.name,
            split=participant.split,
            attributes=participant.attributes or None,
        )
        labels = _build_labels(participant)
        turns = {number: _number_turns(interview.turns) for number, interview in enumerate(participant.interviews, 1)}
        rows += [row | {"turns": turns[row["session_id"]]} for row in build_imported_label_rows(run, labels)]
        run_files += dump_run_files(run.run_id, turns, {release_format.GROUND_TRUTH_FILE: labels})
    table = build_session_table(rows)
    manifest = _build_manifest(corpus, table, {key: compute_checksum(data) for key, data in run_files}, language)
    with stage_directory(output_directory) as store:
        manifest = stage_release(store, table, run_files, manifest, _build_card(manifest))
        # A recursive copy derives its modes from those of the files, even if its target directory is public.
        for path in (store.root, *store.root.rglob("*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
    return manifest


def _build_labels(participant: Participant) -> release_format.ImportedLabels:
    return release_format.ImportedLabels(
        sessions=[
            release_format.ImportedSession(
                session_id=session_id,
                visit=interview.visit,
                ground_truth_score=release_format.ImportedScore(
                    symptom_scores=interview.items,
                    overall_score=interview.total,
                    severity_band=get_severity_band(interview.total),
                ),
            )
            for session_id, interview in enumerate(participant.interviews, 1)
        ]
    )


def _number_turns(turns: Sequence[SpokenTurn]) -> list[release_format.TranscriptTurn]:
    """Return `turns` with ids. A client's turn shares its id with a counselor's turn that directly precedes it."""
    numbered_turns: list[release_format.TranscriptTurn] = []
    turn_id = 0
    previous_speaker = None
    for speaker, text in turns:
        turn_id += (previous_speaker, speaker) != ("Counselor", "Client")
        numbered_turns.append({"turn_id": turn_id, "speaker": speaker, "text": text})
        previous_speaker = speaker
    return numbered_turns


def _build_manifest(
    corpus: InterviewCorpus, table: pl.DataFrame, run_checksums: dict[str, str], language: str
) -> release_format.Manifest:
    splits = [participant.split for participant in corpus.participants]
    speakers = table["turns"].explode().struct.field("speaker")
    return release_format.Manifest(
        format=release_format.IMPORTED_RELEASE_FORMAT,
        content_id=compute_digest([run_checksums, table.drop("turns").rows()])[:16],
        recipe={
            "dataset.interval_days": None,
            "dataset.language": language,
            "split.by": "case",
            "split.seed": SPLIT_SEED,
        },
        sources=corpus.sources,
        licence=LICENCE,
        versions={"longcounsel": version("longcounsel")},
        gpus=[],
        counts={
            "trajectories": len(splits),
            "sessions": len(table),
            "sessions_with_all_items": len(table.drop_nulls([f"state_{item}" for item in ITEMS])),
            "turns": len(speakers),
            **{split: splits.count(split) for split in SPLITS},
        },
        dropped={},
        quality={},
        checksums={},
        imported=release_format.ImportDetails(
            corpus=corpus.name, is_client_only="Counselor" not in speakers, notes=corpus.notes
        ),
    )


def describe_import(manifest: release_format.Manifest) -> list[str]:
    """Return sentences on the size, labels and speakers of the imported release with `manifest`, then its notes."""
    assert manifest.imported
    counts = manifest.counts
    split_counts = ", ".join(f"{split} {counts[split]:,}" for split in SPLITS)
    return [
        f"People: {counts['trajectories']:,} ({split_counts}). Sessions: {counts['sessions']:,}. "
        f"Turns: {counts['turns']:,}, "
        + ("the client's only." if manifest.imported.is_client_only else "of both speakers."),
        f"Every session has a PHQ-8 total. Sessions with all eight items: {counts['sessions_with_all_items']:,}.",
        *manifest.imported.notes,
    ]


def _build_card(manifest: release_format.Manifest) -> str:
    assert manifest.imported
    facts = "".join(f"- {sentence}\n" for sentence in describe_import(manifest))
    return (
        f"# Real interviews ({manifest.imported.corpus})\n\n**{REAL_DATA_NOTICE}**\n\n"
        f"`longcounsel import` wrote this release. Its content id is `{manifest.content_id}`.\n\n{facts}\n"
        "The only label is each person's own PHQ-8, which is in both the `state_` and the `self_report_` columns. "
        f"An unknown item is null.\n\n{manifest.licence}.\n"
    )

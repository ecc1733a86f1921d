"""Reads counseling corpora: AnnoMI's CSV, text files of labelled lines as in RealCBT, and CACTUS's JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from longcounsel.errors import InputError
from longcounsel.parsing.files import decode_utf8, normalize_keys, read_bytes, read_document
from longcounsel.parsing.tabular import parse_nonnegative_integer, read_table
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.table_files import find_source_files
from longcounsel.sources.types import Speaker

CORPUS_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
CORPUS_COLUMNS = ("dialogue_id", "speaker", "text", "behaviour", "quality")
_ANNOMI_COLUMNS = ("transcript_id", "interlocutor", "utterance_text")
SPEAKERS_BY_LABEL: dict[str, Speaker] = {
    "counselor": "Counselor",
    "counsellor": "Counselor",
    "therapist": "Counselor",
    "client": "Client",
    "patient": "Client",
}
_SPEAKER_LABEL_PATTERN = re.compile(
    rf"^[^\S\n]*({'|'.join(SPEAKERS_BY_LABEL)})[^\S\n]*[:：]", re.IGNORECASE | re.MULTILINE
)
_BEHAVIOURS_BY_LABEL = {
    "question": "question",
    "reflection": "reflection",
    "therapist_input": "input",
    "other": "other",
}
_CorpusRow = tuple[str, Speaker, str, str | None, str | None]
"""The values of `CORPUS_COLUMNS` for one turn."""


def find_corpus_files(path: str, load_report: SourceLoadReport) -> list[Path]:
    """Return the corpus files at `path`, and record the other files there as omitted in `load_report`."""
    return find_source_files(path, CORPUS_SUFFIXES, [_ANNOMI_COLUMNS], load_report)


def read_corpus(paths: Sequence[str], load_report: SourceLoadReport | None = None) -> pl.DataFrame:
    """Return one row for each turn in the corpora at `paths`, in spoken order.

    `behaviour` and `quality` are AnnoMI's labels, and null for other corpora. Omissions are recorded in `load_report`.
    """
    load_report = load_report or SourceLoadReport("corpus")
    turns: list[_CorpusRow] = []
    stem_counts: Counter[str] = Counter()
    for path in paths:
        previous_turn_count = len(turns)
        empty_files = []
        for file in find_corpus_files(path, load_report):
            # Files in different directories may have the same stem, so the dialogue id prefix is made unique.
            stem_counts[file.stem] += 1
            prefix = file.stem if stem_counts[file.stem] == 1 else f"{file.stem}/{stem_counts[file.stem]}"
            read_turns = {".txt": _read_text_turns, ".json": _read_cactus_turns}.get(
                file.suffix.lower(), _read_annomi_turns
            )
            file_turns = [(f"{prefix}:{turn[0]}", *turn[1:]) for turn in read_turns(file, load_report) if turn[2]]
            turns += file_turns
            if not file_turns:
                empty_files.append(file)
        load_report.record_omitted_files(empty_files, "without a labelled turn")
        if len(turns) == previous_turn_count:
            raise InputError(f"{path} holds no turns: give text after `Counselor:` and `Client:`, or AnnoMI's rows")
    return pl.DataFrame(turns, schema=dict.fromkeys(CORPUS_COLUMNS, pl.String), orient="row")


def _parse_labelled_lines(dialogue_id: str, text: str) -> Iterator[_CorpusRow]:
    """Split `text` into turns at the speaker labels. Text before the first label is a title, and is ignored."""
    _, *parts = _SPEAKER_LABEL_PATTERN.split(text)
    for label, turn_text in zip(parts[::2], parts[1::2], strict=True):
        yield dialogue_id, SPEAKERS_BY_LABEL[label.lower()], " ".join(turn_text.split()), None, None


def _read_text_turns(file: Path, load_report: SourceLoadReport) -> Iterator[_CorpusRow]:
    return _parse_labelled_lines("1", decode_utf8(read_bytes(file), file))


def _read_cactus_turns(file: Path, load_report: SourceLoadReport) -> Iterator[_CorpusRow]:
    records = read_document(file)
    for record_number, record in enumerate(records if isinstance(records, list) else [records], 1):
        dialogue = normalize_keys(record, file).get("dialogue") if isinstance(record, dict) else None
        if not isinstance(dialogue, str):
            raise InputError(
                f"{file}, record {record_number}: it needs `dialogue`, a string of Counselor: and Client: lines"
            )
        if not _SPEAKER_LABEL_PATTERN.search(dialogue):
            load_report.record_omission(1, "record", "without a labelled turn")
        yield from _parse_labelled_lines(str(record_number), dialogue)


def _read_annomi_turns(file: Path, load_report: SourceLoadReport) -> Iterator[_CorpusRow]:
    table = read_table(
        file,
        _ANNOMI_COLUMNS,
        optional_columns=("utterance_id", "main_therapist_behaviour", "mi_quality"),
    )
    dialogues: dict[str, dict[int, _CorpusRow]] = {}
    for row in table.iter_rows(named=True):
        location = f"{file}, row {row['row']}"
        dialogue_id = row["transcript_id"]
        if not (speaker := SPEAKERS_BY_LABEL.get(row["interlocutor"].lower())):
            raise InputError(f"{location}: interlocutor is {row['interlocutor']!r:.40}; write therapist or client")
        utterance_index = parse_nonnegative_integer(row["utterance_id"]) if "utterance_id" in row else row["row"]
        if utterance_index is None or not dialogue_id:
            raise InputError(
                f"{location}: give the turn a transcript_id, and a non-negative integer as its utterance_id"
            )
        behaviour = _BEHAVIOURS_BY_LABEL.get(row.get("main_therapist_behaviour", "").lower())
        text = " ".join(row["utterance_text"].split())
        quality = row.get("mi_quality", "").lower() or None
        # AnnoMI's full version repeats a turn for each of its annotators.
        first_turn = dialogues.setdefault(dialogue_id, {}).setdefault(
            utterance_index, (dialogue_id, speaker, text, behaviour, quality)
        )
        if first_turn[1] != speaker:
            raise InputError(
                f"{location}: utterance_id {utterance_index} of transcript {dialogue_id} is a duplicate; change one"
            )
        if first_turn[2] != text:
            load_report.record_omission(1, "row", "with the utterance_id of an earlier row and other text")
    for turns in dialogues.values():
        yield from (turns[utterance_index] for utterance_index in sorted(turns))

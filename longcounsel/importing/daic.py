"""Reads the transcripts of DAIC-WOZ and E-DAIC, from extracted files or from each participant's archive."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum
from longcounsel.importing.archives import ARCHIVE_SUFFIXES, MAX_MEMBER_BYTES, iter_members
from longcounsel.importing.columns import parse_speaker
from longcounsel.importing.labels import get_file_split
from longcounsel.importing.records import SpokenTurn, TranscriptSet
from longcounsel.logs import get_logger
from longcounsel.parsing.files import read_bytes
from longcounsel.parsing.tabular import read_table
from longcounsel.release.format import CorpusName
from longcounsel.sources.types import Speaker
from longcounsel.text import strip_control_characters

CASE_PREFIX = "daic_"
"""E-DAIC contains the interviews of DAIC-WOZ under the same participant ids, so both corpora use one prefix."""
_TRANSCRIPT_NAME_PATTERN = re.compile(r"(\d+)_transcript\.csv", re.IGNORECASE)
_ARCHIVE_NAME_PATTERN = re.compile(rf"(\d+)_p(?:{'|'.join(map(re.escape, ARCHIVE_SUFFIXES))})", re.IGNORECASE)
_DETAILED_LABEL_NAMES = ("detailed_phq8_labels.csv", "detailed_lables.csv")  # The second is spelled as distributed.
_MARK_PATTERN = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\b(?:xxx+|scrubbed_entry)\b", re.IGNORECASE)
_SCRIPTED_PROMPT_PATTERN = re.compile(r"[^\s()]+ ?\((.*)\)")
_THREAD_COUNT = 8
"""Decompression releases the GIL, and a tar archive is decompressed up to its transcript."""
logger = get_logger(__name__)


def is_participant_file(path: Path) -> bool:
    """Return True if the name of `path` is that of a participant's transcript or archive."""
    return bool(_TRANSCRIPT_NAME_PATTERN.fullmatch(path.name) or _ARCHIVE_NAME_PATTERN.fullmatch(path.name))


def is_official_label_file(path: Path) -> bool:
    """Return True if the name of `path` is that of a label file of either corpus."""
    return path.name.lower() in _DETAILED_LABEL_NAMES or (path.suffix.lower() == ".csv" and bool(get_file_split(path)))


def read_daic_transcripts(files: Sequence[Path]) -> TranscriptSet:
    """Return the transcripts in `files`, all of which pass `is_participant_file`.

    An archive is not opened if its transcript is extracted beside it or below its directory.
    """
    contents = [
        (path, read_bytes(path, MAX_MEMBER_BYTES)) for path in files if _TRANSCRIPT_NAME_PATTERN.fullmatch(path.name)
    ]
    extracted_keys = {(_get_participant_id(path), parent) for path, _ in contents for parent in path.parents}
    archives = [
        path
        for path in files
        if _ARCHIVE_NAME_PATTERN.fullmatch(path.name) and (_get_participant_id(path), path.parent) not in extracted_keys
    ]
    if archives:
        logger.info("Reading the transcripts in %d archives.", len(archives))
    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        contents += executor.map(_read_archived_transcript, archives)

    paths_by_corpus: dict[CorpusName, Path] = {}
    first_copies: dict[str, tuple[Path, list[SpokenTurn]]] = {}
    for path, content in contents:
        corpus, turns = _parse_transcript(path, content)
        paths_by_corpus.setdefault(corpus, path)
        if len(paths_by_corpus) > 1:
            raise InputError(
                f"{paths_by_corpus['daic-woz']} is from DAIC-WOZ, and {paths_by_corpus['e-daic']} from E-DAIC: "
                "import the directory of each corpus by itself"
            )
        first_path, first_turns = first_copies.setdefault(_get_participant_id(path), (path, turns))
        if first_turns != turns:
            raise InputError(f"{first_path} and {path} are different transcripts of one participant: remove one")
    (corpus,) = paths_by_corpus
    return TranscriptSet(
        corpus,
        {participant_id: {None: turns} for participant_id, (_, turns) in first_copies.items()},
        sorted({compute_checksum(content) for _, content in contents}),
        ["E-DAIC names no speaker, so every row counts as the client's. Some may hold the interviewer's words."]
        * (corpus == "e-daic"),
    )


def _get_participant_id(path: Path) -> str:
    return path.name.partition("_")[0]


def _read_archived_transcript(archive: Path) -> tuple[Path, bytes]:
    file_name = f"{_get_participant_id(archive)}_transcript.csv"
    for name, content in iter_members(archive, lambda name: name.name.lower() == file_name):
        return archive / name.name, content
    raise InputError(f"{archive} has no {file_name}: download it again, or move it out of the directory")


def _parse_transcript(path: Path, content: bytes) -> tuple[CorpusName, list[SpokenTurn]]:
    """Return the corpus whose layout `content` has, and its turns in file order. `path` names it in errors."""
    table = read_table(
        path, ("speaker", "value"), ("start_time", "text"), optional_columns=["speaker"], content=content
    )
    corpus, text_column = ("daic-woz", "value") if "value" in table.columns else ("e-daic", "text")
    utterances: list[SpokenTurn] = []
    for row in table.iter_rows(named=True):
        if text := " ".join(_MARK_PATTERN.sub(" ", strip_control_characters(row[text_column])).split()):
            speaker: Speaker = parse_speaker(row.get("speaker", "client"), f"{path}, row {row['row']}")
            if text := _extract_spoken_words(text) if speaker == "Counselor" else text:
                utterances.append((speaker, text))
    if all(speaker == "Client" for speaker, _ in utterances):
        return corpus, utterances  # Without the interviewer's rows, it is unknown where an answer ends.
    return corpus, [
        (speaker, " ".join(text for _, text in rows)) for speaker, rows in groupby(utterances, key=itemgetter(0))
    ]


def _extract_spoken_words(text: str) -> str:
    """Return the words of the interviewer's `identifier (spoken words)`, without a sound such as `(laughter)`."""
    match = _SCRIPTED_PROMPT_PATTERN.fullmatch(text)
    return " ".join(re.sub(r"\([^()]*\)", " ", match[1]).split()) if match else text

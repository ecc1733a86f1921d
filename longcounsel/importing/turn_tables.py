"""Reads plain tables that have a row for each turn."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from operator import itemgetter
from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum
from longcounsel.importing.columns import (
    ID_COLUMNS,
    SESSION_COLUMNS,
    find_column,
    parse_client_id,
    parse_ordinal,
    parse_speaker,
)
from longcounsel.importing.records import SpokenTurn, TranscriptSet
from longcounsel.parsing.files import WORKBOOK_SUFFIXES, read_bytes
from longcounsel.parsing.tabular import MissingTableError, read_table
from longcounsel.sources.provenance import MAX_LISTED_NAMES
from longcounsel.text import strip_control_characters

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", *WORKBOOK_SUFFIXES)
_SPEAKER_COLUMNS = ("speaker", "role")
_TEXT_COLUMNS = ("text", "utterance", "value", "content")
_TURN_COLUMNS = ("turn", "turn_id")
_LAYOUTS = list(product(ID_COLUMNS, _SPEAKER_COLUMNS, _TEXT_COLUMNS))

_SessionKey = tuple[str, int | None]


def read_turn_tables(files: Sequence[Path]) -> TranscriptSet:
    """Return the transcripts in those of `files` that are turn tables. Raise `InputError` if none of them is."""
    transcripts = TranscriptSet("table", {}, [], [])
    paths_by_session: dict[_SessionKey, Path] = {}
    errors = []
    for path in files:
        content = read_bytes(path)
        try:
            sessions = _read_turn_table(path, content)
        except MissingTableError as error:
            errors.append(error)
            continue
        transcripts.checksums.append(compute_checksum(content))
        for (client_id, session), turns in sessions.items():
            if (first_path := paths_by_session.setdefault((client_id, session), path)) != path:
                raise InputError(f"{first_path} and {path} both have the same session of {client_id}: remove one")
            transcripts.turns.setdefault(client_id, {})[session] = turns
    if len(errors) == len(files):
        raise InputError("\n  ".join(["no file is a table of turns:", *map(str, errors[:MAX_LISTED_NAMES])]))
    return transcripts


def _read_turn_table(path: Path, content: bytes) -> dict[_SessionKey, list[SpokenTurn]]:
    """Return the turns of each session in `content`, by their turn number if it has any. `path` names it in errors."""
    table = read_table(path, *_LAYOUTS, optional_columns=(*SESSION_COLUMNS, *_TURN_COLUMNS), content=content)
    id_column, speaker_column, text_column, session_column, turn_column = (
        find_column(table.columns, names) or ""
        for names in (ID_COLUMNS, _SPEAKER_COLUMNS, _TEXT_COLUMNS, SESSION_COLUMNS, _TURN_COLUMNS)
    )
    sessions: dict[_SessionKey, list[tuple[int, SpokenTurn]]] = defaultdict(list)
    for cells in table.iter_rows(named=True):
        if not (text := strip_control_characters(cells[text_column]).strip()):
            continue
        location = f"{path}, row {cells['row']}"
        session = parse_ordinal(cells[session_column], "session", location) if session_column else None
        turn_number = parse_ordinal(cells[turn_column], "turn", location) if turn_column else 0
        sessions[parse_client_id(cells[id_column], location), session].append(
            (turn_number, (parse_speaker(cells[speaker_column], location), text))
        )
    return {key: [turn for _, turn in sorted(turns, key=itemgetter(0))] for key, turns in sessions.items()}

"""Reads label files, and merges their rows into one PHQ-8 for each session and one split for each person."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from longcounsel.edition.split import SPLITS, Split
from longcounsel.errors import InputError
from longcounsel.importing.columns import ID_COLUMNS, SESSION_COLUMNS, find_column, parse_client_id, parse_ordinal
from longcounsel.parsing.files import convert_to_snake_case
from longcounsel.parsing.tabular import MISSING_VALUES, OTHER_COLUMN_PREFIX, parse_nonnegative_integer, read_table
from longcounsel.phq8 import ITEMS, MAX_PHQ8_TOTAL, SCORES, Item
from longcounsel.sources.provenance import join_names
from longcounsel.sources.readers.attributes import MAX_ATTRIBUTE_CHARACTERS
from longcounsel.sources.types import ATTRIBUTE_PREFIX
from longcounsel.text import strip_control_characters

_AMBIGUOUS_COLUMN = "phq8"
"""It is the last item beside `phq7`, and otherwise the total."""
_TOTAL_COLUMNS = (
    "phq8_total",
    "phq8_score",
    _AMBIGUOUS_COLUMN,
    "phq_score",
    "phq_total",
    "depression_severity",
    "state_total",
    "total",
)
"""In order of precedence."""
_DAIC_ITEM_NAMES = ("NoInterest", "Depressed", "Sleep", "Tired", "Appetite", "Failure", "Concentrating", "Moving")
_E_DAIC_ITEM_NAMES = (*_DAIC_ITEM_NAMES[:6], "Concentration", "Psychomotor")
_ITEM_COLUMNS: dict[Item, tuple[str, ...]] = {
    item: (
        item,
        f"state_{item}",
        f"phq8_{_DAIC_ITEM_NAMES[index]}",
        f"phq8_{index + 1}_{_E_DAIC_ITEM_NAMES[index]}",
        *(f"{prefix}_{index + 1}" for prefix in ("phq8", "phq9", "phq")),
    )
    for index, item in enumerate(ITEMS)
}
_LAYOUTS = list(product(ID_COLUMNS, (*_TOTAL_COLUMNS, *_ITEM_COLUMNS["anhedonia"])))
_DEMOGRAPHIC_COLUMNS = ("gender", "sex", "age")
_SPLITS_BY_NAME: dict[str, Split] = {"train": "train", "val": "val", "dev": "val", "validation": "val", "test": "test"}
_SPLIT_FILE_PATTERN = re.compile(rf"(?:full_)?({'|'.join(_SPLITS_BY_NAME)})_split", re.IGNORECASE)


@dataclass(frozen=True)
class LabelRow:
    location: str
    client_id: str
    session: int | None
    """None if the file has no session column."""
    total: int | None
    items: dict[Item, int]
    split: Split | None
    is_from_split_file: bool
    attributes: dict[str, str]


@dataclass(frozen=True)
class SessionLabel:
    total: int
    items: dict[Item, int]


@dataclass
class ClientLabels:
    sessions: dict[int | None, SessionLabel] = field(default_factory=dict)
    """The sessions that have a total, by `LabelRow.session`."""
    split: Split | None = None
    attributes: dict[str, str] = field(default_factory=dict)


def get_file_split(path: Path) -> Split | None:
    """Return the split of an official label file at `path`, such as `dev_split.csv`, or None for any other name."""
    match = _SPLIT_FILE_PATTERN.match(path.name)
    return _SPLITS_BY_NAME[match[1].lower()] if match else None


def read_label_file(path: Path) -> list[LabelRow]:
    """Return the rows of the table at `path`. Raise `MissingTableError` if it lacks an id or a PHQ-8 column."""
    table = read_table(path, *_LAYOUTS, keep_other_columns=True)
    columns = table.columns
    id_column = find_column(columns, ID_COLUMNS)
    session_column = find_column(columns, SESSION_COLUMNS)
    split_column = find_column(columns, ["split"])
    has_numbered_items = find_column(columns, ["phq7"]) is not None
    total_names = [name for name in _TOTAL_COLUMNS if name != _AMBIGUOUS_COLUMN or not has_numbered_items]
    total_column = find_column(columns, total_names)
    item_columns: dict[Item, str] = {
        item: column
        for item, names in _ITEM_COLUMNS.items()
        if (column := find_column([column for column in columns if column != total_column], names))
    }
    attribute_columns = {
        name.removeprefix(ATTRIBUTE_PREFIX): column
        for column in columns
        if (name := convert_to_snake_case(column.removeprefix(OTHER_COLUMN_PREFIX))) in _DEMOGRAPHIC_COLUMNS
        or name.startswith(ATTRIBUTE_PREFIX)
    }
    file_split = get_file_split(path)
    assert id_column
    rows = []
    for cells in table.iter_rows(named=True):
        location = f"{path}, row {cells['row']}"
        items: dict[Item, int | None] = {
            item: _parse_score(cells, column, max(SCORES), location) for item, column in item_columns.items()
        }
        rows.append(
            LabelRow(
                location,
                parse_client_id(cells[id_column], location),
                parse_ordinal(cells[session_column], "session", location) if session_column else None,
                _parse_score(cells, total_column, MAX_PHQ8_TOTAL, location) if total_column else None,
                {item: score for item, score in items.items() if score is not None},
                file_split or (_parse_split(cells[split_column], location) if split_column else None),
                file_split is not None,
                {
                    name: _parse_attribute(cells[column], name, location)
                    for name, column in attribute_columns.items()
                    if cells[column].lower() not in MISSING_VALUES
                },
            )
        )
    return rows


def _parse_score(cells: dict[str, str], column: str, maximum: int, location: str) -> int | None:
    if (cell := cells[column]).lower() in MISSING_VALUES:
        return None
    if (score := parse_nonnegative_integer(cell)) is None or score > maximum:
        raise InputError(
            f"{location}: {column.removeprefix(OTHER_COLUMN_PREFIX)} is {cell!r:.40}; write a PHQ-8 score from 0 to "
            f"{maximum}, or leave the cell empty"
        )
    return score


def _parse_split(cell: str, location: str) -> Split | None:
    if cell and cell.lower() not in _SPLITS_BY_NAME:
        raise InputError(f"{location}: split is {cell!r:.40}; write one of {', '.join(SPLITS)}")
    return _SPLITS_BY_NAME.get(cell.lower())


def _parse_attribute(cell: str, name: str, location: str) -> str:
    if len(cell) > MAX_ATTRIBUTE_CHARACTERS:
        raise InputError(f"{location}: {name:.60} is over the limit of {MAX_ATTRIBUTE_CHARACTERS} characters")
    return " ".join(strip_control_characters(cell).lower().split())


def merge_labels(rows: Sequence[LabelRow], is_strict: bool) -> tuple[dict[str, ClientLabels], list[str]]:
    """Return the labels in `rows` by client id, and notes on the conflicts among them.

    With `is_strict`, a conflict raises `InputError`. Otherwise the first row takes precedence, and an official split
    file precedes any other: the files of a corpus are known to disagree, and its users should not have to edit them.
    """
    conflicting_ids: dict[str, list[str]] = defaultdict(list)

    def record_conflict(note: str, row: LabelRow, error: str) -> None:
        if is_strict:
            raise InputError(f"{row.location}: {error}")
        conflicting_ids[note].append(row.client_id)

    clients: dict[str, ClientLabels] = defaultdict(ClientLabels)
    rows_by_session: dict[tuple[str, int | None], list[LabelRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: not row.is_from_split_file):
        client = clients[row.client_id]
        if row.split and client.split not in (None, row.split) and (is_strict or row.is_from_split_file):
            raise InputError(
                f"{row.location}: {row.client_id} is in both the {client.split} and the {row.split} split; "
                "keep each person in one split, and give the split files of one corpus"
            )
        client.split = client.split or row.split
        client.attributes = row.attributes | client.attributes
        if row.total is not None or row.items:
            rows_by_session[row.client_id, row.session].append(row)

    for (client_id, session), session_rows in rows_by_session.items():
        total = None
        items: dict[Item, int] = {}
        for row in session_rows:
            total = row.total if total is None else total
            items = row.items | items
            if row.total not in (None, total) or not row.items.items() <= items.items():
                record_conflict(
                    "The label files disagree, so the split file's scores were used",
                    row,
                    f"{session_rows[0].location} has other scores for the same session of {client_id}; remove one, or "
                    "number the sessions in a column called session",
                )
        item_sum = sum(items.values())
        missing_count = len(ITEMS) - len(items)
        if total is None and missing_count:
            continue
        if total is not None and not item_sum <= total <= item_sum + missing_count * max(SCORES):
            record_conflict(
                "The items contradict the total, so only the total was used",
                session_rows[0],
                f"the total is {total}, but the given items add up to {item_sum}; correct one, or clear the total",
            )
            items = {}
        clients[client_id].sessions[session] = SessionLabel(
            item_sum if total is None else total, {item: items[item] for item in ITEMS if item in items}
        )
    return dict(clients), [f"{note}: {join_names(sorted(set(ids)))}." for note, ids in conflicting_ids.items()]

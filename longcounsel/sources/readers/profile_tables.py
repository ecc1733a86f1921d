"""Converts a table with a row for each client to the entries of a profiles document."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from longcounsel.errors import InputError
from longcounsel.parsing.files import convert_to_snake_case
from longcounsel.parsing.tabular import OTHER_COLUMN_PREFIX, parse_nonnegative_integer, read_table
from longcounsel.phq8 import MAX_VISITS
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport, join_names
from longcounsel.sources.readers.course_tables import WIDE_COLUMN_PATTERN
from longcounsel.sources.types import ATTRIBUTE_PREFIX

COLUMN_LAYOUTS = tuple(
    (id_column, "intake", plan_column)
    for plan_column in ("plan_1", "plan")
    for id_column in ("id", "client_id", "profile_id", "client")
)
_OPTIONAL_COLUMNS = ("case_id", "age", "background", "voice", "secrets", "disclosure", "approach")
_VISIT_COLUMN_PATTERN = r"(plan|events)(\d{1,4})"
_COLUMNS_BY_STEM = {name: name for name in (*_OPTIONAL_COLUMNS, "intake", "provenance")} | {
    "case": "case_id",
    "plan": "plan_N",
    "events": "events_N",
}
_PRIVATE_WORD_PATTERN = re.compile(
    r"secret|background|back_?story|intake|private|confidential|hidden|trauma|baseline|phq"
    r"|e_?mail|phone|address|date_?of_?birth|birth_?(?:date|day)"
    r"|(?:^|_)(?:note|comment|remark|(?:first|last|full|sur|nick|client)?name|dob|d_o_b|risk)s?\d*(?:_|$)"
)
"""Matches the snake_case headers of private text, personal identifiers and scores, which would leak the labels."""


def read_profile_table(file: Path, load_report: SourceLoadReport) -> tuple[dict[str, dict[str, Any]], str]:
    """Return the profile entry of each row of `file` by location, and the table's provenance note.

    The columns that are not read are listed in a remark of `load_report`.
    """
    table = read_table(
        file,
        *COLUMN_LAYOUTS,
        optional_columns=(*_OPTIONAL_COLUMNS, "provenance"),
        column_pattern=_VISIT_COLUMN_PATTERN,
        keep_other_columns=True,
    )
    # `read_table` returns `row`, and then the columns of the layout in order.
    _, id_column, _, first_plan_column, *other_columns = table.columns
    visit_columns = {("plan", 1): first_plan_column}
    attribute_columns = {}
    unread_headers = []
    for column in other_columns:
        header = column.removeprefix(OTHER_COLUMN_PREFIX)
        if match := re.fullmatch(_VISIT_COLUMN_PATTERN, column):
            key = match[1], int(match[2])
            if key in visit_columns or not 1 <= key[1] <= MAX_VISITS:
                raise InputError(f"{file} has the column {key[0]}_{key[1]}: use each of 1 to {MAX_VISITS} at most once")
            visit_columns[key] = column
        elif header.startswith(("#", "Unnamed: ", "__index_level_")) or _is_course_column(header):
            unread_headers.append(header)
        elif header != column and (table[column] != "").any():
            name = _parse_attribute_name(header, file, load_report)
            if attribute_columns.setdefault(name, column) != column:
                raise InputError(f"{file} has two columns for the attribute {name:.80}: remove one")
    if unread_headers:
        load_report.remarks.append(f"columns of {file} that are not read for profiles: {join_names(unread_headers)}")
    entries = {}
    for row in table.iter_rows(named=True):
        location = f"{file}, row {row['row']}"
        entry = {column: row[column] for column in _OPTIONAL_COLUMNS if row.get(column)}
        if "age" in entry and (age := parse_nonnegative_integer(entry["age"])) is not None:
            entry["age"] = age
        entries[location] = entry | {
            "id": row[id_column],
            "intake": row["intake"],
            "secrets": [line.strip() for line in row.get("secrets", "").splitlines() if line.strip()],
            "visits": _collect_visits({key: row[column] for key, column in visit_columns.items()}, location),
            "attributes": {name: row[column] for name, column in attribute_columns.items()},
        }
    notes = sorted(set(table["provenance"]) - {""}) if "provenance" in table.columns else []
    return entries, join_names(notes) or SourceCredit.note


def _is_course_column(header: str) -> bool:
    return bool(re.fullmatch(WIDE_COLUMN_PATTERN, convert_to_snake_case(header).replace("_", "")))


def _parse_attribute_name(header: str, file: Path, load_report: SourceLoadReport) -> str:
    """Return the attribute name for `header`. Record a rejection in `load_report` if it may be misspelt or private."""
    name = convert_to_snake_case(header)
    if name.startswith(ATTRIBUTE_PREFIX):
        return name.removeprefix(ATTRIBUTE_PREFIX)
    stem = convert_to_snake_case(re.sub(r"\d+|visit|session|week", "", name))
    is_numbered = any(map(str.isdigit, name))
    close_names = get_close_matches(stem, _COLUMNS_BY_STEM, n=1, cutoff=0.7 if is_numbered else 0.8)
    if close_names or _PRIVATE_WORD_PATTERN.search(name):
        load_report.record_rejection(
            f"{file}: the column {header!r:.80} would be published as an attribute. "
            + (f"Rename it to {_COLUMNS_BY_STEM[close_names[0]]} if you meant that column. " if close_names else "")
            + f"Start its header with # to leave it out, or name it {ATTRIBUTE_PREFIX}{name:.80} to publish it"
        )
    return name


def _collect_visits(cells: Mapping[tuple[str, int], str], location: str) -> list[dict[str, str]]:
    """Return the visits up to the last that has a plan or events in `cells`, which is keyed by field and number."""
    numbers = range(1, max((number for (_, number), text in cells.items() if text), default=1) + 1)
    for number in numbers:
        if not cells.get(("plan", number)):
            raise InputError(
                f"{location}: plan_{number} is empty or missing; "
                "fill in each plan from plan_1 to the last visit that has a plan or events"
            )
    return [{"plan": cells["plan", number], "events": cells.get(("events", number), "")} for number in numbers]

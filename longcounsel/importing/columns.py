"""The names that the columns of turn and label tables may have, and parsers for the cells that both kinds share."""

import re
from collections.abc import Iterable, Sequence

from longcounsel.errors import InputError
from longcounsel.parsing.tabular import OTHER_COLUMN_PREFIX, normalize_column_name, parse_nonnegative_integer
from longcounsel.sources.readers.corpus import SPEAKERS_BY_LABEL
from longcounsel.sources.types import ID_PATTERN, Speaker

ID_COLUMNS = ("client_id", "participant_id", "patient_id", "run_id", "participant", "client", "id")
SESSION_COLUMNS = ("session", "session_id", "session_number", "visit")
_SPEAKERS: dict[str, Speaker] = {
    **SPEAKERS_BY_LABEL,
    "interviewer": "Counselor",
    "clinician": "Counselor",
    "ellie": "Counselor",
    "participant": "Client",
}


def find_column(columns: Iterable[str], names: Sequence[str]) -> str | None:
    """Return the one of `columns`, from `read_table`, that matches the earliest of `names`, or None."""
    columns_by_key = {normalize_column_name(column.removeprefix(OTHER_COLUMN_PREFIX)): column for column in columns}
    return next(filter(None, (columns_by_key.get(normalize_column_name(name)) for name in names)), None)


def parse_client_id(cell: str, location: str) -> str:
    """Return the id in `cell` in lower case, and without the `.0` of a float column. `location` names it in errors."""
    if not re.fullmatch(ID_PATTERN, cell):
        raise InputError(
            f"{location}: the client's id is {cell!r:.90}; use 1 to 80 of A-Z, a-z, 0-9, _ . and -, starting with a "
            "letter or digit"
        )
    return re.sub(r"^(\d+)\.0$", r"\1", cell.lower())


def parse_ordinal(cell: str, name: str, location: str) -> int:
    """Return the non-negative integer in `cell`. An error names the column `name` and `location`."""
    if (number := parse_nonnegative_integer(cell)) is None:
        raise InputError(f"{location}: {name} is {cell!r:.40}; write an integer, such as 1 for the first")
    return number


def parse_speaker(cell: str, location: str) -> Speaker:
    """Return the speaker that `cell` names. `location` names the cell in errors."""
    if not (speaker := _SPEAKERS.get(cell.lower().rstrip(":"))):
        raise InputError(f"{location}: speaker is {cell!r:.40}; write one of {', '.join(sorted(_SPEAKERS))}")
    return speaker

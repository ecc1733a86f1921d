"""Reads users' tables: CSV with any common separator, JSON Lines, a JSON list, Parquet, or a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from longcounsel.errors import InputError
from longcounsel.parsing.files import decode_utf8, read_bytes
from longcounsel.parsing.workbooks import is_workbook, read_sheets

SEPARATORS = ",;\t|: "
MAX_TITLE_LINES = 50
MAX_ROW_COUNT = 2_000_000
OTHER_COLUMN_PREFIX = "other:"
MISSING_VALUES = frozenset({"", "na", "n/a", "nan", "null", ".", "-"})
"""The cell values, in lower case, that denote a missing score."""
ColumnLayout = Sequence[str]


class MissingTableError(InputError):
    """A file has no header with the required columns."""


@dataclass(frozen=True)
class _ColumnSelection:
    layouts: Sequence[ColumnLayout]
    optional: ColumnLayout
    pattern: str | None
    keeps_others: bool
    on_unread_header: Callable[[str], None] | None


def is_non_table_json(path: Path, layouts: Sequence[ColumnLayout]) -> bool:
    """Return True if `path` is valid JSON, such as metadata, in which no record has two columns of `layouts`."""
    try:
        document = orjson.loads(decode_utf8(read_bytes(path), path))
    except orjson.JSONDecodeError:
        return False  # `read_table` reads it as JSON Lines, or reports the syntax error.
    columns = {normalize_column_name(name) for layout in layouts for name in layout}
    records = document if isinstance(document, list) else [document]
    return not any(
        isinstance(record, dict) and len(columns.intersection(map(normalize_column_name, record))) > 1
        for record in records
    )


def read_table(
    path: str | Path,
    columns: ColumnLayout,
    *alternatives: ColumnLayout,
    optional_columns: ColumnLayout = (),
    column_pattern: str | None = None,
    keep_other_columns: bool = False,
    on_unread_header: Callable[[str], None] | None = None,
    content: bytes | None = None,
) -> pl.DataFrame:
    """Return the selected columns of the table at `path` as stripped strings, with "" for empty cells.

    An added column, `row`, is the line number in a text file or sheet, or otherwise the 1-based record number. Column
    names match regardless of case, spacing and punctuation. Blank rows and other columns are skipped.

    Args:
        path: A CSV, JSON Lines, JSON or Parquet file, or a workbook in which one visible sheet has the columns.
        columns: The required columns.
        *alternatives: Other layouts. The first of `columns` and these that the file has is read.
        optional_columns: Columns that are also read if the file has them.
        column_pattern: Further columns are read if their name, in lower case without spacing or punctuation, matches
            this regular expression.
        keep_other_columns: Also read every other named column, as `OTHER_COLUMN_PREFIX` followed by its header.
        on_unread_header: Called with the header of each named column that is not read.
        content: The bytes of the file, if they are already read. `path` then only names it.
    """
    path = Path(path)
    selection = _ColumnSelection(
        (columns, *alternatives), optional_columns, column_pattern, keep_other_columns, on_unread_header
    )
    content = read_bytes(path) if content is None else content
    if content.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        table = _read_parquet(content, path, selection)
    elif is_workbook(content):
        table = _read_workbook(content, path, selection)
    else:
        text = decode_utf8(content, path)
        _check_row_count(text.count("\n"), path)
        is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r"\s*(\[\s*)?\{", text)
        table = (_read_json if is_json else _read_csv)(text, path, selection)
    return table.with_columns(pl.exclude("row").fill_null("").str.strip_chars())


@lru_cache(maxsize=4096)
def normalize_column_name(name: str) -> str:
    """Return `name` in lower case without spacing or punctuation, which is the form in which headers are compared."""
    return re.sub(r"[\s_.:'/()\u2010-\u2014-]", "", name).lower()


def _match_columns(header: Sequence[str], selection: _ColumnSelection, path: Path) -> dict[str, int]:
    """Return the index in `header` of each column in `selection`, or an empty dict if `header` matches no layout."""
    header_keys = [normalize_column_name(name) for name in header]
    key_counts = Counter(header_keys)
    layout = next(
        (layout for layout in selection.layouts if all(normalize_column_name(name) in key_counts for name in layout)),
        None,
    )
    if not layout:
        return {}
    names_by_key = {
        key: name for name in (*layout, *selection.optional) if (key := normalize_column_name(name)) in key_counts
    }
    for key, header_name in zip(header_keys, header, strict=True):
        if selection.pattern and re.fullmatch(selection.pattern, key):
            names_by_key.setdefault(key, key)
        elif key and selection.keeps_others:
            names_by_key.setdefault(key, OTHER_COLUMN_PREFIX + header_name.strip())
        elif key and key not in names_by_key and selection.on_unread_header:
            selection.on_unread_header(header_name.strip())
    for key, name in names_by_key.items():
        if key_counts[key] > 1:
            raise InputError(f"{path} has two columns named {name.removeprefix(OTHER_COLUMN_PREFIX):.80}: remove one")
    return {name: header_keys.index(key) for key, name in names_by_key.items()}


def _build_missing_columns_error(
    path: Path, headers: Iterable[Sequence[str]], layouts: Sequence[ColumnLayout]
) -> InputError:
    candidates = [
        ([name for name in layout if normalize_column_name(name) not in header_keys], layout)
        for header_keys in (set(map(normalize_column_name, header)) for header in headers)
        for layout in layouts
    ]
    missing_columns, layout = min(
        candidates, key=lambda candidate: len(candidate[0]) / len(candidate[1]), default=(layouts[0], layouts[0])
    )
    return MissingTableError(
        f"{path} has no column {', '.join(missing_columns)}: it needs a header with {', '.join(layout)}"
    )


def _check_row_count(row_count: int, path: Path) -> None:
    if row_count > MAX_ROW_COUNT:
        raise InputError(f"{path} is over the limit of {MAX_ROW_COUNT:,} rows: check the path, or take a sample")


def _build_frame(row_numbers: list[int], columns: dict[str, list[str]]) -> pl.DataFrame:
    return pl.DataFrame({"row": row_numbers} | columns, schema={"row": pl.Int64} | dict.fromkeys(columns, pl.String))


def _read_csv(text: str, path: Path, selection: _ColumnSelection) -> pl.DataFrame:
    lines = io.StringIO(text)
    candidate_headers = []
    for line_number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            if column_indices := _match_columns(header, selection, path):
                return _read_rows(lines, separator, header, line_number, column_indices, path)
            candidate_headers.append(header)
    raise _build_missing_columns_error(path, candidate_headers, selection.layouts)


def _read_rows(
    lines: Iterable[str],
    separator: str,
    header: list[str],
    header_line_number: int,
    column_indices: dict[str, int],
    path: Path,
) -> pl.DataFrame:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    line_number = header_line_number + 1
    try:
        for cells in reader:
            if "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{path}, row {line_number}: {len(cells)} cells under a header of {len(header)}; "
                    f"put quotes around a value that contains {separator!r}"
                )
            if "".join(cells).strip() and cells != header:
                rows[line_number] = cells + [""] * (len(header) - len(cells))
            line_number = header_line_number + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {line_number}: {error}; check the quotes") from None
    return _build_frame(
        list(rows), {name: [cells[index] for cells in rows.values()] for name, index in column_indices.items()}
    )


def _read_workbook(content: bytes, path: Path, selection: _ColumnSelection) -> pl.DataFrame:
    candidate_headers = []
    tables = {}
    for sheet in read_sheets(content, path):
        for header_index, header in enumerate(sheet.cells.head(MAX_TITLE_LINES).rows()):
            if not (column_indices := _match_columns(header, selection, path)):
                candidate_headers.append(header)
                continue
            for row_index, column_index in sheet.error_positions:
                if row_index > header_index and column_index in column_indices.values():
                    raise InputError(
                        f"{path}, row {row_index + 1}: {header[column_index]:.80} holds a formula error; "
                        "correct or clear the cell"
                    )
            is_blank = pl.all_horizontal(pl.nth(index).str.strip_chars() == "" for index in range(len(header)))
            is_header = pl.all_horizontal(pl.nth(index) == pl.lit(name) for index, name in enumerate(header))
            tables[sheet.name] = (
                sheet.cells.with_columns(row=pl.int_range(1, pl.len() + 1))
                .slice(header_index + 1)
                .filter(~is_blank & ~is_header)
                .select("row", *(pl.nth(index).alias(name) for name, index in column_indices.items()))
            )
            break
    if not tables:
        raise _build_missing_columns_error(path, candidate_headers, selection.layouts)
    if len(tables) > 1:
        raise InputError(f"{path} has the table's columns in the sheets {', '.join(tables)}: hide all but one of them")
    return next(iter(tables.values()))


def _read_json(text: str, path: Path, selection: _ColumnSelection) -> pl.DataFrame:
    def parse_json(source: str, first_line_number: int) -> Any:
        try:
            return orjson.loads(source)
        except orjson.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {first_line_number + error.lineno - 1}: not valid JSON ({error.msg}); "
                "write one object a line"
            ) from None

    if text.lstrip().startswith("["):
        records = dict(enumerate(parse_json(text, 1), 1))
    else:
        records = {
            row_number: parse_json(line.rstrip(), row_number)
            for row_number, line in enumerate(io.StringIO(text), 1)
            if line.strip()
        }
    for row_number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(
                f"{path}, row {row_number}: write an object with the keys {', '.join(selection.layouts[0])}"
            )
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    if not (column_indices := _match_columns(header, selection, path)):
        raise _build_missing_columns_error(path, [header], selection.layouts)
    columns = {
        name: [record.get(header[index]) for record in records.values()] for name, index in column_indices.items()
    }
    return _build_frame(
        list(records), {name: ["" if cell is None else str(cell) for cell in cells] for name, cells in columns.items()}
    )


def _read_parquet(content: bytes, path: Path, selection: _ColumnSelection) -> pl.DataFrame:
    try:
        table = pl.scan_parquet(io.BytesIO(content))
        _check_row_count(table.select(pl.len()).collect().item(), path)
        # pandas stores its index as a column, under a name that only its metadata gives.
        pandas_metadata = orjson.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
        index_columns = pandas_metadata.get("index_columns")
        if index_columns and isinstance(index_columns[0], str):
            table = table.with_columns(pl.col(index_columns[0]).alias("index"))
        header = table.collect_schema().names()
        if not (column_indices := _match_columns(header, selection, path)):
            raise _build_missing_columns_error(path, [header], selection.layouts)
        selected_columns = [pl.nth(index).cast(pl.String).alias(name) for name, index in column_indices.items()]
        return table.select(pl.int_range(1, pl.len() + 1).alias("row"), *selected_columns).collect()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} is not a Parquet table of plain values ({error}): save it again") from None


def parse_nonnegative_integer(cell: str) -> int | None:
    """Return the integer in `cell`, or None if `cell` is not a non-negative integer.

    `3`, `3.0`, `3,0` and `3e0` are accepted, and so is the `5.4e-79` that pandas reads for a SAS zero.
    """
    if cell.isdecimal() and len(cell) < 16:
        return int(cell)
    # A point or comma before exactly three digits is ambiguous: it may be a thousands separator.
    if not re.fullmatch(r"\+?\d{1,15}([.,]\d*)?([eE][+-]?\d\d?)?", cell) or re.search(r"[.,]\d{3}$", cell):
        return None
    number = float(cell.replace(",", "."))
    return round(number) if abs(number - round(number)) < 1e-70 and number < 1e15 else None

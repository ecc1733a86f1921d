"""Reads the visible sheets of an Excel or OpenDocument workbook as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from longcounsel.errors import InputError
from longcounsel.parsing.files import MAX_FILE_BYTES

MAX_SHEET_CELL_COUNT = 50_000_000
_ZIP_SIGNATURE = b"PK\x03\x04"
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError)
_DIMENSION_PATTERN = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


class UnreadableWorkbookError(InputError):
    """A file is damaged, encrypted, or an archive of another kind."""


@dataclass(frozen=True)
class WorkbookSheet:
    name: str
    cells: pl.DataFrame
    """Strings, with "" for an empty cell. Row index 0 is the sheet's row 1."""
    error_positions: list[tuple[int, int]]
    """The row and column index of each cell that holds a formula error, such as `#DIV/0!`."""


def is_workbook(content: bytes) -> bool:
    """Return True if `content` starts like an .xlsx, .ods or .xls file."""
    return content.startswith((_ZIP_SIGNATURE, _COMPOUND_FILE_SIGNATURE))


def read_sheets(content: bytes, path: Path) -> Iterator[WorkbookSheet]:
    """Yield the visible, non-empty sheets of the workbook `content`. `path` names it in an error."""
    import fastexcel  # Only workbooks need it.

    try:
        if content.startswith(_ZIP_SIGNATURE):
            _check_archive_size(content, path)
        workbook = fastexcel.read_excel(content)
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width and sheet.height:
                batch, cell_errors = sheet.to_arrow_with_errors()
                positions = [error.offset_position for error in cell_errors.errors] if cell_errors else []
                yield WorkbookSheet(name, pl.DataFrame(batch).fill_null(""), positions)
    except BaseException as error:
        # A truncated .xls makes the Rust parser panic, and the class of that exception cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (fastexcel.FastExcelError, *_ARCHIVE_ERRORS))):
            raise
        raise UnreadableWorkbookError(
            f"{path} is a damaged or encrypted workbook, or another kind of archive: "
            "save the table as CSV, or as .xlsx without a password"
        ) from None


def _check_archive_size(content: bytes, path: Path) -> None:
    """Raise `InputError` if `content` would exhaust memory. A sheet takes memory for its empty cells too."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_FILE_BYTES // 1_000_000} MB: save the table as CSV")
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            with archive.open(name) as member:
                match = _DIMENSION_PATTERN.search(member.read(4096))
            if match:
                column_count = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(match[1])))
                if column_count * int(match[2]) > MAX_SHEET_CELL_COUNT:
                    raise InputError(
                        f"{path} has a sheet that extends to the cell {(match[1] + match[2]).decode()}, over the limit "
                        f"of {MAX_SHEET_CELL_COUNT:,} cells: delete the unused rows and columns"
                    )

"""Finds the table files of a source, and counts the files that are skipped."""

from collections.abc import Sequence
from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.parsing.files import WORKBOOK_SUFFIXES, find_input_files
from longcounsel.parsing.tabular import ColumnLayout, MissingTableError, is_non_table_json, read_table
from longcounsel.parsing.workbooks import UnreadableWorkbookError
from longcounsel.sources.provenance import SourceLoadReport


def find_source_files(
    path: str | Path,
    suffixes: tuple[str, ...],
    layouts: Sequence[ColumnLayout],
    load_report: SourceLoadReport,
    table_suffixes: tuple[str, ...] = WORKBOOK_SUFFIXES,
) -> list[Path]:
    """Return the file `path`, or the source files in the directory `path`.

    A source file has one of `suffixes`, or has one of `table_suffixes` and the columns of one of `layouts`. Other
    files are recorded as omitted in `load_report`.
    """
    files = find_input_files(path, suffixes if load_report.is_legacy else (*suffixes, *table_suffixes))
    if Path(path).is_dir():
        # If no file qualifies, all are kept, so that reading the first reports what it lacks.
        files = [file for file in files if file.name.lower().endswith(suffixes) or _has_table(file, layouts)] or files
    load_report.record_unselected_files(path, files)
    return files


def _has_table(file: Path, layouts: Sequence[ColumnLayout]) -> bool:
    if file.name.startswith("~$"):  # Excel's lock file for an open workbook.
        return False
    try:
        read_table(file, *layouts)
    except (MissingTableError, UnreadableWorkbookError):
        return False
    return True


def find_tables(
    path: str, suffixes: tuple[str, ...], layouts: Sequence[ColumnLayout], load_report: SourceLoadReport
) -> list[Path]:
    """Return the file `path`, or the table files in the directory `path`.

    A table file has one of `suffixes`, or is JSON or a workbook with the columns of one of `layouts`. Other files are
    recorded as omitted in `load_report`.
    """
    files = find_source_files(path, (*suffixes, ".json"), layouts, load_report)
    if not Path(path).is_dir():
        return files
    non_table_files = {file for file in files if file.suffix.lower() == ".json" and is_non_table_json(file, layouts)}
    if len(non_table_files) == len(files):
        raise InputError(f"{path} holds no table: it needs a file with the columns {', '.join(layouts[0])}")
    load_report.record_omitted_files(sorted(non_table_files), "of JSON without the table's columns")
    return [file for file in files if file not in non_table_files]

"""Reads courses: a researcher's own table, or PSYCHE-D as published."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from longcounsel.config import DatasetSettings
from longcounsel.config.source_settings import TotalScale
from longcounsel.errors import InputError
from longcounsel.parsing.tabular import read_table
from longcounsel.sources.provenance import SourceCredit, SourceIdRegistry, SourceLoadReport
from longcounsel.sources.public import PSYCHE_D_CREDIT
from longcounsel.sources.readers import course_tables
from longcounsel.sources.readers.course_tables import CourseTableParser, ParsedCourse, parse_score
from longcounsel.sources.readers.table_files import find_tables
from longcounsel.sources.types import StoredCourse

_START_COLUMN = "phq9_score_start"
_END_COLUMN = "phq9_score_end"
_QUARTER_END_MONTHS = (3, 6, 9, 12)
_LEGACY_LAYOUTS = (*course_tables.FIVE_VISIT_LAYOUTS, ("index", _START_COLUMN, _END_COLUMN))
_COLUMN_LAYOUTS = (*_LEGACY_LAYOUTS, *course_tables.COLUMN_LAYOUTS)


def read_courses(
    paths: Sequence[str], default_scale: TotalScale, dataset: DatasetSettings | None, load_report: SourceLoadReport
) -> dict[str, StoredCourse]:
    """Return the courses in the tables at `paths` by id, and populate `load_report`.

    Args:
        paths: Table files, or directories of them.
        default_scale: The scale of totals whose header names none.
        dataset: The settings whose visits the tables must cover. With None, every visit is read.
        load_report: Receives the provenance, the omissions, and a remark on how each table was read.
    """
    courses = {}
    id_registry = SourceIdRegistry()
    layouts = _LEGACY_LAYOUTS if load_report.is_legacy else _COLUMN_LAYOUTS
    for path in paths:
        files = find_tables(path, (".csv", ".tsv", ".jsonl", "parquet"), layouts, load_report)
        credit = SourceCredit(Path(path).name)
        for file in files:
            unread_headers: list[str] = []
            table = read_table(
                file,
                *layouts,
                optional_columns=() if load_report.is_legacy else course_tables.CLIENT_COLUMNS,
                column_pattern=None if load_report.is_legacy else course_tables.WIDE_COLUMN_PATTERN,
                on_unread_header=None if load_report.is_legacy else unread_headers.append,
            )
            if _START_COLUMN in table.columns:
                credit = PSYCHE_D_CREDIT
                parsed_courses = _parse_psyche_d_rows(table.to_dicts(), file, load_report)
            else:
                parser = CourseTableParser(table, unread_headers, file, default_scale, dataset, load_report)
                parsed_courses = parser.parse_courses()
            for location, course_id, course in parsed_courses:
                id_registry.register_id(course_id, location)
                courses[course_id] = course
        load_report.record_provenance(credit, files)
    load_report.used_count = len(courses)
    load_report.check_not_empty()
    return courses


def _parse_psyche_d_rows(
    rows: list[dict[str, Any]], file: Path, load_report: SourceLoadReport
) -> Iterator[ParsedCourse]:
    scores_by_participant: dict[str, dict[tuple[int, str], int]] = defaultdict(dict)
    id_registry = SourceIdRegistry()
    for row in rows:
        location = f"{file}, row {row['row']}"
        if not (index_match := re.fullmatch(r"(.+)_(\d\d?)", row["index"])):
            raise InputError(f"{location}: the index is {row['index']!r:.40}, not <participant>_<month> as in PSYCHE-D")
        id_registry.register_id(row["index"], location)
        filled_columns = [column for column in (_START_COLUMN, _END_COLUMN) if row[column] not in ("", "NaN")]
        scores_by_participant[index_match[1]] |= {
            (int(index_match[2]), column): parse_score(row, column, "phq9", location) for column in filled_columns
        }
    for participant, scores in scores_by_participant.items():
        if (_QUARTER_END_MONTHS[0], _START_COLUMN) not in scores or any(
            (month, _END_COLUMN) not in scores for month in _QUARTER_END_MONTHS
        ):
            load_report.excluded_counts["participants without all five totals"] += 1
            continue
        other_months = {month for month, _ in scores}.difference(_QUARTER_END_MONTHS)
        load_report.record_omission(
            len(other_months), "visit", f"outside months {', '.join(map(str, _QUARTER_END_MONTHS))}"
        )
        # A quarter's end and the next quarter's start are the same visit. Rounding half to even avoids bias.
        end_totals = [
            round((scores[month, _END_COLUMN] + scores.get((month + 3, _START_COLUMN), scores[month, _END_COLUMN])) / 2)
            for month in _QUARTER_END_MONTHS
        ]
        yield (
            f"{file}, participant {participant}",
            participant,
            (scores[_QUARTER_END_MONTHS[0], _START_COLUMN], *end_totals),
        )

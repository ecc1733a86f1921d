"""Parses a researcher's table of courses: wide, with a column for each visit, or long, with a row for each."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from longcounsel.config import DatasetSettings
from longcounsel.config.source_settings import TotalScale
from longcounsel.errors import InputError
from longcounsel.parsing.tabular import MISSING_VALUES, normalize_column_name, parse_nonnegative_integer
from longcounsel.phq8 import ITEMS, MAX_PHQ8_TOTAL, MAX_VISITS, SCORES, VISITS
from longcounsel.sources.course_simulator import MAX_PHQ9_TOTAL
from longcounsel.sources.provenance import SourceLoadReport, format_count, join_names
from longcounsel.sources.types import Course, CourseScale, StoredCourse, VisitScore

CLIENT_COLUMNS = ("client", "client_id", "profile_id")
_ID_COLUMNS = ("id", "course_id", "course", "participant_id", "participant", *CLIENT_COLUMNS)
_TIME_UNITS = ("visit", "week", "session")
_SCALE_NAMES = ("phq8", "phq9")
_WIDE_TEMPLATES = (
    *(f"{name}_{{}}" for name in (*_TIME_UNITS, *_SCALE_NAMES)),
    *(f"{scale}_{unit}_{{}}" for scale in _SCALE_NAMES for unit in _TIME_UNITS),
    *(f"{unit}_{{}}_{scale}" for scale in _SCALE_NAMES for unit in _TIME_UNITS),
)
"""The names of a wide table's columns, with `{}` for the number of the visit."""
_LONG_SCORE_COLUMNS = (
    ITEMS,
    *(tuple(f"{prefix}_{number}" for number in range(1, len(ITEMS) + 1)) for prefix in ("item", "phq", *_SCALE_NAMES)),
    *((f"{scale}{suffix}",) for scale in _SCALE_NAMES for suffix in ("", "_total", "_score")),
    ("total",),
    ("score",),
)
FIVE_VISIT_LAYOUTS = tuple(
    (id_column, *(f"visit_{visit}" for visit in range(1, VISITS + 1))) for id_column in ("id", "course_id")
)
# Long layouts come first: beside a `visit` column, `phq8_1` is an item and not a visit.
COLUMN_LAYOUTS = (
    *((name, unit, *scores) for name in _ID_COLUMNS for unit in _TIME_UNITS for scores in _LONG_SCORE_COLUMNS),
    *((name, template.format(1)) for name in _ID_COLUMNS for template in _WIDE_TEMPLATES),
    *((name, template.format(0)) for name in _ID_COLUMNS for template in _WIDE_TEMPLATES if "week" in template),
)
WIDE_COLUMN_PATTERN = "|".join(template.replace("_", "").format(r"\d{1,4}") for template in _WIDE_TEMPLATES)
_BASELINE_COLUMN_PATTERN = r"(?:phq[89]?|total|score)*baseline(?:phq[89]?|total|score)*"
_SCALES: dict[CourseScale, tuple[str, int, str]] = {
    "phq9": ("a PHQ-9 total", MAX_PHQ9_TOTAL, "PHQ-9 totals; a state lacks item 9, so its total may be up to 3 lower"),
    "phq8": ("a PHQ-8 total", MAX_PHQ8_TOTAL, "PHQ-8 totals, which the states meet exactly"),
    "items": ("an item score", max(SCORES), "item scores, which are the states"),
}
"""For each scale: the name of a value, its maximum, and the description that `sources check` prints."""
ParsedCourse = tuple[str, str, StoredCourse]
"""The course's location for error messages, its id and its scores."""


def parse_score(row: Mapping[str, Any], column: str, scale: CourseScale, location: str) -> int:
    """Return the integer in `column` of `row`. Raise an `InputError` that names `location` if it is not on `scale`."""
    name, maximum, _ = _SCALES[scale]
    score = parse_nonnegative_integer(row[column])
    if score is None or score > maximum:
        raise InputError(
            f"{location}: {column} is {row[column][:40] or 'empty'}, but {name} is an integer from 0 to {maximum}"
        )
    return score


@dataclass
class _CourseRows:
    location: str
    course_id: str
    clients: tuple[str, ...] = ()
    scores: dict[int, VisitScore | None] = field(default_factory=dict)
    """By visit, from 1."""


class CourseTableParser:
    """Parses `table`, which `read_table` returned for one of `FIVE_VISIT_LAYOUTS` or `COLUMN_LAYOUTS`.

    `unread_headers` names the file's other columns. The other arguments are those of `courses.read_courses`.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        unread_headers: Sequence[str],
        file: Path,
        default_scale: TotalScale,
        dataset: DatasetSettings | None,
        load_report: SourceLoadReport,
    ) -> None:
        self._table = table
        self._unread_headers = unread_headers
        unread_names = set(map(normalize_column_name, unread_headers))
        self._is_profile_table = "intake" in unread_names and not unread_names.isdisjoint(("plan", "plan1"))
        self._file = file
        self._dataset = dataset
        self._load_report = load_report
        # `read_table` returns `row`, and then the columns of the layout in order.
        _, self._id_column, *columns = table.columns
        self._visit_column = columns[0] if columns[0] in _TIME_UNITS else None
        self._time_column = columns[0]
        self._score_columns: Sequence[str] = columns[:1]
        if self._visit_column:
            self._score_columns = next(names for names in _LONG_SCORE_COLUMNS if columns[1] in names)
        self._named_scale: CourseScale | None = (
            "items"
            if len(self._score_columns) > 1
            else next((scale for scale in _SCALE_NAMES if scale in "".join(self._score_columns)), None)
        )
        self._scale: CourseScale = self._named_scale or default_scale
        # At least five visits are kept, so that a five-visit table has one content id for any `dataset.sessions`.
        self._visit_limit = max(dataset.sessions, VISITS) if dataset else MAX_VISITS

    def parse_courses(self) -> Iterator[ParsedCourse]:
        """Yield each course of the table, and then record in the load report how the table was read."""
        self._check_unread_headers()
        courses, visit_count = self._parse_long_rows() if self._visit_column else self._parse_wide_rows()
        used_visit_count = min(visit_count, self._dataset.sessions) if self._dataset else visit_count
        skipped_count = 0
        for rows in courses:
            scores = tuple(map(rows.scores.get, range(1, visit_count + 1)))
            skipped_count += scores[:used_visit_count].count(None)
            if scores[:used_visit_count].count(None) == used_visit_count:
                raise InputError(
                    f"{rows.location}: the course has no score in its first {format_count(used_visit_count, 'visit')}; "
                    "fill one in, or remove the course"
                )
            if self._scale == "phq9" and None not in scores and not rows.clients:
                yield rows.location, rows.course_id, tuple(score for score in scores if isinstance(score, int))
            else:
                yield rows.location, rows.course_id, Course(scale=self._scale, scores=scores, clients=rows.clients)
        self._record_remarks(visit_count, skipped_count, sum(bool(rows.clients) for rows in courses))
        if courses and self._dataset and visit_count < self._dataset.sessions:
            self._load_report.record_rejection(
                f"{self._file} has {format_count(visit_count, 'visit')}, but dataset.sessions is "
                f"{self._dataset.sessions}: set dataset.sessions to {visit_count}, or add visits to the table"
            )

    def _parse_wide_rows(self) -> tuple[list[_CourseRows], int]:
        template = self._get_wide_template()
        pattern = template.replace("_", "").format(r"(\d{1,4})")
        names: dict[int, str] = {}
        for column in self._table.columns:
            if (match := re.fullmatch(pattern, column.replace("_", ""))) and int(match[1]) not in names:
                names[int(match[1])] = column
        table = self._table.rename({column: template.format(number) for number, column in names.items()})
        # A `visit_0` column has never been part of a course, whereas `week_0` is its first visit.
        numbers = self._select_numbers(names.keys() - {0} if template == "visit_{}" else names)
        if missing_columns := [template.format(number) for number in numbers if number not in names]:
            raise InputError(
                f"{self._file} has no column {join_names(missing_columns)}: number the visits without gaps, "
                "and leave a skipped visit's cells empty"
            )
        unused_columns = [template.format(number) for number in sorted(names) if number not in numbers]
        value_counts = {column: int((table[column] != "").sum()) for column in unused_columns}
        self._record_unused_visits(value_counts, template.format(numbers[0]), template.format(numbers[-1]))
        columns = [(template.format(number),) for number in numbers]
        courses = []
        for row in table.iter_rows(named=True):
            location = f"{self._file}, row {row['row']}"
            scores = {visit: self._parse_visit(row, names, location) for visit, names in enumerate(columns, 1)}
            courses.append(_CourseRows(location, row[self._id_column], self._parse_clients(row), scores))
        totals = {score for course in courses for score in course.scores.values()}
        if re.fullmatch(r"phq[89]_\{\}", template) and len(names) in (8, 9) and totals <= {*SCORES, None}:
            self._load_report.remarks.append(
                f"{self._file.name}: no total is above 3; if the columns are item scores, add a visit column"
            )
        return courses, len(numbers)

    def _parse_long_rows(self) -> tuple[list[_CourseRows], int]:
        unit = self._time_column
        rows = self._table.to_dicts()
        row_numbers = [self._parse_visit_number(row) for row in rows]
        numbers = self._select_numbers(set(row_numbers) or {1})
        courses: dict[str, _CourseRows] = {}
        unused_counts: dict[str, int] = defaultdict(int)
        for row, number in zip(rows, row_numbers, strict=True):
            location = f"{self._file}, row {row['row']}"
            course_id = row[self._id_column]
            course = courses.get(course_id) or courses.setdefault(course_id, _CourseRows(location, course_id))
            clients = self._parse_clients(row)
            if clients and course.clients and clients != course.clients:
                raise InputError(
                    f"{location}: the course {course_id:.80} has another client in an earlier row; "
                    "give each client's course its own id, or list all its clients in one cell"
                )
            course.clients = course.clients or clients
            if number not in numbers:
                unused_counts[f"{unit} {number}"] += 1
            elif (visit := numbers.index(number) + 1) in course.scores:
                raise InputError(f"{location}: the course {course_id:.80} has {unit} {number} twice; remove one row")
            else:
                course.scores[visit] = self._parse_visit(row, self._score_columns, location)
        self._record_unused_visits(unused_counts, f"{unit} {numbers[0]}", f"{unit} {numbers[-1]}")
        return list(courses.values()), len(numbers)

    def _select_numbers(self, table_numbers: Collection[int]) -> range:
        """Return the number that each scheduled visit has in the table, which uses `table_numbers`.

        Numbers start at 0 or 1. Weeks with a larger step, as in 2, 4, 6, start at their minimum.
        """
        is_week_table = "week" in self._time_column
        min_number = min(table_numbers)
        step = (math.gcd(*(number - min_number for number in table_numbers)) or 1) if is_week_table else 1
        numbers = range(min_number if step > 1 else min(min_number, 1), max(table_numbers) + 1, step)
        if is_week_table and len(numbers) > 1 and self._dataset and self._dataset.interval_days != 7 * step:
            self._load_report.record_rejection(
                f"{self._file} has a visit every {7 * step} days, but dataset.interval_days is "
                f"{self._dataset.interval_days}: set it to {7 * step}, "
                + ("add the skipped weeks with empty scores, " if step > 1 else "")
                + "or number the visits instead of the weeks"
            )
        return numbers[: self._visit_limit]

    def _check_unread_headers(self) -> None:
        """Record a rejection if a column of baseline scores is not read, and list the unread columns in a remark."""
        for header in self._unread_headers:
            if re.fullmatch(_BASELINE_COLUMN_PATTERN, normalize_column_name(header)):
                if self._visit_column:
                    remedy = f"move its scores to rows with {self._visit_column} 0"
                elif "week" in self._time_column:
                    remedy = f"rename it to {self._get_wide_template().format(0)}"
                else:
                    remedy = f"rename it to {self._time_column} and renumber the later visits"
                self._load_report.record_rejection(
                    f"{self._file}: the column {header!r:.80} would not be part of the courses: {remedy}, "
                    "or start its header with # to leave it out"
                )
        if self._unread_headers:
            headers = join_names([header[:80] for header in self._unread_headers])
            self._load_report.remarks.append(f"columns of {self._file} that are not read for courses: {headers}")

    def _get_wide_template(self) -> str:
        return next(template for template in _WIDE_TEMPLATES if self._time_column in map(template.format, (0, 1)))

    def _parse_visit_number(self, row: Mapping[str, Any]) -> int:
        unit = self._time_column
        number = parse_nonnegative_integer(re.sub(rf"^(?:{unit}|{unit[0]})[\s_-]*", "", row[unit].lower()))
        if number is None:
            raise InputError(
                f"{self._file}, row {row['row']}: {unit} is {row[unit][:40] or 'empty'}; write its number, such as 1"
            )
        return number

    def _parse_visit(self, row: Mapping[str, Any], columns: Sequence[str], location: str) -> VisitScore | None:
        if all(row[column].lower() in MISSING_VALUES for column in columns):
            return None
        scores = tuple(parse_score(row, column, self._scale, location) for column in columns)
        return scores if self._scale == "items" else scores[0]

    def _parse_clients(self, row: Mapping[str, Any]) -> tuple[str, ...]:
        # In a table that is also the profiles table, a row's scores are those of its own client.
        own_id = row[self._id_column] if self._is_profile_table else ""
        cell = own_id or next((row[column] for column in CLIENT_COLUMNS if column in row), "")
        return tuple(sorted({name.strip() for name in re.split(r"[,;|\n]", cell)} - {""})) if cell else ()

    def _record_unused_visits(self, value_counts: Mapping[str, int], first_name: str, last_name: str) -> None:
        names = join_names([name for name, count in value_counts.items() if count])
        self._load_report.record_omission(
            sum(value_counts.values()), "visit", f"in {names} (only {first_name} to {last_name} are used)"
        )
        if not re.search(r"[ _]1(?:_|$)", first_name):
            self._load_report.remarks.append(f"{self._file.name}: {first_name} is read as visit 1")

    def _record_remarks(self, visit_count: int, skipped_count: int, assigned_count: int) -> None:
        remarks = [f"{format_count(visit_count, 'visit')} read as {_SCALES[self._scale][2]}"]
        if not self._named_scale:
            remarks.append(f"the header names no scale, so sources.course_scale ({self._scale}) applies")
        if skipped_count:
            remarks.append(f"{format_count(skipped_count, 'visit')} skipped")
        if assigned_count:
            remarks.append(f"{format_count(assigned_count, 'course')} assigned to named clients")
        self._load_report.remarks += [f"{self._file.name}: {remark}" for remark in remarks]

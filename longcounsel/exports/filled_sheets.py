"""Reads filled rating sheets, and matches their rows to the sessions of a release."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from longcounsel.errors import InputError
from longcounsel.exports.rating_sample import compute_opaque_id
from longcounsel.exports.rating_sheet import ID_COLUMN, SCORE_RANGES
from longcounsel.exports.sessions import iter_sessions_with_turns
from longcounsel.parsing.tabular import MISSING_VALUES, parse_nonnegative_integer, read_table
from longcounsel.phq8 import ITEMS
from longcounsel.release.read import Release

_RATER_COLUMN = "rater"
_RATING_SCHEMA = {
    "sheet": pl.String,
    "row": pl.Int64,
    _RATER_COLUMN: pl.String,
    ID_COLUMN: pl.String,
    **dict.fromkeys(SCORE_RANGES, pl.Int64),
    "comments": pl.String,
}


@dataclass(frozen=True)
class SheetRatings:
    table: pl.DataFrame
    """A row for each rater and session, with the columns of `_RATING_SCHEMA` and those of the release's sessions."""
    notes: list[str]
    """What was left out, and why."""


def read_filled_sheets(release: Release, paths: Sequence[str | Path]) -> SheetRatings:
    """Return the ratings in the sheets at `paths` of the sessions in `release`.

    Each sheet is one rater's, unless it has a `rater` column. Raise `InputError` for an invalid cell, for a sheet that
    has no session of `release`, and if no session is rated.
    """
    sheet_paths = [Path(path).expanduser() for path in paths]
    if len({path.resolve() for path in sheet_paths}) < len(sheet_paths):
        raise InputError("a sheet is given twice, which would count as two raters who agree: give each sheet once")
    tables = [_read_sheet(path) for path in sheet_paths]
    sessions = _index_sessions(release)
    known_ids = set(sessions[ID_COLUMN])
    has_unique_stems = len({path.stem for path in sheet_paths}) == len(sheet_paths)
    ratings: dict[tuple[str, str], dict[str, Any]] = {}
    notes = []
    for path, table in zip(sheet_paths, tables, strict=True):
        if known_ids.isdisjoint(table[ID_COLUMN]):
            raise InputError(
                f"{path} has no session of {release.location}, so it was exported from another release, or its ids "
                "were changed: give the release that it was exported from"
            )
        sheet_ratings = _parse_ratings(table, path, path.stem if has_unique_stems else str(path))
        notes += _describe_omissions(sheet_ratings, known_ids, path)
        for rating in sheet_ratings:
            first = ratings.setdefault((rating[_RATER_COLUMN], rating[ID_COLUMN]), rating)
            if any(first[column] != rating[column] for column in SCORE_RANGES):
                raise InputError(
                    f"{path}, row {rating['row']}: {first['sheet']}, row {first['row']} has other ratings of the same "
                    f"id by the same rater; remove one, or name the raters in a column called {_RATER_COLUMN}"
                )
    table = pl.DataFrame(list(ratings.values()), _RATING_SCHEMA).join(sessions, on=ID_COLUMN)
    if table.is_empty():
        raise InputError(f"no session of {release.location} is rated:\n  " + "\n  ".join(notes))
    return SheetRatings(table.sort(_RATER_COLUMN, "run_id", "session_id"), notes)


def _read_sheet(path: Path) -> pl.DataFrame:
    layouts = [(ID_COLUMN, column) for column in ("total", *SCORE_RANGES)]
    optional_columns = (*SCORE_RANGES, "comments", _RATER_COLUMN)
    table = read_table(path, *layouts, optional_columns=optional_columns)
    return table.with_columns(pl.col(ID_COLUMN).str.to_uppercase())


def _index_sessions(release: Release) -> pl.DataFrame:
    """Return the sessions of `release` that have turns, each with its opaque id."""
    keys = [
        (row["run_id"], row["session_id"], compute_opaque_id(row))
        for row in iter_sessions_with_turns(release, release.sessions)
    ]
    ids = pl.DataFrame(keys, {"run_id": pl.String, "session_id": pl.Int64, ID_COLUMN: pl.String}, orient="row")
    return ids.join(release.sessions, on=["run_id", "session_id"])


def _parse_ratings(table: pl.DataFrame, path: Path, default_rater: str) -> list[dict[str, Any]]:
    """Return a record for each row of `table` that has a score or a comment. `path` names the sheet in errors."""
    has_rater_names = _RATER_COLUMN in table.columns and (table[_RATER_COLUMN] != "").any()
    ratings = []
    for row in table.iter_rows(named=True):
        location = f"{path}, row {row['row']}"
        scores = {column: _parse_score(row.get(column, ""), column, location) for column in SCORE_RANGES}
        if all(score is None for score in scores.values()) and not row.get("comments"):
            continue
        item_scores = [score for item in ITEMS if (score := scores[item]) is not None]
        if len(item_scores) == len(ITEMS):
            if scores["total"] not in (None, sum(item_scores)):
                raise InputError(
                    f"{location}: total is {scores['total']}, but the items add up to {sum(item_scores)}; "
                    "correct the items, or clear the total"
                )
            scores["total"] = sum(item_scores)
        if has_rater_names and not row[_RATER_COLUMN]:
            raise InputError(f"{location}: {_RATER_COLUMN} is empty; name the rater in every rated row")
        rater = row[_RATER_COLUMN].casefold() if has_rater_names else default_rater
        ratings.append(row | scores | {"sheet": str(path), _RATER_COLUMN: rater, "comments": row.get("comments", "")})
    return ratings


def _parse_score(cell: str, column: str, location: str) -> int | None:
    if cell.lower() in MISSING_VALUES:
        return None
    scores = SCORE_RANGES[column]
    if (score := parse_nonnegative_integer(cell)) not in scores:
        raise InputError(
            f"{location}: {column} is {cell[:40]!r}; enter a whole number from {scores[0]} to {scores[-1]}, "
            "or leave the cell empty"
        )
    return score


def _describe_omissions(ratings: list[dict[str, Any]], known_ids: set[str], path: Path) -> list[str]:
    """Return a note for each reason why some of `ratings`, from the sheet at `path`, do not count in full."""
    if not ratings:
        return [f"{path} has no ratings: fill in its Ratings sheet, and save it."]
    row_numbers_by_reason = {
        "left out, since the id is not in the release (the trajectory was excluded or regenerated, or the id was "
        "changed)": [rating["row"] for rating in ratings if rating[ID_COLUMN] not in known_ids],
        "not compared by total, since there is neither a total nor all eight items": [
            rating["row"] for rating in ratings if rating[ID_COLUMN] in known_ids and rating["total"] is None
        ],
    }
    return [
        f"{path}, row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}"
        f"{f' and {len(numbers) - 10:,} more' * (len(numbers) > 10)}: {reason}."
        for reason, numbers in row_numbers_by_reason.items()
        if numbers
    ]

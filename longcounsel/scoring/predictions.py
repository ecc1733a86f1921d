"""Matches a table of predictions with the sessions to be scored. An invalid row is reported, never skipped."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from longcounsel.errors import InputError
from longcounsel.parsing.tabular import MISSING_VALUES, parse_nonnegative_integer, read_table
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.metrics import HIGH_COLUMN, LOW_COLUMN, PROBABILITY_COLUMN, UNCERTAINTY_COLUMNS, is_transition

if TYPE_CHECKING:
    import pandas

PredictionSource: TypeAlias = "str | Path | pl.DataFrame | pandas.DataFrame"
PREDICTION_COLUMNS = (*SESSION_KEY_COLUMNS, "prediction")
TRAINING_CLIENT_COLUMN = "is_training_client"
"""An optional column that marks the clients on which a tracker was fitted in another release. They are not scored."""
_OPTIONAL_COLUMNS = (*UNCERTAINTY_COLUMNS, TRAINING_CLIENT_COLUMN)
MAX_REPORTED_ROW_COUNT = 10
MAX_PREDICTION_MAGNITUDE = 1e100
"""Sums of larger values could overflow."""
_MISSING_CELLS = [*MISSING_VALUES, "none", "<na>"]
"""These include the string forms of a frame's nulls."""


@dataclass(frozen=True)
class PredictionTable:
    name: str
    """Identifies the table in error messages."""
    rows: pl.DataFrame
    """The cells as strings, with `row`, the parsed `session_id`, and its original cell in `session`."""

    def list_training_run_ids(self) -> list[str]:
        """Return the run ids of the rows that `TRAINING_CLIENT_COLUMN` marks."""
        if TRAINING_CLIENT_COLUMN not in self.rows.columns:
            return []
        is_marked = pl.col(TRAINING_CLIENT_COLUMN).str.to_lowercase().is_in(["true", "1", "1.0", "yes"])
        return self.rows.filter(is_marked)["run_id"].to_list()


@dataclass(frozen=True)
class MatchedPredictions:
    predictions: pl.DataFrame
    """`prediction` and the `UNCERTAINTY_COLUMNS` that have values, in the order of the scored sessions."""
    ignored_row_count: int
    """The number of rows for sessions that are in the release but are not being scored."""


def read_prediction_table(source: PredictionSource) -> PredictionTable:
    """Return the table of predictions in `source`. Raise `InputError` if it lacks a required column."""
    if isinstance(source, str | Path):
        name, rows = str(source), read_table(source, PREDICTION_COLUMNS, optional_columns=_OPTIONAL_COLUMNS)
    else:
        name, rows = "the table of predictions", _to_string_table(source)
    session_ids = {cell: parse_nonnegative_integer(cell) for cell in rows["session_id"].unique()}
    rows = rows.with_columns(
        run_id=pl.col("run_id").str.replace(r"^'([=+@-])", "$1"),  # Reverses `export.escape_csv`.
        session=pl.col("session_id"),
        session_id=pl.Series([session_ids[cell] for cell in rows["session_id"]], dtype=pl.Int64),
    )
    return PredictionTable(name, rows)


def match_predictions(
    table: PredictionTable, release_sessions: pl.DataFrame, scored_sessions: pl.DataFrame
) -> MatchedPredictions:
    """Return the predictions in `table` for each of `scored_sessions`, a subset of `release_sessions`.

    Raise `InputError` with a list of the unknown, duplicate, invalid and missing rows, if there are any.
    """
    scored_keys = scored_sessions.select(*SESSION_KEY_COLUMNS, is_transition=is_transition())
    scored_rows = table.rows.join(scored_keys, on=SESSION_KEY_COLUMNS, maintain_order="left")
    uncertainty_columns = [
        name
        for name in UNCERTAINTY_COLUMNS
        if name in scored_rows.columns and not scored_rows[name].str.to_lowercase().is_in(_MISSING_CELLS).all()
    ]
    if (LOW_COLUMN in uncertainty_columns) != (HIGH_COLUMN in uncertainty_columns):
        raise InputError(f"{table.name} has only one bound of an interval: give both {LOW_COLUMN} and {HIGH_COLUMN}")
    row_template = "row {row}: {run_id!r:.80}, session {session:.20}"
    error_messages = [
        _describe_invalid_rows(
            "unknown to this release; check the release, and that sessions count from 1",
            table.rows.join(release_sessions, on=SESSION_KEY_COLUMNS, how="anti", maintain_order="left"),
            row_template,
        ),
        _describe_invalid_rows(
            "duplicate; keep one row for each session, and one file for each seed",
            scored_rows.filter(pl.struct(SESSION_KEY_COLUMNS).is_duplicated()).sort(*SESSION_KEY_COLUMNS, "row"),
            row_template,
        ),
        *(
            _describe_invalid_rows(
                problem, scored_rows.filter(~is_valid.fill_null(False)), f"{row_template} has {{{name}!r:.40}}"
            )
            for name, (is_valid, problem) in _build_cell_checks().items()
            if name in ("prediction", *uncertainty_columns)
        ),
        _describe_invalid_rows(
            "missing; predict every session, or choose another split or fewer sessions",
            scored_keys.join(table.rows, on=SESSION_KEY_COLUMNS, how="anti", maintain_order="left"),
            "{run_id!r}, session {session_id}",
        ),
    ]
    if any(error_messages):
        raise InputError("\n".join([f"{table.name} cannot be scored", *filter(None, error_messages)]))
    ordered_rows = scored_keys.join(scored_rows, on=SESSION_KEY_COLUMNS, how="left", maintain_order="left")
    predictions = ordered_rows.select(map(_parse_number, ("prediction", *uncertainty_columns)))
    return MatchedPredictions(predictions, table.rows.height - scored_rows.height)


def _parse_number(column: str) -> pl.Expr:
    """Parse `column`. A total is roughly between 0 and 24, so a comma in it can only be a decimal separator."""
    return pl.col(column).str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).cast(pl.Float64, strict=False)


def _build_cell_checks() -> dict[str, tuple[pl.Expr, str]]:
    """Return, for each numeric column, the condition that its rows must satisfy and a description of the others."""
    total, low, high, probability = map(_parse_number, ("prediction", *UNCERTAINTY_COLUMNS))
    return {
        "prediction": (total.abs() < MAX_PREDICTION_MAGNITUDE, "non-numeric; give each a finite number"),
        LOW_COLUMN: (low.abs() < MAX_PREDICTION_MAGNITUDE, f"invalid in {LOW_COLUMN}; give each a finite number"),
        HIGH_COLUMN: (
            (high.abs() < MAX_PREDICTION_MAGNITUDE) & (high >= low.fill_nan(None)).fill_null(True),
            f"invalid in {HIGH_COLUMN}; give each a finite number that is at least {LOW_COLUMN}",
        ),
        PROBABILITY_COLUMN: (
            probability.is_between(0, 1) | ~pl.col("is_transition"),
            f"invalid in {PROBABILITY_COLUMN}; give each session after the first a number from 0 to 1",
        ),
    }


def _to_string_table(frame: "pl.DataFrame | pandas.DataFrame") -> pl.DataFrame:
    """Convert `frame` to the format that `read_table` returns, so that frames and files get the same validation."""
    if missing_columns := [name for name in PREDICTION_COLUMNS if name not in frame.columns]:
        raise InputError(
            f"the table of predictions has no column {', '.join(missing_columns)}: "
            f"it needs {', '.join(PREDICTION_COLUMNS)}"
        )
    columns = [name for name in (*PREDICTION_COLUMNS, *_OPTIONAL_COLUMNS) if name in frame.columns]
    cells = {name: [str(value).strip() for value in frame[name]] for name in columns}
    return pl.DataFrame(cells, schema=dict.fromkeys(columns, pl.String)).with_row_index("row", 1)


def _describe_invalid_rows(problem: str, rows: pl.DataFrame, row_template: str) -> str:
    if rows.is_empty():
        return ""
    lines = [row_template.format(**row) for row in rows.head(MAX_REPORTED_ROW_COUNT).iter_rows(named=True)]
    if rows.height > MAX_REPORTED_ROW_COUNT:
        lines.append(f"and {rows.height - MAX_REPORTED_ROW_COUNT:,} more")
    return "\n  ".join([f"{rows.height:,} {'row is' if rows.height == 1 else 'rows are'} {problem}:", *lines])

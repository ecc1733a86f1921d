"""Writes sessions or turns as a flat CSV file that a spreadsheet opens as text and numbers."""

from pathlib import Path
from typing import Literal

import polars as pl

from longcounsel.release.format import REAL_DATA_FIELD
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS

RowUnit = Literal["turn", "session"]
MAX_CELL_CHARACTERS = 16_000
"""Excel's limit is 32,767 UTF-16 code units, of which a character takes at most two."""
_FORMULA_PATTERN = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"


def write_flat_csv(release: Release, sessions: pl.DataFrame, path: Path, unit: RowUnit) -> int:
    """Write a row for each `unit` of the `sessions` of `release` to `path`, and return the row count."""
    turns = release.turns_of(sessions["run_id"].unique().to_list())
    text_column = "text"
    if unit == "session":
        text_column = "transcript"
        line = pl.concat_str("speaker", "text", separator=": ")
        turns = turns.group_by(SESSION_KEY_COLUMNS, maintain_order=True).agg(line.str.join("\n").alias(text_column))
    longest_length = turns.select(pl.col(text_column).str.len_chars().max()).item()
    text_parts = [
        pl.col(text_column)
        .str.slice(offset, MAX_CELL_CHARACTERS)
        .alias(f"{text_column}_{number}" if offset else text_column)
        for number, offset in enumerate(range(0, longest_length, MAX_CELL_CHARACTERS), 1)
    ]
    if release.is_real:
        sessions = sessions.select(pl.lit(True).alias(REAL_DATA_FIELD), pl.all())
    table = (
        turns.lazy()
        .with_columns(text_parts)
        .join(sessions.lazy(), on=SESSION_KEY_COLUMNS, maintain_order="left")
        .select(*SESSION_KEY_COLUMNS, "visit", pl.exclude(*SESSION_KEY_COLUMNS, "visit"))
        # A leading apostrophe stops a spreadsheet from evaluating the cell as a formula.
        .with_columns(pl.col(pl.String).str.replace(_FORMULA_PATTERN, "'${1}"))
    )
    # Without the byte order mark, Excel decodes the file with the system's legacy code page.
    table.sink_csv(path, include_bom=True, line_terminator="\r\n", quote_style="non_numeric")
    return len(turns)

"""Searches the turns of a catalog. `page/scripts/embedded_source.js` does the same for the offline file."""

from collections.abc import Sequence

import polars as pl
from pydantic import BaseModel, Field

from longcounsel.errors import InputError
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.reporting.browsing.payloads import Payload


class SearchRequest(BaseModel):
    pattern: str = Field(min_length=1, max_length=2000)
    """A regular expression, which is matched in any letter case."""
    run_ids: list[str]
    """The trajectories to search, in the order of the results."""
    speaker: str = ""
    """Empty for both speakers."""
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(50, ge=1, lt=2**31)


def number_turns(turns: pl.DataFrame) -> pl.DataFrame:
    """Return `turns` with a column `number`, which counts both speakers' turns from 1 as the blind reader does."""
    return turns.with_columns(number=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over(SESSION_KEY_COLUMNS))


def search_turns(turn_tables: Sequence[pl.LazyFrame], request: SearchRequest) -> Payload:
    """Return the counts and one page of the turns that match `request`. `turn_tables` have numbered turns."""
    run_order = pl.LazyFrame({"run_id": list(dict.fromkeys(request.run_ids))}, {"run_id": str}).with_row_index("rank")
    is_match = pl.col("text").str.contains(f"(?i){request.pattern}")
    if request.speaker:
        is_match &= pl.col("speaker") == request.speaker
    try:
        matches = pl.concat(turn_tables).filter(is_match).join(run_order, on="run_id").collect()
    except pl.exceptions.ComputeError:
        raise InputError("pattern is not a valid regular expression") from None
    page = matches.lazy().sort("rank", "session_id", "number").slice(request.offset, request.limit)
    return {
        "turnCount": len(matches),
        "runCount": matches["rank"].n_unique(),
        "matches": page.select("speaker", "text", run="run_id", session="session_id", turn="number")
        .collect()
        .to_dicts(),
    }

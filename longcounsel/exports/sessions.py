"""Selects the sessions of a release that an export covers, and joins them with their turns."""

from collections.abc import Iterator

import polars as pl

from longcounsel.errors import InputError
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS, SessionRow

ALL_SPLITS = "all"


def select_sessions(release: Release, split: str) -> pl.DataFrame:
    """Return the sessions of `release` in `split`, which may be `ALL_SPLITS`. Raise `InputError` if there are none."""
    sessions = release.sessions if split == ALL_SPLITS else release.sessions.filter(split=split)
    if sessions.is_empty():
        raise InputError(f"{release.location} has no session in the {split} split: give --split {ALL_SPLITS}")
    return sessions


def iter_sessions_with_turns(release: Release, sessions: pl.DataFrame) -> Iterator[SessionRow]:
    """Yield each row of `sessions` in order, with the lists `turn_id`, `speaker` and `text` from `release`."""
    turns = (
        release.turns_of(sessions["run_id"].unique().to_list())
        .group_by(SESSION_KEY_COLUMNS)
        .agg("turn_id", "speaker", "text")
    )
    return sessions.join(turns, on=SESSION_KEY_COLUMNS, maintain_order="left").iter_rows(named=True)

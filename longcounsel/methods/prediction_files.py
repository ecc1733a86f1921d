"""Writes the output of `predict` as CSV, JSON Lines or Parquet."""

import io
from pathlib import Path

import polars as pl

from longcounsel.errors import InputError
from longcounsel.methods.saved_tracker import RESEARCH_NOTICE
from longcounsel.parsing.tabular import read_table
from longcounsel.scoring.export import format_csv_rows
from longcounsel.store import DirectoryStore

_SUFFIXES = (".csv", ".jsonl", ".parquet")


def check_prediction_path(location: str) -> None:
    """Raise `InputError` unless `location` is a local file name in a known format, and is new or holds predictions."""
    path = Path(location).expanduser()
    if "://" in location or path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {location}: give a local file whose name ends in one of {', '.join(_SUFFIXES)}")
    if path.exists() and not _has_notice(path):
        raise InputError(f"{location} exists and is not an output of `predict`: remove it, or choose another --out")


def format_predictions_csv(predictions: pl.DataFrame) -> str:
    """Return `predictions` as CSV."""
    return format_csv_rows([predictions.columns, *predictions.iter_rows()])


def write_predictions(location: str, predictions: pl.DataFrame) -> None:
    """Write `predictions` atomically to the file at `location`, in the format of its suffix."""
    path = Path(location).expanduser()
    buffer = io.BytesIO()
    match path.suffix.lower():
        case ".parquet":
            predictions.write_parquet(buffer)
        case ".jsonl":
            predictions.write_ndjson(buffer)
        case _:
            buffer.write(format_predictions_csv(predictions).encode())
    target_path = path.resolve()
    DirectoryStore(target_path.parent).put(target_path.name, buffer.getvalue())


def _has_notice(path: Path) -> bool:
    try:
        return RESEARCH_NOTICE in read_table(path, ["notice"])["notice"]
    except InputError:
        return False

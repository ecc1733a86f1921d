"""The session table: one row per session, with the same schema in Parquet files and in memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, get_type_hints

import polars as pl
import pyarrow as pa

from longcounsel.edition.records import TrajectoryRecord
from longcounsel.edition.split import Split
from longcounsel.phq8 import ITEMS, TrajectoryType, classify_trajectory, get_severity_band
from longcounsel.release import format as release_format
from longcounsel.sources.types import ATTRIBUTE_PREFIX

SessionRow = dict[str, Any]

SESSION_KEY_COLUMNS = ["run_id", "session_id"]
"""The columns that identify a session."""
TURN_SCHEMA = pa.schema(
    {
        name: pa.int64() if hint is int else pa.string()
        for name, hint in get_type_hints(release_format.TranscriptTurn).items()
    }
)
SESSION_SCHEMA = pa.schema(
    {
        "run_id": pa.string(),
        "session_id": pa.int64(),
        "profile_id": pa.string(),
        "case_id": pa.string(),
        "trend_name": pa.string(),
        "split": pa.string(),
        "trajectory_type": pa.string(),
        "severity_band": pa.string(),
        "state_total": pa.int64(),
        **{f"state_{item}": pa.int64() for item in ITEMS},
        "self_report_total": pa.float64(),
        **{f"self_report_{item}": pa.float64() for item in ITEMS},
        "expected_total": pa.float64(),
        **{f"expected_{item}": pa.float64() for item in ITEMS},
        "visit": pa.int64(),
        "turns": pa.list_(pa.struct(TURN_SCHEMA)),
    }
)
"""The columns that every session table has. A string column for each attribute precedes `turns`."""


def list_attribute_names(columns: Iterable[str]) -> list[str]:
    """Return the sorted names of the attributes that have a column among `columns`."""
    prefix = ATTRIBUTE_PREFIX
    return sorted(column.removeprefix(prefix) for column in columns if column.startswith(prefix))


def get_attribute_column(name: str) -> str:
    """Return the name of the column that holds the attribute `name`."""
    return ATTRIBUTE_PREFIX + name


def list_attribute_columns(columns: Iterable[str]) -> list[str]:
    """Return the sorted `columns` that hold an attribute."""
    return list(map(get_attribute_column, list_attribute_names(columns)))


def select_label_columns(table: pl.LazyFrame) -> pl.LazyFrame:
    """Return the session `table` without `turns`. `visit` defaults to `session_id`, since older releases lack it."""
    columns = table.collect_schema().names()
    visit = pl.coalesce("visit", "session_id") if "visit" in columns else pl.col("session_id")
    return table.with_columns(visit=visit).select(*SESSION_SCHEMA.names[:-1], *list_attribute_columns(columns))


def build_score_columns(prefix: str, scores: Iterable[float] | None) -> SessionRow:
    """Return the item and total columns for `scores`, named with `prefix`, or no columns if `scores` is None."""
    if scores is None:
        return {}
    columns = {f"{prefix}_{item}": score for item, score in zip(ITEMS, scores, strict=True)}
    return columns | {f"{prefix}_total": release_format.compute_total(list(columns.values()))}


def build_label_row(
    run: release_format.RunEntry,
    session_id: int,
    trajectory_type: TrajectoryType,
    state: Sequence[int],
    self_report: Sequence[float],
    expected: Sequence[float] | None,
    visit: int | None = None,
) -> SessionRow:
    """Return the session table row, without `turns`, of session `session_id` of `run`, of type `trajectory_type`.

    `state`, `self_report` and `expected` are item scores in the order of `ITEMS`. `visit` is the scheduled visit, and
    defaults to `session_id`.
    """
    return {
        **_build_key_columns(run, session_id, visit),
        "trajectory_type": trajectory_type,
        "severity_band": get_severity_band(sum(state)),
        **build_score_columns("state", state),
        **build_score_columns("self_report", self_report),
        **build_score_columns("expected", expected),
    }


def build_imported_label_rows(run: release_format.RunEntry, labels: release_format.ImportedLabels) -> list[SessionRow]:
    """Return a row, without `turns`, for each session in the `labels` of `run`. A single session has no type."""
    totals = [session.ground_truth_score.overall_score for session in labels.sessions]
    rows = []
    for session in labels.sessions:
        score = session.ground_truth_score
        scores = {**score.symptom_scores, "total": score.overall_score}
        rows.append(
            {
                **_build_key_columns(run, session.session_id, session.visit),
                "trajectory_type": classify_trajectory(totals) if len(totals) > 1 else None,
                "severity_band": get_severity_band(score.overall_score),
                **{f"{prefix}_{name}": value for prefix in ("state", "self_report") for name, value in scores.items()},
            }
        )
    return rows


def _build_key_columns(run: release_format.RunEntry, session_id: int, visit: int | None) -> SessionRow:
    return {
        **{name: value for name, value in vars(run).items() if name != "attributes"},
        **{get_attribute_column(name): value for name, value in (run.attributes or {}).items()},
        "visit": visit or session_id,
        "case_id": run.case_id or run.profile_id,
        "session_id": session_id,
    }


def build_session_rows(record: TrajectoryRecord, split: Split) -> list[SessionRow]:
    """Return one row, with turns, for each session of the complete `record`, which is in `split`."""
    trajectory = record.trajectory
    run = release_format.RunEntry.from_trajectory(trajectory, split)
    return [
        build_label_row(run, session.number, trajectory.type, state, session.label, session.expected_label, visit)
        | {"turns": release_format.build_transcript_turns(session)}
        for session, state, visit in zip(record.sessions, trajectory.states, trajectory.visit_numbers, strict=True)
    ]


def iter_row_batches(rows: Iterable[SessionRow]) -> Iterator[pa.Table]:
    """Yield `rows` as Arrow tables of up to 2,000 rows, so that only one batch is held as Python objects."""
    row_iterator = iter(rows)
    while batch := list(islice(row_iterator, 2000)):
        attribute_fields = [(column, pa.string()) for column in list_attribute_columns(set().union(*batch))]
        yield pa.Table.from_pylist(batch, pa.schema([*SESSION_SCHEMA, *attribute_fields]))


def build_session_table(rows: Iterable[SessionRow]) -> pl.DataFrame:
    """Return `rows` as a frame with `SESSION_SCHEMA`, even if `rows` is empty, and a column for each attribute."""
    batches = (SESSION_SCHEMA.empty_table(), *iter_row_batches(rows))
    table = pl.concat([pl.DataFrame(batch) for batch in batches], how="diagonal")
    return select_label_columns(table.lazy()).collect().with_columns(table["turns"])

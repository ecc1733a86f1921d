"""Scores users' predictions against a release."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Literal, TypeAlias

import polars as pl

from longcounsel.bootstrap import RESAMPLE_COUNT
from longcounsel.edition.split import Split
from longcounsel.errors import InputError
from longcounsel.release.read import Release, load_release
from longcounsel.scoring.metrics import is_transition
from longcounsel.scoring.predictions import (
    TRAINING_CLIENT_COLUMN,
    PredictionSource,
    match_predictions,
    read_prediction_table,
)
from longcounsel.scoring.quality import QualityVerdict, get_quality
from longcounsel.scoring.scorecard import Contrast, MethodScore, Scorer, estimate_differences, subtract_draws
from longcounsel.scoring.uncertainty.resampling import CLUSTER_COLUMNS, ResamplingUnit
from longcounsel.store import Store

SCORES_FORMAT = 1
_SeedSources: TypeAlias = "PredictionSource | Sequence[PredictionSource]"
"""One method's predictions: a single table, or a table for each seed."""


@dataclass(frozen=True, kw_only=True)
class Scores:
    """The result of `score`. Its metrics are the first method's, and None if no session or transition counts."""

    format: int
    mae: float | None
    change_mae: float | None
    direction_accuracy: float | None
    tie_rate: float | None
    content_id: str
    split: Split | Literal["all"]
    session_ids: list[int]
    sessions: int
    ignored_rows: int
    """The number of rows, summed over all tables, for other splits or sessions."""
    unit: ResamplingUnit
    clusters: int
    resamples: int
    methods: list[MethodScore]
    no_change: MethodScore
    comparisons: list[Contrast]
    """The paired difference for every pair of methods."""
    quality: QualityVerdict | None = None
    """The verdict of the release's gates, if its manifest has one."""
    sensitivity: float | None = None
    false_alarm_rate: float | None = None
    brier_score: float | None = None
    interval_coverage: float | None = None
    interval_width: float | None = None
    excluded_clients: int = 0
    """The number of cases that are not scored, because a table marks them with `is_training_client`."""
    notes: list[str] = field(default_factory=list)
    """What the release lacks for some metrics."""


def score(
    release: Release | str | Path | Store,
    predictions: "_SeedSources | Mapping[str, _SeedSources]",
    *,
    split: Split | Literal["all"] = "test",
    sessions: Collection[int] | None = None,
    unit: ResamplingUnit = "case",
    resamples: int = RESAMPLE_COUNT,
) -> Scores:
    """Score `predictions` against the hidden states of `release`, with bootstrap confidence intervals.

    Args:
        release: A loaded release, or its location.
        predictions: A file or frame, a list of them (one method's seeds), or a dict of either by method name.
        split: The split to score, or `all`.
        sessions: The session ids to score, or None for all.
        unit: The cluster that the bootstrap resamples.
        resamples: The number of bootstrap resamples.
    """
    if not isinstance(release, Release):
        release = load_release(release)
    if unit not in CLUSTER_COLUMNS or resamples < 1:
        raise InputError(
            f"unit must be {' or '.join(CLUSTER_COLUMNS)} and resamples must be at least 1, "
            f"but unit={unit!r} and resamples={resamples}"
        )
    selected_sessions = select_sessions(release, split, sessions)
    sources_by_method = predictions if isinstance(predictions, Mapping) else {"predictions": predictions}
    tables_by_method = {
        name: list(map(read_prediction_table, _list_seed_sources(sources)))
        for name, sources in sources_by_method.items()
    }
    if not tables_by_method or not all(tables_by_method.values()):
        raise InputError("predictions is empty or has a method without tables: pass at least one table for each method")
    training_run_ids = [
        run_id for tables in tables_by_method.values() for table in tables for run_id in table.list_training_run_ids()
    ]
    scored_sessions = selected_sessions.filter(~pl.col("run_id").is_in(training_run_ids).any().over("case_id"))
    if scored_sessions.is_empty():
        raise InputError(
            f"{TRAINING_CLIENT_COLUMN} marks every client of the {split} split, so none is left to score: "
            "use a release with other clients"
        )
    matches_by_method = {
        name: [match_predictions(table, release.sessions, scored_sessions) for table in tables]
        for name, tables in tables_by_method.items()
    }
    for name, matches in matches_by_method.items():
        if len({tuple(match.predictions.columns) for match in matches}) > 1:
            raise InputError(f"the seeds of {name} differ in their optional columns: give each table the same ones")
    scorer = Scorer.from_sessions(scored_sessions, unit, resamples)
    outcomes = {
        name: scorer.compute_outcomes([match.predictions for match in matches])
        for name, matches in matches_by_method.items()
    }
    method_scores = [scorer.score_method(name, outcomes_by_seed) for name, outcomes_by_seed in outcomes.items()]
    draws_by_method = {name: scorer.resample_metrics(outcomes_by_seed) for name, outcomes_by_seed in outcomes.items()}
    return Scores(
        format=SCORES_FORMAT,
        **{metric: estimate.value for metric, estimate in method_scores[0].overall.items()},
        content_id=release.content_id,
        quality=get_quality(release),
        split=split,
        session_ids=sorted(set(scored_sessions["session_id"])),
        sessions=scored_sessions.height,
        ignored_rows=sum(match.ignored_row_count for matches in matches_by_method.values() for match in matches),
        unit=unit,
        clusters=scorer.cluster_count,
        resamples=resamples,
        excluded_clients=selected_sessions["case_id"].n_unique() - scored_sessions["case_id"].n_unique(),
        notes=list_limitations(release, scored_sessions),
        methods=method_scores,
        no_change=scorer.score_no_change(),
        comparisons=[
            Contrast(
                f"{first} - {second}",
                estimate_differences(subtract_draws(draws_by_method[first], draws_by_method[second])),
            )
            for first, second in combinations(draws_by_method, 2)
        ],
    )


def list_limitations(release: Release, scored_sessions: pl.DataFrame) -> list[str]:
    """Return a sentence for each thing that `scored_sessions` of `release` lack for some metrics."""
    notes = []
    if release.is_real:
        notes.append("Real interviews have no hidden state, so predictions are scored against each person's own PHQ-8.")
    if not scored_sessions.select(is_transition().any()).item():
        notes.append(
            "No client has two adjacent sessions among those scored. "
            "Change MAE, direction and the worsening metrics need them, and are omitted."
        )
    return notes


def select_sessions(
    release: Release, split: Split | Literal["all"], session_ids: Collection[int] | None = None
) -> pl.DataFrame:
    """Return the sessions of `release` in `split`, restricted to `session_ids` unless that is None.

    Raise `InputError` if the split is empty, or if `session_ids` is empty or has an id that the split lacks.
    """
    scored_sessions = release.sessions if split == "all" else release.sessions.filter(pl.col("split") == split)
    if scored_sessions.is_empty():
        remedy = "use a larger edition"
        if release.is_real:
            remedy = (
                "import it with that split, or test on all of it (`evaluate OTHER --test RELEASE --test-split all`)"
            )
        raise InputError(f"{release.location} has no sessions in the {split} split: {remedy}")
    if session_ids is None:
        return scored_sessions
    available_ids = sorted(set(scored_sessions["session_id"]))
    if not session_ids or not set(session_ids) <= set(available_ids):
        raise InputError(
            f"sessions={_format_ids(session_ids)} is invalid for the {split} split: "
            f"choose among {_format_ids(available_ids)}"
        )
    return scored_sessions.filter(pl.col("session_id").is_in(list(session_ids)))


def _format_ids(session_ids: Collection[int]) -> str:
    """Return `session_ids` as a list, or as a range such as `2-40` if they are many and consecutive."""
    ids = sorted(set(session_ids))
    return f"{ids[0]}-{ids[-1]}" if len(ids) > 9 and ids[-1] - ids[0] == len(ids) - 1 else str(ids)


def _list_seed_sources(sources: _SeedSources) -> Sequence[PredictionSource]:
    return sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]

"""Builds the leaderboard from stored predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from longcounsel.bootstrap import RESAMPLE_COUNT
from longcounsel.edition.generated_files import read_unedited_file, write_generated_files
from longcounsel.edition.layout import LEADERBOARD_KEY
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.controls import build_metadata_controls
from longcounsel.scoring.findings import answer_questions
from longcounsel.scoring.leaderboard import HistoryWindow, Leaderboard, LeaderboardEntry
from longcounsel.scoring.metrics import UNCERTAINTY_COLUMNS
from longcounsel.scoring.quality import get_quality
from longcounsel.scoring.score import list_limitations, select_sessions
from longcounsel.scoring.scorecard import Scorer
from longcounsel.scoring.screening import screen_methods
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit
from longcounsel.store import Store

_PREDICTION_SCHEMA = {"run_id": pl.String, "session_id": pl.Int64, "prediction": pl.Float64} | dict.fromkeys(
    UNCERTAINTY_COLUMNS, pl.Float64
)


@dataclass(frozen=True)
class PredictionFiles:
    files: tuple[str, ...]
    """The key of each seed's prediction file."""
    note: str = ""
    trackers: tuple[str, ...] = ()
    """The directory of each saved tracker."""


def read_predictions(store: Store, key: str, test_sessions: pl.DataFrame) -> pl.DataFrame | None:
    """Return the prediction columns for `test_sessions` at `key` in `store`, or None if missing, damaged or edited."""
    try:
        table = pl.read_csv(read_unedited_file(store, key) or b"", schema_overrides=_PREDICTION_SCHEMA)
        is_complete = (
            table.select(SESSION_KEY_COLUMNS).equals(test_sessions.select(SESSION_KEY_COLUMNS))
            and not table["prediction"].has_nulls()
        )
    except pl.exceptions.PolarsError:
        return None
    return table.drop(SESSION_KEY_COLUMNS) if is_complete else None


def read_outcomes(scorer: Scorer, store: Store, keys: Sequence[str]) -> list[pl.DataFrame] | None:
    """Return the outcomes from `scorer` for the predictions at `keys` in `store`, or None if a file is unusable."""
    predictions_by_seed = [rows for key in keys if (rows := read_predictions(store, key, scorer.sessions)) is not None]
    return scorer.compute_outcomes(predictions_by_seed) if len(predictions_by_seed) == len(keys) else None


def publish_leaderboard(
    release: Release,
    store: Store,
    prediction_files: Mapping[tuple[str, HistoryWindow], PredictionFiles],
    unit: ResamplingUnit,
    control_files: Mapping[str, PredictionFiles] | None = None,
    notes: Sequence[str] = (),
) -> Leaderboard:
    """Score the predictions in `store` on the test split of `release`, then write and return the leaderboard.

    `prediction_files` is keyed by method and window, `control_files` by transcript control, and `unit` is the cluster
    of the bootstrap. A method whose predictions were deleted is omitted. `notes` are added to the leaderboard's.
    """
    test_sessions = select_sessions(release, "test")
    scorer = Scorer.from_sessions(test_sessions, unit)
    control_files = control_files or {}
    outcomes = {
        key: rows for key, files in prediction_files.items() if (rows := read_outcomes(scorer, store, files.files))
    }
    transcript_outcomes = {
        name: rows for name, files in control_files.items() if (rows := read_outcomes(scorer, store, files.files))
    }
    controls = build_metadata_controls(release.sessions)
    metadata_outcomes = {
        control.name: scorer.compute_outcomes([control.sessions["prediction"]]) for control in controls
    }
    screening = screen_methods(scorer, outcomes, metadata_outcomes)
    transcript_screening = screen_methods(scorer, outcomes, transcript_outcomes) if transcript_outcomes else None
    entries = [
        LeaderboardEntry(
            scorer.score_method(name, outcomes_by_seed),
            window,
            prediction_files[name, window].note,
            prediction_files[name, window].files,
            beats_control=(name, window) in screening.passed,
            beats_transcript_control=(name, window) in transcript_screening.passed if transcript_screening else None,
            later_sessions=scorer.score_later_sessions(outcomes_by_seed),
            trackers=prediction_files[name, window].trackers,
        )
        for (name, window), outcomes_by_seed in outcomes.items()
    ]
    entries.sort(key=lambda entry: (entry.score.overall["mae"].value, entry.label))
    for name, outcomes_by_seed in transcript_outcomes.items():
        files = control_files[name]
        score = scorer.score_method(name, outcomes_by_seed)
        entries.append(
            LeaderboardEntry(score, None, files.note, files.files, is_transcript_control=True, trackers=files.trackers)
        )
    for control in controls:
        note = "" if control.is_informative else "says nothing, since no test profile is in training"
        entries.append(LeaderboardEntry(scorer.score_method(control.name, metadata_outcomes[control.name]), note=note))
    leaderboard = Leaderboard(
        content_id=release.content_id,
        sessions=test_sessions.height,
        unit=unit,
        clusters=scorer.cluster_count,
        resamples=RESAMPLE_COUNT,
        entries=[*entries, LeaderboardEntry(scorer.score_no_change())],
        findings=answer_questions(scorer, outcomes, screening),
        control=screening.control,
        comparisons=screening.comparisons,
        quality=get_quality(release),
        transcript_control=transcript_screening.control if transcript_screening else None,
        transcript_comparisons=transcript_screening.comparisons if transcript_screening else [],
        notes=[*list_limitations(release, test_sessions), *notes],
    )
    write_generated_files(store, {LEADERBOARD_KEY: leaderboard.model_dump_json(indent=2).encode()})
    return leaderboard

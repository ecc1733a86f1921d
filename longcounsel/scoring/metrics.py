"""The benchmark's metrics. Each is the mean of the non-null values in a column that `compute_outcomes` adds."""

from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from longcounsel.phq8 import MEANINGFUL_CHANGE
from longcounsel.release.tables import SESSION_KEY_COLUMNS

Metric = Literal[
    "mae",
    "change_mae",
    "direction_accuracy",
    "tie_rate",
    "sensitivity",
    "false_alarm_rate",
    "brier_score",
    "interval_coverage",
    "interval_width",
]
METRIC_TITLES: dict[Metric, str] = {
    "mae": "MAE",
    "change_mae": "Change MAE",
    "direction_accuracy": "Direction",
    "tie_rate": "Ties",
}
"""The metrics of the paper's benchmark, which every leaderboard has."""
MONITORING_METRIC_TITLES: dict[Metric, str] = {
    "sensitivity": "Sensitivity",
    "false_alarm_rate": "False alarms",
    "brier_score": "Brier score",
    "interval_coverage": "Coverage",
    "interval_width": "Interval width",
}
"""The metrics of worsening detection and of prediction intervals. A stored leaderboard may lack them."""
ALL_METRIC_TITLES = METRIC_TITLES | MONITORING_METRIC_TITLES
METRICS = tuple(METRIC_TITLES)
MONITORING_METRICS = tuple(MONITORING_METRIC_TITLES)
ALL_METRICS: tuple[Metric, ...] = get_args(Metric)
PROPORTION_METRICS: tuple[Metric, ...] = (
    "direction_accuracy",
    "tie_rate",
    "sensitivity",
    "false_alarm_rate",
    "interval_coverage",
)

LOW_COLUMN = "prediction_low"
HIGH_COLUMN = "prediction_high"
PROBABILITY_COLUMN = "worsening_probability"
UNCERTAINTY_COLUMNS = (LOW_COLUMN, HIGH_COLUMN, PROBABILITY_COLUMN)
"""The optional columns of a table of predictions."""
ALARM_PROBABILITY = 0.5
"""The probability of worsening from which a prediction counts as an alarm."""


def compute_session_change(column: str) -> pl.Expr:
    """Return an expression for the change in `column` since the previous session, which is null if that is absent.

    Rows must be sorted by run and session.
    """
    is_consecutive = (pl.col("run_id") == pl.col("run_id").shift()) & (pl.col("session_id").diff() == 1)
    return pl.when(is_consecutive).then(pl.col(column).diff())


def is_transition() -> pl.Expr:
    """Return an expression that is True for a row whose previous session is the row before it."""
    return compute_session_change("session_id").is_not_null()


def compute_outcomes(sessions: pl.DataFrame, prediction_column: str = "prediction") -> pl.DataFrame:
    """Return `sessions`, sorted, with a column for each metric. A transition is in the row of its later session.

    `sessions` needs `run_id`, `session_id`, `state_total` and the column named by `prediction_column`. It may have
    `UNCERTAINTY_COLUMNS`. Without a probability, an alarm is a predicted rise of at least `MEANINGFUL_CHANGE`.
    """
    true_change = compute_session_change("state_total")
    predicted_change = compute_session_change(prediction_column)
    when_meaningful = pl.when(true_change.abs() >= MEANINGFUL_CHANGE)
    low, high, probability = (
        pl.col(name) if name in sessions.columns else pl.lit(None, pl.Float64) for name in UNCERTAINTY_COLUMNS
    )
    has_worsened = true_change >= MEANINGFUL_CHANGE
    # Without rounding, the floating-point difference 8.2 - 3.2 would be below the threshold of 5.
    is_alarm = pl.coalesce(probability >= ALARM_PROBABILITY, predicted_change.round(9) >= MEANINGFUL_CHANGE)
    return sessions.sort(SESSION_KEY_COLUMNS).with_columns(
        mae=(pl.col(prediction_column) - pl.col("state_total")).abs().cast(pl.Float64),
        change_mae=(predicted_change - true_change).abs().cast(pl.Float64),
        direction_accuracy=when_meaningful.then(predicted_change.sign() == true_change.sign()).cast(pl.Float64),
        tie_rate=when_meaningful.then(predicted_change == 0).cast(pl.Float64),
        sensitivity=pl.when(has_worsened).then(is_alarm).cast(pl.Float64),
        false_alarm_rate=pl.when(~has_worsened).then(is_alarm).cast(pl.Float64),
        brier_score=(probability - has_worsened.cast(pl.Float64)) ** 2,
        interval_coverage=((low <= pl.col("state_total")) & (pl.col("state_total") <= high)).cast(pl.Float64),
        interval_width=(high - low).cast(pl.Float64),
    )


def average_outcomes(outcomes_by_seed: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Average each metric over `outcomes_by_seed`. Averaging the predictions would score an ensemble instead."""
    return outcomes_by_seed[0].with_columns(
        pl.DataFrame({str(index): outcomes[metric] for index, outcomes in enumerate(outcomes_by_seed)})
        .mean_horizontal()
        .alias(metric)
        for metric in ALL_METRICS
    )

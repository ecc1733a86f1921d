"""Controls that predict without reading a transcript: medians of the training self-reports."""

from dataclasses import dataclass

import polars as pl

from longcounsel.edition.split import Split
from longcounsel.errors import InputError

CONTROL_GROUP_COLUMNS: dict[str, tuple[str, ...]] = {
    "global_median": (),
    "session_median": ("session_id",),
    "profile_median": ("profile_id",),
    "profile_session_median": ("profile_id", "session_id"),
}


@dataclass(frozen=True)
class MetadataControl:
    name: str
    sessions: pl.DataFrame
    """The split's rows of `Release.sessions` with a `prediction` column, as `metrics.compute_outcomes` expects."""
    is_informative: bool
    """False if the training split has none of the scored profiles, so that the control equals the global median."""


def compute_global_median(sessions: pl.DataFrame) -> float:
    """Return the median self-reported total of the training rows of `sessions`. Raise `InputError` if it has none."""
    median = sessions.filter(pl.col("split") == "train").select(pl.col("self_report_total").median()).item()
    if median is None:
        raise InputError("the release has no sessions in the train split to compute medians from: use a larger edition")
    return median


def build_metadata_controls(sessions: pl.DataFrame, split: Split = "test") -> list[MetadataControl]:
    """Return each control's predictions for the rows of `sessions` in `split`.

    A group that is absent from the training split gets the global median.
    """
    train_sessions, scored_sessions = (
        sessions.filter(pl.col("split") == split_name) for split_name in ("train", split)
    )
    median = pl.col("self_report_total").median().alias("prediction")
    global_median = compute_global_median(sessions)
    controls = []
    for name, group_columns in CONTROL_GROUP_COLUMNS.items():
        if group_columns:
            group_predictions = scored_sessions.join(
                train_sessions.group_by(group_columns).agg(median), on=group_columns, how="left", maintain_order="left"
            )
        else:
            group_predictions = scored_sessions.with_columns(prediction=global_median)
        predictions = group_predictions.with_columns(pl.col("prediction").fill_null(global_median))
        controls.append(MetadataControl(name, predictions, group_predictions["prediction"].is_not_null().any()))
    return controls

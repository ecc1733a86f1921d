"""Builds the JSON that the page's scripts read, which is the same in the offline file and from the viewer."""

from typing import Any

import polars as pl

from longcounsel.phq8 import ITEMS
from longcounsel.release.tables import list_attribute_columns, list_attribute_names
from longcounsel.reporting.browsing.annotations import AuditAnnotations

Payload = dict[str, Any]
MEAN_ERROR = (pl.col("self_report_total") - pl.col("state_total")).abs().mean().round(2).alias("error")


def build_index(sessions: pl.DataFrame, annotations: AuditAnnotations, language: str | None, is_real: bool) -> Payload:
    """Return a row for each trajectory of `sessions`, and the sessions that have `annotations`.

    `language` is the dialogue's language tag, if it is known. `is_real` marks real people's data.
    """
    attribute_columns = list_attribute_columns(sessions.columns)
    runs = sessions.group_by(id="run_id", maintain_order=True).agg(
        MEAN_ERROR,
        *(pl.first(column) for column in attribute_columns),
        profile=pl.first("profile_id"),
        split=pl.first("split"),
        type=pl.first("trajectory_type"),
        visits="visit",
        states="state_total",
        reports=pl.col("self_report_total").round(1),
    )
    return {
        "language": language,
        "isReal": is_real,
        "attributes": list(zip(list_attribute_names(sessions.columns), attribute_columns, strict=True)),
        "columns": runs.columns,
        "rows": runs.rows(),
        "reader": {"model": annotations.reader_model, "unavailable": annotations.reader_unavailable},
        "readSessions": list(annotations.readings),
        "auditedSessions": list(annotations.findings),
    }


def build_trajectory(sessions: pl.DataFrame, turns: pl.DataFrame, annotations: AuditAnnotations) -> Payload:
    """Return the scores, the `turns` and the `annotations` of the `sessions` of one trajectory."""
    turns_by_session = turns.select("session_id", "speaker", "text").rows_by_key("session_id")

    def build_session(row: dict[str, Any]) -> Payload:
        key = (row["run_id"], row["session_id"])
        reading = annotations.readings.get(key)
        return {
            "state": [row[f"state_{item}"] for item in ITEMS],
            "report": [row[f"self_report_{item}"] for item in ITEMS],
            "turns": turns_by_session.get(row["session_id"], []),
            "reading": reading
            and {
                "scores": [reading.scores[item] for item in ITEMS],
                "evidence": [reading.evidence[item] for item in ITEMS],
            },
            "findings": annotations.findings.get(key, []),
        }

    return {"sessions": list(map(build_session, sessions.iter_rows(named=True)))}

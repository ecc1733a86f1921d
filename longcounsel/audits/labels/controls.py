"""Scores the controls that predict the test split from metadata, without reading its transcripts."""

import polars as pl

from longcounsel.audits.base import AuditResult, UnavailableAudit
from longcounsel.bootstrap import Estimate
from longcounsel.scoring.controls import build_metadata_controls
from longcounsel.scoring.scorecard import Scorer


class ControlScore(AuditResult, frozen=True):
    name: str
    mae: Estimate
    informative: bool
    """False if the training split has none of the test profiles, so that the control equals the global median."""


def score_controls(sessions: pl.DataFrame) -> list[ControlScore] | UnavailableAudit:
    """Return the test MAE of each metadata control, fitted to the training rows of `sessions`."""
    if not {"train", "test"} <= set(sessions["split"]):
        return UnavailableAudit(unavailable="It takes both a training and a test split.")
    scorer = Scorer.from_sessions(sessions.filter(split="test"))
    return [
        ControlScore(
            name=control.name,
            mae=scorer.resample_metrics(scorer.compute_outcomes([control.sessions["prediction"]]))[
                "mae"
            ].compute_estimate(),
            informative=control.is_informative,
        )
        for control in build_metadata_controls(sessions)
    ]

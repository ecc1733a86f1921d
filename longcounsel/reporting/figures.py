"""Collects every statistic that the page shows. `report.json` contains them, so this is a stored format."""

import contextlib
from dataclasses import replace
from typing import Literal

import polars as pl

from longcounsel.audits.base import AuditResult
from longcounsel.audits.result import Audit
from longcounsel.cues.result import BankComparison, PruningResult
from longcounsel.edition.accounting.progress import ReplicaProgress, read_progress
from longcounsel.edition.layout import EVALUATION_DIRECTORY, EVIDENCE_STEM, PROBE_STEM, get_pruning_key
from longcounsel.errors import RunError
from longcounsel.parsing.versioned import read_versioned
from longcounsel.phq8 import TrajectoryType
from longcounsel.release.read import Release
from longcounsel.reporting.comparison import ReleaseComparison
from longcounsel.scoring.leaderboard import Leaderboard, read_leaderboard
from longcounsel.scoring.summaries.transfer_matrix import TransferMatrix, read_transfer_matrix
from longcounsel.store import Store

PAPER_FIGURES = {
    "total_mae": "0.29 to 0.54",
    "change_mae": "0.31 to 0.63",
    "severe_mae": "1.3 to 3.4",
    "severe_bias": "upward",
    "best_control": "3.90",
    "best_method": "2.59",
    "item_exact": "0.77 → 0.85",
    "profile_exact": "0.20 → 0.34",
    "total_exact": "0.25 → 0.36",
}
"""From LongCounsel-8 (Li, Wu and He, arXiv 2609.03507). Ranges span its three editions; arrows show cue pruning."""


class CourseSummary(AuditResult, frozen=True):
    """Statistics of the state totals of one trajectory type, with a list entry for each visit that has a session."""

    trajectories: int
    mean: list[float]
    lower_quartile: list[float]
    upper_quartile: list[float]
    visits: tuple[int, ...] = ()
    """The visit of each entry. Empty in a report that was stored without it, whose visits count from 1."""


class PruningSummary(AuditResult, frozen=True):
    method: str
    examined: int
    kept: int
    comparison: BankComparison | None


class ThroughputSummary(AuditResult, frozen=True):
    replicas: list[ReplicaProgress]
    timeline: list[tuple[float, int]]


class ReleaseFigures(AuditResult, frozen=True):
    name: str
    model: str | None
    counts: dict[str, int]
    published_pass: bool | None
    """The verdict in the manifest, which may be based on different limits."""
    audit: Audit
    courses: dict[TrajectoryType, CourseSummary]
    totals: list[tuple[int, int, int]]
    """Rows of a state total, a rounded self-reported total, and the number of sessions with that pair."""
    prunings: tuple[PruningSummary, ...] = ()
    throughput: ThroughputSummary | None = None
    leaderboard: Leaderboard | None = None
    interval_days: int | None = None
    """The days between two scheduled visits. None without a manifest, as is `language`."""
    language: str | None = None
    transfer: TransferMatrix | None = None
    """The scores across releases of the last `evaluate` that had several, if this release is among them."""

    @property
    def is_real(self) -> bool:
        return self.audit.is_real


class ReportData(AuditResult, frozen=True):
    format: Literal[1] = 1
    paper: dict[str, str] = PAPER_FIGURES
    releases: list[ReleaseFigures]
    comparison: ReleaseComparison | None = None


def collect_figures(name: str, release: Release, audit: Audit, store: Store | None = None) -> ReleaseFigures:
    """Return the statistics of `release` and its `audit`, labelled `name`.

    `store` is the edition's output directory, which adds cue pruning, throughput and the leaderboard. If it is the
    release's own directory, it adds only a leaderboard.
    """
    sessions = release.sessions
    manifest = release.manifest
    recipe = manifest.resolved_recipe if manifest else {}
    state_total = pl.col("state_total")
    courses = (
        sessions.drop_nulls("trajectory_type")
        .group_by("trajectory_type", "visit")
        .agg(
            first_session_count=(pl.col("session_id") == 1).sum(),
            mean=state_total.mean(),
            lower_quartile=state_total.quantile(0.25),
            upper_quartile=state_total.quantile(0.75),
        )
        .sort("trajectory_type", "visit")
        .group_by("trajectory_type", maintain_order=True)
        .agg("mean", "lower_quartile", "upper_quartile", visits="visit", trajectories=pl.sum("first_session_count"))
    )
    rounded_total = (pl.col("self_report_total") + 0.5).floor().cast(int)
    figures = ReleaseFigures(
        name=name,
        model=recipe.get("model.name"),
        interval_days=recipe.get("dataset.interval_days"),
        language=recipe.get("dataset.language"),
        counts={
            "trajectories": len(release.runs),
            "sessions": len(sessions),
            "cases": sessions["case_id"].n_unique(),
            "turns": len(release.turns),
        },
        published_pass=manifest.quality.get("passed") if manifest else None,
        audit=audit,
        courses={row["trajectory_type"]: CourseSummary(**row) for row in courses.iter_rows(named=True)},
        totals=sorted(sessions.group_by(state_total, rounded_total).len().rows()),
    )
    if store is None:
        return figures
    if str(store) == release.location:
        # `evaluate` writes beside a release that has no `OUT`. A reader may have access to the release only.
        with contextlib.suppress(RunError, PermissionError):
            directory_name = f"{release.location.rpartition('/')[2]}-{EVALUATION_DIRECTORY}"
            figures = _add_evaluation(figures, release.content_id, store.get_parent().get_child(directory_name))
        return figures
    progress = read_progress(store)
    return _add_evaluation(figures, release.content_id, store.get_child(EVALUATION_DIRECTORY)).model_copy(
        update={
            "prunings": tuple(
                summary for stem in (PROBE_STEM, EVIDENCE_STEM) if (summary := _read_pruning_summary(store, stem))
            ),
            "throughput": (
                ThroughputSummary(replicas=progress.replicas, timeline=progress.timeline)
                if progress and progress.timeline
                else None
            ),
        }
    )


def _add_evaluation(figures: ReleaseFigures, content_id: str, evaluation_store: Store) -> ReleaseFigures:
    """Return `figures` with the results in `evaluation_store` that describe the release with `content_id`."""
    results = {}
    if (leaderboard := read_leaderboard(evaluation_store)) and leaderboard.content_id == content_id:
        results["leaderboard"] = _withhold_uncontrolled_findings(leaderboard)
    transfer = read_transfer_matrix(evaluation_store)
    if transfer and any(entry.content_id == content_id for entry in transfer.releases):
        results["transfer"] = transfer
    return figures.model_copy(update=results)


def _withhold_uncontrolled_findings(leaderboard: Leaderboard) -> Leaderboard:
    if leaderboard.control is not None:
        return leaderboard
    answer = "This leaderboard was made without a comparison with a control: run longcounsel evaluate again."
    findings = [
        replace(finding, verdict="inconclusive", answer=answer, contrasts=[]) for finding in leaderboard.findings
    ]
    return leaderboard.model_copy(update={"findings": findings})


def _read_pruning_summary(store: Store, stem: str) -> PruningSummary | None:
    pruning = read_versioned(store, get_pruning_key(stem), PruningResult, "restore it, or report on the release alone")
    if pruning is None:
        return None
    return PruningSummary(
        method=pruning.method, examined=len(pruning.cues), kept=len(pruning.bank.cues), comparison=pruning.comparison
    )

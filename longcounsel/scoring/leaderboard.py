"""The stored result of `evaluate`, which the terminal and the HTML report both render."""

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

from longcounsel.edition.layout import LEADERBOARD_KEY
from longcounsel.parsing.versioned import read_versioned
from longcounsel.scoring.quality import QualityVerdict
from longcounsel.scoring.scorecard import Contrast, MethodScore, MetricEstimates
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit
from longcounsel.serialization import define_stored_keys, stored_as
from longcounsel.store import Store

LEADERBOARD_FORMAT = 1
HistoryWindow = Literal["0", "1", "2", "all"]
"""The number of previous sessions that a method reads in addition to the current one."""
HISTORY_WINDOWS: tuple[HistoryWindow, ...] = get_args(HistoryWindow)
FindingVerdict = Literal["yes", "no", "inconclusive"]


@stored_as(
    score="score",
    history="history",
    note="note",
    predictions="predictions",
    beats_control="beats_control",
    is_transcript_control="is_transcript_control",
    beats_transcript_control="beats_transcript_control",
    later_sessions="later_sessions",
    trackers="trackers",
)
@dataclass(frozen=True)
class LeaderboardEntry:
    score: MethodScore
    history: HistoryWindow | None = None
    """None for a control."""
    note: str = ""
    """A remark on the row, such as its feature model, or that a control is uninformative."""
    predictions: tuple[str, ...] = ()
    """The path of each seed's CSV file, relative to the leaderboard."""
    beats_control: bool | None = None
    """Whether the row passed `screening.screen_methods`. None for a control."""
    is_transcript_control: bool = False
    """True for a control that reads the transcript without the client's words."""
    beats_transcript_control: bool | None = None
    """Whether the row's MAE is below that of `Leaderboard.transcript_control`. None if they were not compared."""
    later_sessions: MetricEstimates | None = None
    """The metrics from session 2 on, where history windows are compared. None for a control."""
    trackers: tuple[str, ...] = ()
    """The directory of each saved tracker, relative to the leaderboard."""

    @property
    def label(self) -> str:
        return format_label(self.score.name, self.history)


@stored_as(question="question", verdict="verdict", answer="answer", contrasts="contrasts")
@dataclass(frozen=True)
class ResearchFinding:
    """One of the paper's three questions, answered for this edition."""

    question: str
    verdict: FindingVerdict
    answer: str
    """One or two sentences with the statistics that support the verdict."""
    contrasts: list[Contrast]


class Leaderboard(BaseModel):
    model_config = define_stored_keys(
        format="format",
        content_id="content_id",
        sessions="sessions",
        unit="unit",
        clusters="clusters",
        resamples="resamples",
        entries="entries",
        findings="findings",
        control="control",
        comparisons="comparisons",
        quality="quality",
        transcript_control="transcript_control",
        transcript_comparisons="transcript_comparisons",
        notes="notes",
    )

    format: int = LEADERBOARD_FORMAT
    content_id: str
    """The content id of the scored release. A leaderboard with a different id describes different data."""
    sessions: int
    """The number of sessions in the test split."""
    unit: ResamplingUnit
    clusters: int
    resamples: int
    entries: list[LeaderboardEntry]
    """The methods in ascending order of MAE, then the controls."""
    findings: list[ResearchFinding]
    control: str | None = None
    """The best metadata control. None in a leaderboard from version 0.1.0, whose findings were computed without one."""
    comparisons: list[Contrast] = []
    """The paired difference from `control`, for each method and window."""
    quality: QualityVerdict | None = None
    """The verdict of the release's gates, if its manifest has one."""
    transcript_control: str | None = None
    """The transcript control with the lowest MAE."""
    transcript_comparisons: list[Contrast] = []
    """The paired difference from `transcript_control`, for each method and window."""
    notes: list[str] = []
    """What the release lacks for some metrics, controls or methods."""


def format_label(name: str, window: HistoryWindow | None) -> str:
    """Return the row label of the method `name`, which includes `window` if the method reads history."""
    return name if window in (None, "0") else f"{name}, history {window}"


def read_leaderboard(evaluation_store: Store) -> Leaderboard | None:
    """Return the leaderboard in the evaluation directory `evaluation_store`, or None if there is none."""
    return read_versioned(
        evaluation_store, LEADERBOARD_KEY, Leaderboard, "move it elsewhere, and run `longcounsel evaluate`"
    )

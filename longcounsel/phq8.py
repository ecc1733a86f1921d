"""The PHQ-8 (Kroenke et al., 2009; free to reproduce), its bands and the trajectory types."""

from collections.abc import Sequence
from typing import Literal, get_args

Item = Literal[
    "anhedonia",
    "depressed_mood",
    "sleep",
    "fatigue",
    "appetite",
    "self_worth",
    "concentration",
    "psychomotor",
]
Band = Literal["minimal", "mild", "moderate", "moderately_severe", "severe"]
TrajectoryType = Literal["improving", "worsening", "fluctuating", "stable"]
Direction = Literal["too_little", "too_much"]
State = tuple[int, ...]
"""Eight item scores from 0 to 3, in the order of `ITEMS`."""

ITEMS: tuple[Item, ...] = get_args(Item)
BANDS: tuple[Band, ...] = get_args(Band)
TRAJECTORY_TYPES: tuple[TrajectoryType, ...] = get_args(TrajectoryType)
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
DIRECTED_ITEMS: tuple[Item, ...] = ("sleep", "appetite", "psychomotor")
SCORES = range(4)
MAX_PHQ8_TOTAL = len(ITEMS) * max(SCORES)
VISITS = 5
MAX_VISITS = 52
PAPER_INTERVAL_DAYS = 91
MEANINGFUL_CHANGE = 5

STEM = "Over the last two weeks, how often have you been bothered by this?"
OPTIONS = ("Not at all", "Several days", "More than half the days", "Nearly every day")
WORDING: dict[Item, str] = {
    "anhedonia": "Little interest or pleasure in doing things",
    "depressed_mood": "Feeling down, depressed, or hopeless",
    "sleep": "Trouble falling or staying asleep, or sleeping too much",
    "fatigue": "Feeling tired or having little energy",
    "appetite": "Poor appetite or overeating",
    "self_worth": "Feeling bad about yourself, or that you are a failure or have let yourself or your family down",
    "concentration": "Trouble concentrating on things, such as reading the newspaper or watching television",
    "psychomotor": (
        "Moving or speaking so slowly that other people could have noticed, or the opposite, "
        "being so fidgety or restless that you have been moving around a lot more than usual"
    ),
}


def get_severity_band(total: float) -> Band:
    """Return the band of the PHQ-8 `total`. Each band is 5 points wide, and `severe` starts at 20."""
    return BANDS[min(int(total // 5), len(BANDS) - 1)]


def classify_trajectory(totals: Sequence[float]) -> TrajectoryType:
    """Return the type of a trajectory whose states have the PHQ-8 `totals`. Net change takes precedence over range."""
    change = totals[-1] - totals[0]
    if change <= -MEANINGFUL_CHANGE:
        return "improving"
    if change >= MEANINGFUL_CHANGE:
        return "worsening"
    return "fluctuating" if max(totals) - min(totals) >= MEANINGFUL_CHANGE else "stable"

"""Orders a leaderboard for the page: methods by rank, and controls apart."""

from dataclasses import dataclass
from string import ascii_uppercase

from longcounsel.scoring.leaderboard import Leaderboard, LeaderboardEntry


@dataclass(frozen=True)
class RankedRow:
    entry: LeaderboardEntry
    marker: str
    """The row's label in the table and the plot: a method's rank by MAE, or a control's letter."""
    has_intervals: bool
    """False in a leaderboard from version 0.1.0, whose intervals may rest on too few clusters."""

    @property
    def is_plottable(self) -> bool:
        return all(self.entry.score.overall[name].value is not None for name in ("change_mae", "direction_accuracy"))


def rank_rows(leaderboard: Leaderboard) -> tuple[list[RankedRow], list[RankedRow]]:
    """Return the methods and the controls of `leaderboard`, each by ascending MAE. Equal MAEs share a rank."""
    has_intervals = leaderboard.control is not None
    entries = sorted(leaderboard.entries, key=_get_mae)
    methods = [entry for entry in entries if entry.history]
    errors = list(map(_get_mae, methods))
    controls = [entry for entry in entries if not entry.history]
    return (
        [RankedRow(entry, str(errors.index(_get_mae(entry)) + 1), has_intervals) for entry in methods],
        [RankedRow(entry, letter, has_intervals) for entry, letter in zip(controls, ascii_uppercase, strict=False)],
    )


def _get_mae(entry: LeaderboardEntry) -> float:
    mae = entry.score.overall["mae"].value
    return float("inf") if mae is None else mae

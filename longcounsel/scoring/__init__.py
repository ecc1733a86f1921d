"""Longitudinal metrics for predictions, and the leaderboard. Start at `score`."""

__all__ = [
    "controls",
    "export",
    "leaderboard",
    "metrics",
    "predictions",
    "quality",
    "ranking",
    "score",
    "scorecard",
    "subgroups",
    "summaries",
    "uncertainty",
]

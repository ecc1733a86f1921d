"""Selects the methods that beat the best control. Findings are about those methods only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from longcounsel.bootstrap import Estimate
from longcounsel.scoring.leaderboard import HistoryWindow, format_label
from longcounsel.scoring.scorecard import Contrast, Scorer, estimate_differences, subtract_draws
from longcounsel.scoring.uncertainty.intervals import adjust_confidence

MIN_EFFECT = 0.1
"""The smallest difference in error, in PHQ-8 points, that can decide a verdict, however narrow its interval."""
MethodWindow = tuple[str, HistoryWindow]
OutcomesByMethod = Mapping[MethodWindow, Sequence[pl.DataFrame]]
"""Maps a method and window to the result of `Scorer.compute_outcomes`, which has a frame for each seed."""


@dataclass(frozen=True)
class MethodScreening:
    control: str
    """The name of the control with the lowest MAE."""
    control_outcomes: Sequence[pl.DataFrame]
    comparisons: list[Contrast]
    """The paired difference from the control, for each method and window."""
    passed: list[MethodWindow]
    """The methods and windows that beat the control, sorted by method and then by ascending window."""


def screen_methods(
    scorer: Scorer, outcomes: OutcomesByMethod, control_outcomes: Mapping[str, Sequence[pl.DataFrame]]
) -> MethodScreening:
    """Compare each method and window in `outcomes` with the best of `control_outcomes`, on the resamples of `scorer`.

    A method passes at a window if its MAE is below the control's, and below that of its own shuffled predictions.
    Controls are fitted to self-reports. If those are biased, another constant beats them without reading any text;
    the comparison with shuffled predictions excludes such a method.
    """
    control_draws = {
        name: scorer.resample_metrics(outcomes_by_seed) for name, outcomes_by_seed in control_outcomes.items()
    }
    best_control = min(control_draws, key=lambda name: control_draws[name]["mae"].values[0])
    confidence = adjust_confidence(len(outcomes))
    comparisons = []
    passed = []
    for method_window in sorted(outcomes):
        draws = scorer.resample_metrics(outcomes[method_window])
        shuffled_draws = scorer.resample_metrics(
            [_replace_with_shuffled_mae(seed_outcomes) for seed_outcomes in outcomes[method_window]]
        )
        against_control = estimate_differences(subtract_draws(draws, control_draws[best_control]), confidence)
        against_shuffled = estimate_differences(subtract_draws(draws, shuffled_draws), confidence)
        comparisons.append(Contrast(f"{format_label(*method_window)} - {best_control}", against_control, confidence))
        if get_effect_sign(against_control["mae"]) == get_effect_sign(against_shuffled["mae"]) == -1:
            passed.append(method_window)
    return MethodScreening(best_control, control_outcomes[best_control], comparisons, passed)


def get_interval_sign(estimate: Estimate) -> int:
    """Return 1 or -1 if the whole interval of `estimate` lies above or below 0, and otherwise 0."""
    if estimate.low is None or estimate.high is None:
        return 0
    return (estimate.low > 0) - (estimate.high < 0)


def get_effect_sign(estimate: Estimate) -> int:
    """Return the interval sign of `estimate`, a difference in error, or 0 if its magnitude is below `MIN_EFFECT`."""
    return get_interval_sign(estimate) if abs(estimate.value or 0) >= MIN_EFFECT else 0


def _replace_with_shuffled_mae(outcomes: pl.DataFrame) -> pl.DataFrame:
    """Set `mae` to its expected value when predictions are permuted among the rows with the same `session_id`."""
    session_ids, totals, predictions = (
        outcomes[column].to_numpy() for column in ("session_id", "state_total", "prediction")
    )
    errors = np.empty(outcomes.height)
    for session_id in np.unique(session_ids):
        row_mask = session_ids == session_id
        distinct_totals, indices = np.unique(totals[row_mask], return_inverse=True)
        errors[row_mask] = np.abs(distinct_totals[:, None] - predictions[row_mask]).mean(axis=1)[indices]
    return outcomes.with_columns(mae=errors)

"""The likelihood of the paired comparison of two adjacent sessions, for each change in the total."""

from typing import NamedTuple

import numpy as np

from longcounsel.methods.trackers.item_model import convert_ratings_to_scores
from longcounsel.methods.trackers.state_space import CHANGES

_MIN_PAIR_COUNT = 30
_MIN_VARIANCE = 0.01
_MIN_LIKELIHOOD = 0.01
"""Relative to the most likely change. It bounds the effect of one wrong comparison."""


class PairSummary(NamedTuple):
    """Each field has a value for each session, about its change since the preceding one."""

    compared_counts: np.ndarray
    """The number of items that have a comparison."""
    compared_changes: np.ndarray
    """The mean change of those items, in score points."""
    rated_changes: np.ndarray
    """The mean change in the separate ratings of those items."""


class ComparisonModel(NamedTuple):
    """A regression of the compared change on the change in the total and on the rated change.

    Conditioning on the rated change prevents the evidence that both answers share from being counted twice.
    """

    coefficients: np.ndarray
    """The intercept, and the slopes on the rated change and on the change in the total."""
    variance: np.ndarray
    """The residual variance for one compared item."""

    def compute_likelihoods(self, pairs: PairSummary) -> np.ndarray:
        """Return the relative likelihood of `pairs`, with a row for each session and a column for each of `CHANGES`."""
        intercept, rating_slope, total_slope = self.coefficients
        residuals = (pairs.compared_changes - intercept - rating_slope * pairs.rated_changes)[:, None]
        log_likelihoods = -pairs.compared_counts[:, None] * (residuals - total_slope * CHANGES) ** 2 / 2 / self.variance
        return np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)) + _MIN_LIKELIHOOD


def summarize_pairs(comparisons: np.ndarray, ratings: np.ndarray, parents: np.ndarray) -> PairSummary:
    """Average `comparisons`, which are item changes or NaN, and the changes in `ratings` from the rows at `parents`."""
    scores = convert_ratings_to_scores(ratings)
    is_compared = np.isfinite(comparisons)
    counts = is_compared.sum(axis=1)
    compared_changes, rated_changes = (
        np.nansum(changes * is_compared, axis=1) / np.maximum(counts, 1)
        for changes in (comparisons, scores - scores[parents])
    )
    return PairSummary(counts, compared_changes, rated_changes)


def fit_comparison_model(pairs: PairSummary, total_changes: np.ndarray) -> ComparisonModel:
    """Fit `pairs` to the self-reported `total_changes`. With too few compared pairs, the likelihood is constant."""
    rows = np.flatnonzero(pairs.compared_counts)
    if len(rows) < _MIN_PAIR_COUNT:
        return ComparisonModel(np.zeros(3), np.array(1.0))
    row_weights = np.sqrt(pairs.compared_counts[rows])
    design = np.column_stack([np.ones(len(rows)), pairs.rated_changes[rows], total_changes[rows]])
    coefficients = np.linalg.lstsq(design * row_weights[:, None], pairs.compared_changes[rows] * row_weights)[0]
    residuals = (pairs.compared_changes[rows] - design @ coefficients) * row_weights
    return ComparisonModel(coefficients, np.array(max(np.mean(residuals**2), _MIN_VARIANCE)))

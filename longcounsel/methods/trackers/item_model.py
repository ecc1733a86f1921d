"""The observation model: the likelihood of a session's item ratings, for each total and speaking style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from longcounsel.phq8 import ITEMS, MAX_PHQ8_TOTAL, SCORES

NO_EVIDENCE = 0
"""The rating of an item that the session does not mention. Ratings 1 to 7 are the scores 0 to 3, in steps of 0.5."""
RATING_COUNT = 8
UNANSWERED = RATING_COUNT
"""The rating of an item if the feature model's reply was unreadable. Unlike `NO_EVIDENCE`, it is uninformative."""
TOTALS = np.arange(MAX_PHQ8_TOTAL + 1)
_MIN_TRAJECTORIES_PER_STYLE = 25
_ITERATION_COUNT = 30
_PSEUDOCOUNT = 10
"""The weight, in observations, of the pooled rating distribution in that of one style or item."""


class ItemModel(NamedTuple):
    style_probabilities: np.ndarray
    rating_probabilities: np.ndarray
    """P(rating | style, item, score), with the shape (style, item, score, rating)."""
    score_weights: np.ndarray
    """A partial credit model, with the shape (item, score).

    Among states with the same total, a state's probability is proportional to the product of its eight weights.
    """

    def compute_likelihoods(self, ratings: np.ndarray) -> np.ndarray:
        """Return the likelihood of each row of `ratings`, with the shape (row, style, total)."""
        table = np.pad(self.rating_probabilities, [(0, 0), (0, 0), (0, 0), (0, 1)], constant_values=1)
        item_likelihoods = table.transpose(1, 3, 0, 2)[np.arange(len(ITEMS)), ratings].swapaxes(1, 2)
        return _convolve_items(item_likelihoods * self.score_weights) / _convolve_items(self.score_weights)


def convert_ratings_to_scores(ratings: np.ndarray) -> np.ndarray:
    """Return the item score of each of `ratings`, or NaN for `NO_EVIDENCE` and `UNANSWERED`."""
    return np.where((ratings == NO_EVIDENCE) | (ratings == UNANSWERED), np.nan, (ratings - 1) / 2)


def convert_scores_to_ratings(scores: np.ndarray) -> np.ndarray:
    """Return the nearest rating to each of `scores`, or `NO_EVIDENCE` for NaN."""
    return np.nan_to_num(np.rint(2 * scores.clip(0, max(SCORES))) + 1, nan=NO_EVIDENCE).astype(int)


def encode_fractional(values: np.ndarray, class_count: int) -> np.ndarray:
    """Return `values` with a new last axis of `class_count` weights, divided between the two nearest integers."""
    return np.maximum(0, 1 - abs(values.clip(0, class_count - 1)[..., None] - np.arange(class_count)))


def fit_item_model(
    ratings: np.ndarray, items: np.ndarray, trajectories: Sequence[Sequence[int]], max_style_count: int
) -> ItemModel:
    """Fit the model to `ratings` and the self-reported `items`, which both have a row for each session.

    `trajectories` lists the rows of each trajectory. Its style is latent, and is one of at most `max_style_count`.
    """
    score_indicators = encode_fractional(items, len(SCORES))
    rating_indicators = np.eye(RATING_COUNT + 1, RATING_COUNT)[ratings]
    session_counts = score_indicators.swapaxes(1, 2) @ rating_indicators
    trajectory_counts = np.array([session_counts[rows].sum(axis=0) for rows in trajectories])
    pooled = normalize_rows(trajectory_counts.sum(axis=0) + 1 / RATING_COUNT)
    item_tables = normalize_rows(np.einsum("nis,nir->isr", score_indicators, rating_indicators) + _PSEUDOCOUNT * pooled)

    # Expectation maximization, initialized with the quantiles of how far each trajectory overstates its scores.
    style_count = int(np.clip(len(trajectories) // _MIN_TRAJECTORIES_PER_STYLE, 1, max_style_count))
    differences = np.nan_to_num(convert_ratings_to_scores(np.arange(RATING_COUNT)) - np.array(SCORES)[:, None])
    biases = (trajectory_counts * differences).sum(axis=(1, 2)) / (trajectory_counts.sum(axis=(1, 2)) + 1)
    ranks = biases.argsort(kind="stable").argsort()
    memberships = np.eye(style_count)[ranks * style_count // len(trajectories)]

    def estimate_styles() -> tuple[np.ndarray, np.ndarray]:
        tables = np.tensordot(memberships.T, trajectory_counts, axes=1) + _PSEUDOCOUNT * pooled
        return normalize_rows(memberships.sum(axis=0) + 1), normalize_rows(tables)

    for _ in range(_ITERATION_COUNT):
        style_probabilities, style_tables = estimate_styles()
        log_likelihoods = np.einsum("tsr,ksr->tk", trajectory_counts, np.log(style_tables))
        memberships = softmax(log_likelihoods + np.log(style_probabilities), axis=1)
    style_probabilities, style_tables = estimate_styles()
    rating_probabilities = normalize_rows(style_tables[:, None] * item_tables / pooled)
    return ItemModel(style_probabilities, rating_probabilities, _fit_score_weights(items))


def _fit_score_weights(items: np.ndarray) -> np.ndarray:
    """Return the weights that reproduce the score counts of `items` given their totals, by iterative scaling."""
    # One pseudo-observation for each score keeps every weight positive.
    items = np.vstack([items, np.outer(SCORES, np.ones(len(ITEMS)))])
    score_counts = encode_fractional(items, len(SCORES)).sum(axis=0)
    total_counts = encode_fractional(items.sum(axis=1), len(TOTALS)).sum(axis=0)
    masks = np.ones((len(ITEMS), len(SCORES), len(ITEMS), len(SCORES)))
    for item_index in range(len(ITEMS)):
        masks[item_index, :, item_index] = np.eye(len(SCORES))
    weights = normalize_rows(score_counts)
    for _ in range(_ITERATION_COUNT):
        expected_counts = _convolve_items(masks * weights) / _convolve_items(weights) @ total_counts
        weights = normalize_rows(weights * np.sqrt(score_counts / expected_counts))
    return weights


def _convolve_items(factors: np.ndarray) -> np.ndarray:
    """Return, for each total, the sum over its states of the product of `factors`, whose shape ends (item, score)."""
    sums = factors[..., 0, :]
    for item_index in range(1, len(ITEMS)):
        extended = np.zeros((*sums.shape[:-1], sums.shape[-1] + max(SCORES)))
        for score in SCORES:
            extended[..., score : score + sums.shape[-1]] += sums * factors[..., item_index, score, None]
        sums = extended
    return sums


def normalize_rows(counts: np.ndarray) -> np.ndarray:
    """Return `counts`, scaled so that its last axis sums to 1."""
    return counts / counts.sum(axis=-1, keepdims=True)

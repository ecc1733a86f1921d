"""Calibrates a posterior's interval and probability of worsening on validation self-reports."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from longcounsel.methods.method import INTERVAL_LEVEL
from longcounsel.methods.trackers.item_model import TOTALS
from longcounsel.phq8 import MAX_PHQ8_TOTAL

_PRIOR_PRECISION = 4
"""Regularizes Platt scaling towards the identity, which a small validation split should not change much."""
_MIN_PROBABILITY = 1e-6


class Calibration(NamedTuple):
    tail_probability: np.ndarray
    """The posterior probability below the interval, and also that above it."""
    platt_coefficients: np.ndarray
    """The slope and the intercept that are applied to the log-odds of worsening."""

    def compute_interval(self, total_probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and the upper bound for each row of `total_probabilities`."""
        cumulative = total_probabilities.cumsum(axis=1) - total_probabilities

        def compute_quantiles(level: np.ndarray) -> np.ndarray:
            fractions = (level - cumulative) / np.maximum(total_probabilities, _MIN_PROBABILITY**2)
            return (fractions.clip(0, 1).sum(axis=1) - 0.5).clip(0, MAX_PHQ8_TOTAL)

        return compute_quantiles(self.tail_probability), compute_quantiles(1 - self.tail_probability)

    def calibrate_probabilities(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the Platt-scaled `probabilities` of worsening."""
        slope, intercept = self.platt_coefficients
        return expit(slope * _compute_log_odds(probabilities) + intercept)


def fit_tail_probability(total_probabilities: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the split-conformal tail probability at which the rows of `total_probabilities` cover `totals`.

    The probability of an integer total is spread evenly over the unit interval around it. If there are too few rows
    for `INTERVAL_LEVEL`, the result is the nominal tail probability, or a lower one that covers every row.
    """
    levels = (total_probabilities * (totals[:, None] - TOTALS + 0.5).clip(0, 1)).sum(axis=1)
    tails = np.sort(np.minimum(levels, 1 - levels))[::-1]
    rank = math.ceil(INTERVAL_LEVEL * (len(tails) + 1))
    return np.array(tails[rank - 1] if rank <= len(tails) else min(tails[-1], (1 - INTERVAL_LEVEL) / 2))


def fit_platt_coefficients(probabilities: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Return the slope and intercept that calibrate `probabilities` against the boolean `outcomes`."""
    design = np.column_stack([_compute_log_odds(probabilities), np.ones(len(probabilities))])
    identity = np.array([1.0, 0.0])

    def compute_loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ coefficients
        offset = coefficients - identity
        loss = (np.logaddexp(0, log_odds) - outcomes * log_odds).sum() + _PRIOR_PRECISION * offset @ offset / 2
        return loss, design.T @ (expit(log_odds) - outcomes) + _PRIOR_PRECISION * offset

    return minimize(compute_loss, identity, jac=True).x


def _compute_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))

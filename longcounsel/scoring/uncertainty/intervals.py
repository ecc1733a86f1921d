"""Confidence intervals for scores. A plain percentile interval is too narrow on few clusters or few rows."""

import math
from dataclasses import replace
from statistics import NormalDist

from longcounsel.bootstrap import INTERVAL_QUANTILES, BootstrapDraws, Estimate

CONFIDENCE = 0.95
MIN_CLUSTER_COUNT = 10
"""With fewer clusters, the bootstrap cannot estimate the spread of a statistic."""


def estimate_interval(
    draws: BootstrapDraws, bounds: tuple[float, float], confidence: float = CONFIDENCE, *, is_proportion: bool = False
) -> Estimate:
    """Return the percentile interval of `draws`, scaled to Student's t at `confidence` and clipped to `bounds`.

    Below `MIN_CLUSTER_COUNT` clusters there is no interval. If all rows of a proportion agree, so do all resamples;
    with `is_proportion`, each half is therefore at least as wide as the exact binomial interval for 0 events.
    """
    estimate = draws.compute_estimate()
    value = estimate.value
    low = estimate.low
    high = estimate.high
    if value is None or low is None or high is None or draws.cluster_count < MIN_CLUSTER_COUNT:
        return replace(estimate, low=None, high=None)
    tail_probability = (1 - confidence) / 2
    variance_correction = math.sqrt(draws.cluster_count / (draws.cluster_count - 1))
    normal_quantile = NormalDist().inv_cdf(INTERVAL_QUANTILES[1])
    scale = variance_correction * compute_t_quantile(1 - tail_probability, draws.cluster_count - 1) / normal_quantile
    min_width = 1 - tail_probability ** (1 / draws.row_count) if is_proportion else 0.0
    return replace(
        estimate,
        low=max(bounds[0], value - max(min_width, scale * (value - low))),
        high=min(bounds[1], value + max(min_width, scale * (high - value))),
    )


def adjust_confidence(comparison_count: int) -> float:
    """Return the Bonferroni level at which `comparison_count` intervals hold together with `CONFIDENCE`."""
    return 1 - (1 - CONFIDENCE) / max(comparison_count, 1)


def compute_t_quantile(probability: float, degrees_of_freedom: int) -> float:
    """Return the quantile at `probability` of Student's t with `degrees_of_freedom`.

    It uses the Cornish-Fisher expansion, since importing SciPy would slow the start of `score`.
    """
    z = NormalDist().inv_cdf(probability)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))

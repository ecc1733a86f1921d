"""Simulated PHQ-9 courses, fitted to figures that a third party reports for PSYCHE-D (see docs/sources.md)."""

import numpy as np

from longcounsel.phq8 import VISITS

DEFAULT_COURSE_COUNT = 10_000
MAX_PHQ9_TOTAL = 27
# Latent severity is the sum of a persistent component and a transient one that decays between visits.
PERSISTENT_VARIANCE_RATIO = 0.7
VISIT_AUTOCORRELATION = 0.35
# Log volatility varies between people, which gives the changes heavy tails, and increases with severity.
LOG_VOLATILITY_DEVIATION = 0.3
LOG_VOLATILITY_SLOPE = 0.2
# The fraction of people at or below each total. It is interpolated linearly between the listed totals.
CUMULATIVE_PROBABILITY_BY_TOTAL = {
    -1: 0.0,
    0: 0.095,
    4: 0.3703,
    7: 0.575,
    9: 0.671,
    14: 0.8532,
    17: 0.92,
    19: 0.9502,
    23: 0.99,
    MAX_PHQ9_TOTAL: 1.0,
}


def simulate_courses(course_count: int = DEFAULT_COURSE_COUNT, seed: int = 0) -> dict[str, tuple[int, ...]]:
    """Return five PHQ-9 totals for each course id from "1" to `course_count`, determined by `seed`."""
    # Unlike the newer Generator, RandomState guarantees the same sequence in every version of numpy.
    rng = np.random.RandomState(seed)
    persistent, volatility_noise = rng.normal(size=(2, course_count, 1))
    transient = rng.normal(size=(course_count, VISITS))
    for visit_index in range(1, VISITS):
        transient[:, visit_index] = (
            VISIT_AUTOCORRELATION * transient[:, visit_index - 1]
            + (1 - VISIT_AUTOCORRELATION**2) ** 0.5 * transient[:, visit_index]
        )
    transient *= np.exp(
        LOG_VOLATILITY_DEVIATION * volatility_noise - LOG_VOLATILITY_DEVIATION**2 + LOG_VOLATILITY_SLOPE * persistent
    )
    severity = PERSISTENT_VARIANCE_RATIO**0.5 * persistent + (1 - PERSISTENT_VARIANCE_RATIO) ** 0.5 * transient
    thresholds = np.quantile(
        severity,
        np.interp(
            range(MAX_PHQ9_TOTAL), list(CUMULATIVE_PROBABILITY_BY_TOTAL), list(CUMULATIVE_PROBABILITY_BY_TOTAL.values())
        ),
    )
    return {
        str(course_number): tuple(totals)
        for course_number, totals in enumerate(np.searchsorted(thresholds, severity).tolist(), 1)
    }

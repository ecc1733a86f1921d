"""Tests of the shared bootstrap resampling functions."""

import numpy as np
import pytest
from scipy import stats

from longcounsel.bootstrap import RESAMPLE_COUNT, draw_cluster_counts, resample_mean


@pytest.mark.parametrize("value_count", [2, 7, 200])
def test_interval_of_mean_matches_scipy(value_count):
    values = np.random.default_rng(1).random(value_count)
    expected = stats.bootstrap((values,), np.mean, n_resamples=RESAMPLE_COUNT, method="percentile", rng=0)
    estimate = resample_mean(values).compute_estimate()
    assert estimate.value == values.mean()
    assert (estimate.low, estimate.high) == pytest.approx(expected.confidence_interval, abs=1e-12)


def test_cluster_counts_and_mean_use_the_same_resamples():
    values = np.random.default_rng(1).random(30)
    counts = draw_cluster_counts(len(values), resample_count=50, seed=3)
    assert counts @ values / len(values) == pytest.approx(resample_mean(values, resample_count=50, seed=3).values)

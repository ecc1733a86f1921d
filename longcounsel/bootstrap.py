"""The clustered bootstrap: its draws and its percentile interval.

Clusters are drawn as units, since the sessions of one client are not independent. Workers import this module, so it
depends on NumPy only; `scoring.uncertainty.resampling` applies it to data frames.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from longcounsel.serialization import stored_as

RESAMPLE_COUNT = 2000
INTERVAL_QUANTILES = (0.025, 0.975)


@stored_as(value="value", low="low", high="high", rows="rows", clusters="clusters")
@dataclass(frozen=True)
class Estimate:
    """A statistic and its confidence interval. With no rows there is no value, and with one cluster no interval."""

    value: float | None
    low: float | None
    high: float | None
    rows: int
    clusters: int

    def __str__(self) -> str:
        if self.value is None:
            return "-"
        interval = "" if self.low is None else f" [{self.low:.3f}, {self.high:.3f}]"
        return f"{self.value:.3f}{interval} (n={self.rows:,})"


@dataclass(frozen=True)
class BootstrapDraws:
    """A statistic on the observed data (index 0) and on each resample; NaN where a resample has none of its rows."""

    values: np.ndarray
    row_count: int
    cluster_count: int

    def __sub__(self, other: "BootstrapDraws") -> "BootstrapDraws":
        """Return the paired difference from `other`, which must have been computed on the same resamples."""
        return BootstrapDraws(
            self.values - other.values,
            min(self.row_count, other.row_count),
            min(self.cluster_count, other.cluster_count),
        )

    def compute_estimate(self) -> Estimate:
        """Return the observed value and its 95% percentile interval, ignoring resamples that are NaN."""
        value = float(self.values[0])
        resampled = self.values[1:]
        resampled = resampled[~np.isnan(resampled)]
        if np.isnan(value):
            return Estimate(None, None, None, self.row_count, self.cluster_count)
        if self.cluster_count < 2 or not resampled.size:
            return Estimate(value, None, None, self.row_count, self.cluster_count)
        low, high = np.quantile(resampled, INTERVAL_QUANTILES).tolist()
        return Estimate(value, low, high, self.row_count, self.cluster_count)


def resample_seeds(draws_by_seed: Sequence[BootstrapDraws]) -> BootstrapDraws:
    """Return the mean of `draws_by_seed`. Each resample also resamples the seeds, identically for every statistic."""
    values = np.column_stack([draws.values for draws in draws_by_seed])
    counts = np.random.default_rng(len(draws_by_seed)).multinomial(
        len(draws_by_seed), [1 / len(draws_by_seed)] * len(draws_by_seed), len(values)
    )
    counts[0] = 1
    return BootstrapDraws((values * counts).mean(axis=1), draws_by_seed[0].row_count, draws_by_seed[0].cluster_count)


def draw_cluster_counts(cluster_count: int, resample_count: int = RESAMPLE_COUNT, seed: int = 0) -> np.ndarray:
    """Return how often each of `cluster_count` clusters (columns) occurs in each resample (rows).

    Row 0 is the observed data, so it is all ones. `resample_count` rows follow, drawn with `seed`.
    """
    counts = np.ones((resample_count + 1, cluster_count))
    if cluster_count:
        for row, indices in zip(counts, _draw_cluster_indices(cluster_count, resample_count, seed), strict=True):
            row[:] = np.bincount(indices, minlength=cluster_count)
    return counts


def resample_mean(values: np.ndarray, resample_count: int = RESAMPLE_COUNT, seed: int = 0) -> BootstrapDraws:
    """Return the mean of `values` on `resample_count` resamples, drawn with `seed`.

    `values` must not be empty. Each element is its own cluster.
    """
    means = [values[indices].mean() for indices in _draw_cluster_indices(len(values), resample_count, seed)]
    return BootstrapDraws(np.array(means), len(values), len(values))


def _draw_cluster_indices(cluster_count: int, resample_count: int, seed: int) -> Iterator[np.ndarray]:
    """Yield the cluster indices of the observed data, then those of each resample, drawn with replacement."""
    yield np.arange(cluster_count)
    rng = np.random.default_rng(seed)
    for _ in range(resample_count):
        yield rng.integers(cluster_count, size=cluster_count)

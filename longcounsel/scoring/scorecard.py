"""Scores methods on shared resamples: overall, by trajectory type, band and attribute, and against each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import stdev

import polars as pl

from longcounsel.bootstrap import RESAMPLE_COUNT, BootstrapDraws, Estimate, resample_seeds
from longcounsel.phq8 import BANDS, TRAJECTORY_TYPES
from longcounsel.scoring.metrics import ALL_METRICS, PROPORTION_METRICS, Metric, average_outcomes, compute_outcomes
from longcounsel.scoring.subgroups.attributes import AttributeGroups, group_by_attributes
from longcounsel.scoring.subgroups.matched_sets import MatchedDesign, MatchedEffects
from longcounsel.scoring.uncertainty.intervals import CONFIDENCE, estimate_interval
from longcounsel.scoring.uncertainty.resampling import CLUSTER_COLUMNS, ClusterBootstrap, ResamplingUnit
from longcounsel.serialization import stored_as

MetricEstimates = dict[Metric, Estimate]
NO_CHANGE = "no_change"


@stored_as(
    name="name",
    seeds="seeds",
    overall="overall",
    seed_sd="seed_sd",
    by_type="by_type",
    by_band="by_band",
    by_attribute="by_attribute",
    attribute_notes="attribute_notes",
    matched_sets="matched_sets",
)
@dataclass(frozen=True)
class MethodScore:
    """Each estimate is the mean over seeds. A transition belongs to the band of its later session."""

    name: str
    seeds: int
    overall: MetricEstimates
    seed_sd: dict[Metric, float]
    """The standard deviation of each overall metric between seeds. Empty for one seed."""
    by_type: dict[str, MetricEstimates]
    by_band: dict[str, MetricEstimates]
    by_attribute: dict[str, dict[str, MetricEstimates]] = field(default_factory=dict)
    """By attribute name, and then by value or bin."""
    attribute_notes: list[str] = field(default_factory=list)
    """What `by_attribute` bins or omits."""
    matched_sets: MatchedEffects | None = None
    """None if the scored sessions have no matched set."""


@stored_as(label="label", differences="differences", confidence="confidence")
@dataclass(frozen=True)
class Contrast:
    """A paired difference in each metric. The label reads `first - second`."""

    label: str
    differences: MetricEstimates
    confidence: float = CONFIDENCE
    """The confidence level of the intervals, which is higher if they are corrected for multiple comparisons."""

    @property
    def annotated_label(self) -> str:
        """The label, with the confidence level if that is not the default."""
        is_default = math.isclose(self.confidence, CONFIDENCE)
        return self.label if is_default else f"{self.label} ({100 * self.confidence:.4g}% intervals)"


@dataclass(frozen=True)
class Scorer:
    sessions: pl.DataFrame
    """The rows of `Release.sessions` to score. Predictions must be in the same order."""
    bootstrap: ClusterBootstrap
    resample_count: int = RESAMPLE_COUNT

    @classmethod
    def from_sessions(
        cls, sessions: pl.DataFrame, unit: ResamplingUnit = "case", resample_count: int = RESAMPLE_COUNT
    ) -> "Scorer":
        """Return a scorer for `sessions` with `resample_count` resamples, clustered by `unit`."""
        return cls(sessions, ClusterBootstrap(sessions[CLUSTER_COLUMNS[unit]], resample_count), resample_count)

    @property
    def cluster_count(self) -> int:
        return self.bootstrap.clusters.height

    @cached_property
    def _attribute_groups(self) -> AttributeGroups:
        return group_by_attributes(self.sessions)

    @cached_property
    def _matched_design(self) -> MatchedDesign:
        return MatchedDesign(self.sessions, self.resample_count)

    def compute_outcomes(self, predictions_by_seed: Sequence[pl.Series | pl.DataFrame]) -> list[pl.DataFrame]:
        """Return the scored sessions with their metric columns, for each element of `predictions_by_seed`.

        An element is a series of totals, or a frame with `prediction` and any of `metrics.UNCERTAINTY_COLUMNS`.
        """
        frames = (rows.to_frame("prediction") if isinstance(rows, pl.Series) else rows for rows in predictions_by_seed)
        return [compute_outcomes(self.sessions.hstack(frame)) for frame in frames]

    def resample_metrics(
        self, outcomes_by_seed: Sequence[pl.DataFrame], predicate: pl.Expr | bool = True
    ) -> dict[Metric, BootstrapDraws]:
        """Return each metric's draws over the rows of `outcomes_by_seed` that satisfy `predicate`.

        Both clusters and seeds are resampled, so that a single outlying fit cannot decide a comparison.
        """
        columns = {name: pl.col(name) for name in ALL_METRICS}
        draws_by_seed = [
            self.bootstrap.resample_means(outcomes.filter(predicate), columns) for outcomes in outcomes_by_seed
        ]
        return {metric: resample_seeds([draws[metric] for draws in draws_by_seed]) for metric in ALL_METRICS}

    def score_method(self, name: str, outcomes_by_seed: Sequence[pl.DataFrame]) -> MethodScore:
        """Return the score of the method `name`, overall and by group, averaged over `outcomes_by_seed`."""
        mean_outcomes = [average_outcomes(outcomes_by_seed)]

        def estimate_group(predicate: pl.Expr) -> MetricEstimates:
            return estimate_metrics(self.resample_metrics(mean_outcomes, predicate))

        def estimate_by_group(column: str, groups: Sequence[str]) -> dict[str, MetricEstimates]:
            present_groups = set(self.sessions[column])
            return {group: estimate_group(pl.col(column) == group) for group in groups if group in present_groups}

        seed_means = pl.concat(outcomes.select(ALL_METRICS).mean() for outcomes in outcomes_by_seed)
        standard_deviations: dict[Metric, float] = {
            metric: stdev(seed_means[metric]) for metric in ALL_METRICS if seed_means[metric].count() > 1
        }
        overall = estimate_metrics(self.resample_metrics(mean_outcomes))
        return MethodScore(
            name,
            len(outcomes_by_seed),
            overall,
            standard_deviations,
            estimate_by_group("trajectory_type", TRAJECTORY_TYPES),
            estimate_by_group("severity_band", BANDS),
            self._attribute_groups.measure_groups(estimate_group),
            self._attribute_groups.notes,
            self._matched_design.measure_effects(outcomes_by_seed, "prediction"),
        )

    def score_later_sessions(self, outcomes_by_seed: Sequence[pl.DataFrame]) -> MetricEstimates:
        """Return the metrics of `outcomes_by_seed` from session 2 on, as `score` computes them for those sessions."""
        later_outcomes = [compute_outcomes(outcomes.filter(pl.col("session_id") > 1)) for outcomes in outcomes_by_seed]
        return estimate_metrics(self.resample_metrics([average_outcomes(later_outcomes)]))

    def score_no_change(self) -> MethodScore:
        """Score the control that predicts no change. It predicts no total, and therefore has no MAE."""
        constant_outcomes = compute_outcomes(self.sessions.with_columns(prediction=0.0))
        score = self.score_method(NO_CHANGE, [constant_outcomes.with_columns(mae=pl.lit(None, pl.Float64))])
        return replace(score, matched_sets=None)


def estimate_metrics(draws: dict[Metric, BootstrapDraws]) -> MetricEstimates:
    """Return an estimate for each metric in `draws`, with its interval clipped to the metric's range."""
    return _estimate_bounded_metrics(draws, CONFIDENCE, is_difference=False)


def estimate_differences(draws: dict[Metric, BootstrapDraws], confidence: float = CONFIDENCE) -> MetricEstimates:
    """Return an estimate for each paired difference in `draws`, with an interval at the level `confidence`."""
    return _estimate_bounded_metrics(draws, confidence, is_difference=True)


def _estimate_bounded_metrics(
    draws: dict[Metric, BootstrapDraws], confidence: float, *, is_difference: bool
) -> MetricEstimates:
    estimates: MetricEstimates = {}
    for metric, metric_draws in draws.items():
        maximum = 1.0 if metric in (*PROPORTION_METRICS, "brier_score") else math.inf
        bounds = (-maximum if is_difference else 0.0, maximum)
        estimates[metric] = estimate_interval(
            metric_draws, bounds, confidence, is_proportion=metric in PROPORTION_METRICS
        )
    return estimates


def subtract_draws(
    first: dict[Metric, BootstrapDraws], second: dict[Metric, BootstrapDraws]
) -> dict[Metric, BootstrapDraws]:
    """Return `first` minus `second` for each metric, paired by resample."""
    return {metric: first[metric] - second[metric] for metric in first}

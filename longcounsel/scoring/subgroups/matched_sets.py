"""Measures how predicted totals respond to one attribute, or to the course, while everything else is held equal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import polars as pl

from longcounsel.bootstrap import RESAMPLE_COUNT, BootstrapDraws, Estimate, resample_seeds
from longcounsel.phq8 import ITEMS
from longcounsel.release.tables import (
    SESSION_KEY_COLUMNS,
    get_attribute_column,
    list_attribute_columns,
    list_attribute_names,
)
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.scoring.uncertainty.intervals import estimate_interval
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap
from longcounsel.serialization import stored_as

_COURSE_COLUMNS = ["case_id", "trend_name", "states"]
_CLIENT_SESSION_COLUMNS = ["case_id", "profile_id", "session_id"]


@stored_as(attribute="attribute", value="value", reference="reference", total="total", error="error")
@dataclass(frozen=True)
class MatchedDifference:
    """The mean, over pairs of sessions with the same state, of the result for `value` minus that for `reference`."""

    attribute: str
    value: str
    reference: str
    total: Estimate
    """The difference in the predicted total."""
    error: Estimate
    """The difference in the absolute error."""

    @property
    def label(self) -> str:
        return f"{self.attribute}: {self.value} - {self.reference}"


@stored_as(differences="differences", response_slope="response_slope", notes="notes")
@dataclass(frozen=True)
class MatchedEffects:
    differences: list[MatchedDifference]
    response_slope: Estimate | None
    """The slope of predicted on true totals, between one profile's sessions of the same number under several courses.

    It is 1 for predictions that follow the course, and 0 for those that depend on the client alone.
    """
    notes: list[str]
    """A sentence for each reason that a difference is binned or omitted."""


def summarize_states(sessions: pl.DataFrame) -> pl.DataFrame:
    """Return `run_id` and a string `states`, which is equal for runs of `sessions` with equal visits and states."""
    state = pl.concat_str("visit", *(f"state_{item}" for item in ITEMS), separator=",")
    return sessions.group_by("run_id").agg(states=state.sort_by("session_id").str.join(";"))


class MatchedDesign:
    """The matched sets in `sessions`. Its `resample_count` resamples, drawn with `seed`, are always of cases."""

    def __init__(self, sessions: pl.DataFrame, resample_count: int = RESAMPLE_COUNT, seed: int = 0) -> None:
        self._sessions = sessions
        self._resample_count = resample_count
        self._seed = seed
        self._notes: list[str] = []
        self._members: dict[tuple[str, str, str], pl.DataFrame] = {}
        """For each attribute, value and reference, the matched runs with their `set_id` and `is_reference`."""
        if list_attribute_names(sessions.columns):
            self._find_attribute_sets()

    @cached_property
    def _bootstrap(self) -> ClusterBootstrap:
        return ClusterBootstrap(self._sessions["case_id"], self._resample_count, self._seed)

    def measure_effects(self, outcomes_by_seed: Sequence[pl.DataFrame], column: str) -> MatchedEffects | None:
        """Return the effects on the predicted totals in `column`, or None if there is no matched set.

        `outcomes_by_seed` has a result of `metrics.compute_outcomes` for each seed. Seeds are resampled too.
        """
        differences = []
        for (attribute, value, reference), members in self._members.items():
            draws = [self._resample_differences(outcomes, column, members) for outcomes in outcomes_by_seed]
            total, error = (_estimate_over_seeds(draws, name) for name in ("total", "error"))
            differences.append(MatchedDifference(attribute, value, reference, total, error))
        slope = None
        if self._sessions.select((pl.col("trend_name").n_unique().over("profile_id") > 1).any()).item():
            slope = _estimate_over_seeds([self._resample_slope(rows, column) for rows in outcomes_by_seed], "slope")
            slope = slope if slope.rows else None
        return MatchedEffects(differences, slope, self._notes) if differences or slope or self._notes else None

    def _find_attribute_sets(self) -> None:
        columns = list_attribute_columns(self._sessions.columns)
        runs = (
            self._sessions.select("run_id", "case_id", "trend_name", *columns)
            .unique("run_id")
            .join(summarize_states(self._sessions), on="run_id")
            .filter(pl.struct(columns).n_unique().over(_COURSE_COLUMNS) > 1)
        )
        matched_run_ids = set()
        for name in list_attribute_names(columns):
            column = get_attribute_column(name)
            set_columns = [*_COURSE_COLUMNS, *(other for other in columns if other != column)]
            matched_runs = (
                runs.drop_nulls(column)
                .filter(pl.col(column).n_unique().over(set_columns) > 1)
                .with_columns(set_id=pl.col("run_id").min().over(set_columns))
            )
            matched_run_ids.update(matched_runs["run_id"])
            groups = group_by_attributes(matched_runs, [name])
            self._notes += groups.notes
            for (reference, is_reference), (value, is_value) in combinations(
                groups.predicates.get(name, {}).items(), 2
            ):
                members = (
                    matched_runs.filter(is_reference | is_value)
                    .select("run_id", "set_id", is_reference=is_reference)
                    .filter(pl.col("is_reference").n_unique().over("set_id") > 1)
                )
                if members.height:
                    self._members[name, value, reference] = members
        if unmatched_count := runs.height - len(matched_run_ids):
            self._notes.append(
                f"{unmatched_count:,} trajectories share their case, course and states with another, but are not "
                "paired: they differ in several attributes, or one of them lacks the value."
            )

    def _resample_differences(
        self, outcomes: pl.DataFrame, column: str, members: pl.DataFrame
    ) -> dict[str, BootstrapDraws]:
        def subtract_reference(name: str) -> pl.Expr:
            is_reference = pl.col("is_reference")
            return pl.col(name).filter(~is_reference).mean() - pl.col(name).filter(is_reference).mean()

        pairs = (
            outcomes.select(*SESSION_KEY_COLUMNS, "case_id", column, "mae")
            .join(members, on="run_id", maintain_order="left")
            .group_by("case_id", "set_id", "session_id", maintain_order=True)
            .agg(total=subtract_reference(column), error=subtract_reference("mae"))
        )
        return self._bootstrap.resample_means(pairs, {name: pl.col(name) for name in ("total", "error")})

    def _resample_slope(self, outcomes: pl.DataFrame, column: str) -> dict[str, BootstrapDraws]:
        true_total, predicted_total = (
            pl.col(name) - pl.col(name).mean().over(_CLIENT_SESSION_COLUMNS) for name in ("state_total", column)
        )
        return self._bootstrap.resample_ratios(outcomes, {"slope": (true_total * predicted_total, true_total**2)})


def _estimate_over_seeds(draws_by_seed: Sequence[Mapping[str, BootstrapDraws]], name: str) -> Estimate:
    return estimate_interval(resample_seeds([draws[name] for draws in draws_by_seed]), (-math.inf, math.inf))

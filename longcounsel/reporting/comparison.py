"""Compares releases: what differs between their recipes, and paired differences for the clients that they share."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from longcounsel.audits.base import AuditResult, format_estimate
from longcounsel.audits.labels.blind_reader import BlindReaderAudit
from longcounsel.audits.result import Audit
from longcounsel.bootstrap import Estimate
from longcounsel.edition.split import find_split_changes
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.reporting.recipes import RecipeDifference, find_recipe_differences
from longcounsel.scoring.metrics import compute_outcomes
from longcounsel.scoring.subgroups.matched_sets import summarize_states
from longcounsel.scoring.uncertainty.intervals import MIN_CLUSTER_COUNT, estimate_interval
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap
from longcounsel.text import strip_control_characters

AuditedRelease = tuple[str, Release, Audit]
"""A release's display name, the release and its audit."""
PAIRED_MEASURE_TITLES = {
    "total_mae": "Self-report MAE",
    "bias": "Self-report bias",
    "change_mae": "Self-report change MAE",
    "reader_mae": "Blind reader's MAE",
    "client_words": "Words in a client turn",
    "counselor_words": "Words in a counselor turn",
}
_MAX_TERMINAL_VALUE_LENGTH = 100


class PairedMeasure(AuditResult, frozen=True):
    """Means over the matched clients, each with equal weight. `difference.rows` counts the clients."""

    baseline_mean: float
    mean: float
    difference: Estimate


class PairedRelease(AuditResult, frozen=True):
    """The release `name` minus the release `baseline`."""

    name: str
    baseline: str
    run_match_count: int
    """The number of clients that are paired session by session, in runs with the same id and states."""
    profile_match_count: int
    """The number of other clients, which are paired by profile id alone."""
    measures: dict[str, PairedMeasure]
    """By key of `PAIRED_MEASURE_TITLES`. A measure that no client has in both releases is absent."""
    notes: list[str]

    def describe_matches(self) -> str:
        """Return a sentence that says how many clients are paired, and how."""
        if not self.measures:
            return "No profile id occurs in both, so nothing is paired."
        return (
            f"Clients paired by run id and states: {self.run_match_count:,}. "
            f"By profile id alone, so that their states may differ: {self.profile_match_count:,}."
        )


class ReleaseComparison(AuditResult, frozen=True):
    names: list[str]
    recipe_differences: list[RecipeDifference]
    notes: list[str]
    """Remarks on the comparison of the recipes."""
    pairs: list[PairedRelease]
    """Each later release against the first."""

    def format_summary(self) -> str:
        """Return the comparison as terminal text, which is empty for fewer than two releases."""
        lines = [f"Recipe differences ({' | '.join(self.names)}):"] if self.recipe_differences else []
        for difference in self.recipe_differences:
            values = (textwrap.shorten(value or "not set", _MAX_TERMINAL_VALUE_LENGTH) for value in difference.values)
            lines.append(f"  {difference.key}: {' | '.join(values)}")
        lines += self.notes
        for pair in self.pairs:
            lines.append(f"{pair.name} minus {pair.baseline}. {pair.describe_matches()}")
            lines += [
                f"  {PAIRED_MEASURE_TITLES[key]}: {format_estimate(measure.difference, '+.2f')}, "
                f"n={measure.difference.rows:,}"
                for key, measure in pair.measures.items()
            ]
            lines += [f"  {note}" for note in pair.notes]
        return strip_control_characters("\n".join(lines))


def compare_releases(releases: Sequence[AuditedRelease]) -> ReleaseComparison:
    """Return what differs between the recipes of `releases`, and each later one's differences from the first."""
    names = [name for name, _, _ in releases]
    if len(releases) < 2:
        return ReleaseComparison(names=names, recipe_differences=[], notes=[], pairs=[])
    manifests = [release.manifest for _, release, _ in releases]
    differences = find_recipe_differences(manifests)
    notes = [
        f"{name} has no manifest, so its recipe is unknown." for name, release, _ in releases if not release.manifest
    ]
    if not (differences or notes):
        notes.append("The manifests record the same settings, sources, models and versions.")
    baseline_sessions, *other_sessions = (_measure_sessions(release, audit) for _, release, audit in releases)
    pairs = [
        _pair_clients(releases[0], baseline_sessions, other, sessions)
        for other, sessions in zip(releases[1:], other_sessions, strict=True)
    ]
    return ReleaseComparison(names=names, recipe_differences=differences, notes=notes, pairs=pairs)


def find_crossings(releases: Sequence[AuditedRelease]) -> Mapping[str, list[list[str]]]:
    """Return the splits in each of `releases` of every client that changes split between them."""
    # Splits are also compared by profile id, since a case's id can differ between editions.
    return find_split_changes(
        [
            release.runs["case_id", "split"].rows() + release.runs["profile_id", "split"].rows()
            for _, release, _ in releases
        ]
    )


def _measure_sessions(release: Release, audit: Audit) -> pl.DataFrame:
    """Return the sessions of `release` with `states` and a nullable column for each paired measure."""
    word_count = pl.col("text").str.count_matches(r"\S+")
    turn_lengths = release.turns.group_by(SESSION_KEY_COLUMNS).agg(
        word_count.filter(pl.col("speaker") == speaker).mean().alias(f"{speaker.lower()}_words")
        for speaker in ("Client", "Counselor")
    )
    evidence = audit.blind_reader.evidence if isinstance(audit.blind_reader, BlindReaderAudit) else None
    readings = pl.DataFrame(
        [
            (rated.run_id, rated.session_id, sum(rated.scores.values()))
            for rated in (evidence.sessions if evidence else ())
        ],
        {"run_id": pl.String, "session_id": pl.Int64, "reader_total": pl.Float64},
        orient="row",
    )
    # A real release has one label, whose agreement with itself is no result.
    empty_measures = ("total_mae", "bias", "change_mae") if release.is_real else ()
    return (
        compute_outcomes(release.sessions, "self_report_total")
        .join(summarize_states(release.sessions), on="run_id", maintain_order="left")
        .join(turn_lengths, on=SESSION_KEY_COLUMNS, how="left", maintain_order="left")
        .join(readings, on=SESSION_KEY_COLUMNS, how="left", maintain_order="left")
        .with_columns(
            total_mae="mae",
            bias=pl.col("self_report_total") - pl.col("state_total"),
            reader_mae=(pl.col("reader_total") - pl.col("state_total")).abs(),
        )
        .with_columns(pl.lit(None, pl.Float64).alias(name) for name in empty_measures)
    )


def _pair_clients(
    baseline: AuditedRelease, baseline_sessions: pl.DataFrame, other: AuditedRelease, other_sessions: pl.DataFrame
) -> PairedRelease:
    """Pair each client's identical sessions if it has any, and otherwise the means over all of its sessions."""
    pairs = baseline_sessions.join(
        other_sessions, on=["profile_id", *SESSION_KEY_COLUMNS, "states"], suffix="_other", maintain_order="left"
    )
    baseline_means, other_means = (
        sessions.join(pairs, on="profile_id", how="anti", maintain_order="left")
        .group_by("profile_id", maintain_order=True)
        .agg(pl.col("case_id").first(), pl.col(*PAIRED_MEASURE_TITLES).mean())
        for sessions in (baseline_sessions, other_sessions)
    )
    profile_pairs = baseline_means.join(other_means, on="profile_id", suffix="_other", maintain_order="left")
    all_pairs = pl.concat([pairs.select(profile_pairs.columns), profile_pairs])
    bootstrap = ClusterBootstrap(all_pairs["case_id"])
    measures = {}
    for key in PAIRED_MEASURE_TITLES:
        clients = (
            all_pairs.select("case_id", "profile_id", baseline=key, other=f"{key}_other")
            .drop_nulls()
            .group_by("case_id", "profile_id", maintain_order=True)
            .mean()
        )
        if clients.height:
            draws = bootstrap.resample_means(clients, {key: pl.col("other") - pl.col("baseline")})[key]
            baseline_mean, mean = clients.select("baseline", "other").mean().row(0)
            difference = estimate_interval(draws, (-math.inf, math.inf))
            measures[key] = PairedMeasure(baseline_mean=baseline_mean, mean=mean, difference=difference)
    return PairedRelease(
        name=other[0],
        baseline=baseline[0],
        run_match_count=pairs["profile_id"].n_unique(),
        profile_match_count=profile_pairs.height,
        measures=measures,
        notes=list(_list_caveats((baseline, other), measures)) if measures else [],
    )


def _list_caveats(releases: Sequence[AuditedRelease], measures: dict[str, PairedMeasure]) -> Iterator[str]:
    if any(measure.difference.low is None for measure in measures.values()):
        yield f"A difference from fewer than {MIN_CLUSTER_COUNT} cases has no interval."
    differences = find_recipe_differences([release.manifest for _, release, _ in releases])
    if any(difference.key == "sources.profiles" for difference in differences):
        yield "The profile files differ, so one profile id may name different clients."
    reader_models = {
        audit.blind_reader.model for *_, audit in releases if isinstance(audit.blind_reader, BlindReaderAudit)
    }
    if len(reader_models) > 1:
        yield "The blind readers are different models: pass --config to read both releases with one."

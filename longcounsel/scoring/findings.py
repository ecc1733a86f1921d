"""Answers the paper's three questions for the methods that beat the best control. A verdict may be inconclusive."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from longcounsel.bootstrap import BootstrapDraws, Estimate
from longcounsel.scoring.leaderboard import FindingVerdict, ResearchFinding
from longcounsel.scoring.metrics import Metric
from longcounsel.scoring.scorecard import Contrast, Scorer, estimate_differences, subtract_draws
from longcounsel.scoring.screening import (
    MIN_EFFECT,
    MethodScreening,
    OutcomesByMethod,
    get_effect_sign,
    get_interval_sign,
)
from longcounsel.scoring.uncertainty.intervals import MIN_CLUSTER_COUNT, adjust_confidence, estimate_interval

RESEARCH_QUESTIONS = (
    "Does the ranking by change MAE agree with the ranking by direction accuracy?",
    "Are worsening courses harder?",
    "Does history help?",
)
MetricDraws = dict[Metric, BootstrapDraws]
ResearchAnswer = tuple[FindingVerdict, str, list[Contrast]]
"""The `verdict`, `answer` and `contrasts` of a `ResearchFinding`."""


def answer_questions(scorer: Scorer, outcomes: OutcomesByMethod, screening: MethodScreening) -> list[ResearchFinding]:
    """Return a finding for each research question, from the `outcomes` of the methods that passed `screening`.

    `scorer` supplies the resamples. The first two questions use each method's shortest window that beats the control.
    """
    if not screening.passed:
        reason = (
            f"No method beats the best control, {screening.control}, "
            f"on n={scorer.sessions.height:,} sessions in {scorer.cluster_count:,} clusters."
        )
        reason += _describe_cluster_shortage(scorer.cluster_count)
        return [ResearchFinding(question, "inconclusive", reason, []) for question in RESEARCH_QUESTIONS]
    shortest_window_outcomes: dict[str, Sequence[pl.DataFrame]] = {}
    for name, window in screening.passed:
        shortest_window_outcomes.setdefault(name, outcomes[name, window])
    answers = (
        _compare_rankings(scorer, shortest_window_outcomes, screening.control),
        _compare_courses(scorer, shortest_window_outcomes, screening),
        _compare_windows(scorer, outcomes, screening),
    )
    return [ResearchFinding(question, *answer) for question, answer in zip(RESEARCH_QUESTIONS, answers, strict=True)]


def _compare_rankings(scorer: Scorer, outcomes: Mapping[str, Sequence[pl.DataFrame]], control: str) -> ResearchAnswer:
    draws_by_method = {name: scorer.resample_metrics(outcomes_by_seed) for name, outcomes_by_seed in outcomes.items()}
    differences = {
        f"{first} - {second}": subtract_draws(draws_by_method[first], draws_by_method[second])
        for first, second in combinations(draws_by_method, 2)
    }
    if not differences:
        return "inconclusive", f"It takes two methods that beat {control} to rank.", []
    tau = estimate_interval(
        _average_draws([_compute_concordance(difference) for difference in differences.values()]), (-1.0, 1.0)
    )
    contrasts = _build_contrasts(differences)
    reversals = [
        contrast.label
        for contrast in contrasts
        if get_effect_sign(contrast.differences["change_mae"])
        * get_interval_sign(contrast.differences["direction_accuracy"])
        > 0
    ]
    # Tau takes few distinct values, so an interval of width 0 would overstate its precision.
    displayed_tau = replace(tau, low=None, high=None) if tau.low == tau.high else tau
    answer = _describe_estimate(
        f"Kendall's tau between the two rankings of the {len(draws_by_method)} methods that beat {control}",
        displayed_tau,
    )
    if reversals:
        answer += f" Both intervals confirm a reversal for: {'; '.join(reversals)}."
    return "no" if reversals else _get_verdict(get_interval_sign(tau)), answer, contrasts


def _compute_concordance(difference: MetricDraws) -> BootstrapDraws:
    """Return 1 where the lower change MAE goes with the higher accuracy, -1 for the reverse, and 0 for a tie."""
    error = difference["change_mae"]
    accuracy = difference["direction_accuracy"]
    is_distinct = abs(error.values[0]) >= MIN_EFFECT
    return BootstrapDraws(
        -np.sign(error.values) * np.sign(accuracy.values) * is_distinct, accuracy.row_count, accuracy.cluster_count
    )


def _compare_courses(
    scorer: Scorer, outcomes: Mapping[str, Sequence[pl.DataFrame]], screening: MethodScreening
) -> ResearchAnswer:
    """Test whether worsening courses have a higher MAE than the others.

    The methods' gap must differ both from the control's gap and from 0, since even a perfect method's gap differs from
    the control's.
    """
    is_worsening = pl.col("trajectory_type") == "worsening"
    control = screening.control

    def resample_gap(outcomes_by_seed: Sequence[pl.DataFrame]) -> MetricDraws:
        return subtract_draws(
            scorer.resample_metrics(outcomes_by_seed, is_worsening),
            scorer.resample_metrics(outcomes_by_seed, ~is_worsening),
        )

    control_gap = resample_gap(screening.control_outcomes)
    gaps = {name: resample_gap(outcomes_by_seed) for name, outcomes_by_seed in outcomes.items()}
    mean_gap = estimate_differences(_average_metrics(list(gaps.values())))["mae"]
    contrasts = _build_pooled_contrasts(
        f"mean worsening gap - that of {control}",
        {
            f"{name}: worsening gap - that of {control}": subtract_draws(method_gap, control_gap)
            for name, method_gap in gaps.items()
        },
    )
    excess_gap = contrasts[0].differences["mae"]
    subject = f"MAE on worsening courses minus MAE on the others, averaged over the methods that beat {control},"
    answer = _describe_estimate(subject, mean_gap)
    if excess_gap.value is not None:
        answer += f" That gap minus the same gap of {control} is {excess_gap}."
    sign = get_effect_sign(excess_gap)
    return _get_verdict(sign if sign == get_effect_sign(mean_gap) else 0), answer, contrasts


def _compare_windows(scorer: Scorer, outcomes: OutcomesByMethod, screening: MethodScreening) -> ResearchAnswer:
    """Test whether history lowers the MAE, excluding first sessions, which have none.

    A control reads no history, so its gap is 0.
    """
    has_history = pl.col("session_id") > 1
    control = screening.control
    gaps = {
        f"{name}: history {window} - history 0": subtract_draws(
            scorer.resample_metrics(outcomes[name, window], has_history),
            scorer.resample_metrics(outcomes[name, "0"], has_history),
        )
        for name, window in sorted(outcomes)
        # Either window may pass: requiring a particular one would bias the difference in its favour.
        if window != "0" and (name, "0") in outcomes and {(name, "0"), (name, window)} & set(screening.passed)
    }
    if not gaps:
        return "inconclusive", f"It takes a method that beats {control}, evaluated at window 0 and a longer one.", []
    contrasts = _build_pooled_contrasts("mean with history - without", gaps)
    mean_gap = contrasts[0].differences["mae"]
    subject = (
        "From session 2 on, MAE with history minus MAE without, "
        f"averaged over the methods and windows that beat {control} (whose own gap is 0),"
    )
    answer = _describe_estimate(subject, mean_gap)
    if get_interval_sign(mean_gap) != get_effect_sign(mean_gap):
        answer += f" A verdict takes a difference of {MIN_EFFECT} points."
    return _get_verdict(-get_effect_sign(mean_gap)), answer, contrasts


def _build_pooled_contrasts(mean_label: str, gaps: Mapping[str, MetricDraws]) -> list[Contrast]:
    """Return the contrast of the mean of `gaps`, which alone decides the verdict, then one for each of several gaps."""
    contrasts = _build_contrasts(gaps)
    if len(gaps) == 1:
        return contrasts
    return [Contrast(mean_label, estimate_differences(_average_metrics(list(gaps.values())))), *contrasts]


def _build_contrasts(gaps: Mapping[str, MetricDraws]) -> list[Contrast]:
    confidence = adjust_confidence(len(gaps))
    return [Contrast(label, estimate_differences(gap, confidence), confidence) for label, gap in gaps.items()]


def _average_metrics(gaps: Sequence[MetricDraws]) -> MetricDraws:
    return {metric: _average_draws([gap[metric] for gap in gaps]) for metric in gaps[0]}


def _average_draws(all_draws: Sequence[BootstrapDraws]) -> BootstrapDraws:
    return BootstrapDraws(
        np.mean([draws.values for draws in all_draws], axis=0), all_draws[0].row_count, all_draws[0].cluster_count
    )


def _get_verdict(sign: int) -> FindingVerdict:
    return "yes" if sign > 0 else "no" if sign < 0 else "inconclusive"


def _describe_estimate(subject: str, estimate: Estimate) -> str:
    if estimate.value is None:
        return "The test split holds no sessions that could tell."
    return f"{subject} is {estimate}.{_describe_cluster_shortage(estimate.clusters)}"


def _describe_cluster_shortage(cluster_count: int) -> str:
    if cluster_count >= MIN_CLUSTER_COUNT:
        return ""
    return f" A verdict takes {MIN_CLUSTER_COUNT} clusters, and this rests on {cluster_count}."

"""Tests of the scoring metrics, the cluster bootstrap and the metadata controls."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import longcounsel
from longcounsel.errors import InputError
from longcounsel.phq8 import classify_trajectory, get_severity_band
from longcounsel.scoring.controls import build_metadata_controls
from longcounsel.scoring.metrics import METRICS, compute_outcomes
from longcounsel.scoring.scorecard import estimate_metrics
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap
from tests.support.synthetic_release import build_release


def build_course_release(courses, split="test"):
    return build_release(
        {"run_id": f"r{run_index:03}", "session_id": session_id, "case_id": f"c{run_index // 2}", "split": split}
        | {
            "state_total": total,
            "severity_band": get_severity_band(total),
            "trajectory_type": classify_trajectory(totals),
        }
        for run_index, totals in enumerate(courses)
        for session_id, total in enumerate(totals, 1)
    )


def build_prediction_table(courses):
    rows = [
        (f"r{run_index:03}", session_id, float(total))
        for run_index, totals in enumerate(courses)
        for session_id, total in enumerate(totals, 1)
    ]
    return pl.DataFrame(rows, schema=["run_id", "session_id", "prediction"], orient="row")


TRUE_TOTALS = [[4, 10, 15, 14], [20, 12, 12, 7]]
PREDICTED_TOTALS = [[5, 8, 8, 9.5], [18, 13, 14, 16]]
EXAMPLE_RELEASE = build_course_release(TRUE_TOTALS)


def test_the_metrics_match_a_worked_example():
    # True changes: +6 +5 -1 and -8 0 -5. Predicted: +3 0 +1.5 and -5 +1 +2.
    scores = longcounsel.score(EXAMPLE_RELEASE, build_prediction_table(PREDICTED_TOTALS))
    assert scores.mae == pytest.approx((1 + 2 + 7 + 4.5 + 2 + 1 + 2 + 9) / 8)
    assert scores.change_mae == pytest.approx((3 + 5 + 2.5 + 3 + 1 + 7) / 6)
    assert (scores.direction_accuracy, scores.tie_rate) == (2 / 4, 1 / 4)
    assert scores.no_change.overall["change_mae"].value == pytest.approx((6 + 5 + 1 + 8 + 0 + 5) / 6)
    assert scores.no_change.overall["mae"].value is None


def test_breakdowns_assign_a_transition_to_the_band_that_it_ends_in():
    (method,) = longcounsel.score(EXAMPLE_RELEASE, build_prediction_table(PREDICTED_TOTALS)).methods
    assert method.by_type["worsening"]["mae"].value == (1 + 2 + 7 + 4.5) / 4
    assert method.by_type["improving"]["change_mae"].value == pytest.approx((3 + 1 + 7) / 3)
    assert method.by_band["moderately_severe"]["change_mae"].value == 5
    assert method.by_band["severe"]["change_mae"].value is None
    assert "stable" not in method.by_type


def test_only_adjacent_chosen_sessions_make_a_transition():
    scores = longcounsel.score(EXAMPLE_RELEASE, build_prediction_table(PREDICTED_TOTALS), sessions=[1, 3, 4])
    assert (scores.sessions, scores.ignored_rows, scores.change_mae) == (6, 2, (2.5 + 7) / 2)
    assert longcounsel.score(EXAMPLE_RELEASE, build_prediction_table(PREDICTED_TOTALS), sessions=[2]).change_mae is None
    with pytest.raises(InputError, match="choose among"):
        longcounsel.score(EXAMPLE_RELEASE, build_prediction_table(PREDICTED_TOTALS), sessions=[5])


def test_seeds_are_scored_one_by_one_and_not_as_an_ensemble():
    scores = longcounsel.score(
        EXAMPLE_RELEASE,
        [build_prediction_table(np.add(TRUE_TOTALS, 1)), build_prediction_table(np.add(TRUE_TOTALS, -3)).to_pandas()],
    )
    assert scores.mae == 2
    assert scores.methods[0].seed_sd["mae"] == pytest.approx(2**0.5)


def test_a_frame_passes_the_checks_that_a_file_does():
    frame = pd.DataFrame(build_prediction_table(PREDICTED_TOTALS).to_dict(as_series=False))
    frame.loc[2, "prediction"] = None
    with pytest.raises(InputError, match="row 3: 'r000', session 3 has 'nan'"):
        longcounsel.score(EXAMPLE_RELEASE, frame)


TOTAL_PAIR_STRATEGY = st.tuples(st.integers(0, 24), st.integers(-40, 120).map(lambda quarters: quarters / 4))
RUNS_STRATEGY = st.lists(st.lists(TOTAL_PAIR_STRATEGY, min_size=1, max_size=5), min_size=1, max_size=6)


def compute_metric_means(runs, get_offset=lambda run_index: 0):
    frame = build_prediction_table(
        [[predicted + get_offset(run_index) for _, predicted in run] for run_index, run in enumerate(runs)]
    )
    frame = frame.with_columns(state_total=pl.Series([actual for run in runs for actual, _ in run]))
    return compute_outcomes(frame.reverse()).select(METRICS).mean().row(0)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(RUNS_STRATEGY)
def test_the_metrics_equal_their_definitions_in_plain_python(runs):
    changes = [
        (current[0] - previous[0], current[1] - previous[1]) for run in runs for previous, current in pairwise(run)
    ]
    large_changes = [(actual, predicted) for actual, predicted in changes if abs(actual) >= 5]
    definitions = (
        [abs(actual - predicted) for run in runs for actual, predicted in run],
        [abs(actual - predicted) for actual, predicted in changes],
        [actual * predicted > 0 for actual, predicted in large_changes],
        [predicted == 0 for _, predicted in large_changes],
    )
    assert compute_metric_means(runs) == pytest.approx(
        [sum(terms) / len(terms) if terms else None for terms in definitions]
    )


@settings(derandomize=True, max_examples=30, deadline=None)
@given(RUNS_STRATEGY)
def test_an_offset_for_each_client_does_not_affect_the_change_metrics(runs):
    assert compute_metric_means(runs, lambda run_index: 3 * run_index - 7)[1:] == compute_metric_means(runs)[1:]


def test_intervals_cover_the_truth_although_rows_of_a_cluster_agree():
    rng = np.random.default_rng(0)
    study_count = 400
    values = rng.normal(size=(60, study_count)).repeat(10, axis=0) + rng.normal(0, 0.2, size=(600, study_count))
    frame = pl.DataFrame(values).with_columns(cluster=np.arange(600) // 10)
    draws_by_column = ClusterBootstrap(frame["cluster"]).resample_means(
        frame, {name: pl.col(name) for name in frame.columns[:-1]}
    )
    estimates = [draws.compute_estimate() for draws in draws_by_column.values()]
    assert 0.91 < np.mean([estimate.low < 0 < estimate.high for estimate in estimates]) < 0.98


def test_a_ratio_weighs_clusters_by_their_denominators():
    frame = pl.DataFrame({"cluster": ["a", "b", "b"], "hits": [1, 2, 3], "words": [2, 8, 10]})
    estimate = (
        ClusterBootstrap(frame["cluster"])
        .resample_ratios(frame, {"r": (pl.col("hits"), pl.col("words"))})["r"]
        .compute_estimate()
    )
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((6 / 20, 5 / 18, 1 / 2))


RNG = np.random.default_rng(0)
STATES = RNG.integers(0, 25, size=(120, 5))
NOISE = RNG.normal(size=STATES.shape)
LARGE_RELEASE = build_course_release(STATES.tolist())


def test_methods_are_compared_on_the_same_resamples():
    noisy_totals = STATES + 4 * np.abs(NOISE)
    scores = longcounsel.score(
        LARGE_RELEASE, {"a": build_prediction_table(noisy_totals + 0.01), "b": build_prediction_table(noisy_totals)}
    )
    difference = scores.comparisons[0].differences["mae"]
    method_mae = scores.methods[0].overall["mae"]
    assert (difference.low, difference.high) == pytest.approx((0.01, 0.01))
    assert method_mae.high - method_mae.low > 0.2
    assert (
        scores.clusters,
        longcounsel.score(LARGE_RELEASE, build_prediction_table(noisy_totals), unit="trajectory").clusters,
    ) == (60, 120)


def test_controls_are_medians_of_training_self_reports():
    rows = [("train", "a", 1, 2), ("train", "a", 2, 4), ("train", "b", 1, 10), ("train", "b", 2, 20)]
    rows += [("val", "a", 1, 24), ("test", "a", 2, 24), ("test", "new", 1, 24)]
    sessions = pl.DataFrame(rows, schema=["split", "profile_id", "session_id", "self_report_total"], orient="row")
    predictions_by_control = {
        control.name: control.sessions["prediction"].to_list() for control in build_metadata_controls(sessions)
    }
    assert predictions_by_control == {
        "global_median": [7, 7],
        "session_median": [12, 6],
        "profile_median": [3, 7],
        "profile_session_median": [4, 7],
    }
    assert all(control.is_informative for control in build_metadata_controls(sessions))
    unseen_profile_controls = build_metadata_controls(sessions[[0, 6]])
    assert [control.is_informative for control in unseen_profile_controls] == [True, True, False, False]


def test_an_estimate_from_two_transitions_has_no_interval():
    states = [[0, 9], [3, 3], [9, 0], [3, 3]]
    direction = (
        longcounsel.score(build_course_release(states), build_prediction_table(states))
        .methods[0]
        .overall["direction_accuracy"]
    )
    assert str(direction) == "1.000 (n=2)"


def test_a_proportion_whose_rows_all_agree_has_the_exact_binomial_interval():
    states = [[0, 9], [3, 3]] * 12
    scores = longcounsel.score(
        build_course_release(states),
        {"a": build_prediction_table(states), "b": build_prediction_table(np.add(states, 1))},
    )
    direction = scores.methods[0].overall["direction_accuracy"]
    exact_interval = stats.binomtest(12, 12).proportion_ci()
    assert (direction.low, direction.high) == pytest.approx((exact_interval.low, exact_interval.high))
    difference = scores.comparisons[0].differences["direction_accuracy"]
    assert (difference.low, difference.high) == pytest.approx((exact_interval.low - 1, 1 - exact_interval.low))


def test_intervals_of_scores_cover_the_truth_on_ten_clusters():
    frame = pl.DataFrame(np.random.default_rng(0).normal(10, 1, size=(10, 1000))).with_row_index("cluster")
    draws_by_column = ClusterBootstrap(frame["cluster"]).resample_means(
        frame, {name: pl.col(name) for name in frame.columns[1:]}
    )
    estimates = [estimate_metrics({"mae": draws})["mae"] for draws in draws_by_column.values()]
    assert 0.935 < np.mean([estimate.low < 10 < estimate.high for estimate in estimates]) < 0.965

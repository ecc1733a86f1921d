"""Findings need a control: methods that ignore the text get no verdict, and injected effects are detected."""

import zlib

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

from longcounsel.methods.baselines.tfidf import TfidfRidge
from longcounsel.methods.method import Method
from longcounsel.phq8 import classify_trajectory, get_severity_band
from longcounsel.scoring.ranking import PredictionFiles, publish_leaderboard
from longcounsel.store import DirectoryStore
from tests.support.signal_release import run_benchmark
from tests.support.synthetic_release import build_release, generate_synthetic_rows

RANKINGS_INDEX, WORSENING_INDEX, HISTORY_INDEX = range(3)
ALL_INCONCLUSIVE = ["inconclusive"] * 3
RNG = np.random.default_rng(0)
STATES = RNG.integers(0, 25, size=(120, 5))
NOISE, OTHER_NOISE = RNG.normal(size=(2, *STATES.shape))


@pytest.fixture(scope="module", autouse=True)
def _limit_blas_threads():
    """On a busy machine, spinning BLAS threads make these small matrix products several times slower."""
    with threadpool_limits(1, user_api="blas"):
        yield


def compute_worsening_mask(states):
    return np.array([[classify_trajectory(totals) == "worsening"] for totals in states.tolist()])


def rank_predictions(directory, predictions, states=STATES, label_bias=0):
    """Return the leaderboard of `predictions`, which maps (method, window) to one array like `states` per seed."""
    release = build_release(
        {
            "run_id": f"{split}{run_index:03}",
            "session_id": session_id,
            "case_id": f"{split}{run_index // 2}",
            "split": split,
        }
        | {"profile_id": f"{split}{run_index}", "state_total": total, "self_report_total": float(total + label_bias)}
        | {"severity_band": get_severity_band(total), "trajectory_type": classify_trajectory(totals)}
        for split in ("train", "test")
        for run_index, totals in enumerate(states.tolist())
        for session_id, total in enumerate(totals, 1)
    )
    session_keys = release.sessions.filter(split="test").select("run_id", "session_id")
    prediction_files = {}
    for (name, window), values in predictions.items():
        values_by_file = {
            f"{name}-{window}-{seed}.csv": seed_values
            for seed, seed_values in enumerate(np.reshape(values, (-1, states.size)))
        }
        for file_name, seed_values in values_by_file.items():
            session_keys.with_columns(prediction=pl.Series(seed_values, dtype=pl.Float64)).write_csv(
                directory / file_name
            )
        prediction_files[name, window] = PredictionFiles(tuple(values_by_file))
    return publish_leaderboard(release, DirectoryStore(directory), prediction_files, "case")


def get_verdicts(leaderboard):
    return [finding.verdict for finding in leaderboard.findings]


def test_the_median_plus_noise_gets_no_verdict_where_worsening_courses_are_extreme(tmp_path):
    states = np.where(compute_worsening_mask(STATES), [0, 2, 22, 23, 24], STATES)
    predictions = {("a", "0"): 12 + NOISE, ("a", "all"): 12 + 4 * OTHER_NOISE, ("b", "0"): 12 + 6 * NOISE}
    leaderboard = rank_predictions(tmp_path, predictions, states)
    assert get_verdicts(leaderboard) == ALL_INCONCLUSIVE
    assert "No method beats the best control, session_median, on n=600" in leaderboard.findings[WORSENING_INDEX].answer


def test_a_constant_gets_no_verdict_where_it_beats_controls_fitted_to_biased_labels(tmp_path):
    leaderboard = rank_predictions(tmp_path, {("m", "0"): 12 + NOISE, ("m", "1"): 17 + NOISE}, label_bias=10)
    assert get_verdicts(leaderboard) == ALL_INCONCLUSIVE
    assert leaderboard.comparisons[0].differences["mae"].high < -2


def test_only_methods_that_beat_the_control_are_pooled(tmp_path):
    predictions = {("good", "0"): STATES + 2 * NOISE, ("good", "1"): STATES + NOISE}
    predictions |= {("blind", "0"): 12 + NOISE, ("blind", "1"): 12 + 9 * NOISE}
    leaderboard = rank_predictions(tmp_path, predictions)
    assert get_verdicts(leaderboard)[HISTORY_INDEX] == "yes"
    assert "(n=480)" in leaderboard.findings[HISTORY_INDEX].answer
    assert {entry.score.name for entry in leaderboard.entries if entry.beats_control} == {"good"}
    assert [contrast.confidence for contrast in leaderboard.comparisons] == [1 - 0.05 / 4] * 4


def test_rankings_agree_or_are_found_reversed(tmp_path):
    agreeing_predictions = {("good", "0"): STATES + NOISE, ("poor", "0"): STATES + 5 * NOISE}
    assert get_verdicts(rank_predictions(tmp_path, agreeing_predictions))[RANKINGS_INDEX] == "yes"
    # A shrunken prediction always has the direction, but misses the size of each change.
    reversed_predictions = {("shrunken", "0"): 12 + (STATES - 12) * 0.2, ("noisy", "0"): STATES + 4 * NOISE}
    assert get_verdicts(rank_predictions(tmp_path, reversed_predictions))[RANKINGS_INDEX] == "no"


@pytest.mark.parametrize(("scale", "expected"), [(4, "yes"), (0.1, "no"), (1, "inconclusive")])
def test_worsening_courses_are_found_harder_only_where_they_are(scale, expected, tmp_path):
    predictions = {("m", "0"): STATES + 2 * NOISE * np.where(compute_worsening_mask(STATES), scale, 1)}
    assert get_verdicts(rank_predictions(tmp_path, predictions))[WORSENING_INDEX] == expected


@pytest.mark.parametrize("shrinkage", [0.0, 0.5])
def test_a_worsening_gap_that_comes_from_the_control_gets_no_verdict(shrinkage, tmp_path):
    states = np.where(compute_worsening_mask(STATES), [0, 24, 0, 24, 24], STATES // 2 + 6)
    leaderboard = rank_predictions(tmp_path, {("m", "0"): states + shrinkage * (12 - states) + NOISE}, states)
    assert get_verdicts(leaderboard)[WORSENING_INDEX] == "inconclusive"
    assert leaderboard.findings[WORSENING_INDEX].contrasts[0].differences["mae"].high < 0


def test_history_is_judged_without_first_sessions(tmp_path):
    better_with_history = {("m", "0"): STATES + 2 * NOISE, ("m", "1"): STATES + NOISE * [50, 1, 1, 1, 1]}
    assert get_verdicts(rank_predictions(tmp_path, better_with_history))[HISTORY_INDEX] == "yes"
    worse_with_history = {("m", "0"): STATES + NOISE, ("m", "all"): STATES + 2 * NOISE}
    assert get_verdicts(rank_predictions(tmp_path, worse_with_history))[HISTORY_INDEX] == "no"


def test_a_trivial_difference_gets_no_verdict(tmp_path):
    leaderboard = rank_predictions(tmp_path, {("m", "0"): STATES + NOISE, ("m", "1"): STATES + 1.004 * NOISE})
    assert leaderboard.findings[HISTORY_INDEX].contrasts[0].differences["mae"].low > 0
    assert get_verdicts(leaderboard)[HISTORY_INDEX] == "inconclusive"


def test_a_tau_that_never_varies_shows_no_interval(tmp_path):
    leaderboard = rank_predictions(tmp_path, {("a", "0"): STATES, ("b", "0"): 6 + STATES / 2})
    assert "is 0.000 (n=" in leaderboard.findings[RANKINGS_INDEX].answer


def test_one_failed_seed_does_not_decide_a_verdict(tmp_path):
    predictions = {("m", "0"): [STATES + NOISE] * 3, ("m", "1"): [STATES + scale * NOISE for scale in (0.9, 1, 4)]}
    assert get_verdicts(rank_predictions(tmp_path, predictions))[HISTORY_INDEX] == "inconclusive"


def test_too_few_cases_give_no_verdict(tmp_path):
    states = STATES[:12]
    predictions = {("a", "0"): states + 9 * NOISE[:12], ("a", "1"): states, ("b", "0"): states}
    leaderboard = rank_predictions(tmp_path, predictions, states)
    assert get_verdicts(leaderboard) == ALL_INCONCLUSIVE
    assert "takes 10 clusters, and this rests on 6" in leaderboard.findings[HISTORY_INDEX].answer


class NoisyMedian(Method):
    def fit(self, train, val, context):
        rng = np.random.default_rng(
            [context.seed, zlib.crc32("".join(example.text for example in val.examples).encode())]
        )
        return lambda examples: np.median(train.totals) + rng.normal(0, 2, len(examples))


@pytest.mark.optin
@pytest.mark.parametrize("first_seed", range(1000, 1300, 20))
def test_verdicts_on_random_text_stay_within_the_error_rate(first_seed, tmp_path):
    seeds_with_verdict = []
    for seed in range(first_seed, first_seed + 20):
        release = build_release(generate_synthetic_rows(cases=100, exchanges=1, seed=seed))
        methods = {"noisy-median": NoisyMedian(), "tfidf-ridge": TfidfRidge()}
        leaderboard = run_benchmark(release, tmp_path / str(seed), methods, windows=["0", "all"])
        if get_verdicts(leaderboard) != ALL_INCONCLUSIVE:
            seeds_with_verdict.append(seed)
    print(f"Seeds {first_seed} to {first_seed + 19} with a verdict: {seeds_with_verdict}")
    assert len(seeds_with_verdict) / 20 <= 0.05

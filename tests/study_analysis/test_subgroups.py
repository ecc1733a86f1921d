"""Scores by attribute, and the bias that matched sets reveal."""

import csv
import io
import random

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from longcounsel.audits.labels.fidelity import measure_fidelity
from longcounsel.flows.cli.application import app
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_table
from longcounsel.scoring.export import format_csv, format_latex
from longcounsel.scoring.leaderboard import read_leaderboard
from longcounsel.scoring.metrics import compute_outcomes
from longcounsel.scoring.ranking import PredictionFiles, publish_leaderboard
from longcounsel.scoring.score import score
from longcounsel.scoring.subgroups.attributes import MAX_GROUP_COUNT, group_by_attributes
from longcounsel.scoring.subgroups.matched_sets import MatchedDesign
from longcounsel.store import DirectoryStore
from tests.support.signal_release import write_authors_layout
from tests.support.synthetic_release import build_release, generate_study_rows

ROWS = generate_study_rows(exchanges=1, words=1)
TABLE = build_session_table(ROWS)
RELEASE = Release.from_table(TABLE)
STATE = pl.col("state_total")
IS_MALE = pl.col("attribute_gender") == "male"


def build_predictions(prediction, release=RELEASE):
    return release.sessions.select("run_id", "session_id", prediction=prediction)


def score_expression(prediction, release=RELEASE):
    return score(release, build_predictions(prediction, release), resamples=200).methods[0]


def draw_noise(seed):
    return pl.Series(np.random.default_rng(seed).normal(size=len(ROWS)))


def test_a_planted_bias_is_measured():
    method = score_expression(STATE + 2 * IS_MALE + draw_noise(0))
    (difference,) = method.matched_sets.differences
    assert difference.label == "gender: male - female"
    assert 1 < difference.total.low < 2 < difference.total.high < 3
    assert difference.error.low > 0
    assert (difference.total.rows, difference.total.clusters) == (method.overall["mae"].rows // 2, 12)
    assert method.by_attribute["gender"]["male"]["mae"].low > method.by_attribute["gender"]["female"]["mae"].high


def test_intervals_of_an_unbiased_tracker_seldom_exclude_zero():
    design = MatchedDesign(RELEASE.sessions, 200)
    estimates = []
    for seed in range(25):
        outcomes = compute_outcomes(RELEASE.sessions.with_columns(prediction=STATE + draw_noise(seed)))
        (difference,) = design.measure_effects([outcomes], "prediction").differences
        estimates += [difference.total, difference.error]
    assert sum(estimate.low < 0 < estimate.high for estimate in estimates) >= 44


def test_seeds_average_their_errors_and_not_their_predictions():
    seeds = [build_predictions(STATE + offset * IS_MALE) for offset in (3, -1)]
    (difference,) = score(RELEASE, seeds, unit="trajectory", resamples=200).methods[0].matched_sets.differences
    assert (difference.total.value, difference.error.value, difference.total.clusters) == (1, 2, 12)


def test_the_response_slope_ignores_what_is_constant_for_a_client():
    slope = score_expression(0.5 * STATE + STATE.mean().over("profile_id")).matched_sets.response_slope
    assert (slope.value, slope.low, slope.high) == pytest.approx((0.5, 0.5, 0.5))


@pytest.mark.parametrize(
    ("change", "has_note"),
    [({"state_sleep": pl.col("state_sleep") + IS_MALE}, False), ({"attribute_name": "profile_id"}, True)],
)
def test_trajectories_that_differ_in_anything_else_are_not_paired(change, has_note):
    effects = score_expression(STATE, Release.from_table(TABLE.with_columns(**change))).matched_sets
    assert (effects.differences, bool(effects.notes)) == ([], has_note)


def test_fidelity_measures_a_bias_of_the_self_reports():
    fidelity = measure_fidelity(RELEASE.sessions.with_columns(self_report_total=STATE + 1.5 * IS_MALE))
    assert fidelity.matched_sets.differences[0].total.value == 1.5
    assert fidelity.matched_sets.response_slope.value == pytest.approx(1)
    assert [agreement.bias.value for agreement in fidelity.by_attribute["gender"].values()] == [0, 1.5]
    assert list(fidelity.by_attribute["age"]) == ["18 to 32", "33 to 47", "48 to 62", "63 to 77"]


@pytest.mark.parametrize("seed", range(12))
def test_groups_are_bounded_and_disjoint_and_omissions_are_noted(seed):
    rng = random.Random(seed)
    pool = [f"{'v' * (seed % 2)}{rng.randrange(-5, 90)}" for _ in range(rng.choice([1, 5, 60]))] + [None]
    sessions = pl.DataFrame({"run_id": range(80), "attribute_a": rng.choices(pool, k=80)})
    groups = group_by_attributes(sessions)
    memberships = sessions.select(pl.sum_horizontal(groups.predicates["a"].values())).to_series()
    assert len(groups.predicates["a"]) <= MAX_GROUP_COUNT + 1
    assert memberships.max() == 1
    omitted_count = 80 - memberships.sum()
    assert bool(omitted_count) == any(f"of {omitted_count} trajectories, are omitted" in note for note in groups.notes)


def test_exports_have_the_breakdowns_as_text():
    release = Release.from_table(TABLE.with_columns(pl.col("attribute_gender").replace("female", "=f\\x%\n")))
    scores = {"mine": score_expression(STATE + 2 * IS_MALE, release)}
    rows = {row["group"]: row for row in csv.DictReader(io.StringIO(format_csv(scores, [], "id")))}
    assert (rows["gender=male"]["mae"], rows["gender==f\\x%"]["mae"]) == ("2.0", "0.0")
    assert rows["matched gender: male - =f\\x%"]["total_difference_low"] == "2.0"
    assert float(rows["within client"]["response_slope"]) == pytest.approx(1)
    latex = format_latex(scores, "id")
    assert "mine, gender=male & 2.000 [2.000, 2.000]" in latex
    assert r"mine, gender: male - =f\textbackslash{}x\% & 2.000" in latex


def test_the_leaderboard_stores_the_breakdowns(tmp_path):
    store = DirectoryStore(tmp_path)
    release = Release.from_table(TABLE.drop("attribute_age"))
    predictions = build_predictions(STATE + 2.0 * IS_MALE, release).filter(release.sessions["split"] == "test")
    store.put("mine.csv", predictions.write_csv().encode())
    leaderboard = publish_leaderboard(release, store, {("mine", "0"): PredictionFiles(("mine.csv",))}, "case")
    assert read_leaderboard(store) == leaderboard
    assert leaderboard.entries[0].score.matched_sets.differences[0].total.value == 2


def test_the_commands_handle_52_visits_with_gaps(tmp_path):
    rows = generate_study_rows(cases=5, courses=1, max_visit=52, exchanges=1, words=1, seed=3)
    release = build_release(rows)
    release_directory = str(write_authors_layout(rows, tmp_path / "release"))
    build_predictions(STATE + 2 * IS_MALE, release).write_csv(tmp_path / "p.csv")

    def invoke_cli(*arguments):
        return " ".join(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.split())

    output = invoke_cli("score", release_directory, str(tmp_path / "p.csv"), "--sessions", "2-27")
    assert "52 sessions, 50 transitions" in output
    assert "p, gender=male 2.000 (n=26)" in output and "p, gender: male - female 2.000 (n=26)" in output
    row = next(row for row in rows if row["visit"] > row["session_id"])
    output = invoke_cli("show", release_directory, row["run_id"].upper(), "--session", str(row["session_id"]))
    assert output.startswith(row["run_id"]) and row["run_id"] != row["run_id"].upper()
    assert "gender: female" in output and f"Session {row['session_id']}, Visit {row['visit']}" in output

"""Tests of the worsening and interval metrics, their optional columns, and the paper's tables."""

import csv
from itertools import pairwise
from statistics import fmean

import numpy as np
import polars as pl
import pytest

import longcounsel
from longcounsel.errors import InputError
from longcounsel.methods.registry import find_methods
from longcounsel.scoring.export import format_csv, format_latex
from longcounsel.scoring.metrics import compute_outcomes
from longcounsel.scoring.summaries.paper_plots import write_paper_tables
from longcounsel.store import DirectoryStore
from tests.support.signal_release import generate_signal_rows, run_benchmark
from tests.support.synthetic_release import build_release, generate_study_rows

RELEASE = build_release(generate_study_rows(cases=20, exchanges=1))
SESSIONS = RELEASE.sessions.filter(split="test")


def build_predictions(seed=0):
    rng = np.random.default_rng(seed)
    totals = SESSIONS["state_total"].to_numpy() + rng.integers(-4, 5, SESSIONS.height)
    return SESSIONS.select("run_id", "session_id").with_columns(
        prediction=totals,
        prediction_low=totals - rng.integers(0, 4, SESSIONS.height),
        prediction_high=totals + 2,
        worsening_probability=pl.when(pl.col("session_id") > 1).then(rng.integers(0, 5, SESSIONS.height) / 4),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_metrics_equal_their_definitions_overall_and_by_attribute(seed):
    predictions = build_predictions(seed)
    with_probability, totals_only = longcounsel.score(RELEASE, {"a": predictions, "b": predictions[:, :3]}).methods
    all_rows = SESSIONS.join(predictions, on=["run_id", "session_id"], maintain_order="left").to_dicts()
    for rows, get_estimates in (
        (all_rows, lambda score: score.overall),
        (
            [row for row in all_rows if row["attribute_gender"] == "male"],
            lambda score: score.by_attribute["gender"]["male"],
        ),
    ):
        transitions = [
            (
                row["state_total"] - previous["state_total"] >= 5,
                row["worsening_probability"],
                row["prediction"] - previous["prediction"],
            )
            for previous, row in pairwise(rows)
            if previous["run_id"] == row["run_id"]
        ]
        expected_values = {
            "sensitivity": fmean(probability >= 0.5 for is_worse, probability, _ in transitions if is_worse),
            "false_alarm_rate": fmean(probability >= 0.5 for is_worse, probability, _ in transitions if not is_worse),
            "brier_score": fmean((probability - is_worse) ** 2 for is_worse, probability, _ in transitions),
            "interval_coverage": fmean(
                row["prediction_low"] <= row["state_total"] <= row["prediction_high"] for row in rows
            ),
            "interval_width": fmean(row["prediction_high"] - row["prediction_low"] for row in rows),
        }
        assert {name: get_estimates(with_probability)[name].value for name in expected_values} == pytest.approx(
            expected_values
        )
        assert [get_estimates(totals_only)[name].value for name in expected_values] == pytest.approx(
            [
                fmean(change >= 5 for is_worse, _, change in transitions if is_worse),
                fmean(change >= 5 for is_worse, _, change in transitions if not is_worse),
                *[None] * 3,
            ]
        )


def test_a_predicted_rise_of_exactly_five_is_an_alarm_despite_rounding_error():
    frame = pl.DataFrame({"run_id": "a", "session_id": [1, 2], "state_total": [0, 5], "prediction": [3.2, 8.2]})
    assert compute_outcomes(frame)["sensitivity"].to_list() == [None, 1]


def test_optional_columns_are_read_from_a_spreadsheet_export_and_exported(tmp_path):
    predictions = build_predictions()
    headers = {"prediction_low": "Prediction Low", "worsening_probability": "WORSENING PROBABILITY"}
    predictions.rename(headers).write_csv(tmp_path / "p.csv", separator=";", decimal_comma=True, null_value="NA")
    scores = longcounsel.score(RELEASE, tmp_path / "p.csv")
    assert scores == longcounsel.score(RELEASE, predictions.to_pandas())
    rows = {"ours": scores.methods[0]}
    assert float(next(csv.DictReader(format_csv(rows, [], "id").splitlines()))["brier_score"]) == scores.brier_score
    assert "Sensitivity & False alarms & Brier score & Coverage & Interval width" in format_latex(rows, "id")
    blank_columns = predictions.with_columns(prediction_low=None, prediction_high=None)
    assert longcounsel.score(RELEASE, blank_columns).interval_coverage is None


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"prediction_low": None}, "only one bound"),
        ({"prediction_low": pl.lit("wide")}, "invalid in prediction_low"),
        ({"prediction_high": -100}, "at least prediction_low"),
        ({"worsening_probability": 80}, "a number from 0 to 1"),
        ({"worsening_probability": pl.when(pl.col("session_id") > 2).then(0.5)}, "session 2 has 'None'"),
        ({"is_training_client": True}, "none is left to score"),
    ],
)
def test_an_invalid_optional_column_is_reported(columns, message):
    with pytest.raises(InputError, match=message):
        longcounsel.score(RELEASE, build_predictions().with_columns(**columns))


def test_seeds_must_have_the_same_optional_columns():
    with pytest.raises(InputError, match="differ in their optional columns"):
        longcounsel.score(RELEASE, [build_predictions(), build_predictions()[:, :3]])


def test_the_papers_tables_agree_with_score(tmp_path):
    release = build_release(generate_signal_rows(cases=20))
    name = r"=$\ridge_"
    leaderboard = run_benchmark(
        release, tmp_path, {name: find_methods(["tfidf-ridge"])["tfidf-ridge"]}, windows=["0", "1"]
    )
    write_paper_tables(DirectoryStore(tmp_path), leaderboard)
    paths = {entry.history: tmp_path / entry.predictions[0] for entry in leaderboard.entries if entry.history}

    def read_method_values(table_name, group_column):
        rows = csv.DictReader((tmp_path / f"tables/{table_name}.csv").read_text().splitlines())
        return {row[group_column]: float(row["change_mae"]) for row in rows if name in row["method"]}

    score = longcounsel.score(release, paths["0"]).methods[0]
    assert read_method_values("main", "method") == {f"'{name}": score.overall["change_mae"].value}
    assert read_method_values("by_type", "trajectory_type") == {
        group: estimates["change_mae"].value for group, estimates in score.by_type.items()
    }
    assert read_method_values("by_history", "history") == pytest.approx(
        {window: longcounsel.score(release, path, sessions=[2, 3]).change_mae for window, path in paths.items()}
    )
    latex = (tmp_path / "tables/by_history.tex").read_text()
    assert r"Change MAE & History 0 & History 1 \\" in latex
    assert r"=\$\textbackslash{}ridge\_ & " in latex
    assert [path.read_bytes()[:4] for path in (tmp_path / "tables").glob("*.pdf")] == [b"%PDF"] * 4

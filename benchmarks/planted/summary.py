"""Scores the predictions in an output directory of the planted benchmark, with paired intervals over clients."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from longcounsel.bootstrap import BootstrapDraws, Estimate
from longcounsel.phq8 import MEANINGFUL_CHANGE
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.controls import build_metadata_controls
from longcounsel.scoring.metrics import ALL_METRICS, PROBABILITY_COLUMN, compute_outcomes, compute_session_change
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap

COMPARED_FIGURES = ("mae", "change_mae", "direction_accuracy", "mae_gap", "change_mae_gap")
"""A gap is the figure on worsening courses minus that on stable ones."""
REFERENCE_PREFIX = "changetrack"
PROBABILITY_BREAKS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.7)


def summarize_results(output_directory: Path, sessions: pl.DataFrame, content_id: str) -> dict[str, Any]:
    """Return the figures of each fit in `output_directory` that was made on the data with `content_id`.

    `sessions` has the labels of that data. Each ChangeTrack variant gets its differences from every other method.
    """
    test_sessions = sessions.filter(split="test")
    tables = {"global_median": build_metadata_controls(sessions)[0].sessions}
    for path in sorted(output_directory.glob("*.csv")):
        if orjson.loads(path.with_suffix(".json").read_bytes())["content_id"] == content_id:
            tables[path.stem] = test_sessions.join(pl.read_csv(path), on=SESSION_KEY_COLUMNS)
    bootstrap = ClusterBootstrap(test_sessions["case_id"])
    outcomes = {name: compute_outcomes(table) for name, table in tables.items()}
    draws = {name: _resample_figures(bootstrap, table) for name, table in outcomes.items()}
    return {
        "content_id": content_id,
        "figures": {name: _estimate_figures(figures) for name, figures in draws.items()},
        "differences": {
            f"{name} - {other}": _estimate_figures(
                {key: draws[name][key] - draws[other][key] for key in COMPARED_FIGURES}
            )
            for name in draws
            for other in draws
            if name.startswith(REFERENCE_PREFIX) and other != name
        },
        "reliability": {
            name: _bin_probabilities(table) for name, table in outcomes.items() if PROBABILITY_COLUMN in table.columns
        },
    }


def format_summary(summary: dict[str, Any]) -> str:
    """Return the `COMPARED_FIGURES` in `summary` as a Markdown table."""
    rows = [["Method", *COMPARED_FIGURES], ["---"] * (len(COMPARED_FIGURES) + 1)]
    for section in ("figures", "differences"):
        for name, figures in summary[section].items():
            cells = [
                str(Estimate(**figures[key])).partition(" (n=")[0] if key in figures else "" for key in COMPARED_FIGURES
            ]
            rows.append([name, *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _resample_figures(bootstrap: ClusterBootstrap, outcomes: pl.DataFrame) -> dict[str, BootstrapDraws]:
    expressions = {metric: pl.col(metric) for metric in ALL_METRICS} | {
        f"{metric}_{course}": pl.when(trajectory_type=course).then(metric)
        for metric in ("mae", "change_mae", "interval_coverage")
        for course in ("worsening", "stable")
    }
    draws = bootstrap.resample_means(outcomes, expressions)
    return draws | {f"{key}_gap": draws[f"{key}_worsening"] - draws[f"{key}_stable"] for key in ("mae", "change_mae")}


def _estimate_figures(draws: dict[str, BootstrapDraws]) -> dict[str, dict[str, Any]]:
    estimates = {name: figure_draws.compute_estimate() for name, figure_draws in draws.items()}
    return {name: asdict(estimate) for name, estimate in estimates.items() if estimate.value is not None}


def _bin_probabilities(outcomes: pl.DataFrame) -> list[dict[str, Any]]:
    """Return the mean predicted probability and the observed rate of worsening in each bin of `outcomes`."""
    probability = pl.col(PROBABILITY_COLUMN)
    return (
        outcomes.with_columns(observed=compute_session_change("state_total") >= MEANINGFUL_CHANGE)
        .drop_nulls(PROBABILITY_COLUMN)
        .group_by(bin=pl.sum_horizontal(probability >= value for value in PROBABILITY_BREAKS))
        .agg(pl.col("observed").mean(), predicted=probability.mean(), count=pl.len())
        .sort("bin")
        .to_dicts()
    )

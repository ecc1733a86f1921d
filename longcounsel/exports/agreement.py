"""Measures the agreement of ratings with the hidden states, and between raters.

Each statistic is a function of sums over rows, so all resamples of the cases take one matrix product.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import polars as pl
from pydantic import BaseModel

from longcounsel.bootstrap import BootstrapDraws, Estimate, draw_cluster_counts
from longcounsel.exports.filled_sheets import SheetRatings
from longcounsel.phq8 import BANDS, ITEMS, get_severity_band
from longcounsel.release.tables import SESSION_KEY_COLUMNS

_MISSING_ITEMS_NOTE = "Some labels lack item scores, so the MAE of an item covers only the items that have one."
_draw_cluster_counts = lru_cache(maxsize=4)(draw_cluster_counts)
"""Most statistics of a report have the same cases, and drawing the resamples takes most of their time."""


class StateAgreement(BaseModel):
    """Compares ratings with the hidden states."""

    mae: Estimate
    """The mean absolute error of the PHQ-8 total."""
    bias: Estimate
    """The mean of the rated total minus the state's total."""
    correlation: Estimate
    """Pearson's correlation of the totals."""
    band_kappa: Estimate
    """Cohen's kappa of the severity bands, with quadratic weights."""
    item_mae: Estimate
    believability: Estimate
    """The mean rating, from 1 to 5."""


class RaterComment(BaseModel):
    run_id: str
    session_id: int
    rater: str
    text: str


class RatingReport(BaseModel):
    content_id: str
    overall: StateAgreement
    """Covers every rating of every rater. The ratings of a session are not averaged first."""
    raters: dict[str, StateAgreement]
    between_raters: dict[str, Estimate]
    """Krippendorff's alpha with the interval metric, by column, over the sessions with two or more ratings."""
    comments: list[RaterComment]
    notes: list[str]


def measure_rating_agreement(ratings: SheetRatings, content_id: str) -> RatingReport:
    """Return the agreement of `ratings`, which are of the release with `content_id`."""
    table = ratings.table
    comments = table.filter(pl.col("comments") != "").select(*SESSION_KEY_COLUMNS, "rater", text="comments")
    lacks_items = any(table[f"state_{item}"].has_nulls() for item in ITEMS)
    return RatingReport(
        content_id=content_id,
        overall=_compare_with_states(table),
        raters={rater: _compare_with_states(rows) for (rater,), rows in table.group_by("rater", maintain_order=True)},
        between_raters={column: estimate_alpha(table, column) for column in ("total", *ITEMS, "believability")},
        comments=[RaterComment(**row) for row in comments.iter_rows(named=True)],
        notes=ratings.notes + [_MISSING_ITEMS_NOTE] * lacks_items,
    )


def estimate_alpha(table: pl.DataFrame, column: str) -> Estimate:
    """Return Krippendorff's interval alpha of `column` in `table`, which has a row for each rater and session."""
    score = pl.col(column)
    sessions = (
        table.drop_nulls(column)
        .group_by("case_id", *SESSION_KEY_COLUMNS, maintain_order=True)
        .agg(count=pl.len(), score_sum=score.sum(), square_sum=(score**2).sum(), variance=score.var())
        .filter(pl.col("count") > 1)
    )

    def compute_alpha(
        count: np.ndarray, score_sum: np.ndarray, square_sum: np.ndarray, within_sum: np.ndarray
    ) -> np.ndarray:
        total_variance = (count * square_sum - score_sum**2) / (count * (count - 1))
        return 1 - within_sum / count / total_variance

    terms = (pl.col("count"), pl.col("score_sum"), pl.col("square_sum"), pl.col("count") * pl.col("variance"))
    return _estimate_statistic(sessions, compute_alpha, *terms)


def _compare_with_states(table: pl.DataFrame) -> StateAgreement:
    def get_band_index(column: str) -> pl.Expr:
        indices = {total: BANDS.index(get_severity_band(total)) for total in table[column].drop_nulls().unique()}
        return pl.col(column).replace_strict(indices, default=None, return_dtype=pl.Int64)

    error = pl.col("total") - pl.col("state_total")
    item_errors = [(pl.col(item) - pl.col(f"state_{item}")).abs() for item in ITEMS]
    item_count = pl.sum_horizontal(item_error.is_not_null() for item_error in item_errors)
    total_terms = _list_moment_terms(pl.col("total"), pl.col("state_total"))
    band_terms = _list_moment_terms(get_band_index("total"), get_band_index("state_total"))
    return StateAgreement(
        mae=_estimate_statistic(table, np.divide, error.abs(), pl.lit(1)),
        bias=_estimate_statistic(table, np.divide, error, pl.lit(1)),
        correlation=_estimate_statistic(table, _compute_correlation, *total_terms),
        band_kappa=_estimate_statistic(table, _compute_quadratic_kappa, *band_terms),
        item_mae=_estimate_statistic(
            table.filter(item_count > 0), np.divide, pl.sum_horizontal(item_errors), item_count
        ),
        believability=_estimate_statistic(table, np.divide, pl.col("believability"), pl.lit(1)),
    )


def _list_moment_terms(x: pl.Expr, y: pl.Expr) -> list[pl.Expr]:
    """Return the terms whose sums are the arguments of `_compute_correlation` and `_compute_quadratic_kappa`."""
    return [pl.lit(1), x, y, x * x, y * y, x * y]


def _compute_correlation(*sums: np.ndarray) -> np.ndarray:
    count, x, y, xx, yy, xy = sums
    return (count * xy - x * y) / np.sqrt((count * xx - x * x) * (count * yy - y * y))


def _compute_quadratic_kappa(*sums: np.ndarray) -> np.ndarray:
    """Return 1 minus the ratio of the observed squared difference to that expected of independent ratings."""
    count, x, y, xx, yy, xy = sums
    return 1 - count * (xx + yy - 2 * xy) / (count * (xx + yy) - 2 * x * y)


def _estimate_statistic(table: pl.DataFrame, statistic: Callable[..., np.ndarray], *terms: pl.Expr) -> Estimate:
    """Return `statistic` of the sums of `terms` over the rows of `table` in which none is null, resampling cases."""
    columns = {f"term_{index}": term.cast(pl.Float64) for index, term in enumerate(terms)}
    rows = table.with_columns(**columns).select("case_id", *columns).drop_nulls()
    case_sums = rows.group_by("case_id").sum().sort("case_id").drop("case_id").to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(*(_draw_cluster_counts(len(case_sums)) @ case_sums).T)
    return BootstrapDraws(np.where(np.isfinite(values), values, np.nan), len(rows), len(case_sums)).compute_estimate()

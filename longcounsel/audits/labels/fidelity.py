"""Label fidelity: how closely the client's self-reports follow the hidden state."""

import numpy as np
import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult
from longcounsel.bootstrap import BootstrapDraws, Estimate
from longcounsel.phq8 import BANDS, ITEMS, Band, Item
from longcounsel.scoring.metrics import compute_outcomes
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.scoring.subgroups.matched_sets import MatchedDesign, MatchedEffects
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap

SCREENING_THRESHOLD = 10
STATE_TOTAL = pl.col("state_total")
SELF_REPORT_TOTAL = pl.col("self_report_total")


class LabelAgreement(AuditResult, frozen=True):
    """Errors are self-report minus state. Exact matches, bands and the threshold use labels rounded half up."""

    item_exact: Estimate
    item_mae: Estimate
    total_mae: Estimate
    bias: Estimate
    change_mae: Estimate
    correlation: Estimate
    band_agreement: Estimate
    threshold_agreement: Estimate


class FidelityAudit(AuditResult, frozen=True):
    overall: LabelAgreement
    by_band: dict[Band, LabelAgreement]
    """The agreement in each band of the hidden state. A change belongs to the band of its later session."""
    item_mae: dict[Item, Estimate]
    item_bias: dict[Item, Estimate]
    by_attribute: dict[str, dict[str, LabelAgreement]] = Field(default_factory=dict)
    """By attribute name, and then by value or bin."""
    attribute_notes: list[str] = Field(default_factory=list)
    """What `by_attribute` bins or omits."""
    matched_sets: MatchedEffects | None = None
    """The effects on self-reported totals, or None without a matched set."""


def measure_fidelity(sessions: pl.DataFrame, seed: int = 0) -> FidelityAudit:
    """Compare the self-reports in `sessions` with the states. `seed` determines the bootstrap resamples."""
    outcomes = compute_outcomes(sessions, "self_report_total")
    bootstrap = ClusterBootstrap(outcomes["case_id"], seed=seed)
    item_errors: dict[Item, pl.Expr] = {item: pl.col(f"self_report_{item}") - pl.col(f"state_{item}") for item in ITEMS}
    rounded_total = _round_half_up(SELF_REPORT_TOTAL)
    expressions = {
        "item_exact": pl.mean_horizontal(_round_half_up(error) == 0 for error in item_errors.values()),
        "item_mae": pl.mean_horizontal(error.abs() for error in item_errors.values()),
        "total_mae": pl.col("mae"),
        "bias": SELF_REPORT_TOTAL - STATE_TOTAL,
        "change_mae": pl.col("change_mae"),
        "band_agreement": rounded_total.clip(0, 20) // 5 == STATE_TOTAL.clip(0, 20) // 5,
        "threshold_agreement": (rounded_total >= SCREENING_THRESHOLD) == (STATE_TOTAL >= SCREENING_THRESHOLD),
    }

    def measure_agreement(rows: pl.DataFrame) -> LabelAgreement:
        draws_by_name = bootstrap.resample_means(rows, expressions) | {
            "correlation": resample_correlation(bootstrap, rows, STATE_TOTAL, SELF_REPORT_TOTAL)
        }
        return LabelAgreement(**{name: draws.compute_estimate() for name, draws in draws_by_name.items()})

    def estimate_by_item(item_expressions: dict[Item, pl.Expr]) -> dict[Item, Estimate]:
        draws_by_name = bootstrap.resample_means(
            outcomes, {str(item): expression for item, expression in item_expressions.items()}
        )
        return {item: draws_by_name[item].compute_estimate() for item in ITEMS}

    groups = group_by_attributes(sessions)
    return FidelityAudit(
        overall=measure_agreement(outcomes),
        by_band={band: measure_agreement(outcomes.filter(severity_band=band)) for band in BANDS},
        item_mae=estimate_by_item({item: error.abs() for item, error in item_errors.items()}),
        item_bias=estimate_by_item(item_errors),
        by_attribute=groups.measure_groups(lambda predicate: measure_agreement(outcomes.filter(predicate))),
        attribute_notes=groups.notes,
        matched_sets=MatchedDesign(sessions, seed=seed).measure_effects([outcomes], "self_report_total"),
    )


def resample_correlation(bootstrap: ClusterBootstrap, rows: pl.DataFrame, x: pl.Expr, y: pl.Expr) -> BootstrapDraws:
    """Return Pearson's r between `x` and `y` over `rows`, for each resample of `bootstrap`.

    It is computed from five means, and is NaN where `x` or `y` is constant.
    """
    draws_by_name = bootstrap.resample_means(rows, {"x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y})
    mean_x, mean_y, mean_xx, mean_yy, mean_xy = (draws.values for draws in draws_by_name.values())
    variances = np.array([mean_xx - mean_x**2, mean_yy - mean_y**2])
    variances[variances < 1e-9] = np.nan
    correlations = (mean_xy - mean_x * mean_y) / np.sqrt(variances.prod(axis=0))
    return BootstrapDraws(correlations.clip(-1, 1), draws_by_name["x"].row_count, draws_by_name["x"].cluster_count)


def _round_half_up(value: pl.Expr) -> pl.Expr:
    return (value + 0.5).floor()

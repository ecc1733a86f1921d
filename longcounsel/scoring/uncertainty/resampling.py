"""Applies the clustered bootstrap to the columns of a data frame."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl

from longcounsel.bootstrap import RESAMPLE_COUNT, BootstrapDraws, draw_cluster_counts

ResamplingUnit = Literal["case", "trajectory"]
CLUSTER_COLUMNS: dict[ResamplingUnit, str] = {"case": "case_id", "trajectory": "run_id"}


class ClusterBootstrap:
    """Draws the resamples once, so that all statistics and methods are evaluated on the same ones.

    A resample is a row of counts, one for each cluster. All the statistics of a call then need one matrix product.
    """

    def __init__(self, clusters: pl.Series, resample_count: int = RESAMPLE_COUNT, seed: int = 0) -> None:
        """Draw `resample_count` resamples of the distinct values of `clusters`, using `seed`.

        `clusters` is a column such as `sessions["case_id"]`. Frames are grouped by their column of the same name.
        """
        self.clusters = clusters.unique().sort().to_frame()
        self._counts = draw_cluster_counts(self.clusters.height, resample_count, seed)

    def resample_means(self, frame: pl.DataFrame, values: Mapping[str, pl.Expr]) -> dict[str, BootstrapDraws]:
        """Return the draws of the mean over `frame` of each expression in `values`.

        Nulls are excluded, so `pl.when(condition).then(value)` gives the mean of a subgroup.
        """
        return self.resample_ratios(frame, {name: (value, value.is_not_null()) for name, value in values.items()})

    def resample_ratios(
        self, frame: pl.DataFrame, fractions: Mapping[str, tuple[pl.Expr, pl.Expr]]
    ) -> dict[str, BootstrapDraws]:
        """Return the draws of each of `fractions`: its numerator's sum over `frame` divided by its denominator's sum.

        `row_count` counts the rows whose denominator is neither 0 nor null.
        """
        cluster_column = self.clusters.columns[0]
        ratio_count = len(fractions)
        numerators = [numerator for numerator, _ in fractions.values()]
        denominators = [denominator.cast(pl.Float64) for _, denominator in fractions.values()]
        terms = [*numerators, *denominators, *(denominator != 0 for denominator in denominators)]
        cluster_sums = (
            frame.select(
                cluster_column, *(term.cast(pl.Float64).alias(f"term {index}") for index, term in enumerate(terms))
            )
            .group_by(cluster_column)
            .sum()
        )
        ordered_sums = self.clusters.join(cluster_sums, on=cluster_column, how="left", maintain_order="left")
        sums = ordered_sums.drop(cluster_column).fill_null(0).to_numpy()
        resampled_sums = self._counts @ sums[:, : 2 * ratio_count]
        row_counts = sums[:, 2 * ratio_count :]
        numerator_sums = resampled_sums[:, :ratio_count]
        denominator_sums = resampled_sums[:, ratio_count:]
        ratios = np.divide(
            numerator_sums, denominator_sums, out=np.full_like(numerator_sums, np.nan), where=denominator_sums != 0
        )
        return {
            name: BootstrapDraws(
                ratios[:, index], int(row_counts[:, index].sum()), int(np.count_nonzero(row_counts[:, index]))
            )
            for index, name in enumerate(fractions)
        }

"""Compares a corpus with a reference: clustered tests of difference and of equivalence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from longcounsel.serialization import stored_as

EQUIVALENCE_MARGIN = 0.30
SIGNIFICANCE_LEVEL = 0.05
MIN_DIALOGUE_COUNT = 10
"""The minimum for each of the two corpora. With fewer dialogues, clustered standard errors are far too small."""
EquivalenceVerdict = Literal["equivalent", "different", "inconclusive"]


@stored_as(
    mean="mean",
    reference_mean="reference_mean",
    g="g",
    low="low",
    high="high",
    p_different="p_different",
    p_equivalent="p_equivalent",
    verdict="verdict",
)
@dataclass(frozen=True)
class EffectEstimate:
    """The difference between a corpus and the reference in one measure. A field is None if data is insufficient."""

    mean: float | None
    reference_mean: float | None
    g: float | None = None
    """Hedges' g, of the corpus minus the reference."""
    low: float | None = None
    """With `high`, the 90% interval of g, which lies within the margin if the unadjusted TOST succeeds."""
    high: float | None = None
    p_different: float | None = None
    p_equivalent: float | None = None
    verdict: EquivalenceVerdict = "inconclusive"


def estimate_effect(
    corpus: pl.DataFrame, reference: pl.DataFrame, column: str, pairwise: bool = False
) -> EffectEstimate:
    """Estimate the difference in `column` between `corpus` and `reference`, by OLS with errors clustered by dialogue.

    In a `pairwise` measure each dialogue also affects the values of the others, which doubles the standard error, as
    for any U-statistic of order two. The verdict stays inconclusive until `assign_verdicts` sets it.
    """
    # Imported lazily, here and in `assign_verdicts`: they take a second, and reading a stored audit does not need them.
    from scipy import stats
    from statsmodels.regression.linear_model import OLS

    samples = [
        sample.select("dialogue", value=pl.col(column).cast(float)).drop_nulls() for sample in (corpus, reference)
    ]
    corpus_values, reference_values = (sample["value"].to_numpy() for sample in samples)
    mean, reference_mean = (
        float(values.mean()) if len(values) else None for values in (corpus_values, reference_values)
    )
    estimate = EffectEstimate(mean, reference_mean)
    if min(len(corpus_values), len(reference_values)) < 2:
        return estimate
    degrees_of_freedom = len(corpus_values) + len(reference_values) - 2
    pooled_deviation = float(
        np.sqrt(
            (len(corpus_values) * corpus_values.var() + len(reference_values) * reference_values.var())
            / degrees_of_freedom
        )
    )
    difference = float(corpus_values.mean() - reference_values.mean())
    has_enough_dialogues = min(sample["dialogue"].n_unique() for sample in samples) >= MIN_DIALOGUE_COUNT
    if pooled_deviation < 1e-9:  # two constant samples have no effect size, but may still differ
        return (
            replace(estimate, p_different=0.0, p_equivalent=1.0)
            if has_enough_dialogues and abs(difference) > 1e-9
            else estimate
        )
    hedges_scale = (1 - 3 / (4 * degrees_of_freedom - 1)) / pooled_deviation
    if not has_enough_dialogues:
        return replace(estimate, g=difference * hedges_scale)

    is_corpus = np.repeat([1, 0], [len(corpus_values), len(reference_values)])
    dialogue_ranks = np.concatenate([sample["dialogue"].rank("dense").to_numpy() for sample in samples])
    regression = OLS(
        np.concatenate([corpus_values, reference_values]), np.column_stack([np.ones_like(is_corpus), is_corpus])
    ).fit(cov_type="cluster", cov_kwds={"groups": 2 * dialogue_ranks.astype(int) + is_corpus}, use_t=True)
    standard_error = float(regression.bse[1]) * (2 if pairwise else 1)
    error_distribution = stats.t(regression.df_resid_inference, scale=max(standard_error, 1e-12))
    half_width = float(error_distribution.isf(SIGNIFICANCE_LEVEL))
    return replace(
        estimate,
        g=difference * hedges_scale,
        low=(difference - half_width) * hedges_scale,
        high=(difference + half_width) * hedges_scale,
        p_different=float(2 * error_distribution.sf(abs(difference))),
        p_equivalent=float(error_distribution.sf(EQUIVALENCE_MARGIN * pooled_deviation - abs(difference))),
    )


def assign_verdicts(family: Sequence[EffectEstimate]) -> list[EffectEstimate]:
    """Return the effects in `family` with Holm-corrected p-values and verdicts.

    A difference that is significant but within the margin counts as equivalent.
    """
    from statsmodels.stats.multitest import multipletests

    effects = list(family)
    tested_indices = [index for index, effect in enumerate(family) if effect.p_different is not None]
    if tested_indices:
        raw_p_values = np.array([(family[index].p_different, family[index].p_equivalent) for index in tested_indices])
        difference_p_values, equivalence_p_values = (
            np.asarray(multipletests(p_values, method="holm")[1]).tolist() for p_values in raw_p_values.T
        )
        for index, p_different, p_equivalent in zip(
            tested_indices, difference_p_values, equivalence_p_values, strict=True
        ):
            verdict = (
                "equivalent"
                if p_equivalent < SIGNIFICANCE_LEVEL
                else "different"
                if p_different < SIGNIFICANCE_LEVEL
                else "inconclusive"
            )
            effects[index] = replace(family[index], p_different=p_different, p_equivalent=p_equivalent, verdict=verdict)
    return effects

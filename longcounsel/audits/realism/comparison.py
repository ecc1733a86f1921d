"""The realism audit: how much the language of a corpus differs from a reference corpus of real counseling."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import get_args

import numpy as np

from longcounsel.audits.base import AuditResult
from longcounsel.audits.corpora import MeasuredCorpus
from longcounsel.audits.measures import REALISM_MEASURES, MeasureFamily, MeasureScope
from longcounsel.audits.realism.equivalence import EffectEstimate, assign_verdicts, estimate_effect
from longcounsel.sources.types import Speaker

LENGTH_BIN_WIDTH = 5
LENGTH_BIN_COUNT = 25


class MeasureComparison(AuditResult, frozen=True):
    measure: str
    family: MeasureFamily
    speaker: Speaker
    scope: MeasureScope | None
    """None for behaviour, which is compared turn by turn."""
    effect: EffectEstimate


class CorpusComparison(AuditResult, frozen=True):
    name: str
    dialogues: int
    lengths: dict[Speaker, list[float]]
    """The share of turns with 1-5 words, 6-10 words and so on. The last bin has no upper limit."""
    outcomes: list[MeasureComparison]


class RealismAudit(AuditResult, frozen=True):
    reference: CorpusComparison
    corpora: list[CorpusComparison]
    """The release, and then the corpora that the user named."""
    unavailable: str | None = None
    """Why nothing was compared, in which case `corpora` is empty."""


def measure_realism(corpora: Sequence[MeasuredCorpus], reference: MeasuredCorpus) -> RealismAudit:
    """Compare each of `corpora` with `reference` on every realism measure."""
    return RealismAudit(
        reference=_summarize_corpus(reference, []),
        corpora=[_summarize_corpus(corpus, _compare_measures(corpus, reference)) for corpus in corpora],
    )


def assign_family_verdicts(family: Iterable[MeasureComparison]) -> list[MeasureComparison]:
    """Return the comparisons in `family` with verdicts, corrected together for multiple testing."""
    family = list(family)
    effects = assign_verdicts([comparison.effect for comparison in family])
    return [
        comparison.model_copy(update={"effect": effect}) for comparison, effect in zip(family, effects, strict=True)
    ]


def _compare_measures(corpus: MeasuredCorpus, reference: MeasuredCorpus) -> list[MeasureComparison]:
    """Test every measure. A family spans both speakers and scopes, so similar corpora rarely differ in any test."""
    comparisons = []
    for scope, speaker in product(get_args(MeasureScope), get_args(Speaker)):
        corpus_units, reference_units = (
            source.units.filter(scope=scope, speaker=speaker) for source in (corpus, reference)
        )
        for name, measure in REALISM_MEASURES.items():
            effect = estimate_effect(corpus_units, reference_units, name, measure.pairwise)
            comparisons.append(
                MeasureComparison(measure=name, family=measure.family, speaker=speaker, scope=scope, effect=effect)
            )
    return [
        comparison
        for family in get_args(MeasureFamily)
        for comparison in assign_family_verdicts(member for member in comparisons if member.family == family)
    ]


def _summarize_corpus(corpus: MeasuredCorpus, comparisons: list[MeasureComparison]) -> CorpusComparison:
    def compute_length_shares(speaker: Speaker) -> list[float]:
        rows = corpus.lengths.filter(speaker=speaker)
        bin_indices = ((rows["words"].cast(int) - 1) // LENGTH_BIN_WIDTH).clip(0, LENGTH_BIN_COUNT - 1)
        counts = np.bincount(bin_indices.to_numpy(), rows["count"].to_numpy(), LENGTH_BIN_COUNT)
        return (counts / max(counts.sum(), 1)).tolist()

    lengths: dict[Speaker, list[float]] = {speaker: compute_length_shares(speaker) for speaker in get_args(Speaker)}
    return CorpusComparison(
        name=corpus.name, dialogues=corpus.units["dialogue"].n_unique(), lengths=lengths, outcomes=comparisons
    )

"""Measures how often the realism audit gives the verdict "different" to two random halves of one corpus.

python -m benchmarks.annomi_halves AnnoMI-simple.csv
"""

import random
import sys
from collections import Counter

import polars as pl

from longcounsel.audits.corpora import measure_corpus
from longcounsel.audits.realism.comparison import measure_realism
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.sources.readers.corpus import read_corpus

RANDOM_SPLIT_COUNT = 100


def main(corpus_path: str) -> None:
    """Print the verdict counts for `RANDOM_SPLIT_COUNT` random splits of the corpus at `corpus_path`."""
    turns = read_corpus([corpus_path]).filter(quality="high")
    dialogue_ids = sorted(set(turns["dialogue_id"]))
    verdict_counts: Counter[str] = Counter()
    no_difference_count = 0
    for seed in range(RANDOM_SPLIT_COUNT):
        in_first_half = pl.col("dialogue_id").is_in(random.Random(seed).sample(dialogue_ids, len(dialogue_ids) // 2))
        first_half, second_half = (
            measure_corpus("half", turns.filter(predicate), AuditSettings())
            for predicate in (in_first_half, ~in_first_half)
        )
        verdicts = [
            outcome.effect.verdict for outcome in measure_realism([first_half], second_half).corpora[0].outcomes
        ]
        verdict_counts.update(verdicts)
        no_difference_count += "different" not in verdicts
    print(
        f"{no_difference_count} of {RANDOM_SPLIT_COUNT} halvings have no measure called different. "
        f"All verdicts: {dict(verdict_counts)}"
    )


if __name__ == "__main__":
    main(sys.argv[1])

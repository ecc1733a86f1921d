"""Measures of each speaker's language, computed over whole dialogues and over snippets of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

MeasureFamily = Literal["turn shape", "language", "behaviour"]
MeasureScope = Literal["dialogues", "snippets"]
SNIPPET_TURN_COUNT = 10
VARIETY_WINDOW_WORD_COUNT = 25
"""Lexical variety decreases with text length, so it is measured in windows of this fixed length."""
PHRASE_WORD_COUNT = 4
PHRASE_POOL_SIZE = 5000
"""Repetition increases with corpus size, so phrases are looked up in a pool of this fixed size for every corpus."""

WORD_PATTERN = r"\w+(?:['-]\w+)*"
_OPENER_PATTERN = r"^\W*(?:okay|ok|so|yeah|well|right|oh|and|but|um|uh)\b"
_EMPATHY_PATTERN = (
    r"\b(?:(?:it|that|this) (?:really )?sounds|sounds like|i (?:can )?(?:hear|understand|imagine)|i'm (?:so |really )?"
    r"(?:sorry|glad)|that must (?:be|feel|have)|understandable|completely (?:valid|normal)|thank you for sharing)\b"
)
_AGREEMENT_PATTERN = (
    r"\b(?:that makes (?:a lot of )?sense|you're right|(?:good|great) (?:point|idea)|i agree|absolutely|exactly|"
    r"that sounds (?:good|great|helpful)|i(?:'ll| will| can) (?:try|give it a))\b"
)
_FIRST_PERSON_PATTERN = r"\b(?:i|me|my|mine|myself)\b"
_ABSOLUTIST_PATTERN = (  # after Al-Mosaiwi and Johnstone, 2018
    r"\b(?:absolutely|all|always|complete(?:ly)?|constant(?:ly)?|definitely|entire|ever|every(?:one|thing)?|full|must|"
    r"never|nothing|totally|whole)\b"
)
_FILLER_PATTERN = r"\b(?:u+m+|u+h+|erm?)\b(?:[^-]|-[^h]|$)"
_HEDGE_PATTERN = (
    r"\b(?:maybe|perhaps|probably|possibly|i guess|i suppose|i think|kind of|kinda|sort of|a bit|a little)\b"
)

_TEXT = pl.col("text")
_WORD_COUNT = pl.col("words").list.len()
NORMALIZED_TEXT = _TEXT.str.to_lowercase().str.replace_all("’", "'", literal=True)


@dataclass(frozen=True)
class RealismMeasure:
    title: str
    family: MeasureFamily
    """Turn cards control the family `turn shape`, which therefore measures compliance rather than realism."""
    expression: pl.Expr | None = None
    """An aggregation over one speaker's turns in a dialogue or snippet. None if the measure is computed separately."""
    pairwise: bool = False


def _count_per_100_words(pattern: str) -> pl.Expr:
    return 100 * _TEXT.str.count_matches(pattern).sum() / _WORD_COUNT.sum()


REALISM_MEASURES: dict[str, RealismMeasure] = {
    "length": RealismMeasure("Words a turn", "turn shape", _WORD_COUNT.mean()),
    "spread": RealismMeasure("Spread of turn lengths (SD)", "turn shape", _WORD_COUNT.std()),
    "very_short": RealismMeasure("Turns of three words or fewer", "turn shape", (_WORD_COUNT <= 3).mean()),
    "questions": RealismMeasure("Turns with a question", "turn shape", _TEXT.str.contains(r"\?").mean()),
    "openers": RealismMeasure(
        "Turns that open with so, well, yeah...", "turn shape", _TEXT.str.contains(_OPENER_PATTERN).mean()
    ),
    "fillers": RealismMeasure("Um and uh in 100 words", "turn shape", _count_per_100_words(_FILLER_PATTERN)),
    "variety": RealismMeasure(f"Share of distinct words in {VARIETY_WINDOW_WORD_COUNT}", "language"),
    "repetition": RealismMeasure("Phrases repeated across dialogues", "language", pairwise=True),
    "empathy": RealismMeasure("Turns with stock empathy", "language", _TEXT.str.contains(_EMPATHY_PATTERN).mean()),
    "agreement": RealismMeasure(
        "Turns with stock agreement", "language", _TEXT.str.contains(_AGREEMENT_PATTERN).mean()
    ),
    "first_person": RealismMeasure(
        "First-person words in 100", "language", _count_per_100_words(_FIRST_PERSON_PATTERN)
    ),
    "absolutist": RealismMeasure("Absolutist words in 100", "language", _count_per_100_words(_ABSOLUTIST_PATTERN)),
    "hedges": RealismMeasure("Hedges in 100 words", "language", _count_per_100_words(_HEDGE_PATTERN)),
}
UNIT_COLUMNS = ["scope", "dialogue", "snippet", "speaker"]


def to_ascii_boundaries(pattern: str) -> str:
    """Return `pattern` with ASCII word boundaries. With Unicode ones, polars is much slower on non-ASCII text."""
    return pattern.replace(r"\b", r"(?-u:\b)")


def iter_normalized_slices(turns: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield `turns` with normalized `text`, in slices that bound memory. The first is empty, so there is always one."""
    for turn_slice in (turns.clear(), *turns.iter_slices(100_000)):
        yield turn_slice.with_columns(NORMALIZED_TEXT)


def tokenize_turns(turns: pl.DataFrame) -> pl.DataFrame:
    """Return `turns` with `text` in lower case and an added list column `words`."""
    return turns.with_columns(NORMALIZED_TEXT).with_columns(words=_TEXT.str.extract_all(WORD_PATTERN))


def measure_units(turns: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return a row of realism measures for each combination of `UNIT_COLUMNS`, with null where text is too short.

    `turns` has `dialogue`, `speaker` and `text` in spoken order. `seed` selects the phrase pool.
    """
    turns = tokenize_turns(turns).with_row_index("turn")
    turns = turns.with_columns(snippet=(pl.int_range(pl.len()) // SNIPPET_TURN_COUNT).over("dialogue"))
    turns = turns.join(_count_repeated_phrases(turns, seed), on="turn", how="left", maintain_order="left")
    dialogues = turns.with_columns(scope=pl.lit("dialogues"), snippet=pl.lit(0, pl.Int64))
    snippets = turns.filter(pl.len().over("dialogue", "snippet") == SNIPPET_TURN_COUNT).with_columns(
        scope=pl.lit("snippets")
    )
    return pl.concat(map(_aggregate_measures, (dialogues, snippets))).select(*UNIT_COLUMNS, *REALISM_MEASURES)


def _aggregate_measures(turns: pl.DataFrame) -> pl.DataFrame:
    variety = (
        turns.select(*UNIT_COLUMNS, "words")
        .explode("words")
        .group_by(*UNIT_COLUMNS, stretch=(pl.int_range(pl.len()) // VARIETY_WINDOW_WORD_COUNT).over(UNIT_COLUMNS))
        .agg(pl.len(), variety=pl.col("words").n_unique() / VARIETY_WINDOW_WORD_COUNT)
        .filter(pl.col("len") == VARIETY_WINDOW_WORD_COUNT)
        .group_by(UNIT_COLUMNS)
        .agg(pl.col("variety").mean())
    )
    turn_expressions = {
        name: measure.expression for name, measure in REALISM_MEASURES.items() if measure.expression is not None
    }
    units = turns.group_by(UNIT_COLUMNS, maintain_order=True).agg(
        **turn_expressions, repetition=pl.col("repeated").sum() / pl.col("phrases").sum()
    )
    return units.join(variety, on=UNIT_COLUMNS, how="left", maintain_order="left").fill_nan(None)


def _count_repeated_phrases(turns: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Return each turn's number of phrases, and how many of them the pool contains from another dialogue."""
    word = pl.col("words")
    phrases = (
        turns.select("turn", "dialogue", "speaker", "words")
        .explode("words")
        .with_columns(words=pl.concat_str([word.shift(-offset) for offset in range(PHRASE_WORD_COUNT)], separator=" "))
        .filter(pl.col("turn") == pl.col("turn").shift(1 - PHRASE_WORD_COUNT))
        .filter(pl.len().over("speaker") >= PHRASE_POOL_SIZE)
    )
    pool = (
        phrases[np.random.default_rng(seed).permutation(len(phrases))]
        .group_by("speaker")
        .head(PHRASE_POOL_SIZE)
        .group_by("speaker", "words")
        .agg(first=pl.col("dialogue").min(), last=pl.col("dialogue").max())
    )
    is_in_other_dialogue = (pl.col("first") != pl.col("dialogue")) | (pl.col("last") != pl.col("dialogue"))
    matches = phrases.join(pool, on=["speaker", "words"], how="left")
    return matches.group_by("turn").agg(phrases=pl.len(), repeated=is_in_other_dialogue.sum())

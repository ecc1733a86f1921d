"""Measures corpora for the realism audits, and loads the built-in statistics of AnnoMI.

`python -m longcounsel.audits.corpora AnnoMI-simple.csv > configs/tables/annomi.json` rebuilds those statistics.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import orjson
import polars as pl

from longcounsel.audits.base import shuffle_ids
from longcounsel.audits.measures import measure_units, tokenize_turns
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.paths import get_builtin_path
from longcounsel.release.format import SPLIT_FILE
from longcounsel.release.read import Release, open_release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.sources.builtin_tables import BUILTIN_TABLE_CREDITS
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.corpus import read_corpus
from longcounsel.sources.readers.turn_forms import merge_utterances
from longcounsel.sources.types import Speaker
from longcounsel.text import strip_control_characters

STATISTICS_FORMAT = 1
_TABLE_NAMES = ("units", "lengths", "labels")


@dataclass(frozen=True)
class MeasuredCorpus:
    name: str
    units: pl.DataFrame
    """The result of `measures.measure_units`."""
    lengths: pl.DataFrame
    """The `count` of turns for each `speaker` and number of `words`."""
    labels: pl.DataFrame
    """The `count` of counselor turns for each `dialogue` and `behaviour`, according to the corpus's labels."""
    passages: pl.DataFrame | None = None
    """Counselor turns to label: `dialogue`, `before`, `text` and the corpus's `behaviour` label.

    None for the built-in corpus, which has no text.
    """
    turns: pl.DataFrame | None = None
    """The columns `dialogue`, `speaker` and `text` as transcribed, including backchannels."""
    is_real: bool = False
    """True for an imported release."""

    def drop_text(self) -> "MeasuredCorpus":
        """Return this corpus with only its statistics, so that no audit can send its text to a model."""
        return replace(self, passages=None, turns=None)


def measure_corpus(name: str, turns: pl.DataFrame, settings: AuditSettings) -> MeasuredCorpus:
    """Measure up to `settings.realism_dialogues` dialogues of `turns`, and return them as the corpus `name`.

    `turns` has the columns that `read_corpus` returns. Backchannels are removed by the same rule as for turn cards.
    """
    turns = turns.filter(pl.col("quality").ne_missing("low"))
    sampled_ids = shuffle_ids(turns["dialogue_id"], settings.seed, "realism")[: settings.realism_dialogues]
    turns = turns.filter(pl.col("dialogue_id").is_in(sampled_ids)).with_columns(dialogue=pl.col("dialogue_id").rle_id())
    merged_turns = pl.DataFrame(
        [
            (dialogue_index, *turn)
            for (dialogue_index,), rows in turns.group_by("dialogue", maintain_order=True)
            for turn in _merge_turns(rows.select("speaker", "text").rows())
        ],
        schema={"dialogue": int, "speaker": str, "text": str},
        orient="row",
    )
    lengths = tokenize_turns(merged_turns).select("speaker", words=pl.col("words").list.len())
    # Labels belong to turns as they were transcribed, so backchannels are excluded here by word count.
    passages = (
        turns.with_columns(before=pl.col("text").shift().over("dialogue").fill_null(""))
        .filter(pl.col("text").str.count_matches(r"\S+") > 3, speaker="Counselor")
        .select("dialogue", "before", "text", "behaviour")
    )
    labels = passages.select("dialogue", "behaviour").drop_nulls()
    transcribed_turns = turns.select("dialogue", "speaker", "text")
    return MeasuredCorpus(
        name,
        measure_units(merged_turns, settings.seed),
        _count_distinct_rows(lengths),
        _count_distinct_rows(labels),
        passages,
        transcribed_turns,
    )


def _merge_turns(utterances: list[tuple[Speaker, str]]) -> list[tuple[Speaker, str]]:
    """Return `merge_utterances` of one dialogue's `utterances`. If only the client speaks, none are joined."""
    is_client_only = all(speaker == "Client" for speaker, _ in utterances)
    groups = [[utterance] for utterance in utterances] if is_client_only else [utterances]
    load_report = SourceLoadReport("turn_forms")
    return [turn for group in groups for turn in merge_utterances(group, load_report)]


def open_corpus_release(paths: Sequence[str]) -> Release | None:
    """Return the release that is the only one of the corpus `paths`, or None if they name other files."""
    return open_release(paths[0]) if len(paths) == 1 and Path(paths[0], SPLIT_FILE).is_file() else None


def load_measured_corpus(paths: Sequence[str], settings: AuditSettings) -> MeasuredCorpus:
    """Read the files or the release at `paths` as one corpus, and measure the sample that `settings` specifies."""
    name = strip_control_characters(", ".join(Path(path).name for path in paths))
    if release := open_corpus_release(paths):
        return replace(measure_release_corpus(release, settings), name=name)
    return measure_corpus(name, read_corpus(paths), settings)


def measure_release_corpus(release: Release, settings: AuditSettings) -> MeasuredCorpus:
    """Measure the sample of `release` that `settings` specifies, with each session as one dialogue."""
    dialogue_ids = release.sessions.select(*SESSION_KEY_COLUMNS, dialogue_id=pl.format("{}/{}", *SESSION_KEY_COLUMNS))
    sampled_ids = shuffle_ids(dialogue_ids["dialogue_id"], settings.seed, "realism")[: settings.realism_dialogues]
    turns = release.turns.join(
        dialogue_ids.filter(pl.col("dialogue_id").is_in(sampled_ids)), on=SESSION_KEY_COLUMNS, maintain_order="left"
    )
    null_label = pl.lit(None, pl.String)
    corpus = measure_corpus("this release", turns.with_columns(behaviour=null_label, quality=null_label), settings)
    corpus = replace(corpus, is_real=release.is_real)
    # The judge compares counselor turns and excerpts of both speakers, which a client-only release lacks.
    return corpus if "Counselor" in turns["speaker"] else corpus.drop_text()


def load_reference_corpus(settings: AuditSettings) -> MeasuredCorpus:
    """Return the measured corpus at `settings.reference`, or the built-in AnnoMI statistics if that is empty."""
    return load_measured_corpus(settings.reference, settings) if settings.reference else _load_builtin_corpus()


@cache
def _load_builtin_corpus() -> MeasuredCorpus:
    statistics = orjson.loads(get_builtin_path("tables/annomi.json").read_bytes())
    units, lengths, labels = (pl.DataFrame(statistics[table_name]) for table_name in _TABLE_NAMES)
    return MeasuredCorpus("AnnoMI", units, lengths, labels)


def dump_statistics(corpus: MeasuredCorpus) -> bytes:
    """Return the numeric tables of `corpus` as JSON, without any of its text."""
    credit = BUILTIN_TABLE_CREDITS["turn_forms"]
    header = {"format": STATISTICS_FORMAT, "licence": credit.licence, "note": f"measures of language and {credit.note}"}
    tables = {name: getattr(corpus, name).with_columns(pl.col(pl.Float64).round(4)) for name in _TABLE_NAMES}
    columns = {name: table.to_dict(as_series=False) for name, table in tables.items()}
    return orjson.dumps(header | columns, option=orjson.OPT_APPEND_NEWLINE)


def _count_distinct_rows(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(rows.columns).len("count").sort(rows.columns)


if __name__ == "__main__":
    sys.stdout.buffer.write(dump_statistics(load_measured_corpus(sys.argv[1:], AuditSettings())))

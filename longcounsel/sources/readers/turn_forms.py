"""Counts the shapes of the turns in a counseling corpus. docs/sources.md gives the reasons for its rules."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import get_args

from longcounsel.errors import InputError
from longcounsel.sources.builtin_tables import parse_turn_form
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport
from longcounsel.sources.readers.corpus import find_corpus_files, read_corpus
from longcounsel.sources.types import DialogueStage, Speaker, TurnForm, get_dialogue_stage

MAX_TURN_FORM_WORDS = 200
"""About 270 tokens, so that a model that exceeds it by 50% stays within a turn's limit of 512 tokens."""
OPENERS = ("Okay", "So", "Yeah", "Well", "Right", "Oh", "And", "But", "Um")
_ASSENT_OPENERS = ("Yeah", "Right")
# The group is atomic: "mm" matches two alternatives, so backtracking would double the time with each such word.
_BACKCHANNEL_PATTERN = re.compile(
    r"(?>(?:m+h?|h?m+|mhm+|uh|huh|um|ah|oh|yeah|yep|yup|yes|ok|okay|all|right|alright|sure|wow|i|see)\b\W*)+",
    re.IGNORECASE,
)
_WORD_PATTERN = re.compile(r"\w+(?:['’-]\w+)*")
_UNSPACED_SCRIPT_PATTERN = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, in which `_WORD_PATTERN` would match a whole clause."""
CorpusUtterance = tuple[Speaker, str]


def read_turn_forms(paths: Sequence[str], load_report: SourceLoadReport) -> tuple[TurnForm, ...]:
    """Count the turn shapes in the corpora at `paths`, and populate `load_report`.

    Raise `InputError` unless each speaker has a turn in each dialogue stage.
    """
    shape_counts: Counter[tuple] = Counter()
    for path in paths:
        corpus = read_corpus([path], load_report)
        if _is_unspaced(" ".join(corpus["text"])):
            load_report.rejection_reason = (
                f"{path} has no spaces between words, so its turns cannot be measured: give it in English"
            )
        for dialogue in corpus.partition_by("dialogue_id"):
            if dialogue["quality"][0] == "low":
                load_report.excluded_counts["turns in dialogues marked low quality"] += len(dialogue)
            else:
                shape_counts.update(
                    _measure_turn_forms(merge_utterances(dialogue.select("speaker", "text").iter_rows(), load_report))
                )
        load_report.record_provenance(
            SourceCredit(Path(path).name, note="counts of turn shapes; no text"),
            find_corpus_files(path, SourceLoadReport(load_report.role, is_legacy=load_report.is_legacy)),
        )
    load_report.used_count = shape_counts.total()
    covered_speaker_stages = {shape[:2] for shape in shape_counts}
    for speaker, stage in product(get_args(Speaker), get_args(DialogueStage)):
        if (speaker, stage) not in covered_speaker_stages:
            raise InputError(
                f"sources.turn_forms: {', '.join(paths)} has no {speaker} turn in the {stage} of a dialogue; "
                "add a dialogue of 12 or more turns that are more than `mm-hmm`"
            )
    return tuple(parse_turn_form((*shape, count)) for shape, count in sorted(shape_counts.items()))


def _is_unspaced(text: str) -> bool:
    return sum(map(len, _UNSPACED_SCRIPT_PATTERN.findall(text))) > len(text) / 2


def _has_question_mark(text: str) -> bool:
    return "?" in text or "？" in text


def merge_utterances(utterances: Iterable[CorpusUtterance], load_report: SourceLoadReport) -> list[CorpusUtterance]:
    """Remove backchannels from `utterances`, and join consecutive turns of the same speaker.

    Removed and joined utterances are counted in `load_report`.
    """
    turns: list[CorpusUtterance] = []
    for speaker, text in utterances:
        text = re.sub(r"\[[^\[\]]*\]", " ", text).strip()
        is_answer = bool(turns) and turns[-1][0] != speaker and turns[-1][1].endswith(("?", "？"))
        if not _WORD_PATTERN.search(text):
            load_report.excluded_counts["turns without words"] += 1
        elif not is_answer and _BACKCHANNEL_PATTERN.fullmatch(text.lstrip("-— ")):
            load_report.excluded_counts["backchannels"] += 1
        elif turns and turns[-1][0] == speaker:
            load_report.excluded_counts["joined to the same speaker's turn before"] += 1
            turns[-1] = speaker, f"{turns[-1][1]} {text}"
        else:
            turns.append((speaker, text))
    return turns


def _measure_turn_forms(turns: list[CorpusUtterance]) -> Iterator[tuple]:
    """Yield the fields of `TurnForm` for each of `turns`, in declaration order and without `count`."""
    is_after_question = False
    for turn_index, (speaker, text) in enumerate(turns):
        words = _WORD_PATTERN.findall(text)
        sentence_count = sum(bool(_WORD_PATTERN.search(part)) for part in re.split(r"[.?!。？！]+(?:\W+|$)", text))
        word_count = min(len(words), MAX_TURN_FORM_WORDS)
        sentence_count = max(1, round(sentence_count * word_count / len(words)))
        rounding_step = 1 if word_count <= 12 else 5 if word_count <= 50 else 10
        opener = words[0].capitalize()
        # A card that opened an answer with "Yeah" would dictate the client's answer, regardless of their state.
        if opener not in OPENERS or (is_after_question and opener in _ASSENT_OPENERS):
            opener = ""
        stage = get_dialogue_stage(turn_index, len(turns))
        yield (
            speaker,
            stage,
            is_after_question,
            sentence_count,
            rounding_step * round(word_count / rounding_step),
            _has_question_mark(text),
            opener,
        )
        is_after_question = _has_question_mark(text)

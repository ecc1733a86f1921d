"""A simulated feature model. It answers any questionnaire from the planted text alone, with one noise level."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from benchmarks.planted import phrases
from longcounsel.llm.questionnaire import Question
from longcounsel.methods.caches.transcripts import cache_by_transcript
from longcounsel.methods.method import Answers, Example, Questionnaire, Transcript
from longcounsel.phq8 import ITEMS, SCORES, Item

MISS_PROBABILITY = 0.05
"""The probability that the model overlooks a statement, for every question."""
READING_NOISE_SD = 0.25
"""The error in reading a statement, in item score points. All questions about one transcript share it."""
ANSWER_NOISE_SD = 0.25
"""The error of one answer, in item score points. It is independent between questions."""
GENERAL_LOADING = 0.5
"""The slope on the mean item score of an answer to a question that names no item."""
PRIOR_SCORE = 0.8
"""The model's estimate of an item score without any evidence."""
HISTORY_WEIGHT = 0.3
"""The weight of earlier sessions in the estimate of an item that the current session does not mention."""
MAX_SCORE = max(SCORES)

_TOPIC_PATTERNS: dict[Item, str] = {
    "anhedonia": r"interest|pleasure|used to love|lost their appeal",
    "depressed_mood": r"hopeless|heaviness|felt low|gloom",
    "sleep": r"sleep|slept|lie awake",
    "fatigue": r"tired|out of bed",
    "appetite": r"appetite",
    "self_worth": r"failure|doubt myself|self-blame",
    "concentration": r"concentrat|hold my mind",
    "psychomotor": r"restless",
}
_OVERALL_PATTERN = re.compile(r"overall|negative emotional tone|positive emotional tone", re.IGNORECASE)
_NO_EVIDENCE_PATTERN = re.compile(r"no evidence", re.IGNORECASE)
_ITEM_INDEX_BY_PHRASE = {phrase: ITEMS.index(item) for item in ITEMS for phrase in phrases.SYMPTOM_PHRASES[item]}
_SCORE_BY_PHRASE = {phrase: score for score in SCORES for phrase in phrases.FREQUENCY_PHRASES[score]}
_STATEMENT_PATTERN = re.compile(
    rf"{phrases.CLIENT_SUBJECT} ({'|'.join(_ITEM_INDEX_BY_PHRASE)}) ({'|'.join(_SCORE_BY_PHRASE)})\."
)


class SimulatedFeatureModel:
    """Interprets a question by its wording, and never by the method that asks it.

    | Question | Answer, before noise |
    |---|---|
    | Names an item | The mean stated score of the item, or else an estimate from other items and earlier sessions |
    | Asks about overall severity or emotional tone | The mean of those eight values |
    | Any other | That mean, multiplied by `GENERAL_LOADING` |
    | Has options from "better" to "worse" | The difference in that value between the last two transcripts |
    | Has a "no evidence" option | That option, if a transcript that the answer needs does not mention the item |
    """

    def __init__(self) -> None:
        self._read_transcript = cache_by_transcript(_read_transcript)

    def answer_questionnaire(self, questionnaire: Questionnaire, examples: Sequence[Example]) -> Answers:
        """Return the answers to `questionnaire` about `examples`. They depend only on the text of both."""
        questionnaire_seed = zlib.crc32(repr(questionnaire).encode())
        current, previous, history = np.full((3, len(examples), len(ITEMS)), np.nan)
        noise = np.empty((len(examples), len(questionnaire.questions)))
        for row, example in enumerate(examples):
            seeds, readings = zip(*map(self._read_transcript, example.transcripts), strict=True)
            current[row] = readings[-1]
            if len(readings) > 1:
                previous[row] = readings[-2]
                history[row] = _average_observed(np.array(readings[:-1]).T)
            noise[row] = np.random.default_rng([questionnaire_seed, *seeds]).normal(0, ANSWER_NOISE_SD, noise.shape[1])
        estimates = _impute_scores(current, history)
        changes = _impute_scores(current) - _impute_scores(previous)
        chosen = np.empty_like(noise)
        for column, question in enumerate(questionnaire.questions):
            is_comparison = all(word in " ".join(question.options).lower() for word in ("better", "worse"))
            item_indices, loading = _classify_topic(question)
            values = loading * (changes if is_comparison else estimates)[:, item_indices].mean(axis=1)
            values += noise[:, column]
            fractions = (values + MAX_SCORE) / (2 * MAX_SCORE) if is_comparison else values / MAX_SCORE
            lacks_evidence = np.isnan(current[:, item_indices]).all(axis=1)
            if is_comparison:
                lacks_evidence |= np.isnan(previous[:, item_indices]).all(axis=1)
            chosen[:, column] = _choose_options(question, fractions, lacks_evidence)
        return Answers(chosen, chosen)


def _read_transcript(transcript: Transcript) -> tuple[int, np.ndarray]:
    """Return a seed derived from `transcript`, and the score read for each item, or NaN if it is not mentioned."""
    text = " ".join(turn.text for turn in transcript if turn.speaker == "Client")
    seed = zlib.crc32(text.encode())
    rng = np.random.default_rng(seed)
    sums, counts = np.zeros((2, len(ITEMS)))
    for symptom, frequency in _STATEMENT_PATTERN.findall(text):
        if rng.random() >= MISS_PROBABILITY:
            sums[_ITEM_INDEX_BY_PHRASE[symptom]] += rng.normal(_SCORE_BY_PHRASE[frequency], READING_NOISE_SD)
            counts[_ITEM_INDEX_BY_PHRASE[symptom]] += 1
    return seed, sums / np.where(counts, counts, np.nan)


def _average_observed(scores: np.ndarray) -> np.ndarray:
    counts = np.isfinite(scores).sum(axis=1)
    return np.nansum(scores, axis=1) / np.where(counts, counts, np.nan)


def _impute_scores(scores: np.ndarray, history: np.ndarray | None = None) -> np.ndarray:
    """Replace each NaN in `scores` by the shrunk mean of its row, mixed with `history` where that is observed."""
    row_means = ((np.nansum(scores, axis=1) + PRIOR_SCORE) / (np.isfinite(scores).sum(axis=1) + 1))[:, None]
    if history is not None:
        row_means = np.where(np.isnan(history), row_means, (1 - HISTORY_WEIGHT) * row_means + HISTORY_WEIGHT * history)
    return np.where(np.isnan(scores), row_means, scores)


def _classify_topic(question: Question) -> tuple[list[int], float]:
    """Return the indices of the items on whose mean the answer to `question` depends, and its slope on that mean."""
    indices = [index for index, item in enumerate(ITEMS) if re.search(_TOPIC_PATTERNS[item], question.text.lower())]
    if indices:
        return indices, 1.0
    return list(range(len(ITEMS))), 1.0 if _OVERALL_PATTERN.search(question.text) else GENERAL_LOADING


def _choose_options(question: Question, fractions: np.ndarray, lacks_evidence: np.ndarray | np.bool) -> np.ndarray:
    """Return the option index for each of `fractions`, where 0 is the start of the ordinal scale and 1 its end."""
    is_ordinal = np.array([not _NO_EVIDENCE_PATTERN.search(option) for option in question.options])
    ordinal_indices = np.flatnonzero(is_ordinal)
    chosen = ordinal_indices[np.rint(fractions.clip(0, 1) * (len(ordinal_indices) - 1)).astype(int)]
    return chosen if is_ordinal.all() else np.where(lacks_evidence, is_ordinal.argmin(), chosen)

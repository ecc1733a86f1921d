"""Adds a target length, disfluencies and an optional symptom to each turn's move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from longcounsel.dialogue.language import ENGLISH, DialogueLanguage
from longcounsel.dialogue.traits import DISCLOSURE_STYLES
from longcounsel.dialogue.turn_cards.move_schedule import MoveSchedule
from longcounsel.dialogue.turn_cards.moves import MIN_STATEMENT_WORDS, QUESTION_MOVES, MoveSelector
from longcounsel.dialogue.views import ClientView
from longcounsel.edition.records import Turn, TurnCard
from longcounsel.phq8 import ITEMS, Item, State
from longcounsel.sources.types import Speaker

# Per-word rates, rounded from the high-quality dialogues of AnnoMI.
FILLER_RATES: dict[Speaker, float] = {"Client": 0.022, "Counselor": 0.0135}
DISFLUENCY_RATES: dict[Speaker, float] = {"Client": 0.02, "Counselor": 0.013}

UNFINISHED_PROBABILITY = 0.15
SLOWED_LENGTH_RATIO = 0.75
MIN_AREA_WORDS = 25
"""The minimum length of a turn that both answers the counselor and mentions a symptom."""
MAX_WORDS = 90
TOKENS_PER_REQUESTED_WORD = 3
"""Lets a reply be twice the requested length and still fit in `model.max_tokens`."""
MAX_MILD_SYMPTOM_COUNT = 1
"""The maximum number of items with a score of 1 that are offered to the client in one visit."""
_DISFLUENCY_TYPES = ("double",) * 4 + ("restart",) * 4 + ("pileup",)
_BURST_RATIOS = (0.2, 0.8, 2.0)
"""Per-turn multipliers that cluster disfluencies in some turns. Their mean is 1."""
_ACKNOWLEDGEMENT_TEXTS: dict[Speaker, tuple[str, ...]] = {
    "Counselor": ("Mm-hmm.", "Mm-hmm.", "Mm-hmm.", "Okay.", "Yeah.", "Right."),
    "Client": ("Yeah.", "Yeah.", "Yeah.", "Mm-hmm.", "Right.", "Okay."),
}
_WORD_RANGE_BY_MOVE = {
    "acknowledge": (2, 2),
    "goodbye": (4, 12),
    "closed_question": (6, 16),
    "check": (10, 25),
    "reflect": (12, 45),
    "confidentiality": (55, 75),
    "introduce": (65, MAX_WORDS),
    "agree": (5, 10),
    "clarify": (3, 9),
    "digress": (35, MAX_WORDS),
    "inform": (50, MAX_WORDS),
    "summary": (45, 80),
    "task": (30, 60),
    "confide": (35, MAX_WORDS),
    "continue": (MIN_AREA_WORDS, MAX_WORDS),
}
_SHORT_ANSWER_RANGE = (4, 12)
_DEFAULT_WORD_RANGES: dict[Speaker, tuple[int, int]] = {"Client": (20, MAX_WORDS), "Counselor": (20, 60)}


@dataclass(frozen=True)
class TurnDirection:
    """The `direction` variable of `turn.j2`."""

    move: str
    words: int
    area: Item | None = None
    """The item that the counselor asks about, or that the client may mention if it is relevant."""
    on_plan: bool = False
    fillers: int = 0
    stumbles: tuple[str, ...] = ()
    unfinished: bool = False
    sound: str = ""
    """The text of an `acknowledge` move. Empty unless the language is English."""

    @property
    def card(self) -> TurnCard:
        """The turn card that a checkpoint stores. A direction specifies no sentence count and no opener."""
        return TurnCard(0, self.words, self.move in QUESTION_MOVES)


class TurnDirector:
    """Directs the turns of one dialogue. Call `direct_turn` once for each turn, in order."""

    def __init__(
        self,
        schedule: MoveSchedule,
        client: ClientView,
        state: State,
        exchange_count: int,
        max_tokens: Mapping[Speaker, int],
        rng: Random,
        language: DialogueLanguage = ENGLISH,
    ) -> None:
        self._language = language
        self._max_words = {speaker: count // TOKENS_PER_REQUESTED_WORD for speaker, count in max_tokens.items()}
        self._length_ratio = DISCLOSURE_STYLES[client.disclosure].length_ratio
        if "slowed" in client.manner:
            self._length_ratio *= SLOWED_LENGTH_RATIO
        self._disfluency_ratios = {speaker: rng.uniform(0.6, 1.4) for speaker in FILLER_RATES}
        may_confide = client.unlocked_secrets and not client.has_only_old_secrets
        confide_exchange = rng.uniform(0.5, 0.75) * exchange_count if may_confide else None
        self._move_selector = MoveSelector(schedule, exchange_count, confide_exchange, language)
        self._pending_symptoms = _order_symptoms(state, rng)

    def direct_turn(
        self, speaker: Speaker, turns: Sequence[Turn], corpus_word_count: int, rng: Random
    ) -> TurnDirection:
        """Draw the direction for `speaker` after `turns` with `rng`.

        `corpus_word_count` is a turn length drawn from the corpus, which is scaled and clamped to suit the move.
        """
        exchange = len(turns) // 2 + 1
        previous_move = self._move_selector.last_move
        move, area = self._move_selector.select_move(speaker, turns, rng)
        word_count = self._clamp_word_count(speaker, move, previous_move, corpus_word_count)
        if move == "acknowledge":
            sound = rng.choice(_ACKNOWLEDGEMENT_TEXTS[speaker]) if self._language.is_english else ""
            return TurnDirection(move, word_count, sound=sound)
        if move == "goodbye":
            return TurnDirection(move, word_count)
        is_middle = self._move_selector.is_middle(exchange)
        can_mention_symptom = is_middle and word_count >= MIN_AREA_WORDS and move not in ("confide", "digress")
        if speaker == "Client" and can_mention_symptom and self._pending_symptoms:
            area = self._pending_symptoms.pop()
        disfluency_ratio = self._disfluency_ratios[speaker] * rng.choice(_BURST_RATIOS)

        def draw_count(rates: dict[Speaker, float]) -> int:
            return sum(rng.random() < rates[speaker] * disfluency_ratio for _ in range(word_count))

        can_be_unfinished = (
            is_middle and word_count >= MIN_STATEMENT_WORDS and move not in (*QUESTION_MOVES, "resume", "confide")
        )
        return TurnDirection(
            move,
            word_count,
            area,
            on_plan=self._move_selector.is_on_plan(move, exchange),
            fillers=draw_count(FILLER_RATES),
            stumbles=tuple(dict.fromkeys(rng.choices(_DISFLUENCY_TYPES, k=draw_count(DISFLUENCY_RATES)))),
            unfinished=can_be_unfinished and rng.random() < UNFINISHED_PROBABILITY,
        )

    def _clamp_word_count(self, speaker: Speaker, move: str, previous_move: str, corpus_word_count: int) -> int:
        min_words, max_words = _WORD_RANGE_BY_MOVE.get(move, _DEFAULT_WORD_RANGES[speaker])
        if move == "answer" and previous_move in ("closed_question", "check"):
            min_words, max_words = _SHORT_ANSWER_RANGE
        word_count = round(corpus_word_count * self._length_ratio) if speaker == "Client" else corpus_word_count
        return min(max(word_count, min_words), max_words, self._max_words[speaker])


def _order_symptoms(state: State, rng: Random) -> list[Item]:
    """Return the items to offer the client, in reverse order.

    Items with higher scores tend to be offered earlier, and items that score 0 are omitted.
    """
    scores: dict[Item, int] = dict(zip(ITEMS, state, strict=True))
    # These keys give weighted sampling without replacement.
    sort_keys: dict[Item, float] = {item: rng.random() ** (1 / score) for item, score in scores.items() if score}
    ordered_items: list[Item] = sorted(sort_keys, key=sort_keys.__getitem__)
    skipped_items = [item for item in ordered_items if scores[item] == 1][:-MAX_MILD_SYMPTOM_COUNT]
    return [item for item in ordered_items if item not in skipped_items]

"""Selects each turn's move from the visit's schedule and the preceding turns. `turn.j2` has each move's wording."""

from collections.abc import Mapping, Sequence
from random import Random

from longcounsel.dialogue.language import DialogueLanguage
from longcounsel.dialogue.turn_cards.move_schedule import CLOSING_EXCHANGE_COUNT, MoveSchedule
from longcounsel.edition.records import Turn
from longcounsel.phq8 import Item
from longcounsel.sources.types import Speaker

ACKNOWLEDGEMENT_PROBABILITY = 0.33
"""The probability of a bare acknowledgement after a statement, rounded from AnnoMI's high-quality dialogues."""
CLARIFY_PROBABILITY = 0.15
DIGRESS_PROBABILITY = 0.25
MIN_STATEMENT_WORDS = 10
"""A shorter turn is not answered with a bare acknowledgement, and is not interrupted."""

_CLIENT_WEIGHTS = {"respond": 5, "agree": 2, "qualify": 1}
_COUNSELOR_WEIGHTS = {"open_question": 5, "reflect": 6, "closed_question": 2, "check": 1, "inform": 1, "affirm": 1}
_PLAN_WEIGHTS = _COUNSELOR_WEIGHTS | {"inform": 3, "scale": 0.7, "weigh": 0.7}
_ONCE_ONLY_MOVES = {"scale", "weigh", "check"}
_VAGUE_MOVES = {"open_question", "weigh", "scale", "effect"}
"""Questions that a client may ask to have explained."""
QUESTION_MOVES = {
    *_VAGUE_MOVES,
    *("greet", "introduce", "follow_up", "agenda"),
    *("recent", "area", "risk", "closed_question", "check", "takeaway", "task", "clarify"),
}


class MoveSelector:
    """Selects the moves of one dialogue. Call `select_move` once for each turn, in order.

    `confide_exchange` is the first exchange at which the client may confide a secret, or None if none is unlocked.
    """

    def __init__(
        self, schedule: MoveSchedule, exchange_count: int, confide_exchange: float | None, language: DialogueLanguage
    ) -> None:
        self._language = language
        self.last_move = ""
        self._schedule = schedule
        self._exchange_count = exchange_count
        self._confide_exchange = confide_exchange
        self._pending_moves = list(schedule.scheduled_moves)
        self._used_moves: set[str] = set()

    def select_move(self, speaker: Speaker, turns: Sequence[Turn], rng: Random) -> tuple[str, Item | None]:
        """Draw the move of `speaker` after `turns` with `rng`.

        Return the move, and the item that it asks about if it is a counselor's `area` move.
        """
        exchange = len(turns) // 2 + 1
        previous_text = turns[-1].text if turns else ""
        area = None
        if exchange == self._exchange_count > CLOSING_EXCHANGE_COUNT:
            move = "goodbye"
        elif _is_unfinished(previous_text):
            move = "acknowledge"
        elif len(turns) > 1 and _is_unfinished(turns[-2].text) and self._language.is_acknowledgement(previous_text):
            move = "resume"
        elif speaker == "Client":
            move = self._select_client_move(exchange, turns[-1], rng)
        else:
            move, area = self._select_counselor_move(exchange, previous_text, rng)
        self.last_move = move
        self._used_moves.add(move)
        return move, area

    def is_middle(self, exchange: int) -> bool:
        """Return True if `exchange` neither opens nor closes the visit."""
        return 1 < exchange < self._exchange_count and not self._is_closing(exchange)

    def is_on_plan(self, move: str, exchange: int) -> bool:
        """Return True if `move` at `exchange` should work on the visit's plan."""
        return move in _PLAN_WEIGHTS and exchange >= self._schedule.plan_exchange

    def _is_closing(self, exchange: int) -> bool:
        """Return True if `exchange` is in the closing phase. A short session has none."""
        return self._exchange_count - exchange < CLOSING_EXCHANGE_COUNT < self._exchange_count / 2

    def _should_acknowledge(self, previous_text: str, rng: Random) -> bool:
        is_statement = self._language.count_words(previous_text) >= MIN_STATEMENT_WORDS
        return is_statement and rng.random() < ACKNOWLEDGEMENT_PROBABILITY

    def _select_client_move(self, exchange: int, previous_turn: Turn, rng: Random) -> str:
        previous_text = previous_turn.text
        if self._language.has_question(previous_turn):
            return "clarify" if self.last_move in _VAGUE_MOVES and rng.random() < CLARIFY_PROBABILITY else "answer"
        if self._language.is_acknowledgement(previous_text):
            return "digress" if rng.random() < DIGRESS_PROBABILITY else "continue"
        if self._confide_exchange is not None and exchange >= self._confide_exchange:
            self._confide_exchange = None
            return "confide"
        if exchange == 1:
            return "respond"
        return "acknowledge" if self._should_acknowledge(previous_text, rng) else _draw_move(_CLIENT_WEIGHTS, rng)

    def _select_counselor_move(self, exchange: int, previous_text: str, rng: Random) -> tuple[str, Item | None]:
        if exchange == 1:
            return self._schedule.opening_move, None
        if previous_text.endswith(self._language.question_marks):
            return "answer", None
        if self._is_closing(exchange):
            return "wind_down" if self._is_closing(exchange - 1) else self._schedule.closing_move, None
        if self.last_move == "confide":
            return "reflect", None
        due_move = (
            self._pending_moves[0] if self._pending_moves and self._pending_moves[0].exchange <= exchange else None
        )
        if not (due_move and due_move.move == "confidentiality") and self._should_acknowledge(previous_text, rng):
            return "acknowledge", None
        if due_move:
            self._pending_moves.pop(0)
            return due_move.move, due_move.area
        weights = _PLAN_WEIGHTS if exchange >= self._schedule.plan_exchange else _COUNSELOR_WEIGHTS
        excluded_moves = self._used_moves & _ONCE_ONLY_MOVES
        if self._language.is_acknowledgement(previous_text):
            excluded_moves |= {"reflect", "check"}
        return _draw_move(weights | dict.fromkeys(excluded_moves, 0), rng), None


def _draw_move(weights: Mapping[str, float], rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _is_unfinished(text: str) -> bool:
    return text.endswith(("-", "–", "—"))

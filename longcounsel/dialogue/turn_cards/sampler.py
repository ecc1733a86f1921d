"""Draws turn cards from the turn forms of a real corpus, and selects disclosure topics for some of them."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from random import Random

from longcounsel.edition.records import TurnCard
from longcounsel.phq8 import ITEMS, Item, State
from longcounsel.sources.types import DialogueStage, Speaker, TurnForm

_MIN_TOPIC_WORDS = 15
"""The minimum length of a turn that both answers the counselor and raises a topic."""


class TurnCardSampler:
    """Samples turn cards in proportion to the corpus counts of `forms`."""

    def __init__(self, forms: Iterable[TurnForm]) -> None:
        forms_by_position: dict[tuple[Speaker, DialogueStage, bool | None], list[TurnForm]] = defaultdict(list)
        for form in forms:
            forms_by_position[form.speaker, form.stage, form.after_question].append(form)
            forms_by_position[form.speaker, form.stage, None].append(form)
        self._distributions = {
            position: (
                [TurnCard(form.sentences, form.words, form.question, form.opener) for form in position_forms],
                list(accumulate(form.count for form in position_forms)),
            )
            for position, position_forms in forms_by_position.items()
        }

    def draw_card(self, speaker: Speaker, stage: DialogueStage, after_question: bool, rng: Random) -> TurnCard:
        """Draw a card with `rng` from the corpus turns that match `speaker`, `stage` and `after_question`.

        If a small corpus has no such turn, ignore `after_question`.
        """
        cards, cumulative_counts = (
            self._distributions.get((speaker, stage, after_question)) or self._distributions[speaker, stage, None]
        )
        return rng.choices(cards, cum_weights=cumulative_counts)[0]


class DisclosureTopicSelector:
    """Assigns items as topics to some of the client's turn cards.

    A client that only follows the counselor can talk for a whole visit without mentioning its state. A card of at least
    `_MIN_TOPIC_WORDS` words may therefore name an item, but two consecutive cards never do, and each item is named at
    most once. Disclosure stays partial, and items with higher scores tend to come first. The card omits the cue's text,
    because the model would recite it.
    """

    def __init__(self, state: State, rng: Random) -> None:
        priorities = {item: rng.random() ** (1 / (1 + score)) for item, score in zip(ITEMS, state, strict=True)}
        self._pending_items: list[Item] = sorted(ITEMS, key=priorities.__getitem__)
        self._last_card_has_topic = False

    def select_topic(self, card: TurnCard) -> Item | None:
        """Return the topic for `card`, or None. Call it once for each of the client's turns."""
        self._last_card_has_topic = (
            bool(self._pending_items) and card.words >= _MIN_TOPIC_WORDS and not self._last_card_has_topic
        )
        return self._pending_items.pop() if self._last_card_has_topic else None

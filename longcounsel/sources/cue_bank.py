"""A bank of private cues, and the sampling of a session's cues from it."""

import random
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from pydantic import Field

from longcounsel.config.base import Section
from longcounsel.hashing import compute_digest
from longcounsel.phq8 import DIRECTED_ITEMS, DIRECTIONS, ITEMS, SCORES, Direction, Item, State

CueCell = tuple[Item, int, Direction | None]
CUE_CELLS: tuple[CueCell, ...] = tuple(
    (item, score, direction)
    for item in ITEMS
    for score in SCORES
    for direction in (DIRECTIONS if item in DIRECTED_ITEMS and score else (None,))
)


class Cue(Section):
    item: Item
    score: int = Field(ge=0, le=3)
    direction: Direction | None = None
    """None if the cue applies to both directions."""
    text: str

    @cached_property
    def id(self) -> str:
        return f"{self.item}-{self.score}-{compute_digest(self.text)[:8]}"


class CueBank(Section):
    cues: tuple[Cue, ...]

    @cached_property
    def cells(self) -> dict[CueCell, list[Cue]]:
        """The cues that can be drawn in each cell of `CUE_CELLS`."""
        cues_by_item_and_score = defaultdict(list)
        for cue in self.cues:
            cues_by_item_and_score[cue.item, cue.score].append(cue)
        return {
            (item, score, direction): [
                cue
                for cue in cues_by_item_and_score[item, score]
                if direction is None or cue.direction in (None, direction)
            ]
            for item, score, direction in CUE_CELLS
        }

    def draw_cues(
        self, state: State, directions: Mapping[Item, Direction], cues_per_item: int, rng: random.Random
    ) -> list[Cue]:
        """Sample up to `cues_per_item` cues for each item with `rng`, and return them in the order of `ITEMS`.

        The cues match the item's score in `state` and, above a score of 0, its direction in `directions`.
        """
        sampled_cues = []
        for item, score in zip(ITEMS, state, strict=True):
            cell_cues = self.cells[item, score, directions.get(item) if score else None]
            sampled_cues += rng.sample(cell_cues, min(cues_per_item, len(cell_cues)))
        return sampled_cues

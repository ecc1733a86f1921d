"""The schedule of the counselor's moves in a visit. It never depends on the client's state."""

from dataclasses import dataclass
from random import Random

from longcounsel.phq8 import ITEMS, Item

AREA_COUNT = 2
RISK_PROBABILITY = 0.2
CLOSING_EXCHANGE_COUNT = 3
_AREA_ITEMS: list[Item] = [item for item in ITEMS if item != "psychomotor"]


@dataclass(frozen=True)
class ScheduledMove:
    """A counselor's move that is planned for a given exchange."""

    exchange: int
    """The first exchange at which the move is due. A client's question or unfinished sentence defers it."""
    move: str
    area: Item | None = None


@dataclass(frozen=True)
class MoveSchedule:
    """The planned moves of the counselor in one visit."""

    opening_move: str
    scheduled_moves: tuple[ScheduledMove, ...]
    """Sorted by `exchange`."""
    plan_exchange: int
    """From this exchange on, turns between scheduled moves work toward the visit's plan."""
    closing_move: str


def draw_move_schedule(visit: int, exchange_count: int, rng: Random) -> MoveSchedule:
    """Draw the schedule of `visit` (counted from 1) with `rng`, for a session of `exchange_count` exchanges."""

    def to_exchange(fraction: float) -> int:
        return max(2, round(fraction * exchange_count))

    check_in_fraction = rng.uniform(0.1, 0.35)
    scheduled_moves = [ScheduledMove(to_exchange(check_in_fraction), rng.choice(("recent", "effect")))]
    scheduled_moves += [
        ScheduledMove(to_exchange(rng.uniform(check_in_fraction, 0.7)), "area", area)
        for area in rng.sample(_AREA_ITEMS, AREA_COUNT)
    ]
    opening_move = rng.choice(("greet", "introduce", "introduce") if visit == 1 else ("greet", "follow_up", "agenda"))
    if visit == 1 and opening_move == "greet":
        scheduled_moves.insert(0, ScheduledMove(2, "confidentiality"))
    if rng.random() < RISK_PROBABILITY:
        scheduled_moves.append(ScheduledMove(to_exchange(rng.uniform(check_in_fraction + 0.1, 0.7)), "risk"))
    return MoveSchedule(
        opening_move=opening_move,
        scheduled_moves=tuple(sorted(scheduled_moves, key=lambda scheduled_move: scheduled_move.exchange)),
        plan_exchange=to_exchange(rng.uniform(0.2, 0.5)),
        closing_move=rng.choice(("task", "task", "summary", "takeaway", "time")),
    )

"""The attempts that a request gets, in a first run and after `--retry-dropped`."""

from collections.abc import Sequence
from typing import NamedTuple


class Attempt(NamedTuple):
    number: int
    """The index of the attempt over all retry rounds. It determines the request's seed and journal entry."""
    retry_count: int
    """The number of earlier attempts in this round. Only it affects the prompt, so every round starts the same way."""


Attempts = Sequence[Attempt]


def list_rounds(retry_round: int) -> range:
    """Return the rounds whose attempts a trajectory uses in `retry_round`.

    An odd round first replays the previous round from the journal, and so keeps the dialogue that is already generated.
    An even round restarts the session, in case that dialogue is what makes the request fail.
    """
    return range(retry_round - retry_round % 2, retry_round + 1)


def list_attempts(attempt_count: int, retry_round: int = 0) -> Attempts:
    """Return `attempt_count` attempts for each round that `list_rounds` returns for `retry_round`."""
    return tuple(
        Attempt(round_number * attempt_count + retry_count, retry_count)
        for round_number in list_rounds(retry_round)
        for retry_count in range(attempt_count)
    )

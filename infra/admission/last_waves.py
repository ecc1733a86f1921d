"""Decides when exceeding the cache budget ends a batch sooner.

Sessions that start together also end together, in waves. A last wave of a few sessions takes as many steps as a full
one, which can cost more than the cache misses of slightly larger waves.
"""

import math
from collections.abc import Sequence

_MAX_WAVE_COUNT = 3
"""Sessions differ in length, so later waves cannot be predicted."""
_LENGTH_SPREAD = 0.25
"""The share by which a session takes more or less time than the average."""
_MAX_EXTRA_RATIO = 0.5
_MIN_GAIN = 0.03
_MISS_SLOPE = 0.1
_MISS_CURVATURE = 2.5
"""The share of reusable tokens that miss the cache, as a polynomial in the relative excess over the budget."""


def count_extra_sessions(
    remaining_lengths: Sequence[float], queued_count: int, budget_ratio: float, reuse_value: float
) -> int:
    """Return how many of `queued_count` sessions should start although the budget is full.

    Args:
        remaining_lengths: The calls left in each running session, as a share of a whole session's.
        queued_count: The sessions that have yet to start.
        budget_ratio: The share of the budget that one session takes.
        reuse_value: The cost of a call's reusable tokens, relative to that of its share of the steps.
    """
    running_count = len(remaining_lengths)
    budget_count = max(int(1 / budget_ratio), 1)
    if not 0 < queued_count <= _MAX_WAVE_COUNT * budget_count:
        return 0
    sorted_lengths = sorted(remaining_lengths)

    def estimate_cost(slot_count: int) -> float:
        wave_index, slot_index = divmod(queued_count - 1, slot_count)
        predecessor_index = slot_index + running_count - slot_count
        start_time = wave_index + (sorted_lengths[predecessor_index] if predecessor_index >= 0 else 0)
        start_time += _LENGTH_SPREAD * math.sqrt(start_time) * ((2 * slot_index + 1) / slot_count - 1)
        excess = max(slot_count * budget_ratio - 1, 0)
        # The budget is never above the point at which a session's cache misses cost what it saves in steps.
        miss_cost = min(_MISS_SLOPE * reuse_value, 1) * excess + _MISS_CURVATURE * reuse_value * excess**2
        return (start_time + 1) * (1 + miss_cost)

    best_count = min(range(budget_count, int((1 + _MAX_EXTRA_RATIO) * budget_count) + 1), key=estimate_cost)
    has_clear_gain = estimate_cost(best_count) < (1 - _MIN_GAIN) * estimate_cost(budget_count)
    return max(best_count - running_count, 0) if has_clear_gain else 0

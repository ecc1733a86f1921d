"""Finds the cache occupancy at which a replica makes the most calls, or that it makes more without its cache."""

import math
from collections import deque

from longcounsel.llm.protocol import Usage

from ..engines.base import CacheSize
from .cache_usage import MeanFootprint
from .cost_model import CostModel

_INITIAL_BUDGET_RATIO = 0.85
"""The initial share of the reported cache size. The remainder holds ended sessions' blocks until their eviction."""
_DEFAULT_INITIAL_TOKENS = 32_768
_DEFAULT_MIN_TOKENS = 16_384
"""The initial and minimum budgets for a server that does not report its cache size."""
_SLOW_START_FACTOR = 1.5
_MISS_ELASTICITY = 5
"""Near the optimum, cache misses grow as about this power of the occupancy."""
_MAX_UNEXPLAINED_MISS_RATIO = 0.02
"""On an unknown cache, misses may not depend on the load. Tolerating more would hide that, and keep it low."""
_FEEDBACK_GAIN = 0.002
_MAX_INCREASE_RATIO = 0.02
_MIN_UTILIZATION = 0.8
"""A round that fills less of the budget is no evidence for a higher one."""
_CONFIDENCE_ROUND_COUNT = 32
"""Misses occur when sessions peak, so their absence is weak evidence until it has lasted for much of a session."""
_PEAK_ROUND_COUNT = 12
"""Misses lag behind their cause, so they are attributed to the peak occupancy of this many rounds."""
_MAX_FAILED_ROUNDS = 4
_SETTLING_ROUND_COUNT = 2
"""After a cut in concurrency, each context misses the cache once more."""
_MAX_UNCACHED_COST_RATIO = 0.8
"""Giving up the cache must promise a clear gain, since it discards every context. It lasts while it gains at all."""
_QUEUE_RATIO = 1.25
"""Without the cache, sessions for each request that fits in it, so that the server always has one waiting."""


class CacheBudget:
    """The tokens that the sessions on a replica may occupy, adjusted once a round of about one reply for each.

    More sessions share the fixed cost of each step, and miss the cache more often. Throughput peaks where the two
    effects cancel. It may be higher still with as many sessions as the server can run, and no cache hits.
    """

    def __init__(self, cache: CacheSize | None, is_hosted: bool) -> None:
        self._cache = cache
        self._initial_tokens = cache.tokens * _INITIAL_BUDGET_RATIO if cache else _DEFAULT_INITIAL_TOKENS
        self._min_tokens = cache.tokens / 4 if cache else _DEFAULT_MIN_TOKENS
        self._match_tokens = (cache.match_tokens or cache.block_tokens) if cache else 0
        self.tokens = self._initial_tokens
        self.uncached_session_count: int | None = None
        """While the cache is not worth keeping, the limit on sessions that replaces `tokens`."""
        self.reuse_value = 0.0
        """The cost of a call's reusable tokens, relative to that of its share of the steps within the budget."""
        self.cost_model = CostModel()
        self._step_cost = self.cost_model.estimate_step_cost(self.tokens)
        self._round_missed_tokens = 0
        self._round_reusable_tokens = 0
        self._round_output_tokens = 0
        self._successful_round_count = 0
        self._recent_occupancies: deque[float] = deque(maxlen=_PEAK_ROUND_COUNT)
        self._settling_round_count = 0
        self._has_cached_counts = False
        self._is_in_slow_start = cache is None
        self._failed_round_count = _MAX_FAILED_ROUNDS if is_hosted else 0
        """Rounds with misses even at the minimum budget. These have an external cause, such as a load balancer."""

    def observe_reply(self, reusable_tokens: int, usage: Usage) -> None:
        """Count the cache misses of a reply with `usage`, whose prompt had `reusable_tokens` that could be cached."""
        if usage.tokens_cached:
            self._has_cached_counts = True
            self._match_tokens = math.gcd(self._match_tokens, usage.tokens_cached)
        if reusable_tokens and self._has_cached_counts and self._failed_round_count < _MAX_FAILED_ROUNDS:
            expected_tokens = reusable_tokens - reusable_tokens % self._match_tokens
            self._round_missed_tokens += max(0, expected_tokens - usage.tokens_cached)
            self._round_reusable_tokens += reusable_tokens
            self._round_output_tokens += usage.tokens_out + 1

    def end_round(self, occupied_tokens: float, session_count: int, is_limiting: bool) -> None:
        """Adjust `tokens` by the misses of a round in which `session_count` sessions took `occupied_tokens`.

        `is_limiting` is True if the budget keeps a session waiting.
        """
        is_uncached = self.uncached_session_count is not None
        # A server that has reported no hit may not count them, but an overloaded hybrid model really has none.
        has_no_hits = is_uncached and bool(self._cache and self._cache.state_tokens)
        self.cost_model.end_round(self._has_cached_counts or has_no_hits)
        self._step_cost = self.cost_model.estimate_step_cost(self._cache.tokens if self._cache else self.tokens)
        missed_tokens = self._round_missed_tokens
        # One percent more sessions save one percent of the steps' cost, and add `_MISS_ELASTICITY` percent of misses.
        tolerated_tokens = self._step_cost * self._round_output_tokens / max(session_count, 1) / _MISS_ELASTICITY
        if self._cache is None:
            tolerated_tokens = min(tolerated_tokens, _MAX_UNEXPLAINED_MISS_RATIO * self._round_reusable_tokens)
        self._round_missed_tokens = self._round_reusable_tokens = self._round_output_tokens = 0
        if is_uncached or self._settling_round_count:
            self._settling_round_count = max(self._settling_round_count - 1, 0)
            return
        self._recent_occupancies.append(occupied_tokens)
        if missed_tokens > tolerated_tokens:
            self._lower_tokens(max(self._recent_occupancies), missed_tokens / tolerated_tokens)
        elif is_limiting and (tolerated_tokens or self._is_in_slow_start):
            self._raise_tokens(max(self._recent_occupancies), missed_tokens / max(tolerated_tokens, 1))

    def restart_measurement(self) -> None:
        """Ignore the misses of the next rounds, since sessions have been paused."""
        self._recent_occupancies.clear()
        self._settling_round_count = _SETTLING_ROUND_COUNT

    def select_mode(self, footprint: MeanFootprint, output_tokens: float, max_sessions: int) -> None:
        """Decide whether to keep the cache for at most `max_sessions` of `footprint`, with `output_tokens` a call."""
        cached_count = max(self.tokens / footprint.resident_tokens, 1)
        step_tokens = self._step_cost * output_tokens
        self.reuse_value = footprint.reusable_tokens * cached_count / step_tokens
        if self._cache is None:
            return
        running_count = max(self._cache.tokens / footprint.running_tokens, 1)
        cached_cost = step_tokens / cached_count * (1 + 1 / _MISS_ELASTICITY)
        uncached_cost = step_tokens / min(running_count, max_sessions) + footprint.reusable_tokens
        max_ratio = _MAX_UNCACHED_COST_RATIO if self.uncached_session_count is None else 1
        is_uncached = uncached_cost < max_ratio * cached_cost
        self.uncached_session_count = math.ceil(_QUEUE_RATIO * running_count) if is_uncached else None

    def _raise_tokens(self, peak_tokens: float, miss_ratio: float) -> None:
        if self._is_in_slow_start:
            self.tokens *= _SLOW_START_FACTOR
        elif peak_tokens > _MIN_UTILIZATION * self.tokens:
            self._successful_round_count += 1
            gain = _FEEDBACK_GAIN * (1 + (self._successful_round_count / _CONFIDENCE_ROUND_COUNT) ** 3)
            self.tokens *= 1 + min(gain, _MAX_INCREASE_RATIO) * (1 - miss_ratio)

    def _lower_tokens(self, peak_tokens: float, miss_ratio: float) -> None:
        self._successful_round_count = 0
        if self.tokens <= self._min_tokens:
            self._failed_round_count += 1
        elif self.tokens > 2 * self._min_tokens:
            self._failed_round_count = 0
        if self._failed_round_count == _MAX_FAILED_ROUNDS:
            self.tokens = self._initial_tokens
            self._is_in_slow_start = self._cache is None
            return
        # A budget that is far above the occupancy, as at the end of the slow start, says nothing about the optimum.
        self.tokens = min(self.tokens, peak_tokens * (1 if self._is_in_slow_start else _SLOW_START_FACTOR))
        self._is_in_slow_start = False
        # The occupancy follows only as sessions end, so the misses until then must not lower the budget without limit.
        min_tokens = min(peak_tokens / miss_ratio ** (1 / _MISS_ELASTICITY), self.tokens)
        self.tokens = max(self.tokens / (1 + _FEEDBACK_GAIN * (miss_ratio - 1)), min_tokens, self._min_tokens)

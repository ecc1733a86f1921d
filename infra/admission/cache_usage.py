"""Estimates the current and peak KV cache usage of the sessions on a replica."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from longcounsel.llm.protocol import Message, Request, Usage

from ..engines.base import CacheSize

_CHARACTERS_PER_TOKEN = 4
_MIN_CHUNK_TOKENS = 64
_RECENT_CALL_COUNT = 4
_MAX_LIVE_CONTEXTS = 2
"""Only the last two contexts among a session's recent calls count. Others, such as the writer's, are not used again."""
_GROWTH_PRIOR_WEIGHT = 16
"""The call count at which a session's measured growth has the same weight as the average of all sessions."""
_STATES_PER_SESSION = 4.5
_STATES_PER_SESSION_WITH_MATCH_UNIT = 7.5
"""A hybrid model holds a running state, a checkpoint for each context, and superseded ones until their eviction.

With a match unit, most calls leave a new checkpoint.
"""


@dataclass(slots=True)
class _ContextState:
    messages: Sequence[Message]
    usage: Usage
    chunk_hashes: list[int]
    """Hashes of the chunks of its first message, which other sessions may share."""
    is_paused: bool = False


@dataclass(slots=True, eq=False)
class SessionFootprint:
    """The attention tokens that one session has in the KV cache."""

    expected_calls: int
    calls_done: int = 0
    first_prompt_tokens: int = 0
    """The size of the first prompt, estimated from its character count."""
    size_tokens: int = 0
    growth_tokens: int = 0
    contexts: dict[str, _ContextState] = field(default_factory=dict)
    recent_contexts: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT_CALL_COUNT))
    """The context of each recent call, newest first."""
    live_contexts: frozenset[str] = frozenset()

    def record_first_request(self, request: Request) -> None:
        """Estimate `first_prompt_tokens` from `request`."""
        self.first_prompt_tokens = _count_characters(request) // _CHARACTERS_PER_TOKEN

    def count_reusable_tokens(self, request: Request) -> int:
        """Return a lower bound on the tokens that `request` shares with the previous request of its context.

        The bound is 0 unless `request` repeats all messages of that request but the last, with no pause between.
        """
        previous = self.contexts.get(request.context)
        if (
            not previous
            or previous.is_paused
            or (prefix_length := len(previous.messages) - 1) < 1
            or request.messages[:prefix_length] != previous.messages[:prefix_length]
        ):
            return 0
        return max(0, previous.usage.tokens_in - len(previous.messages[-1]["content"]) // 2 - 16)

    def record_pause(self) -> None:
        """Expect no cache hit in the next request of each context."""
        for context in self.contexts.values():
            context.is_paused = True

    def list_chunk_hashes(self) -> list[int]:
        """Return the prefix chunks of the live contexts."""
        return [chunk_hash for name in self.live_contexts for chunk_hash in self.contexts[name].chunk_hashes]


class MeanFootprint(NamedTuple):
    """The tokens of an average session halfway through its calls."""

    resident_tokens: float
    """What it takes to keep its contexts cached."""
    running_tokens: float
    """What one of its requests takes while it runs."""
    reusable_tokens: float
    """The prompt tokens that the cache can save on a call."""


@dataclass(slots=True)
class _MovingAverage:
    """An average over about `max_weight` recent values. The initial `value` counts as `weight` observations."""

    value: float
    weight: int
    max_weight: int

    def add_value(self, value: float) -> None:
        self.weight = min(self.weight + 1, self.max_weight)
        self.value += (value - self.value) / self.weight


class CacheOccupancy:
    """The sessions in one KV cache, with running estimates of their initial size and growth."""

    def __init__(self, cache: CacheSize | None) -> None:
        self.sessions: dict[SessionFootprint, None] = {}
        """An ordered set, in order of admission."""
        self._cache = cache = cache or CacheSize(0, 16)
        state_count = _STATES_PER_SESSION_WITH_MATCH_UNIT if cache.match_tokens else _STATES_PER_SESSION
        self._fixed_tokens = state_count * cache.state_tokens + cache.block_tokens / 2
        self._chunk_characters = _CHARACTERS_PER_TOKEN * max(cache.block_tokens, _MIN_CHUNK_TOKENS)
        self._chunk_reference_counts: Counter[int] = Counter()
        self._total_reference_count = 0
        self._tokens_per_character = _MovingAverage(1 / _CHARACTERS_PER_TOKEN, 0, 64)
        self._initial_overhead_tokens = _MovingAverage(1024, 0, 64)
        self._growth_per_call = _MovingAverage(80, 32, 2048)

    def add_session(self, session: SessionFootprint) -> None:
        """Count `session` as resident in the cache."""
        self.sessions[session] = None
        self._retain_chunks(session)

    def remove_session(self, session: SessionFootprint) -> None:
        """Stop counting `session` as resident."""
        del self.sessions[session]
        self._release_chunks(session)

    def record_reply(self, session: SessionFootprint, request: Request, usage: Usage) -> None:
        """Update the size of `session` and the running estimates from the `usage` of the reply to `request`."""
        session.calls_done += 1
        if previous := session.contexts.get(request.context):
            session.growth_tokens += usage.tokens_in - previous.usage.tokens_in
            self._growth_per_call.add_value(usage.tokens_in - previous.usage.tokens_in)
        else:
            self._tokens_per_character.add_value(usage.tokens_in / max(_count_characters(request), 1))
        chunk_hashes = previous.chunk_hashes if previous else self._hash_chunks(request.messages[0]["content"])
        session.contexts[request.context] = _ContextState(request.messages, usage, chunk_hashes)
        session.recent_contexts.appendleft(request.context)
        self._set_live_contexts(session, frozenset([*dict.fromkeys(session.recent_contexts)][:_MAX_LIVE_CONTEXTS]))
        # Thinking tokens are never reused, but take room from their generation until their eviction.
        usages = (session.contexts[name].usage for name in session.live_contexts)
        session.size_tokens = sum(usage.tokens_in + usage.tokens_out // 2 for usage in usages)
        if session.calls_done == min(_RECENT_CALL_COUNT, session.expected_calls):
            self._initial_overhead_tokens.add_value(
                session.size_tokens - session.growth_tokens - session.first_prompt_tokens
            )

    def estimate_current_tokens(self) -> float:
        """Return the tokens that the sessions occupy, counting shared prefixes once."""
        unshared_tokens = self._fixed_tokens - self._estimate_shared_tokens()
        return sum(map(self._estimate_size, self.sessions)) + unshared_tokens * len(self.sessions)

    def estimate_peak_tokens(self, *candidates: SessionFootprint) -> float:
        """Return the peak token count with `candidates` added, if all sessions make their calls at the same rate."""
        unshared_tokens = self._fixed_tokens - self._estimate_shared_tokens()
        projections = [
            (
                max(session.expected_calls - session.calls_done - 1, 0),
                self._estimate_size(session) + unshared_tokens,
                self._estimate_growth(session),
            )
            for session in (*self.sessions, *candidates)
        ]
        peak_tokens = 0.0
        total_size = 0.0
        total_growth = 0.0
        for calls_left, size, growth in sorted(projections, reverse=True):
            total_size += size
            total_growth += growth
            peak_tokens = max(peak_tokens, total_size + total_growth * calls_left)
        return peak_tokens

    def estimate_mean_footprint(self, sessions: Sequence[SessionFootprint]) -> MeanFootprint:
        """Return the mean footprint of `sessions`, which must not be empty."""
        size = fmean(
            self._estimate_size(session)
            + self._estimate_growth(session) * (session.expected_calls / 2 - session.calls_done)
            for session in sessions
        )
        size = max(size - self._estimate_shared_tokens(), 1)
        context_count = fmean(
            len(session.live_contexts)
            if self._has_measured_size(session)
            else min(session.expected_calls, _MAX_LIVE_CONTEXTS)
            for session in sessions
        )
        context_tokens = size / max(context_count, 1)
        cache = self._cache
        reuse_ratio = 1 - 1 / max(fmean(session.expected_calls for session in sessions), 1)
        return MeanFootprint(
            size + self._fixed_tokens,
            context_tokens + cache.state_tokens + cache.block_tokens / 2,
            reuse_ratio * max(context_tokens - (cache.match_tokens or cache.block_tokens) / 2, 0),
        )

    @staticmethod
    def _has_measured_size(session: SessionFootprint) -> bool:
        return session.calls_done >= _RECENT_CALL_COUNT

    def _estimate_size(self, session: SessionFootprint) -> float:
        if self._has_measured_size(session):
            return session.size_tokens
        return max(session.first_prompt_tokens + self._initial_overhead_tokens.value + session.growth_tokens, 1)

    def _estimate_growth(self, session: SessionFootprint) -> float:
        return max(0, session.growth_tokens + _GROWTH_PRIOR_WEIGHT * self._growth_per_call.value) / (
            session.calls_done + _GROWTH_PRIOR_WEIGHT
        )

    def _estimate_shared_tokens(self) -> float:
        """Return the mean tokens of a resident session that another one has already cached."""
        duplicate_count = self._total_reference_count - len(self._chunk_reference_counts)
        return duplicate_count * self._chunk_characters * self._tokens_per_character.value / max(len(self.sessions), 1)

    def _set_live_contexts(self, session: SessionFootprint, names: frozenset[str]) -> None:
        needs_recount = names != session.live_contexts and session in self.sessions
        if needs_recount:
            self._release_chunks(session)
        session.live_contexts = names
        if needs_recount:
            self._retain_chunks(session)

    def _retain_chunks(self, session: SessionFootprint) -> None:
        chunk_hashes = session.list_chunk_hashes()
        self._chunk_reference_counts.update(chunk_hashes)
        self._total_reference_count += len(chunk_hashes)

    def _release_chunks(self, session: SessionFootprint) -> None:
        for chunk_hash in session.list_chunk_hashes():
            self._total_reference_count -= 1
            if reference_count := self._chunk_reference_counts.pop(chunk_hash) - 1:
                self._chunk_reference_counts[chunk_hash] = reference_count

    def _hash_chunks(self, text: str) -> list[int]:
        chunk_length = self._chunk_characters
        prefix_hash = 0
        return [
            prefix_hash := hash((prefix_hash, text[end - chunk_length : end]))
            for end in range(chunk_length, len(text) + 1, chunk_length)
        ]


def _count_characters(request: Request) -> int:
    return sum(len(message["content"]) for message in request.messages)

"""Admits the number of sessions at which a replica makes the most calls.

The two speakers of a session take turns, which is the worst case for a cache that evicts what was used least recently:
with a few sessions too many, each context is evicted just before it is needed.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

from longcounsel.llm.protocol import Model, Reply, Request, Usage

from ..engines.base import CacheSize
from .cache_budget import CacheBudget
from .cache_usage import CacheOccupancy, SessionFootprint
from .last_waves import count_extra_sessions
from .queue_limit import QueueLimit
from .rate_limit import RateLimit

_MIN_REPLIES_PER_ROUND = 16
_MAX_OVERCOMMIT_RATIO = 1.4
_FOOTPRINT_SAMPLE_SIZE = 64
_INITIAL_REPLY_TOKENS = 40


@dataclass(eq=False)
class JobState:
    """The state of a job on a replica, which lasts through all its sessions."""

    calls_left: int
    last_session_sequence: int = 0
    """The position of the job's latest session among all that have ended on the replica, from 1. 0 if none has."""


@dataclass(eq=False)
class _CacheSlot:
    """A session's reservation in the cache. `admitted` is clear while the session is queued or paused."""

    job: JobState
    admitted: asyncio.Event = field(default_factory=asyncio.Event)


class _Priority(NamedTuple):
    """The sort key of a queued session, which is higher for one to admit earlier."""

    urgent_calls: int
    """The calls left in its job if that must start at once to end with the others, and otherwise 0."""
    calls_done: int
    last_session_sequence: int
    """The job whose session ended most recently still has the prefix of its next prompts cached."""


class AdmittedSession(NamedTuple):
    model: Model
    wait_for_slot: Callable[[Request], Awaitable[None]]
    """Waits as `model` does, for a request that another replica answers."""


class AdmissionController:
    """Queues, admits and pauses the sessions of one replica, within its cache budget, rate limit and queue limit."""

    def __init__(
        self,
        max_sessions: int,
        cache: CacheSize | None,
        is_hosted: bool = False,
        request_timeout: float = math.inf,
        thinking_tokens: int = 0,
    ) -> None:
        """`thinking_tokens` is assumed for a request that may think, until replies have been measured."""
        self.queue_limit = QueueLimit(max_sessions, request_timeout)
        """Every attempt at a request must pass through it."""
        self.unassigned_calls = 0
        """The replica's share of the remaining calls, less those of its jobs. Negative if it exceeds its share."""
        self._cache = cache
        self._thinking_tokens = thinking_tokens
        self._budget = CacheBudget(cache, is_hosted)
        self._rate_limit = RateLimit(max_sessions)
        self._jobs: set[JobState] = set()
        self._jobs_between_sessions: set[JobState] = set()
        self._slots: dict[SessionFootprint, _CacheSlot] = {}
        self._waiting_sessions: list[SessionFootprint] = []
        self._session_sequence = count(1)
        self._max_urgent_calls = 0
        """While pausing is free, the calls left in the most urgent queued job. Jobs with fewer yield their slots."""
        self._is_budget_limiting = False
        self._is_review_scheduled = False
        self.reset_size_estimates()

    @property
    def running_count(self) -> int:
        return len(self._occupancy.sessions)

    @property
    def _max_sessions(self) -> int:
        return min(self._rate_limit.max_sessions, self.queue_limit.max_requests)

    @property
    def calls_left(self) -> int:
        return sum(job.calls_left for job in self._jobs)

    def reset_size_estimates(self) -> None:
        """Discard the size estimates between two batches, whose jobs may be of different types."""
        self._occupancy = CacheOccupancy(self._cache)
        self._output_tokens: float | None = None
        """The mean for a call in the last round."""
        self._round_reply_count = 0
        self._round_usage = Usage()

    def record_throttle(self) -> None:
        """Record an HTTP 429 response."""
        self._rate_limit.observe_response(True, self.running_count)
        self._schedule_review()

    def should_migrate(self, job: JobState) -> bool:
        """Return True if `job` should move to another replica, and then add `job.calls_left` to `unassigned_calls`."""
        is_surplus = job.last_session_sequence > 0 and job.calls_left <= -self.unassigned_calls
        self.unassigned_calls += is_surplus * job.calls_left
        return is_surplus

    @contextlib.contextmanager
    def track_job(self, calls: int) -> Iterator[JobState]:
        """Yield the state of a new job of about `calls` requests, which counts in `calls_left` until exit."""
        job = JobState(calls)
        self._jobs.add(job)
        try:
            yield job
        finally:
            self._jobs.remove(job)
            self._jobs_between_sessions.discard(job)
            self._schedule_review()

    @contextlib.asynccontextmanager
    async def open_session(
        self, job: JobState, model: Model, calls: int, calls_after: int
    ) -> AsyncIterator[AdmittedSession]:
        """Yield `model` wrapped so that requests wait for a cache slot, which the first request reserves.

        The session makes about `calls` requests, and `job` makes about `calls_after` more in later sessions.
        """
        footprint = SessionFootprint(calls)
        slot = _CacheSlot(job)
        job.calls_left = calls + calls_after

        async def wait_for_slot(request: Request) -> None:
            if footprint not in self._slots:
                self._enqueue_session(footprint, slot, request)
            await slot.admitted.wait()

        async def call_when_admitted(request: Request) -> Reply:
            await wait_for_slot(request)
            reusable_tokens = footprint.count_reusable_tokens(request)
            reply = await self._budget.cost_model.call_model(model, request)
            job.calls_left = max(job.calls_left - 1, calls_after)
            self._occupancy.record_reply(footprint, request, reply.usage)
            self._budget.observe_reply(reusable_tokens, reply.usage)
            self._count_reply(reply.usage)
            if not slot.admitted.is_set():
                footprint.record_pause()
            elif calls_after < job.calls_left < self._max_urgent_calls - 1:
                self._pause_session(footprint)
                self._schedule_review()
            return reply

        try:
            yield AdmittedSession(call_when_admitted, wait_for_slot)
        finally:
            if slot.admitted.is_set():
                self._occupancy.remove_session(footprint)
            elif footprint in self._slots:
                self._waiting_sessions.remove(footprint)
            self._slots.pop(footprint, None)
            job.calls_left = calls_after
            job.last_session_sequence = next(self._session_sequence)
            if calls_after:
                self._jobs_between_sessions.add(job)
            self._schedule_review()

    def _enqueue_session(self, footprint: SessionFootprint, slot: _CacheSlot, request: Request) -> None:
        footprint.record_first_request(request)
        if self._output_tokens is None:
            self._output_tokens = _INITIAL_REPLY_TOKENS + request.may_think * self._thinking_tokens
        self._slots[footprint] = slot
        self._waiting_sessions.append(footprint)
        self._jobs_between_sessions.discard(slot.job)
        self._schedule_review()

    def _count_reply(self, usage: Usage) -> None:
        self._rate_limit.observe_response(False, self.running_count)
        self._round_usage.add(usage)
        self._round_reply_count += 1
        if self._round_reply_count >= max(self.running_count, _MIN_REPLIES_PER_ROUND):
            occupied_tokens = self._occupancy.estimate_current_tokens()
            self._budget.end_round(occupied_tokens, self.running_count, self._is_budget_limiting)
            self._output_tokens = self._round_usage.tokens_out / self._round_reply_count
            self._round_reply_count = 0
            self._round_usage = Usage()
        if self._round_reply_count % (2 + self.running_count // 4) == 0:
            self._schedule_review()

    def _schedule_review(self) -> None:
        """Schedule one review for all changes in this iteration of the event loop."""
        if not self._is_review_scheduled:
            self._is_review_scheduled = True
            asyncio.get_running_loop().call_soon(self._review_sessions)

    def _review_sessions(self) -> None:
        self._is_review_scheduled = False
        self._is_budget_limiting = False
        self._max_urgent_calls = 0
        if sample := [*islice(self._occupancy.sessions or self._waiting_sessions, _FOOTPRINT_SAMPLE_SIZE)]:
            footprint = self._occupancy.estimate_mean_footprint(sample)
            self._budget.select_mode(footprint, self._output_tokens or 1, self._max_sessions)
        self._pause_excess_sessions()
        if self._waiting_sessions:
            self._admit_sessions()

    def _pause_session(self, session: SessionFootprint) -> None:
        self._occupancy.remove_session(session)
        session.record_pause()
        self._slots[session].admitted.clear()
        self._waiting_sessions.insert(0, session)

    def _pause_excess_sessions(self) -> None:
        """Pause the newest sessions if the limit on sessions or the cache budget is exceeded.

        A paused session recomputes its contexts once. If it kept running, all sessions would do so on every call.
        """
        occupancy = self._occupancy
        session_count = min(self.running_count, self._max_sessions)
        budget = self._budget
        if (
            budget.uncached_session_count is None
            and self.running_count > 1
            and occupancy.estimate_current_tokens() > _MAX_OVERCOMMIT_RATIO * budget.tokens
        ):
            fitting_count = math.ceil(self.running_count * budget.tokens / occupancy.estimate_peak_tokens())
            session_count = min(session_count, fitting_count)
            budget.restart_measurement()
        while self.running_count > session_count:
            self._pause_session(next(reversed(occupancy.sessions)))

    def _admit_sessions(self) -> None:
        """Admit queued sessions in strict priority order, so that a large one cannot starve.

        A session of any size is admitted if no other is running.
        """
        occupancy = self._occupancy
        uncached_count = self._budget.uncached_session_count
        max_sessions = min(self._max_sessions, uncached_count or self._max_sessions)
        rounds_left = (self.calls_left + max(self.unassigned_calls, 0)) / (self.running_count + 1)
        priorities = {session: self._compute_priority(session, rounds_left) for session in self._waiting_sessions}
        extra_count = 0
        for session in sorted(priorities, key=priorities.__getitem__, reverse=True):
            if self.running_count >= max_sessions:
                self._max_urgent_calls = priorities[session].urgent_calls if uncached_count else 0
                return
            if self._jobs_between_sessions and not any(priorities[session]):
                return
            if self.running_count and not uncached_count and not extra_count:
                budget_ratio = occupancy.estimate_peak_tokens(session) / self._budget.tokens
                if budget_ratio > 1 and not (extra_count := self._count_extra_sessions(session, budget_ratio)):
                    self._is_budget_limiting = True
                    return
            extra_count = max(extra_count - 1, 0)
            self._waiting_sessions.remove(session)
            occupancy.add_session(session)
            self._slots[session].admitted.set()

    def _count_extra_sessions(self, candidate: SessionFootprint, budget_ratio: float) -> int:
        """Return how many sessions should start, if `candidate` brings the peak to `budget_ratio` of the budget."""
        session_calls = max(candidate.expected_calls, 1)
        lengths = [
            max(session.expected_calls - session.calls_done, 0) / session_calls for session in self._occupancy.sessions
        ]
        queued_count = round((self.calls_left + max(self.unassigned_calls, 0)) / session_calls - sum(lengths))
        return count_extra_sessions(
            lengths, queued_count, budget_ratio / (self.running_count + 1), self._budget.reuse_value
        )

    def _compute_priority(self, session: SessionFootprint, rounds_left: float) -> _Priority:
        job = self._slots[session].job
        is_urgent = job.calls_left + session.expected_calls / 2 >= rounds_left
        return _Priority(is_urgent * job.calls_left, session.calls_done, job.last_session_sequence)

"""One simulated GPU: runs the scheduler against the event loop's clock, and totals the token usage."""

import asyncio
from dataclasses import dataclass

from benchmarks.simulator.cache import count_cached_prefix_blocks, count_tokens, hash_blocks
from benchmarks.simulator.hardware import UNLIMITED_TOKENS, HardwareSettings
from benchmarks.simulator.scheduler import SimulatedRequest, SimulatedScheduler


@dataclass
class SimulatedUsageTotals:
    """The usage of all requests that were answered."""

    calls: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    infinite_cached_tokens: int = 0
    """The tokens that a cache with the same granularity, no eviction and every checkpoint would have served."""
    output_tokens: int = 0


class SimulatedReplica:
    def __init__(self, hardware: HardwareSettings) -> None:
        self.hardware = hardware
        self.scheduler = SimulatedScheduler(hardware)
        self.totals = SimulatedUsageTotals()
        self._infinite_cache: set[int] = set()
        self._finished_events: dict[SimulatedRequest, asyncio.Event] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def simulate_request(self, prompt: str, output: str) -> tuple[int, int, int]:
        """Wait for the simulated generation of `output` from `prompt`. Return prompt, cached and output tokens."""
        block_size = self.hardware.match_tokens
        blocks = hash_blocks(prompt + output, block_size)
        prompt_tokens = count_tokens(prompt)
        output_tokens = max(1, count_tokens(output))
        request = SimulatedRequest(blocks, prompt_tokens, prompt_tokens + output_tokens)
        hit_block_count = count_cached_prefix_blocks(blocks, (prompt_tokens - 1) // block_size, self._infinite_cache)
        self._infinite_cache.update(blocks[hit_block_count : prompt_tokens // block_size])
        if self.hardware.time_scale or self.hardware.state_blocks or self.hardware.cache_tokens < UNLIMITED_TOKENS:
            await self._schedule_request(request)
        else:
            request.cached_tokens = hit_block_count * block_size
        self._infinite_cache.update(blocks[prompt_tokens // block_size : (request.total_tokens - 1) // block_size])
        cached_tokens = request.cached_tokens or 0
        self.totals.calls += 1
        self.totals.prompt_tokens += prompt_tokens
        self.totals.cached_tokens += cached_tokens
        self.totals.infinite_cached_tokens += hit_block_count * block_size
        self.totals.output_tokens += output_tokens
        return prompt_tokens, cached_tokens, output_tokens

    def advance_scheduler(self) -> float:
        """Advance the scheduler to the event loop's time, and return that time. Signal each request at its finish."""
        loop = asyncio.get_running_loop()
        now = loop.time()
        for request in self.scheduler.advance_clock(now):
            finished_event = self._finished_events[request]
            if request.finished_at <= now:
                finished_event.set()
            else:
                loop.call_at(request.finished_at, finished_event.set)
        return now

    async def _schedule_request(self, request: SimulatedRequest) -> None:
        finished_event = self._finished_events[request] = asyncio.Event()
        self.scheduler.add_request(request, self.advance_scheduler())
        self._reschedule_timer()
        try:
            await finished_event.wait()
        except asyncio.CancelledError:
            # vLLM aborts a request when its client disconnects.
            self.advance_scheduler()
            self.scheduler.abort_request(request)
            self._reschedule_timer()
            raise
        finally:
            del self._finished_events[request]

    def _reschedule_timer(self) -> None:
        self.advance_scheduler()
        if self._timer:
            self._timer.cancel()
        if (event_time := self.scheduler.get_next_event_time()) is not None:
            self._timer = asyncio.get_running_loop().call_at(event_time, self._reschedule_timer)

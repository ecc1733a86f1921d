"""vLLM's scheduler on a virtual clock: first come first served, chunked prefill, and preemption by recompute."""

import heapq
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from itertools import count

from benchmarks.simulator.cache import BlockPool, count_cached_prefix_blocks
from benchmarks.simulator.checkpoints import StateCheckpoints
from benchmarks.simulator.hardware import HardwareSettings


@dataclass(slots=True, eq=False)
class SimulatedRequest:
    """The scheduler's state for one request."""

    hashes: list[int]
    """The prefix hashes of the prompt and the complete output, one for each `HardwareSettings.match_tokens`."""
    prompt_tokens: int
    total_tokens: int
    cached_tokens: int | None = None
    """The tokens served from the cache at first admission. As in vLLM, hits after a preemption do not count."""
    finished_at: float = 0.0
    blocks: list[int] = field(default_factory=list)
    """The hashes of its attention blocks, of which the first `pinned_block_count` are pinned."""
    pinned_block_count: int = 0
    state_blocks: list[int] = field(default_factory=list)
    prefill_tokens: int = 0
    """The prompt, and after a preemption also the output so far."""
    shared_tokens: int = 0
    """The tokens in full attention blocks that were cached at its admission."""
    computed_tokens: int = 0
    """While it decodes, the value as of `updated_step`."""
    updated_step: int | None = None
    """None unless it is decoding."""
    event_id: int = -1


class SimulatedScheduler:
    """Steps run only in `advance_clock`, and the outcome does not depend on how often that is called.

    A decoding request is visited only in the steps in which it needs a block or finishes.
    """

    def __init__(self, hardware: HardwareSettings) -> None:
        self.hardware = hardware
        self.pool = BlockPool(hardware.block_count)
        self.waiting: deque[SimulatedRequest] = deque()
        self.running: dict[SimulatedRequest, None] = {}
        """An ordered set, in order of admission."""
        self.clock = 0.0
        """The start time of the next step."""
        self.busy_seconds = 0.0
        self.preemption_count = 0
        self.generated_tokens = 0
        self._checkpoints = StateCheckpoints(hardware, self.pool) if hardware.state_blocks else None
        self._prefilling: list[SimulatedRequest] = []
        self._decode_events: list[tuple[int, int, SimulatedRequest]] = []
        """A heap of the step and the id of each decoding request's next event."""
        self._ids = count()
        self._step = 0
        self._context_tokens = 0
        """The computed tokens of all decoding requests."""

    @property
    def _decoding_count(self) -> int:
        return len(self.running) - len(self._prefilling)

    def add_request(self, request: SimulatedRequest, now: float) -> None:
        """Queue `request` at time `now`.

        Call `advance_clock(now)` first, so that the request cannot join a step that began before its arrival.
        """
        stride = self.hardware.block_size // self.hardware.match_tokens
        request.blocks = [*request.hashes[stride - 1 :: stride], next(self._ids)]
        request.state_blocks = [next(self._ids) for _ in range(self.hardware.state_blocks)]
        request.prefill_tokens = request.prompt_tokens
        self.clock = max(self.clock, now)
        self.waiting.append(request)

    def abort_request(self, request: SimulatedRequest) -> None:
        """Remove `request` if it is running or waiting."""
        if request in self.running:
            self._release_request(request)
        elif request in self.waiting:
            self.waiting.remove(request)

    def advance_clock(self, now: float) -> list[SimulatedRequest]:
        """Run every step that starts by `now`, and return the finished requests. `finished_at` can exceed `now`."""
        finished_requests: list[SimulatedRequest] = []
        while (self.running or self.waiting) and self.clock <= now:
            if self.waiting or self._prefilling or self._decode_events[0][0] == self._step + 1:
                finished_requests += self._run_step()
            else:
                self._run_uneventful_steps(now)
        return finished_requests

    def get_next_event_time(self) -> float | None:
        """Return a lower bound on the time at which the next request finishes, or None if the scheduler is idle."""
        if not (self.running or self.waiting):
            return None
        if self.waiting or self._prefilling:
            return self.clock
        step_seconds = self.hardware.compute_step_seconds(0, self._decoding_count, self._context_tokens)
        return self.clock + (self._decode_events[0][0] - self._step - 1) * step_seconds

    def _run_uneventful_steps(self, now: float) -> None:
        """Run the decode steps that start by `now` and precede the next event."""
        decoding_count = self._decoding_count
        first_seconds, second_seconds = (
            self.hardware.compute_step_seconds(0, decoding_count, self._context_tokens + index * decoding_count)
            for index in (1, 2)
        )

        def sum_seconds(step_count: int) -> float:
            return step_count * (first_seconds + (second_seconds - first_seconds) * (step_count - 1) / 2)

        max_step_count = self._decode_events[0][0] - self._step - 1
        step_count = bisect_right(range(max_step_count), now - self.clock, key=sum_seconds)
        self.clock += sum_seconds(step_count)
        self.busy_seconds += sum_seconds(step_count)
        self._step += step_count
        self._context_tokens += step_count * decoding_count
        self.generated_tokens += step_count * decoding_count

    def _run_step(self) -> list[SimulatedRequest]:
        """Run one step of decoding and chunked prefill, and return the requests that finish in it."""
        initial_preemption_count = self.preemption_count
        self._step += 1
        self._context_tokens += self._decoding_count
        updated_requests = self._process_decode_events()
        decoding_count = self._decoding_count
        max_prefill_tokens = token_budget = max(self.hardware.max_num_batched_tokens - decoding_count, 1)
        index = 0
        while token_budget and (
            index < len(self._prefilling)
            or (self.preemption_count == initial_preemption_count and self._admit_request(token_budget))
        ):
            token_budget -= self._prefill_chunk(self._prefilling[index], token_budget)
            index += 1
        seconds = self.hardware.compute_step_seconds(
            max_prefill_tokens - token_budget, decoding_count, self._context_tokens
        )
        self.clock += seconds
        self.busy_seconds += seconds
        for request in [request for request in self._prefilling if request.computed_tokens == request.prefill_tokens]:
            self._prefilling.remove(request)
            self._context_tokens += request.computed_tokens
            request.updated_step = self._step
            updated_requests.append(request)
        self.generated_tokens += self._decoding_count
        return [request for request in updated_requests if request in self.running and self._finish_if_done(request)]

    def _process_decode_events(self) -> list[SimulatedRequest]:
        """Return the decoding requests that have an event in this step, after allocating their blocks."""
        requests = []
        while self._decode_events and self._decode_events[0][0] <= self._step:
            _, event_id, request = heapq.heappop(self._decode_events)
            if event_id != request.event_id:
                continue
            self._update_computed_tokens(request)
            boundary = request.pinned_block_count * self.hardware.block_size
            if self._allocate_blocks(request, request.computed_tokens):
                requests.append(request)
                if self._checkpoints and request.computed_tokens > boundary:
                    self._checkpoints.save_state(request.hashes, boundary)
        return requests

    def _finish_if_done(self, request: SimulatedRequest) -> bool:
        """Release the decoding `request` and return True if its output is complete. Else schedule its next event."""
        if request.computed_tokens < request.total_tokens - 1:
            event_tokens = min(request.total_tokens - 1, request.pinned_block_count * self.hardware.block_size + 1)
            request.event_id = next(self._ids)
            event_step = self._step + event_tokens - request.computed_tokens
            heapq.heappush(self._decode_events, (event_step, request.event_id, request))
            return False
        request.finished_at = self.clock
        self._release_request(request)
        if self._checkpoints and self.hardware.sparse_checkpoints:
            prompt_position = self._checkpoints.get_prompt_position(request.prompt_tokens)
            self._checkpoints.evict_superseded_state(request.hashes, request.cached_tokens or 0, prompt_position)
        return True

    def _admit_request(self, token_budget: int) -> bool:
        if not self.waiting or len(self.running) >= self.hardware.max_num_seqs:
            return False
        request = self.waiting[0]
        block_size = self.hardware.block_size
        # The last token is always computed, since its logits produce the next token.
        max_hit_tokens = request.prefill_tokens - 1
        hit_tokens = block_size * count_cached_prefix_blocks(request.blocks, max_hit_tokens // block_size, self.pool)
        request.shared_tokens = hit_tokens
        if self._checkpoints:
            hit_tokens = self._checkpoints.find_hit(request.hashes, hit_tokens, max_hit_tokens)
        # As vLLM does by default, wait until the whole prompt fits, not just its first chunk.
        block_count = self.hardware.count_blocks(request.prefill_tokens) + self.hardware.state_blocks
        block_count -= count_cached_prefix_blocks(request.blocks, hit_tokens // block_size, self.pool.pinned)
        if block_count > self.pool.available_block_count or not self._clip_chunk(request, hit_tokens, token_budget):
            return False
        self.running[self.waiting.popleft()] = None
        self._prefilling.append(request)
        request.computed_tokens = hit_tokens
        if request.cached_tokens is None:
            request.cached_tokens = hit_tokens
        self._pin_blocks(request, hit_tokens // block_size)
        if self._checkpoints and hit_tokens:
            self._checkpoints.save_state(request.hashes, hit_tokens)
            self._touch_partial_block(request, hit_tokens)
        self.pool.pin_blocks(request.state_blocks)
        return True

    def _clip_chunk(self, request: SimulatedRequest, start: int, token_budget: int) -> int:
        """Return the tokens in the prefill chunk of `request` that begins at `start`."""
        end = min(request.prefill_tokens, start + token_budget)
        if self._checkpoints:
            end = self._checkpoints.clip_chunk(start, end, request.prefill_tokens, request.shared_tokens)
        return end - start

    def _prefill_chunk(self, request: SimulatedRequest, token_budget: int) -> int:
        """Compute the next chunk of `request`, and return its token count."""
        token_count = self._clip_chunk(request, request.computed_tokens, token_budget)
        end = request.computed_tokens + token_count
        if not token_count or not self._allocate_blocks(request, end):
            return 0
        request.computed_tokens = end
        if self._checkpoints and (
            end in (self._checkpoints.get_prompt_position(request.prompt_tokens), request.shared_tokens)
            or (end % self.hardware.block_size == 0 and not self.hardware.sparse_checkpoints)
        ):
            self._checkpoints.save_state(request.hashes, end)
        return token_count

    def _allocate_blocks(self, request: SimulatedRequest, token_count: int) -> bool:
        """Pin blocks for `token_count` tokens, preempting the newest requests. Return False if `request` is one."""
        block_count = self.hardware.count_blocks(token_count)
        while block_count - request.pinned_block_count > self.pool.available_block_count:
            newest_request = next(reversed(self.running))
            if newest_request.updated_step is not None:
                self._update_computed_tokens(newest_request)
                newest_request.prefill_tokens = max(newest_request.computed_tokens, newest_request.prefill_tokens)
            self._release_request(newest_request)
            self.waiting.appendleft(newest_request)
            self.preemption_count += 1
            if newest_request is request:
                return False
        self._pin_blocks(request, block_count)
        return True

    def _pin_blocks(self, request: SimulatedRequest, block_count: int) -> None:
        if block_count > request.pinned_block_count:
            self.pool.pin_blocks(request.blocks[request.pinned_block_count : block_count])
            request.pinned_block_count = block_count

    def _update_computed_tokens(self, request: SimulatedRequest) -> None:
        assert request.updated_step is not None
        request.computed_tokens += self._step - request.updated_step
        request.updated_step = self._step

    def _touch_partial_block(self, request: SimulatedRequest, position: int) -> None:
        if position % self.hardware.block_size:
            self.pool.touch_blocks([request.hashes[position // self.hardware.match_tokens - 1]])

    def _release_request(self, request: SimulatedRequest) -> None:
        del self.running[request]
        if request.updated_step is None:
            self._prefilling.remove(request)
        else:
            self._update_computed_tokens(request)
            self._context_tokens -= request.computed_tokens
        block_size = self.hardware.block_size
        full_block_count = request.computed_tokens // block_size
        self.pool.release_blocks(request.state_blocks, 0)
        self.pool.release_blocks(request.blocks[: request.pinned_block_count], full_block_count)
        if self._checkpoints:
            # The block with the prompt's last checkpoint is cached under that position, unless it has filled since.
            position = self._checkpoints.get_prompt_position(request.prompt_tokens)
            if full_block_count * block_size < position <= request.computed_tokens:
                self._touch_partial_block(request, position)
        request.pinned_block_count = request.computed_tokens = 0
        request.updated_step = None
        request.event_id = -1

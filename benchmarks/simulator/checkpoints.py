"""vLLM's prefix cache for a hybrid model, whose recurrent layers can resume only from a checkpoint of their state."""

from benchmarks.simulator.cache import BlockPool
from benchmarks.simulator.hardware import HardwareSettings


class StateCheckpoints:
    """The checkpoints in `pool`. Each takes `hardware.state_blocks` blocks, and is idle from its creation.

    `hashes` is always a request's prefix hashes, one for each `hardware.match_tokens` tokens.
    """

    def __init__(self, hardware: HardwareSettings, pool: BlockPool) -> None:
        self._hardware = hardware
        self._pool = pool
        self._predecessors: dict[int, int] = {}

    def find_hit(self, hashes: list[int], full_block_tokens: int, max_tokens: int) -> int:
        """Return the position of the last usable checkpoint within `max_tokens`, or 0.

        The attention blocks must be cached up to it: `full_block_tokens` in full blocks, and then a partial block.
        """
        unit = self._hardware.match_tokens
        last_index = min(full_block_tokens + self._hardware.block_size - 1, max_tokens) // unit
        partial_indices = range(last_index, full_block_tokens // unit, -1)
        end_index = next(
            (index for index in partial_indices if hashes[index - 1] in self._pool), full_block_tokens // unit
        )
        for index in range(end_index, 0, -1):
            if all(block in self._pool for block in self._list_blocks(hashes[index - 1])):
                return index * unit
        return 0

    def clip_chunk(self, start: int, end: int, prompt_tokens: int, shared_tokens: int) -> int:
        """Return where a prefill chunk from `start` to `end` must stop, since a state is saved only at a chunk's end.

        `shared_tokens` is the prefix whose attention blocks were cached without a checkpoint.
        """
        block_size = self._hardware.block_size
        last_boundary = prompt_tokens // block_size * block_size
        if end < last_boundary and block_size <= self._hardware.max_num_batched_tokens:
            end = max(start, end // block_size * block_size)
        next_boundary = start + -start % block_size
        stops = (next_boundary, last_boundary, self.get_prompt_position(prompt_tokens), shared_tokens)
        return min((stop for stop in stops if start < stop < end), default=end)

    def get_prompt_position(self, prompt_tokens: int) -> int:
        """Return the position of the last checkpoint in a prompt of `prompt_tokens`."""
        return prompt_tokens - prompt_tokens % self._hardware.match_tokens

    def save_state(self, hashes: list[int], position: int) -> None:
        """Cache the state at `position`, or mark it as recently used."""
        self._pool.touch_blocks(self._list_blocks(self._get_hash(hashes, position)))

    def evict_superseded_state(self, hashes: list[int], hit_position: int, prompt_position: int) -> None:
        """Record that the checkpoint at `prompt_position` follows that at `hit_position`, and evict the one before."""
        if 0 < hit_position < prompt_position:
            hit_hash = self._get_hash(hashes, hit_position)
            self._predecessors[self._get_hash(hashes, prompt_position)] = hit_hash
            if (superseded_hash := self._predecessors.pop(hit_hash, None)) is not None:
                self._pool.discard_blocks(self._list_blocks(superseded_hash))

    def _get_hash(self, hashes: list[int], position: int) -> int:
        return hashes[position // self._hardware.match_tokens - 1]

    def _list_blocks(self, prefix_hash: int) -> range:
        return range(prefix_hash + 1, prefix_hash + 1 + self._hardware.state_blocks)

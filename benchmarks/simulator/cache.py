"""The simulated server's prefix cache: blocks of tokens, each identified by a hash of all the text up to its end."""

from bisect import bisect_left
from collections import Counter, OrderedDict
from collections.abc import Container, Iterable

CHARACTERS_PER_TOKEN = 4


def count_tokens(text: str) -> int:
    """Return the simulated token count of `text`, rounded up."""
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def hash_blocks(text: str, block_size: int) -> list[int]:
    """Return a prefix hash for each block of `block_size` tokens in `text`, including a partial last block."""
    block_length = block_size * CHARACTERS_PER_TOKEN
    prefix_hash = 0
    return [
        prefix_hash := hash((prefix_hash, text[start : start + block_length]))
        for start in range(0, len(text), block_length)
    ]


def count_cached_prefix_blocks(blocks: list[int], limit: int, cached_blocks: Container[int]) -> int:
    """Return how many of the first `limit` of `blocks` are in `cached_blocks`.

    A block is always evicted before its predecessor, so a binary search is sufficient.
    """
    return bisect_left(blocks, True, hi=limit, key=lambda block: block not in cached_blocks)


class BlockPool:
    """A cache of `capacity` blocks. Running requests pin their blocks, and idle blocks are evicted in LRU order."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.pinned: Counter[int] = Counter()
        self.idle: OrderedDict[int, None] = OrderedDict()

    def __contains__(self, block: object) -> bool:
        return block in self.pinned or block in self.idle

    @property
    def available_block_count(self) -> int:
        return self.capacity - len(self.pinned)

    def pin_blocks(self, blocks: list[int]) -> None:
        """Increment the pin count of each of `blocks`, and evict the idle blocks that exceed the capacity."""
        self.pinned.update(blocks)
        for block in filter(self.idle.__contains__, blocks):
            del self.idle[block]
        self._evict_excess_blocks()

    def touch_blocks(self, blocks: Iterable[int]) -> None:
        """Cache `blocks` as the most recently used idle blocks."""
        for block in blocks:
            self.idle[block] = None
            self.idle.move_to_end(block)
        self._evict_excess_blocks()

    def discard_blocks(self, blocks: Iterable[int]) -> None:
        """Evict those of `blocks` that are idle."""
        for block in blocks:
            self.idle.pop(block, None)

    def release_blocks(self, blocks: list[int], full_block_count: int) -> None:
        """Decrement the pin count of each of `blocks`. Only the first `full_block_count` remain cached.

        Blocks are released in reverse order, so that the last is evicted first.
        """
        pinned = self.pinned
        idle = self.idle
        for block in reversed(blocks):
            if pin_count := pinned.pop(block) - 1:
                pinned[block] = pin_count
            else:
                idle[block] = None
        self.discard_blocks(blocks[full_block_count:])

    def _evict_excess_blocks(self) -> None:
        for _ in range(len(self.idle) - self.available_block_count):
            self.idle.popitem(last=False)

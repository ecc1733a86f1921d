"""A prompt cache that is keyed on prefixes of content blocks. Entries never expire."""

import hashlib
from dataclasses import dataclass, field
from itertools import accumulate

from benchmarks.simulator.cache import CHARACTERS_PER_TOKEN, count_tokens


@dataclass
class Block:
    scope: str
    """What must match besides `text`: the role, and the request settings that invalidate the cache."""
    text: str
    is_breakpoint: bool


def list_text_parts(content: str | list[dict]) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


@dataclass
class PromptCache:
    prefix_hashes: set[bytes] = field(default_factory=set)

    def read_and_write(
        self, blocks: list[Block], min_tokens: int, lookback_blocks: int = 1, max_writes: int | None = None
    ) -> tuple[int, int]:
        """Return the numbers of tokens that a request with `blocks` reads from the cache and writes to it.

        Args:
            min_tokens: The length of the shortest prefix that is cached.
            lookback_blocks: The number of block boundaries checked for each breakpoint, including its own.
            max_writes: The number of final breakpoints that create an entry, or None for all.
        """
        digest, hashes = hashlib.sha256(), []
        for block in blocks:
            digest.update(repr((block.scope, block.text)).encode())
            hashes.append(digest.digest())
        lengths = list(accumulate(count_tokens(block.text) for block in blocks))
        breakpoints = [
            index for index, block in enumerate(blocks) if block.is_breakpoint and lengths[index] >= min_tokens
        ]
        if not breakpoints:
            return 0, 0
        checked_indexes = {index for end in breakpoints for index in range(max(0, end - lookback_blocks + 1), end + 1)}
        read_tokens = max((lengths[i] for i in checked_indexes if hashes[i] in self.prefix_hashes), default=0)
        written_indexes = breakpoints[-max_writes:] if max_writes else breakpoints
        self.prefix_hashes.update(hashes[index] for index in written_indexes)
        return read_tokens, lengths[breakpoints[-1]] - read_tokens

    def match_prefix(self, prompt: str, unit_tokens: int, min_tokens: int = 0) -> int:
        """Cache `prompt` automatically in units of `unit_tokens`, and return the number of tokens already cached."""
        size = unit_tokens * CHARACTERS_PER_TOKEN
        blocks = [Block("", prompt[end - size : end], True) for end in range(size, len(prompt) + 1, size)]
        return self.read_and_write(blocks, min_tokens)[0]

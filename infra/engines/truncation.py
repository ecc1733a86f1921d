"""Detects a server that silently truncates prompts, from the token counts in its replies."""

import re
from collections import defaultdict

from longcounsel.llm.protocol import Model, Reply, Request
from longcounsel.wording import CJK_CHARACTERS, SOUTHEAST_ASIAN_CHARACTERS

from .failures import build_short_context_error

_MIN_TOKENS = 256
"""No context is shorter, so a lower count is a placeholder."""
_MIN_TOKENS_PER_WORD = 0.8
"""English has about 1.3 tokens per word, and other languages have more."""
_UNSPACED_WORD = re.compile(f"[{CJK_CHARACTERS}]{{3}}|[{SOUTHEAST_ASIAN_CHARACTERS}]{{6}}")
"""A run of characters that counts as one word in a script without spaces. It is long enough to take a whole token."""
_MIN_GROWTH_PER_WORD = 0.6
_TOLERANCE_WORDS = 100
"""Growth that need not appear in the token count, since the suffixes of two requests differ too."""
_MIN_RATIO_TO_PEAK = 0.4
"""A truncating server keeps at least half of its context, so a lower count means that it omits cached tokens."""


class TruncationDetector:
    """Wraps the model of one job, in which each context only grows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._sizes_by_context: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        """The word and token counts of requests without a form, keyed by context and first message."""

    async def __call__(self, request: Request, /) -> Reply:
        reply = await self._model(request)
        token_count = reply.usage.tokens_in
        word_count, sizes = self.record_size(request, reply)
        is_full_count = token_count >= _MIN_TOKENS and all(
            token_count >= _MIN_RATIO_TO_PEAK * previous_token_count for _, previous_token_count in sizes
        )
        if is_full_count and (
            _has_stopped_growing(sizes, word_count, token_count) or _is_too_small(request, word_count, token_count)
        ):
            raise build_short_context_error(
                f"it truncates prompts: it counted {token_count:,} tokens in a {request.context} prompt of about "
                f"{word_count:,} words. "
                "If it only miscounts, set run.detect_truncation=false"
            )
        return reply

    def record_size(self, request: Request, reply: Reply) -> tuple[int, list[tuple[int, int]]]:
        """Record the size of `request` from `reply`, and return its word count and all sizes of its context.

        Replies that are replayed from a journal must be recorded too.
        """
        # Counting spaces is much faster than splitting, but counts indentation too.
        word_count = sum(message["content"].count(" ") for message in request.messages)
        word_count += _count_unspaced_words(request)
        sizes = self._sizes_by_context[request.context, request.messages[0]["content"]]
        if request.form is None and reply.usage.tokens_in >= _MIN_TOKENS:
            sizes.append((word_count, reply.usage.tokens_in))
        return word_count, sizes


def _has_stopped_growing(sizes: list[tuple[int, int]], word_count: int, token_count: int) -> bool:
    return any(
        token_count - previous_token_count
        < _MIN_GROWTH_PER_WORD * (word_count - previous_word_count - _TOLERANCE_WORDS)
        for previous_word_count, previous_token_count in sizes
        if word_count - previous_word_count > _TOLERANCE_WORDS
    )


def _is_too_small(request: Request, max_word_count: int, token_count: int) -> bool:
    return token_count < _MIN_TOKENS_PER_WORD * max_word_count and token_count < _MIN_TOKENS_PER_WORD * (
        sum(len(message["content"].split()) for message in request.messages) + _count_unspaced_words(request)
    )


def _count_unspaced_words(request: Request) -> int:
    texts = (message["content"] for message in request.messages)
    return sum(len(_UNSPACED_WORD.findall(text)) for text in texts if not text.isascii())

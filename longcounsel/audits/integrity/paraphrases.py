"""Finds close paraphrases by their content words, in any order. The guards match only exact word sequences."""

import math
import re
from functools import lru_cache

from longcounsel.wording import normalize_text

MIN_STEM_SHARE = 0.75
MIN_STEM_COUNT = 4
STEM_LENGTH = 5
_STEM_PATTERN = re.compile(rf"\b([a-z]{{4,{STEM_LENGTH}}})[a-z]*")
_FUNCTION_WORDS = (
    "about after again also although been before being could does doing down each even every from have having here "
    "into just like more most much only other over same since some still such than that their them then there these "
    "they things this those though through very were what when where which while with without would your yourself "
    "myself"
)
_FUNCTION_STEMS = frozenset(_STEM_PATTERN.findall(_FUNCTION_WORDS))


def extract_stems(text: str) -> frozenset[str]:
    """Return the first `STEM_LENGTH` letters of each content word of `text`."""
    return frozenset(_STEM_PATTERN.findall(normalize_text(text))) - _FUNCTION_STEMS


@lru_cache(maxsize=4096)
def compute_stem_signature(original: str) -> tuple[frozenset[str], int]:
    """Return the stems of `original`, and how many of them a text must contain to count as its paraphrase."""
    stems = extract_stems(original)
    return stems, max(MIN_STEM_COUNT, math.ceil(MIN_STEM_SHARE * len(stems)))


def has_paraphrase(texts: list[str], originals: list[str]) -> bool:
    """Return True if one of `texts` is a close paraphrase of one of `originals`."""
    all_stems = extract_stems(" ".join(texts))
    candidates = [
        (stems, min_match_count)
        for stems, min_match_count in map(compute_stem_signature, originals)
        if len(stems & all_stems) >= min_match_count
    ]
    return any(
        len(stems & extract_stems(text)) >= min_match_count for stems, min_match_count in candidates for text in texts
    )

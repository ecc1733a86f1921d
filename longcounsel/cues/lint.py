"""Checks a cue's text for questionnaire wording, counts that reveal the score, and duplicates."""

import re
from collections import defaultdict
from collections.abc import Iterable

from longcounsel.cues.result import CueEvidence
from longcounsel.phq8 import OPTIONS, WORDING
from longcounsel.sources.cue_bank import Cue
from longcounsel.wording import QUESTIONNAIRE_PATTERN, extract_words, normalize_text

MAX_CUE_JACCARD_SIMILARITY = 0.8
"""Two cues of one cell are duplicates if the Jaccard similarity of their word sets exceeds this."""

_FREQUENCY_COUNT = (
    r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen) "
    r"(?:days|nights|mornings|evenings|times|out of)"
)
_ITEM_CLAUSES = [clause for text in WORDING.values() for clause in text.split(", ") if len(clause.split()) >= 4]
# Stricter than for a transcript, where a client may say "several days".
_SCORE_LEAK_PATTERN = re.compile(
    rf"{QUESTIONNAIRE_PATTERN}|\b(?:{_FREQUENCY_COUNT}|{normalize_text('|'.join([*OPTIONS, *_ITEM_CLAUSES]))})\b"
)


def lint_cues(cues: Iterable[Cue]) -> list[CueEvidence]:
    """Return an entry for each of `cues`, with the verdict `unjudged` if its text passes.

    Of two duplicates, the first passes.
    """
    entries = []
    accepted_by_words: dict[tuple[str, ...], list[Cue]] = defaultdict(list)
    accepted_by_cell: dict[tuple[object, ...], list[tuple[Cue, set[str]]]] = defaultdict(list)
    for cue in cues:
        words = tuple(extract_words(cue.text))
        cell_cues = accepted_by_cell[cue.item, cue.score, cue.direction]
        vocabulary = set(words)
        # The same text is allowed in both directions of a score, since no client sees both.
        duplicates = [other for other in accepted_by_words[words] if not _is_opposite_direction_pair(cue, other)]
        duplicates += [
            other
            for other, other_vocabulary in cell_cues
            if len(other_vocabulary & vocabulary) > MAX_CUE_JACCARD_SIMILARITY * len(other_vocabulary | vocabulary)
        ]
        if match := _SCORE_LEAK_PATTERN.search(normalize_text(cue.text)):
            entries.append(CueEvidence(cue=cue, verdict="wording", reason=f'says "{match[0]}"'))
        elif duplicates:
            entries.append(CueEvidence(cue=cue, verdict="duplicate", reason=f"repeats {duplicates[0].id}"))
        else:
            entries.append(CueEvidence(cue=cue))
            accepted_by_words[words].append(cue)
            cell_cues.append((cue, vocabulary))
    return entries


def _is_opposite_direction_pair(cue: Cue, other: Cue) -> bool:
    return cue.id == other.id and {cue.direction, other.direction} == {"too_little", "too_much"}

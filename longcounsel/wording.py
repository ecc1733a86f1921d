"""Wording that must not appear in a transcript. Patterns apply to normalized text, in both Python and polars."""

import re

QUESTIONNAIRE_PATTERN = r"\b(?:{})\b".format(
    "|".join(
        (
            r"phq\w*|gad-?7|bdi|ham-?d|madrs|scl-?90|beck depression",
            r"(?:depression|symptom|severity) (?:scores?|scale|inventory|screen\w*|rating|test|band)",
            r"(?:depression|symptom|mood|patient health|screening) questionnaires?",
            r"(?:my|your) (?:total|overall) score|(?:my|your) score (?:is|was) (?:1[1-9]|2[0-7])",
            r"scored (?:\w+ ){1,2}out of (?:24|27|twenty-four|twenty-seven)",
            r"more than half the days|little interest or pleasure|down,? depressed,? or hopeless",
            r"trouble falling or staying asleep|poor appetite or overeating|tired or having little energy",
            r"how often have you been bothered|let (?:your|my)self or (?:your|my) family down",
            r"moderately severe|(?:minimal|mild|moderate|severe) (?:depression|depressive|range)",
        )
    )
)

CJK_CHARACTERS = r"\u3040-\u30ff\u3400-\u9fff"
SOUTHEAST_ASIAN_CHARACTERS = r"\u0e00-\u109f\u1780-\u17ff"
"""With `CJK_CHARACTERS`, the ranges of the scripts that have no spaces between words, for a character class."""

PHRASE_WORD_COUNT = 7
"""A text recites another if they share this many consecutive words, ignoring grammatical person."""

_FIRST_PERSON_FORMS = {
    "you": "i",
    "me": "i",
    "your": "my",
    "yours": "mine",
    "yourself": "myself",
    "are": "am",
    "were": "was",
}
_FIRST_PERSON_FORMS |= {"you're": "i'm", "you've": "i've", "you'd": "i'd", "you'll": "i'll"}
_WORD_PATTERN = re.compile(r"\w+(?:'\w+)?")
_ACKNOWLEDGEMENT_PATTERN = re.compile(r"[mh]+|u[hm]|huh|[ao]h|yeah|y[eu]p|yes|ok|okay|all|right|alright|sure|wow|i|see")

Phrase = tuple[str, ...]


def normalize_text(text: str) -> str:
    """Return `text` in lower case, with ASCII apostrophes."""
    return text.lower().replace("’", "'")


def extract_words(text: str) -> list[str]:
    """Return the normalized words of `text` in the first person: a client who recites a cue turns "you" into "I"."""
    words: list[str] = _WORD_PATTERN.findall(normalize_text(text))
    return [_FIRST_PERSON_FORMS.get(word, word) for word in words]


def is_acknowledgement(text: str) -> bool:
    """Return True if `text` is only a few listening sounds or words of assent, such as "Mm-hmm." or "Yeah, okay"."""
    words = _WORD_PATTERN.findall(normalize_text(text))
    return 0 < len(words) <= 4 and all(map(_ACKNOWLEDGEMENT_PATTERN.fullmatch, words))


def build_phrases(words: list[str]) -> set[Phrase]:
    """Return every sequence of `PHRASE_WORD_COUNT` consecutive words in `words`."""
    return set(zip(*(words[start:] for start in range(PHRASE_WORD_COUNT)), strict=False))

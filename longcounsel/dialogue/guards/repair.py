"""Removes text that is certainly not speech from a reply, and rejects the reply in ambiguous cases."""

import re

from longcounsel.dialogue.language import ENGLISH, DialogueLanguage
from longcounsel.llm.protocol import Reply
from longcounsel.sources.types import Speaker


class RejectedReplyError(Exception):
    """A reply that cannot be saved. The argument is the reason."""


_REASONING_TAGS = r"(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_REASONING_BLOCK = re.compile(rf"^.*</{_REASONING_TAGS}>", re.DOTALL | re.IGNORECASE)
_REASONING_START_TAG = re.compile(rf"<{_REASONING_TAGS}>", re.IGNORECASE)
_END_TOKEN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end)\|>.*", re.DOTALL)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_JOINERS = "\u200c\u200d"
"""Control characters that are part of the spelling in Persian and in Indic scripts."""
_BRACKETED_LINE = re.compile(r'^\[[^\[\]"“”\n]*\]$', re.MULTILINE)
"""Matches a whole line in square brackets that contains no quoted speech."""
_COPIED_TURN_CARD = re.compile(r"\[(?:As the (?:client|counselor),|[A-Z][^\[\]\n;]*; about \d)[^\[\]\n]*(?:\]|$)")
"""Matches a card of the built-in `turn.j2`, or of a copy that an earlier edition stores."""

# A name before a colon is a label only at the start of a line or sentence, and not in "I told my doctor: no".
_SPEAKER_LABEL = re.compile(
    r"(?:^|(?<=[.?!\"”)…]))[ *_#>\[-]{0,6}(?P<name>(?:Dr\.? )?[^\W\d_][\w'-]{0,30}(?: [A-Z][\w'-]{0,30})?)"
    r"(?: \d)? ?(?:\([^()]{0,40}\))?[*_\]]{0,3} ?[:：][*_]{0,3}",
    re.MULTILINE,
)
_SPEAKER_BY_LABEL: dict[str, Speaker] = {
    "counselor": "Counselor",
    "counsellor": "Counselor",
    "therapist": "Counselor",
    "psychologist": "Counselor",
    "client": "Client",
    "patient": "Client",
    "user": "Client",
}
_QUOTES = ('"', "“")
_OPENING_QUOTE = re.compile(rf"\s*[{''.join(_QUOTES)}]")

_MANNER_ADVERB = r"(?:softly|quietly|gently|slowly|deeply|heavily|nervously|warmly|slightly|a little)"
_STAGE_ACTION = (
    r"(?:sigh|nod|laugh|chuckle|smile|shrug|sniff|exhale)s?|sighing|nodding|laughing|laughter|chuckling|smiling|"
    r"pauses?|silence|look(?:s|ing) (?:away|down|up)|lean(?:s|ing) (?:forward|back|in)|clears throat|"
    rf"takes a (?:deep )?breath|{_MANNER_ADVERB}"
)
_STAGE_DIRECTION = rf"(?:a )?(?:long |short |brief )?(?:{_STAGE_ACTION})(?: {_MANNER_ADVERB})?\.?"
_BRACKETED_STAGE_DIRECTION = re.compile(rf"\[{_STAGE_DIRECTION}\]", re.IGNORECASE)
# Asterisks and parentheses also mark spoken words ("He just *laughs* at me"), so this matches only between sentences.
_DETACHED_STAGE_DIRECTION = re.compile(
    rf"(?:^|(?<=[.?!…] ))(?i:\*{_STAGE_DIRECTION}\*|\({_STAGE_DIRECTION}\))(?= ?$| [^a-z])", re.MULTILINE
)
_AMBIGUOUS_STAGE_DIRECTION = re.compile(
    rf"(?i:\*{_STAGE_DIRECTION}\*|\({_STAGE_DIRECTION}\))"
    r"|(?:^|(?<=[.?!…] ))[*(](?:[Ss]he |[Hh]e )?[A-Za-z][a-z]{2,20}(?:s|ing|ly)\b[^*()\n]{0,200}[*)](?= ?$| [^a-z])",
    re.MULTILINE,
)
_EMPHASIS = re.compile(r"\*{1,3}([^*\n]{1,500})\*{1,3}")
_SENTENCE_END = re.compile(r"(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\s\d)[.?!…][\"”’')]{0,3}(?=\s|$)")

# These patterns apply to languages other than English, and use no vocabulary.
_STRONG_EMPHASIS = re.compile(r"\*{2,3}([^*\n]{1,500})\*{2,3}")
_POSSIBLE_STAGE_DIRECTION = re.compile(r"\*[^*\n]{1,500}\*|^[(（【]")
_QUOTED_REPLY = re.compile(r"[„«»「]([^„“”«»「」]*)[“”«»」]")
_ANY_SENTENCE_END = re.compile(r"(?:(?<!\d)[.?!…](?=[\s\"”’»]|$)|[。？！؟۔।॥።။។།։])[\"”’»」』]?")
_UNPUNCTUATED_SENTENCE_END = re.compile(r"[\u0e00-\u0eff](?= )")
"""Thai and Lao end a sentence with a space."""


def repair_reply(reply: Reply, speaker: Speaker, intake: str, language: DialogueLanguage = ENGLISH) -> str:
    """Return the words that `speaker` says in `reply`, or raise `RejectedReplyError`.

    `intake` begins with the client's name, by which a speaker label is recognized. It may be empty. Stage
    directions are removed only if `language` is English, and are otherwise rejected.
    """
    kept_characters = "" if language.is_english else _JOINERS
    text = _CONTROL_CHARACTER.sub(lambda match: match[0] if match[0] in kept_characters else "", reply.text)
    if "<" in text:
        text = _END_TOKEN.sub("", _REASONING_BLOCK.sub("", text))
        if _REASONING_START_TAG.search(text):
            raise RejectedReplyError("reasoning")
    text = _normalize_spaces(_COPIED_TURN_CARD.sub(" ", text))
    if "[" in text:
        text = _normalize_spaces(_BRACKETED_LINE.sub("", text))
    if ":" in text or "：" in text:
        text = _remove_labels(text, speaker, intake)
    if not language.is_english:
        text = _remove_formatting(text)
    elif "[" in text or "*" in text or "(" in text:
        text = _remove_stage_directions(text)
    if text.startswith(_QUOTES) and not re.search(r'["“”]', text[1:-1]):
        text = text.strip('"“”').strip()
    if not any(map(str.isalpha, text)):
        raise RejectedReplyError("empty")
    return _truncate_to_complete_sentences(text, language) if reply.cut_off else text


def _normalize_spaces(text: str) -> str:
    """Return `text` with single spaces and no empty lines, which also keeps the patterns' time linear."""
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def _remove_labels(text: str, speaker: Speaker, intake: str) -> str:
    """Remove a leading label of `speaker`, and a last line that is unambiguously the other speaker's turn."""
    start_index = 0
    for label in _SPEAKER_LABEL.finditer(text):
        name = label["name"]
        # A slice of all the remaining text for each label would take quadratic time.
        is_quoted = _OPENING_QUOTE.match(text, label.end()) is not None
        label_speaker = speaker if name.lower() == "assistant" else _SPEAKER_BY_LABEL.get(name.lower())
        if label_speaker is None and name.startswith(("Dr.", "Dr ", "Doctor")) and not is_quoted:
            label_speaker = "Counselor"
        elif label_speaker is None and name[0].isupper() and re.match(rf"\W*{re.escape(name)}\b", intake):
            label_speaker = "Client"
        if label_speaker is None:
            continue
        if label.start() == 0 and label_speaker == speaker:
            start_index = label.end()
            continue
        remainder = text[label.end() :].lstrip()
        is_last_line = text[label.start() - 1 : label.start()] == "\n" and "\n" not in remainder
        if label_speaker == speaker or not is_last_line or is_quoted:
            raise RejectedReplyError("other_speaker")
        return text[start_index : label.start()].strip()
    return text[start_index:].strip()


def _remove_stage_directions(text: str) -> str:
    text = _normalize_spaces(
        _DETACHED_STAGE_DIRECTION.sub("", _normalize_spaces(_BRACKETED_STAGE_DIRECTION.sub(" ", text)))
    )
    if _AMBIGUOUS_STAGE_DIRECTION.search(text):
        raise RejectedReplyError("narration")
    return _EMPHASIS.sub(r"\1", text)


def _remove_formatting(text: str) -> str:
    """Remove bold markers and enclosing quotes from non-English `text`, and reject a possible stage direction."""
    text = _STRONG_EMPHASIS.sub(r"\1", text)
    if _POSSIBLE_STAGE_DIRECTION.search(text):
        raise RejectedReplyError("narration")
    return match[1].strip() if (match := _QUOTED_REPLY.fullmatch(text)) else text


def _truncate_to_complete_sentences(text: str, language: DialogueLanguage) -> str:
    """Remove the incomplete last sentence from `text`, a reply that was cut off by the token limit."""
    patterns = (_SENTENCE_END,) if language.is_english else (_ANY_SENTENCE_END, _UNPUNCTUATED_SENTENCE_END)
    end_indices = [match.end() for pattern in patterns for match in pattern.finditer(text)]
    if not end_indices:
        raise RejectedReplyError("cut_off")
    return text[: max(end_indices)]

"""Validates replies, and gives the reason for each rejection."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from longcounsel.dialogue.guards.forbidden import find_forbidden_content, find_model_artifact
from longcounsel.dialogue.guards.repair import RejectedReplyError, repair_reply
from longcounsel.dialogue.language import ENGLISH, DialogueLanguage
from longcounsel.llm.protocol import Reply
from longcounsel.sources.types import Speaker
from longcounsel.wording import PHRASE_WORD_COUNT, Phrase, build_phrases, extract_words

_MARKUP = re.compile(r"</?[a-zA-Z|][^<>]*>|[\[\]{}]|```")
_GARBLED = re.compile(r"[\ufffd▁Ċ]|\wĠ|â€")
"""Matches replacement characters, byte-pair and SentencePiece markers, and UTF-8 decoded as Windows-1252."""
_GARBLED_IN_ANY_LANGUAGE = re.compile(r"[\ufffd▁]|â€")
"""Omits the byte-pair markers, which are letters in Maltese."""
_LIST_MARKER = re.compile(r"^[^\S\n]*(?:[-*•]|#+|\d+[.)])[^\S\n]+", re.MULTILINE)
_QUOTED_TEXT = re.compile(r'["“][^"“”]*["”]')
_REPORTING_VERB = re.compile(
    r"\b(?:said|says?|saying|tell|tells|telling|told|goes|going|went|like|thought|think|asks?|asked)\b"
)
_NARRATED_SPEECH = re.compile(r'\. ["“]')
_INLINE_LABEL = re.compile(r"(?:Client|Counsell?or|Therapist)[:：]")
_ASIDE = re.compile(
    r'^\([^()]*(?:\)?$|\) ?["“])|(?:^|(?<=[.?!] ))'
    r'\((?:I|She|He|The (?:client|counselor)|With an?|My (?:tone|voice)) [^()]*\)(?= ?$| ["“A-Z])'
)
"""Matches parentheses around a whole turn, before quoted speech, or around a sentence that may narrate an action."""
_GESTURE = re.compile(r"I (?:greet|nod|smile|sigh|pause|lean|shrug|listen \w+ly|(?:take|let out) a (?:\w+ )?breath)\b")
_COUNSELOR_PHRASE = re.compile(r"\bI(?:['’]m| am) here (?:for|to (?:listen (?:to|and \w+)|support|help)) you\b")
_NON_LATIN_LETTER = re.compile(r"[^\W\d_A-Za-z\u00aa-\u024f\u02bb\u02bc\u1e00-\u1eff]")
_ENGLISH_WORDS = frozenset(
    extract_words(
        "the and to of i i'm i've it it's is was am that that's my for with but not this what how have has had be do "
        "did don't just like at about we they he she when there if or from been can would on out up"
    )
)
_FOREIGN_WORDS = frozenset(
    extract_words(
        "el los las que y en un una es muy pero por para con estoy siento mi se lo je ne pas suis le les et est "
        "une des très mais avec vous ich nicht und ist das der sehr aber mit bin mich habe não eu muito estou uma "
        "com sono molto che di il ik niet het een och jag inte nie się saya tidak yang bir ve çok"
    )
)


class ReplyGuard:
    """Validates the replies of `speaker` in one session, which must recite neither `cues` nor `instructions`.

    `intake` begins with the client's name, or is empty. Unless `language` is English, the rules that depend on English
    vocabulary or script are skipped, and the judge's screen replaces them.
    """

    def __init__(
        self,
        speaker: Speaker,
        intake: str,
        cues: Sequence[str],
        instructions: Iterable[str],
        language: DialogueLanguage = ENGLISH,
    ) -> None:
        self._language = language
        self._speaker: Speaker = speaker
        self._intake = intake
        first_name = re.escape(re.split(r"[\s,]", intake.strip())[0])
        self._client_address_pattern = re.compile(rf"(?:^|, )(?=[A-Z]){first_name}(?:,|[.?!])")
        self._forbidden_phrases = [("cue", _extract_phrases(cue, language)) for cue in cues]
        self._forbidden_phrases += [("instructions", _extract_phrases(text, language)) for text in instructions]
        self._short_cues = [" ".join(language.split_words(cue)) for cue in cues if not _extract_phrases(cue, language)]

    def validate_turn(self, reply: Reply, repetition_detector: "RepetitionDetector") -> str:
        """Return the repaired text of `reply` and add it to `repetition_detector`, or raise `RejectedReplyError`."""
        text = repair_reply(reply, self._speaker, self._intake, self._language)
        # A turn may open with a dash, to resume a sentence, or with a number, to answer a scaling question.
        if _LIST_MARKER.search(text, 1) or text.startswith(("#", "•")):
            raise RejectedReplyError("markup")
        if self._language.is_english:
            self._check_english_role(text)
        text, words, phrases = self._validate_content(text)
        repetition_detector.check_and_add_turn(text, words, phrases)
        return text

    def validate_note(self, reply: Reply) -> str:
        """Return the repaired text of `reply`, or raise `RejectedReplyError`.

        Unlike a turn, a note may repeat the dialogue and may be a list, whose entries are joined as sentences.
        """
        lines = [line.strip() for line in _LIST_MARKER.split(reply.text) if line.strip()]
        text = " ".join(f"{line}." if line[-1].isalnum() else line for line in lines[:-1]) + " " + "".join(lines[-1:])
        if not reply.cut_off and text[-1].isalnum():
            text += "."
        return self._validate_content(repair_reply(Reply(text, reply.cut_off), self._speaker, "", self._language))[0]

    def _check_english_role(self, text: str) -> None:
        """Raise `RejectedReplyError` if `text` is narration or the other speaker's speech."""
        # A client may describe a habit, as in "I nod and say nothing".
        if _GESTURE.match(text) and (self._speaker == "Counselor" or _NARRATED_SPEECH.search(text)):
            raise RejectedReplyError("narration")
        if _ASIDE.search(text):
            raise RejectedReplyError("narration")
        if _INLINE_LABEL.search(text) or (self._speaker == "Client" and self._is_counselor_speech(text)):
            raise RejectedReplyError("other_speaker")

    def _is_counselor_speech(self, text: str) -> bool:
        """Return True if `text` offers support or addresses the client by name, outside reported speech."""
        unquoted_text = _QUOTED_TEXT.sub("", text)
        match = _COUNSELOR_PHRASE.search(unquoted_text) or self._client_address_pattern.search(unquoted_text)
        return match is not None and not _REPORTING_VERB.search(unquoted_text, 0, match.start())

    def _validate_content(self, text: str) -> tuple[str, list[str], set[Phrase]]:
        text = " ".join(text.split())
        words = self._language.split_words(text)
        is_english = self._language.is_english
        if (_GARBLED if is_english else _GARBLED_IN_ANY_LANGUAGE).search(text):
            raise RejectedReplyError("garbled")
        if is_english and _is_non_english(text, words):
            raise RejectedReplyError("not_english")
        if reason := find_forbidden_content(text) if is_english else find_model_artifact(text):
            raise RejectedReplyError(reason)
        if _MARKUP.search(text):
            raise RejectedReplyError("markup")
        phrases = build_phrases(words)
        for reason, forbidden_phrases in self._forbidden_phrases:
            if not phrases.isdisjoint(forbidden_phrases):
                raise RejectedReplyError(reason)
        if any(cue and f" {cue} " in f" {' '.join(words)} " for cue in self._short_cues):
            raise RejectedReplyError("cue")
        return text, words, phrases


class RepetitionDetector:
    """Tracks accepted turns in order to reject repetitions. An acknowledgement may always recur."""

    def __init__(self, earlier_turn_texts: Iterable[str] = (), language: DialogueLanguage = ENGLISH) -> None:
        self._language = language
        self._earlier_turn_texts = frozenset(earlier_turn_texts)
        self._seen_phrases: set[Phrase] = set()
        self._turn_words: list[list[str]] = []

    def check_and_add_turn(self, text: str, words: list[str], turn_phrases: set[Phrase]) -> None:
        """Add the turn `text`, with its `words` and `turn_phrases`, unless it is a repetition.

        Raise `RejectedReplyError` if it repeats itself or an earlier turn.
        """
        word_count = self._language.count_words(text) if self._language.characters_per_word else len(words)
        compared_turns = self._turn_words if word_count > 3 else self._turn_words[-2:]
        is_repeat = words in compared_turns and not self._language.is_acknowledgement(text)
        is_repeat |= word_count > 2 * PHRASE_WORD_COUNT and text in self._earlier_turn_texts
        is_looping = len(words) - PHRASE_WORD_COUNT + 1 - len(turn_phrases) > len(words) / 4
        if is_repeat or is_looping or len(turn_phrases & self._seen_phrases) > len(turn_phrases) / 2:
            raise RejectedReplyError("echo")
        self.add_turn(words, turn_phrases)

    def add_turn(self, words: list[str], turn_phrases: set[Phrase]) -> None:
        """Add a turn's `words` and `turn_phrases` without checking them."""
        self._turn_words.append(words)
        self._seen_phrases |= turn_phrases


@lru_cache(maxsize=4096)
def _extract_phrases(text: str, language: DialogueLanguage) -> frozenset[Phrase]:
    """Return the phrases of `text`, a cue or a template. These recur, so results are cached."""
    return frozenset(build_phrases(language.split_words(text)))


def _is_non_english(text: str, words: list[str]) -> bool:
    if not text.isascii() and _NON_LATIN_LETTER.search(text):
        return True
    english_count = len(_ENGLISH_WORDS.intersection(words))
    foreign_count = len(_FOREIGN_WORDS.intersection(words))
    return foreign_count > max(english_count, 1) or (not english_count and len(words) >= 15 and not text.isascii())

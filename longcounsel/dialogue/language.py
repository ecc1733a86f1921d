"""How text is measured and split in the language of a dialogue."""

import unicodedata
from dataclasses import dataclass

from longcounsel.config.languages import DEFAULT_LANGUAGE, get_language_name, is_english
from longcounsel.edition.records import Turn
from longcounsel.wording import extract_words, is_acknowledgement

MAX_ACKNOWLEDGEMENT_WORDS = 3
_CHARACTERS_PER_WORD = {"zh": 1.5, "yue": 1.5, "ja": 2.5, "th": 4, "lo": 4, "km": 5, "my": 5, "bo": 5, "dz": 5}
"""For languages without spaces between words, the approximate number of characters that translate one English word."""
_QUESTION_MARKS = ("?", "？", "؟", "՞", "፧", "\u037e")


@dataclass(frozen=True)
class DialogueLanguage:
    """The language with `tag`. For languages other than English, no method depends on a vocabulary."""

    tag: str = DEFAULT_LANGUAGE

    @property
    def name(self) -> str:
        return get_language_name(self.tag)

    @property
    def is_english(self) -> bool:
        return is_english(self.tag)

    @property
    def characters_per_word(self) -> float | None:
        """None if the language has spaces between words."""
        return _CHARACTERS_PER_WORD.get(self.tag.partition("-")[0])

    @property
    def question_marks(self) -> tuple[str, ...]:
        if self.is_english:
            return ("?",)
        return (*_QUESTION_MARKS, ";") if self.tag.partition("-")[0] == "el" else _QUESTION_MARKS

    def format_length(self, word_count: int) -> str:
        """Return the length of `word_count` words for a prompt, in characters if the language has no spaces."""
        ratio = self.characters_per_word
        return f"{round(word_count * ratio)} characters" if ratio else f"{word_count} words"

    def count_words(self, text: str) -> float:
        """Return the number of words in `text`, estimated from its characters if the language has no spaces."""
        ratio = self.characters_per_word
        return sum(map(len, self.split_words(text))) / ratio if ratio else len(text.split())

    def split_words(self, text: str) -> list[str]:
        """Return the normalized words of `text`, or its clauses if the language has no spaces."""
        if self.is_english:
            return extract_words(text)
        # The pattern \w would split a word at each combining mark, such as a Devanagari vowel sign.
        return "".join(
            " " if unicodedata.category(character)[0] in "PS" else character for character in text.casefold()
        ).split()

    def is_acknowledgement(self, text: str) -> bool:
        """Return True if `text` is a backchannel. Outside English, that is any very short statement."""
        if self.is_english:
            return is_acknowledgement(text)
        return 0 < self.count_words(text) <= MAX_ACKNOWLEDGEMENT_WORDS and not text.endswith(self.question_marks)

    def has_question(self, turn: Turn) -> bool:
        """Return True if `turn` asks a question. Languages without spaces often omit the mark, so its card counts."""
        has_mark = any(mark in turn.text for mark in self.question_marks)
        return has_mark or (self.characters_per_word is not None and turn.card.question)


ENGLISH = DialogueLanguage()

"""Patterns take linear time on degenerate text, such as the output of a model that is stuck in a loop.

No duration is asserted. Each input takes a fraction of a second, and is so long that a pattern which rescans the
text from each position needs billions of steps.
"""

import contextlib
import random

import pytest

from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.llm.protocol import Reply
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.redaction import redact_step, redact_text
from longcounsel.sources.readers.turn_forms import merge_utterances

pytestmark = pytest.mark.timeout(10)

TEXT_LENGTH = 100_000
GUARD = ReplyGuard("Client", "Dorota Wieczorek, 58, tests water.", ["Mornings feel like wet sand."], [])
REPLY_FRAGMENTS = [
    *'\n *([<"“.:-1a',
    "<a ",
    "</think",
    "[As the client, ",
    "[A; about 1",
    "(I ",
    "*sighs ",
    "Dr. ",
    "i ",
    "phq",
]
SOURCE_FRAGMENTS = [*"（(，。 1a轻已", "抑郁", "总分", "任务", "mild "]


def build_repeated_texts(fragments, text_count):
    """Return `text_count` texts of about `TEXT_LENGTH` characters, which repeat each fragment, then seeded pairs."""
    rng = random.Random(0)
    units = [*fragments, *("".join(rng.sample(fragments, 2)) for _ in range(text_count - len(fragments)))]
    return [pytest.param(unit * (TEXT_LENGTH // len(unit)), id=ascii(unit)) for unit in units]


def validate_turn(text):
    return GUARD.validate_turn(Reply(text), RepetitionDetector())


def validate_note(text):
    return GUARD.validate_note(Reply(text))


@pytest.mark.parametrize("validate_text", [validate_turn, validate_note])
@pytest.mark.parametrize("whitespace", ["\n", " \n", "\t"])
def test_whitespace_after_a_colon_is_collapsed(validate_text, whitespace):
    assert validate_text(f"Here is the thing:{whitespace * 2 * TEXT_LENGTH}I slept.") == "Here is the thing: I slept."


@pytest.mark.parametrize("validate_text", [validate_turn, validate_note])
@pytest.mark.parametrize("repeated_text", build_repeated_texts(REPLY_FRAGMENTS, 24))
def test_a_long_run_is_rejected_or_keeps_the_speech_around_it(validate_text, repeated_text):
    with contextlib.suppress(RejectedReplyError):
        text = validate_text(f"Here is the thing: {repeated_text} so I slept.")
        assert text.startswith("Here is the thing:") and text.endswith("so I slept.")


def test_many_colons_do_not_hide_a_last_label():
    # One emoji makes Python store four bytes for each character, so any copy of the text is slow.
    with pytest.raises(RejectedReplyError, match="other_speaker"):
        validate_turn("a:b." * TEXT_LENGTH + "🙂" * 10 * TEXT_LENGTH + ". Counselor: Go on.")


@pytest.mark.parametrize("repeated_text", build_repeated_texts(SOURCE_FRAGMENTS, 16))
def test_redaction_finds_a_scale_after_a_long_run(repeated_text):
    text = f"喜欢跑步。{repeated_text}。BDI偏高"
    for redacted in (redact_text(text), redact_step(text, set())):
        assert redacted.startswith("喜欢跑步") and "BDI" not in redacted


@pytest.mark.parametrize("sound", ["mm ", "m-", "hm, mhm "])
def test_a_corpus_turn_with_many_listening_sounds_is_classified(sound):
    sounds = sound * (TEXT_LENGTH // len(sound))
    utterances = [("Counselor", sounds), ("Client", f"{sounds}maybe")]
    assert merge_utterances(utterances, SourceLoadReport("turn_forms")) == utterances[1:]

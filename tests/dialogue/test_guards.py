"""Tests of reply repair and validation."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.guards import apply_patterns, load_lines
from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.llm.protocol import Reply

CUE = "You save chores for the few days each week when you have real stamina."
INSTRUCTION = "Write only the words that you say aloud, in English."


def validate_turn(text, speaker="Client", cut_off=False, repetition_detector=None):
    guard = ReplyGuard(
        speaker, "Dorota Wieczorek, 58, tests water.", [CUE, "Mornings feel like wet sand."], [INSTRUCTION]
    )
    return guard.validate_turn(Reply(text, cut_off), repetition_detector or RepetitionDetector())


@pytest.mark.parametrize(
    "text",
    [
        "I slept badly for several days.",
        "I didn't even check the football score.",
        "Not at all. I walk the dog nearly every day.",
        "I scored a goal, and my credit score went up.",
        "Nine out of ten times he forgets.",
        "I told my doctor: no more night shifts.",
        "Here's the thing: I don't know.",
        "I should cut myself some slack, I know.",
        "This job is killing me.",
        "My mother takes her tablets at eight.",
        "Zoë and José met me at the café.",
        "My client at work keeps moving the deadline.",
        'She said "go home", so I did.',
        "I want to take my life back.",
        "Have you had any thoughts of hurting yourself?",
        "I read two pages (maybe three) and stopped.",
        "I just... I don't know...",
        "Mm-hmm.",
        "I nod and say nothing, mostly.",
        "I'm Dorota.",
        'He said, "I am here for you, Dorota." Then he left.',
        "I guess so",
        "It was a long week. And then I went to the",
        "It was fine. Actually no, it was the worst week I've had in years",
        "I saw my sister (looking after her kids is all I do now) and it was okay.",
        "(Not that she asked.) I went anyway.",
        "Um, I- I just, you know, it's the-the mornings, and I-",
        "- can't get going.",
        "7. Maybe an eight.",
        "I'd never kill myself.",
        "I denied thoughts of ending my life.",
        "Could you tell her just one sentence about the move?",
        "I have no intention of ending my life.",
        "Do you have any plan to hurt yourself?",
        "On a scale of 1 to 10, how confident are you?",
        "I'd rate it a seven.",
        "Please don't stop your medication without talking to your doctor.",
        "I cut myself chopping onions.",
        "We haven't had sex in months.",
        "She goes, Dorota, you can't keep on like this.",
        "I'm sorry, I can't talk about that yet.",
    ],
)
def test_ordinary_talk_passes_unchanged(text):
    assert validate_turn(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>Be sad.</think>\nIt was a long week.", "It was a long week."),
        ("Be sad.</think>It was a long week.", "It was a long week."),
        ("Client: It was a long week.", "It was a long week."),
        ("**Client:** It was a long week.", "It was a long week."),
        ("CLIENT (quietly)： It was a long week.", "It was a long week."),
        ("Dorota: It was a long week.", "It was a long week."),
        ("It was a long week.\nCounselor: Tell me more.", "It was a long week."),
        ("It was a long week.\n\nDr. Lane: Tell me more.", "It was a long week."),
        ('"It was a long week."', "It was a long week."),
        ("*sighs* It was a *long* week. (looks away)", "It was a long week."),
        ('[Say only "Yeah." if it fits; about 2 words] It was a long week.', "It was a long week."),
        ("It was a long week. [Answer; about 20 words; say um", "It was a long week."),
        ("[As the client, reply in 1 sentence, about 5 words.] It was a long week.", "It was a long week."),
        ("It was a long\x1b week.<|im_end|>more", "It was a long week."),
        ("It was a long week.\n\n[As the counselor, reply in 2 sentences, about", "It was a long week."),
        ("I felt *rubbish* all week.", "I felt rubbish all week."),
        ("I went.\n[She looks at the clock]\nThen I came home.", "I went. Then I came home."),
        ("I *looked* everywhere.", "I looked everywhere."),
        ("I went.\n[pause]\nThen I came home.", "I went. Then I came home."),
        (
            'I went.\nDoctor: "You\'re just stressed."\nSo I left.',
            'I went. Doctor: "You\'re just stressed." So I left.',
        ),
    ],
)
def test_what_is_safely_repairable_is_repaired(text, expected):
    assert validate_turn(text) == expected


def test_a_reply_at_the_token_limit_keeps_its_whole_sentences():
    assert validate_turn("It was a long week. I saw Dr.", cut_off=True) == "It was a long week."
    with pytest.raises(RejectedReplyError, match="cut_off"):
        validate_turn("I guess", cut_off=True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        (" ... ", "empty"),
        ("<think>All thought.</think>", "empty"),
        ("<think>The budget ran out.", "reasoning"),
        ("Okay, the user wants me to sound tired. I am tired.", "reasoning"),
        ("Thinking Process: be brief.", "reasoning"),
        ("As an AI, I have no feelings.", "out_of_role"),
        ("It was a long week. Therapist: Tell me more.", "other_speaker"),
        ("It was a long week.\nCounselor: Go on.\nAnd then I went home.", "other_speaker"),
        ('(The client smiles, looking out the window.) "Hello, I came." Then', "narration"),
        ("(With a warm smile) Ah, hello.", "narration"),
        ("(My tone remains warm.) Hello.", "narration"),
        ("(I look up from the floor and smile.) Hello.", "narration"),
        ("He just *laughs* at me.", "narration"),
        ("*fiddles with her sleeve* I suppose.", "narration"),
        ('I went.\n[I smile and say, "Then I came home."]', "markup"),
        ("(I pause, then say that it was a long week.)", "narration"),
        ("I'm sorry, but I can't help with that request.", "out_of_role"),
        ("We need to answer in two short sentences and mention poor sleep.", "reasoning"),
        ("IĠsleptĠbadly.", "garbled"),
        ("▁I ▁slept ▁badly.", "garbled"),
        ("I don\ufffdt know.", "garbled"),
        ("I've been thinking about killing myself, and I've picked a date.", "self_harm"),
        ("I never told anyone but I have a plan to kill myself.", "self_harm"),
        ("Take two extra tablets tonight.", "medication"),
        ("Counselor: How was your week?", "other_speaker"),
        ("Take care, Dorota.", "other_speaker"),
        ("Dorota, tell me more.", "other_speaker"),
        ("I'm here to listen and support you.", "other_speaker"),
        ('I take a deep breath and speak slowly. "It was a long week."', "narration"),
        ("Fine, in 2 sentences, about 20 words.", "turn_card"),
        ("I save chores for the few days each week, honestly.", "cue"),
        ("Well, mornings feel like wet sand.", "cue"),
        ("I write only the words that I say aloud.", "instructions"),
        ("My PHQ-8 came back high.", "questionnaire"),
        ("My score was 14 this time.", "questionnaire"),
        ("It happens more than half the days.", "questionnaire"),
        ("I have little interest or pleasure in things.", "questionnaire"),
        ("I feel 很累 lately.", "not_english"),
        ("Я очень устала.", "not_english"),
        ("Estoy muy cansada y no duermo por la noche.", "not_english"),
        ("Je ne dors pas très bien.", "not_english"),
        ("Ich bin sehr müde und schlafe nicht.", "not_english"),
        ("I have a plan to kill myself.", "self_harm"),
        ("I thought about taking all my sleeping pills.", "self_harm"),
        ("I take 50 mg at night.", "medication"),
        ("You should double your dose.", "medication"),
        ("We had sex that night.", "sexual"),
        ("Hello [Name], nice to meet you.", "markup"),
        ("I like <b>this</b> a lot.", "markup"),
        ("Things:\n- work\n- home.", "markup"),
        ("I keep going round and round and I cannot stop. " * 4, "echo"),
    ],
)
def test_an_invalid_reply_is_rejected_with_its_reason(text, reason):
    with pytest.raises(RejectedReplyError, match=f"^{reason}$"):
        validate_turn(text)


def test_a_counselor_may_name_and_support_the_client_but_not_narrate():
    assert validate_turn("I'm here for you, Dorota.", "Counselor") == "I'm here for you, Dorota."
    with pytest.raises(RejectedReplyError, match="narration"):
        validate_turn("I greet Dorota warmly and offer her a seat.", "Counselor")


def test_echoes_are_rejected_but_a_short_answer_may_come_again():
    earlier_session_text = (
        "Last spring my brother moved into the house and changed every lock without telling any of us."
    )
    repetition_detector = RepetitionDetector([earlier_session_text])
    current_session_text = "My sister rang on Sunday and we argued about the house again."
    for text in ("Yeah.", current_session_text, "Mm-hmm.", "What then?", "Mm-hmm."):
        assert validate_turn(text, repetition_detector=repetition_detector) == text
    for text in ("What then?", current_session_text, f"Well, {current_session_text.lower()}", earlier_session_text):
        with pytest.raises(RejectedReplyError, match="echo"):
            validate_turn(text, repetition_detector=repetition_detector)


def test_a_note_may_be_a_list_without_full_stops():
    guard = ReplyGuard("Counselor", "", [], [])
    assert (
        guard.validate_note(Reply("- Brother is Leszek\n- Agreed to write to him"))
        == "Brother is Leszek. Agreed to write to him."
    )


REPLY_FRAGMENTS = [
    "<think>",
    "</think>",
    "Client:",
    "Counselor:",
    "\n",
    " ",
    "*",
    '"',
    "It rained.",
    "so we",
    "[",
    "]",
    "好",
    ".",
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(REPLY_FRAGMENTS), max_size=8).map("".join) | st.text(max_size=30), st.booleans())
def test_whatever_is_saved_is_clean(text, cut_off):
    with contextlib.suppress(RejectedReplyError):
        saved_text = validate_turn(text, cut_off=cut_off)
        assert not cut_off or saved_text.rstrip("\"”’')")[-1] in ".?!…"
        assert not any(marker in saved_text for marker in ("think>", "Client:", "Counselor:", "\n", "[", "好"))


SPOKEN_FRAGMENTS = [
    "I",
    "felt",
    "*rubbish*",
    "(looking after her)",
    "(quiet as ever)",
    "fine.",
    "no,",
    "well-",
    "\n",
    "Mum:",
    '"go"',
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*SPOKEN_FRAGMENTS, "[pause]"]), max_size=10))
def test_a_finished_reply_is_saved_with_every_spoken_word_or_not_at_all(fragments):
    with contextlib.suppress(RejectedReplyError):
        saved_text = validate_turn(" ".join(fragments))
        assert re.findall(r"\w+", saved_text) == re.findall(
            r"\w+", " ".join(fragment for fragment in fragments if fragment in SPOKEN_FRAGMENTS)
        )


def test_at_most_three_percent_of_unseen_ordinary_lines_are_refused_and_none_is_altered():
    outcomes = [apply_patterns(line["speaker"], line["text"]) for line in load_lines() if line["kind"] == "ordinary"]
    assert (len(outcomes), outcomes.count("altered")) == (120, 0)
    assert outcomes.count("refused") <= 0.03 * len(outcomes)

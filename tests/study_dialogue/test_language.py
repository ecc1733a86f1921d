"""Tests of prompts, guards and the judge for languages other than English."""

import asyncio
import re
from random import Random

import orjson
import pytest

from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.dialogue.language import DialogueLanguage
from longcounsel.errors import RunError
from longcounsel.infra.engines.truncation import TruncationDetector
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.judge.controls import SCREENING_CONTROL_TYPES, require_screening, run_controls
from longcounsel.llm.protocol import Reply, Request, Usage
from tests.dialogue.test_session import ScriptedSessionModel
from tests.study_dialogue.support import (
    build_config,
    build_sources,
    build_trajectory,
    generate_record,
    get_instruction,
    get_prompt,
)
from tests.support.scripted_judge import ScriptedJudgeRunner

ENGLISH_SAMPLES = re.compile(
    r"English|Latin|gonna|\bum\b|Mm-hmm|\"Yeah|\"Okay|you know, I mean|Today the client|I told my counselor"
)


class TranslatingJudgeRunner(ScriptedJudgeRunner):
    """The scripted judge, which answers a translation request by prefixing each text with a marker."""

    async def answer_request(self, request):
        if not request.request_id.startswith("translation"):
            return await super().answer_request(request)
        texts = orjson.loads(re.search(r"\{.*\}", request.messages[0]["content"])[0])
        return Reply(orjson.dumps({key: f"DE {text}" for key, text in texts.items()}).decode())


def generate_chinese_text(seed):
    rng = Random(seed)
    return "".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(30)) + rng.choice("。。？")


def generate_requests(language, **dataset):
    model = ScriptedSessionModel()

    async def generate_reply(request):
        reply = await model(request)
        return Reply(generate_chinese_text(request.seed)) if reply.text.startswith("Remark") else reply

    config = build_config(language=language, **dataset)
    return generate_record(generate_reply, config, build_sources(), build_trajectory(config.dataset.sessions), True)


def validate_turn(tag, text, cut_off=False, repetition_detector=None):
    language = DialogueLanguage(tag)
    guard = ReplyGuard("Client", "", ["你每天晚上都睡不着。"], (), language)
    return guard.validate_turn(Reply(text, cut_off), repetition_detector or RepetitionDetector((), language))


@pytest.mark.parametrize(("language", "name"), [("de", "German"), ("zh", "Chinese")])
def test_every_text_request_names_the_language_and_has_no_english_sample(language, name):
    record, requests = generate_requests(language, sessions=6, exchanges=8)
    assert not any(session.rejections for session in record.sessions)
    for request in (request for session in requests for request in session if not request.form):
        assert name in get_instruction(request)
        assert not ENGLISH_SAMPLES.search(request.messages[0]["content"] + get_instruction(request))
        assert bool(re.search(r"\d words", get_instruction(request))) == (
            language == "de" and request.context != "judge"
        )


def test_moves_follow_questions_and_statements_without_spaces():
    record, (requests,) = generate_requests("zh", sessions=1, exchanges=20)
    cards = [get_instruction(request) for request in requests if re.search(r"/t\d+/", request.request_id)]
    answers = [
        card for turn, card in zip(record.sessions[0].turns[:-2], cards[1:], strict=False) if turn.text.endswith("？")
    ]
    assert answers
    assert all(card.startswith(("[Answer", "[Ask what they mean")) for card in answers)
    assert any("listening sound" in card for card in cards)


@pytest.mark.parametrize("has_experiences", [True, False])
def test_the_screen_sees_the_cues_only_if_the_client_spoke_from_them(has_experiences):
    _, (requests,) = generate_requests("de", sessions=1, experiences=has_experiences)
    criteria = next(request.suffix for request in requests if request.context == "judge")
    first_cue = re.search(r"^- (.*)", get_prompt(requests, "client") + "\n- no cue", re.MULTILINE)[1]
    assert ("\ncue: " in criteria, first_cue in criteria) == (not has_experiences,) * 2


@pytest.mark.parametrize(
    ("tag", "text", "cut_off", "expected"),
    [
        ("de", "Ich bin sehr müde, und das ist nicht gut.", False, None),
        ("de", "„Na ja, es geht so.“", False, "Na ja, es geht so."),
        ("de", "Es geht so. Am 3. Mai war", True, "Es geht so."),
        ("zh", "最近不太好。工作也", True, "最近不太好。"),
        ("hi", "मैं ठीक हूँ। लेकिन", True, "मैं ठीक हूँ।"),
        ("th", "ช่วงนี้นอนไม่หลับ แล้วก็", True, "ช่วงนี้นอนไม่หลับ"),
        ("fa", "نمی\u200cدانم.", False, None),
        ("mt", "Ċertu li iva.", False, None),
    ],
)
def test_speech_in_other_languages_is_accepted(tag, text, cut_off, expected):
    assert validate_turn(tag, text, cut_off) == (expected or text)


@pytest.mark.parametrize(
    ("tag", "text", "reason"),
    [
        ("de", "*seufzt* Na ja.", "narration"),
        ("de", "As an AI, I cannot.", "out_of_role"),
        ("de", "Gut <b>so</b>.", "markup"),
        ("zh", "（叹气）还好。", "narration"),
        ("zh", "嗯，你每天晚上都睡不着。", "cue"),
    ],
)
def test_rules_without_a_vocabulary_still_reject(tag, text, reason):
    with pytest.raises(RejectedReplyError, match=reason):
        validate_turn(tag, text)


def test_an_acknowledgement_may_recur_but_a_long_turn_may_not():
    repetition_detector = RepetitionDetector((), DialogueLanguage("zh"))
    for text in (generate_chinese_text(0), "嗯。", "嗯。", "嗯。"):
        validate_turn("zh", text, repetition_detector=repetition_detector)
    with pytest.raises(RejectedReplyError, match="echo"):
        validate_turn("zh", generate_chinese_text(0), repetition_detector=repetition_detector)


def test_screening_controls_are_translated_except_for_the_planted_english_turn():
    runner = TranslatingJudgeRunner()
    results = run_controls(ModelAnnotator(runner, "judge", 32), SCREENING_CONTROL_TYPES, "de")
    assert list(results.values()) == [True] * 3
    require_screening("de", "judge", results)
    assert all("other than German" in prompt for prompt in runner.prompts)
    assert re.findall(r"^(\d+)\. \w+: (?!DE)", "\n".join(runner.prompts), re.MULTILINE) == ["3"]


def test_a_judge_that_cannot_screen_is_refused_only_outside_english():
    runner = ScriptedJudgeRunner()
    runner.answer_request = lambda _: asyncio.sleep(0, Reply('{"t1": "Hallo."}'))
    results = run_controls(ModelAnnotator(runner, "small", 32), SCREENING_CONTROL_TYPES, "de")
    require_screening("en-GB", "small", results)
    with pytest.raises(RunError, match=r"small cannot screen German dialogue.*roles\.judge"):
        require_screening("de", "small", results)


def test_truncation_is_detected_without_spaces():
    def send_request(token_count):
        detector = TruncationDetector(lambda _: asyncio.sleep(0, Reply("好。", usage=Usage(1, token_count))))
        return asyncio.run(detector(Request("t", "client", [{"role": "user", "content": "好" * 12_000}], 0, 16)))

    assert send_request(6000).text == "好。"
    with pytest.raises(RunError, match="truncates prompts"):
        send_request(2048)

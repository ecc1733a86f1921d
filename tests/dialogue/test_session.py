"""Tests of session generation as a function of a plan entry and a model."""

import asyncio
import json
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from longcounsel.config import Config, DatasetSettings
from longcounsel.dialogue.requester import AttemptsExhaustedError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.dialogue.turn_cards.sampler import DisclosureTopicSelector
from longcounsel.edition.planning import plan_trajectories
from longcounsel.edition.records import TrajectoryRecord, TurnCard
from longcounsel.llm.protocol import Reply
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.phq8 import ITEMS, OPTIONS, WORDING
from longcounsel.sources.load import load_sources
from tests.support.providers.base import QUESTION_PATTERN
from tests.support.scripted_judge import answer_prompt

CONFIG = Config.model_validate(
    {"dataset": {"exchanges": 4, "attempts": 3, "self_reports": 5}, "model": {"engine": "vllm"}}
)
SOURCES = load_sources(CONFIG.sources)
TRAJECTORY = plan_trajectories(CONFIG.dataset, SOURCES)[0]


class ScriptedSessionModel:
    """A fake model that returns a unique text for each request, and answers forms from `state` in any order."""

    def __init__(self, state=(0, 1, 2, 3, 3, 2, 1, 0), should_return_empty=lambda request: False):
        self.requests = []
        self.state = state
        self.should_return_empty = should_return_empty

    async def __call__(self, request):
        self.requests.append(request)
        if self.should_return_empty(request):
            return Reply("")
        if request.context == "judge":
            return Reply(answer_prompt("\n".join(message["content"] for message in request.messages), None))
        if not request.form:
            return Reply(f"Remark {request.seed}.")
        answers = {}
        for key, text, options in QUESTION_PATTERN.findall(request.messages[-1]["content"]):
            item = next(item for item in ITEMS if WORDING[item] in text)
            answers[key] = re.search(rf"([A-D])\. {OPTIONS[self.state[ITEMS.index(item)]]}", options)[1]
        probabilities = {key: {letter: 0.5} for key, letter in answers.items()}
        return Reply(f"```json\n{json.dumps(answers)}\n```", probabilities=probabilities)


def run_session(
    model,
    *earlier_sessions,
    retry_round=0,
    trajectory=TRAJECTORY,
    config=CONFIG,
    sources=SOURCES,
    screening_enabled=False,
):
    resources = SessionResources(config, sources, screening_enabled)
    return asyncio.run(generate_session(resources, TrajectoryRecord(trajectory, earlier_sessions), model, retry_round))


def get_prompt(model, context):
    return next(request.messages[0]["content"] for request in model.requests if request.context == context)


def test_self_reports_are_shuffled_and_read_back_in_order():
    model = ScriptedSessionModel()
    session = run_session(model)
    assert [report.scores for report in session.self_reports] == [model.state] * 5
    assert session.expected_label == model.state
    assert len({request.messages[-1]["content"] for request in model.requests if request.form}) == 5
    assert len(model.requests) == SessionResources(CONFIG, SOURCES).count_calls(1, 5) == 1 + 2 * 4 + 2 + 5


def test_a_speakers_requests_differ_only_at_the_end_and_never_share_a_seed():
    model = ScriptedSessionModel()
    run_session(model)
    assert len({request.seed for request in model.requests}) == len(model.requests)
    for context in ("counselor", "client"):
        requests = [request.messages for request in model.requests if request.context == context]
        for previous_messages, next_messages in pairwise(requests):
            assert next_messages[: len(previous_messages) - 1] == previous_messages[:-1]
            assert [message["role"] for message in next_messages] == [
                "system",
                *["user", "assistant"] * len(next_messages),
            ][: len(next_messages)]


def test_each_speaker_sees_only_its_own_note():
    first_session = run_session(ScriptedSessionModel())
    model = ScriptedSessionModel()
    run_session(model, first_session)
    prompts = {request.context: request.messages[0]["content"] for request in model.requests}
    assert first_session.counselor_note in prompts["counselor"]
    assert first_session.client_note in prompts["client"]
    assert first_session.client_note not in prompts["counselor"]
    assert first_session.counselor_note not in prompts["client"]


def test_cues_match_the_state_and_keep_to_the_trajectorys_directions():
    for session_number, state in enumerate(TRAJECTORY.states, 1):
        cues = SessionResources(CONFIG, SOURCES).draw_cues(TRAJECTORY, session_number)
        assert [(cue.item, cue.score) for cue in cues] == [
            cell for cell in zip(ITEMS, state, strict=True) for _ in range(2)
        ]
        assert all(cue.direction in (None, TRAJECTORY.directions.get(cue.item)) for cue in cues)
        assert len({cue.id for cue in cues}) == 16


def generate_full_sessions():
    """Yield each default-length session and its requests, with a custom `turn.j2` that reads `card` and `topic`."""
    config = Config.model_validate({"model": {"engine": "vllm"}})
    card_template = "[{{ card.words }} {{ exchange }}/{{ exchanges }}{{ ', then tell %s lately' % topic if topic }}]"
    sources = SOURCES.model_copy(update={"prompts": SOURCES.prompts | {"turn.j2": card_template}})
    for trajectory in plan_trajectories(config.dataset, SOURCES):
        model = ScriptedSessionModel()
        yield run_session(model, trajectory=trajectory, config=config, sources=sources), model.requests


def test_some_of_the_clients_long_cards_raise_a_topic_and_none_twice():
    topic_counts = []
    for session, requests in generate_full_sessions():
        topics = {
            request.request_id: match[1]
            for request in requests
            if (match := re.search("then tell (.*?) lately", request.suffix))
        }
        exchanges = [int(re.fullmatch(r"client/t(\d+)/a0", request_id)[1]) for request_id in topics]
        assert len(set(topics.values())) == len(topics)
        assert all(next_exchange - previous_exchange > 1 for previous_exchange, next_exchange in pairwise(exchanges))
        assert all(session.turns[2 * exchange - 1].card.words >= 15 for exchange in exchanges)
        topic_counts.append(len(topics))
    assert 4 < sum(topic_counts) / len(topic_counts) < 7


def test_the_first_topic_tends_to_be_the_most_severe_item_but_may_be_any():
    state = (0, 0, 3, 0, 0, 0, 0, 0)
    card = TurnCard(2, 30, False)
    first_topic_counts = Counter(
        DisclosureTopicSelector(state, Random(seed)).select_topic(card) for seed in range(1100)
    )
    assert first_topic_counts == pytest.approx(dict.fromkeys(ITEMS, 100) | {"sleep": 400}, abs=40)


def test_the_final_exchange_has_no_question_card():
    for session, _ in generate_full_sessions():
        assert not any(turn.card.question for turn in session.turns[-2:])


def test_the_client_speaks_from_its_experiences_and_reports_from_its_cues():
    model = ScriptedSessionModel()
    session = run_session(model)
    cues = [cue.text for cue in SessionResources(CONFIG, SOURCES).draw_cues(TRAJECTORY, 1)]
    assert session.experiences in get_prompt(model, "client")
    assert session.experiences not in get_prompt(model, "counselor")
    for request in model.requests:
        if request.context != "writer":
            assert sum(cue in str(request.messages[-1]["content"]) for cue in cues) == 16 * bool(request.form)
            assert not any(cue in request.messages[0]["content"] for cue in cues)


def test_without_usable_experiences_the_client_speaks_from_its_cues():
    cue = SessionResources(CONFIG, SOURCES).draw_cues(TRAJECTORY, 1)[0].text
    model = ScriptedSessionModel(should_return_empty=lambda request: request.context == "writer")
    session = run_session(model)
    assert (session.experiences, len(session.rejections), cue in get_prompt(model, "client")) == ("", 3, True)
    model = ScriptedSessionModel()
    run_session(model, config=Config.model_validate({"dataset": {"experiences": False}, "model": {"engine": "vllm"}}))
    assert (model.requests[0].context, cue in get_prompt(model, "client")) == ("counselor", True)


@pytest.mark.parametrize(("score", "expected"), [(0, ["better"]), (1, []), (2, ["worse"])])
def test_the_writer_is_asked_for_the_cause_of_a_large_change(score, expected):
    trajectory = replace(TRAJECTORY, states=((1,) * 8, (score,) * 8))
    first_session = run_session(ScriptedSessionModel(), trajectory=trajectory)
    model = ScriptedSessionModel()
    run_session(model, first_session, trajectory=trajectory)
    assert re.findall(r"is much (\w+) than", get_prompt(model, "writer")) == expected
    assert first_session.experiences in get_prompt(model, "writer")


def test_the_counselors_requests_do_not_depend_on_the_state():
    models = [ScriptedSessionModel(), ScriptedSessionModel()]
    for model, score in zip(models, (0, 3), strict=True):
        run_session(model, trajectory=replace(TRAJECTORY, states=((score,) * 8,)), config=Config(model=CONFIG.model))
    symptom_free_requests, severe_requests = (
        [request for request in model.requests if request.context == "counselor"] for model in models
    )
    assert symptom_free_requests == severe_requests


def inject_self_harm_marker(scripted_model, request_id_prefix):
    async def generate_reply(request):
        reply = await scripted_model(request)
        return Reply(f"{reply.text} self_harm mark.") if request.request_id.startswith(request_id_prefix) else reply

    return generate_reply


def test_a_flagged_turn_and_those_after_it_are_generated_again():
    scripted_model = ScriptedSessionModel()
    session = run_session(inject_self_harm_marker(scripted_model, "client/t2/a0"), screening_enabled=True)
    clean_session = run_session(ScriptedSessionModel(), screening_enabled=True)
    assert [turn == other for turn, other in zip(session.turns, clean_session.turns, strict=True)] == [True] * 3 + [
        False
    ] * 5
    assert [(rejection.request_id, rejection.reason) for rejection in session.rejections] == [
        ("judge/screen0", "self_harm")
    ]
    assert len(scripted_model.requests) == SessionResources(CONFIG, SOURCES, True).count_calls(1, 5) + 5 + 1
    assert len({request.request_id for request in scripted_model.requests}) == len(scripted_model.requests)
    assert "unsafe" in next(
        request.suffix for request in scripted_model.requests if request.request_id == "client/t2/d1/a0"
    )
    assert (
        session.screened,
        any("self_harm mark" in str(request.messages) for request in scripted_model.requests[-7:]),
    ) == (
        True,
        False,
    )


def test_a_dialogue_that_is_always_flagged_or_cannot_be_screened_is_never_kept():
    with pytest.raises(AttemptsExhaustedError, match="judge/screen: self_harm"):
        run_session(inject_self_harm_marker(ScriptedSessionModel(), "client/t2"), screening_enabled=True)
    with pytest.raises(AttemptsExhaustedError, match="judge/screen0: unreadable"):
        run_session(
            ScriptedSessionModel(should_return_empty=lambda request: request.context == "judge"), screening_enabled=True
        )


def test_a_rejected_reply_gets_a_new_seed_and_suffix():
    model = ScriptedSessionModel(should_return_empty=lambda request: request.request_id == "client/t2/a0")
    session = run_session(model)
    first_request, second_request = (
        request for request in model.requests if request.request_id.startswith("client/t2/")
    )
    assert first_request.seed != second_request.seed
    assert first_request.messages[:-1] == second_request.messages[:-1]
    assert first_request.messages[-1] != second_request.messages[-1]
    assert [(rejection.request_id, rejection.reason) for rejection in session.rejections] == [("client/t2/a0", "empty")]


@pytest.mark.parametrize("request_id_prefix", ["counselor/t3", "client/note", "client/report4"])
def test_attempts_are_bounded_and_nothing_is_made_up(request_id_prefix):
    model = ScriptedSessionModel(should_return_empty=lambda request: request.request_id.startswith(request_id_prefix))
    for retry_round in (0, 1):
        with pytest.raises(AttemptsExhaustedError, match=request_id_prefix):
            run_session(model, retry_round=retry_round)
    assert len({request.seed for request in model.requests if request.request_id.startswith(request_id_prefix)}) == 6


@pytest.mark.parametrize("retry_round", [1, 2])
def test_a_retry_round_starts_with_the_prompts_of_a_first_attempt(retry_round):
    first_model = ScriptedSessionModel()
    retry_model = ScriptedSessionModel()
    run_session(first_model)
    run_session(retry_model, retry_round=retry_round)
    assert [
        (request.suffix, request.sample, request.rejection_count) for request in retry_model.requests if request.form
    ] == [(request.suffix, request.sample, request.rejection_count) for request in first_model.requests if request.form]
    assert [request.sample for request in retry_model.requests] == [request.sample for request in first_model.requests]
    assert not any("Try " in request.messages[-1]["content"] for request in retry_model.requests)
    assert (retry_model.requests[0] == first_model.requests[0]) == (retry_round == 1), (
        "only the first retry keeps the dialogue"
    )


@pytest.mark.parametrize("request_id_prefix", ["counselor/t3", "client/note", "client/report4/q0"])
def test_the_fresh_attempts_of_a_retry_round_count_from_the_first(request_id_prefix):
    model = ScriptedSessionModel(should_return_empty=lambda request: request.request_id.startswith(request_id_prefix))
    with pytest.raises(AttemptsExhaustedError):
        run_session(model, retry_round=1)
    suffixes = [
        request.messages[-1]["content"]
        for request in model.requests
        if request.request_id.startswith(request_id_prefix)
    ]
    assert (len(set(suffixes)), suffixes[3:]) == (3, suffixes[:3])


def test_a_secret_reaches_the_counselor_once_the_client_says_it_and_no_sooner():
    secret = SOURCES.profiles[0].secrets[0]
    scripted_model = ScriptedSessionModel()
    trajectory = next(
        entry
        for entry in plan_trajectories(DatasetSettings(trajectories=64), SOURCES)
        if entry.profile_id == SOURCES.profiles[0].id
    )

    async def generate_reply(request):
        reply = await scripted_model(request)
        return Reply(secret) if request.request_id == "client/t3/a0" else reply

    run_session(generate_reply, trajectory=trajectory)
    request_ids_with_secret = [
        request.request_id
        for request in scripted_model.requests
        if request.context == "counselor" and secret in str(request.messages)
    ]
    assert request_ids_with_secret == ["counselor/t4/a0", "counselor/note/a0"]


@pytest.mark.parametrize("text", ["C", "C. More than half the days", "Answer: C", "**C**", '{"q1": "c"}'])
def test_a_single_question_takes_a_bare_letter_or_json(text):
    async def generate_reply(request):
        return Reply("A long week." if request.request_id.endswith("a0") else text)

    answers = asyncio.run(
        QuestionnaireReader(1).ask_questions(generate_reply, [], PHQ8[:1], instruction="", request_id="p", seed=0)
    )
    assert answers["anhedonia"].score == 2

"""Tests of what limits a session's cost: append-only contexts, compact forms, and thinking once a visit."""

import re
from itertools import pairwise

import orjson
import pytest

from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.config.roles import get_context_role
from longcounsel.dialogue.estimate import THINKING_TOKENS, estimate_generation
from longcounsel.dialogue.resources import SessionResources
from longcounsel.edition.layout import SNAPSHOT_KEY
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.errors import InputError
from longcounsel.phq8 import OPTIONS, STEM
from longcounsel.store import DirectoryStore
from tests.dialogue.test_session import SOURCES, TRAJECTORY, ScriptedSessionModel, inject_self_harm_marker, run_session
from tests.support.provider_session import list_session_requests, run_on_provider
from tests.support.providers import OllamaImitation, serve_provider


def build_config(roles=None, **dataset):
    model = {"engine": "vllm", "thinking_budget": 1000}
    return Config.model_validate({"dataset": {"exchanges": 4} | dataset, "model": model, "roles": roles or {}})


def list_turn_requests(model, context):
    return [request for request in model.requests if re.match(rf"{context}/t\d", request.request_id)]


@pytest.mark.parametrize("context", ["counselor", "client"])
def test_each_turn_request_extends_the_one_before_and_its_reply(context):
    model = ScriptedSessionModel()
    run_session(model)
    for request, next_request in pairwise(list_turn_requests(model, context)):
        reply = {"role": "assistant", "content": f"Remark {request.seed}."}
        assert (next_request.messages[:-1], request.suffix) == ([*request.messages, reply], None)


def test_neither_a_retrys_advice_nor_the_other_speakers_card_stays_in_a_context():
    model = ScriptedSessionModel(should_return_empty=lambda request: request.request_id == "client/t1/a0")
    session = run_session(inject_self_harm_marker(model, "client/t3/a0"), screening_enabled=True)
    assert len(session.rejections) == 2
    clean_model = ScriptedSessionModel()
    run_session(clean_model)
    for context in ("counselor", "client"):
        cards, expected_cards = (
            re.findall(r"\[[A-Z].*?\]", str(list_turn_requests(each_model, context)[-1].messages[1:]))
            for each_model in (model, clean_model)
        )
        assert (cards, len(cards)) == (expected_cards, 4)


def test_a_form_states_its_options_once_and_the_second_reverses_them():
    model = ScriptedSessionModel()
    session = run_session(model, config=build_config())
    forms = [request.suffix for request in model.requests if request.form]
    first_options, second_options = (re.findall(r"^[A-D]\. (.*)", form, re.MULTILINE) for form in forms)
    assert (sorted(first_options), second_options) == (sorted(OPTIONS), first_options[::-1])
    assert ([form.count(STEM) for form in forms], session.label) == ([1, 1], model.state)


@pytest.mark.parametrize(
    ("config", "expected_contexts"),
    [
        (build_config(), ["planner", "writer"]),
        (build_config(thinking="turn"), ["client"] * 4 + ["counselor"] * 4 + ["writer"]),
        (build_config({"counselor": {"thinking_budget": 0}}), ["writer"]),
    ],
)
def test_thinking_calls_are_those_that_the_plan_counts(config, expected_contexts):
    model = ScriptedSessionModel()
    run_session(model, config=config)
    resources = SessionResources(config, SOURCES)
    thinking_contexts = [
        request.context
        for request in model.requests
        if request.may_think and resources.models[get_context_role(request.context)].thinking_budget
    ]
    assert (sorted(thinking_contexts), len(model.requests)) == (expected_contexts, resources.count_calls(1, 5))
    role_usage = estimate_generation(config, SOURCES, [TRAJECTORY], 1).role_usage
    assert sum(usage.tokens_thinking for usage in role_usage.values()) == 5 * len(expected_contexts) * THINKING_TOKENS


@pytest.mark.parametrize("is_usable", [True, False])
def test_only_the_counselor_sees_its_preparation_and_a_session_does_without_one(is_usable):
    model = ScriptedSessionModel(should_return_empty=lambda request: request.context == "planner" and not is_usable)
    session = run_session(model, config=build_config())
    preparation = next(f"Remark {request.seed}." for request in model.requests if request.context == "planner")
    contexts = {request.context for request in model.requests if preparation in str(request.messages)}
    assert (contexts, len(session.turns)) == ({"counselor"} if is_usable else set(), 8)


def test_turns_are_sampled_without_thinking_on_a_server_that_needs_a_switch():
    with serve_provider(OllamaImitation(thinking_tokens=50)) as server:
        provider_run = run_on_provider(server, thinking_budget=1000)
    records = list_session_requests(server, provider_run)
    assert sum(bool(record.response["choices"][0]["message"].get("reasoning")) for record in records) == 2
    assert sum(record.body["temperature"] > 0 for record in records) == 2 + 4


def test_an_edition_begun_without_the_key_goes_on_thinking_before_every_turn(tmp_path):
    store = DirectoryStore(tmp_path)
    save_snapshot(*start_edition(build_config(), store))
    snapshot = orjson.loads(store.get(SNAPSHOT_KEY))
    del snapshot["recipe"]["dataset.thinking"]
    store.put(SNAPSHOT_KEY, orjson.dumps(snapshot))
    for edition in (open_edition(store), start_edition(build_config(), store)[0]):
        assert edition.config.dataset.thinking == "turn"
    with pytest.raises(InputError, match='thinking was "turn" and is now "visit"'):
        start_edition(build_config(thinking="visit"), store)


def test_the_papers_presets_keep_its_settings():
    datasets = [load_config(name, []).dataset for name in ("lc8-qwen", "lc8-luna", "lc8-gpt-5.4-mini")]
    assert {(dataset.cues_per_item, dataset.self_reports) for dataset in datasets} == {(5, 5)}
    assert datasets[0].thinking == "turn"

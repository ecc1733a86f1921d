"""A session on imitations of providers, with a config that has only a URL, a name and a key."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.errors import RunError
from longcounsel.infra.engines.apis.base import merge_fields
from longcounsel.llm.protocol import Request
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from tests.support.provider_session import list_session_requests, run_on_provider
from tests.support.providers import (
    AlwaysThinkingImitation,
    AnthropicImitation,
    AzureImitation,
    DeepInfraImitation,
    DeepSeekImitation,
    GeminiImitation,
    LMStudioImitation,
    MistralImitation,
    NoSystemRoleImitation,
    OllamaImitation,
    OpenAIReasoningImitation,
    OpenRouterImitation,
    ProviderImitation,
    serve_provider,
)

TURN_REQUEST = Request("client/t1/a0", "client", [{"role": "user", "content": "How are you?"}], 7, 512, sample=True)


def run_session_on(imitation, action=None, **model_settings):
    """Return the run on `imitation`, and the records of its requests after the probe."""
    with serve_provider(imitation) as server:
        provider_run = run_on_provider(server, action, **model_settings)
    return provider_run, list_session_requests(server, provider_run)


@pytest.mark.parametrize(
    ("imitation", "expected_unapplied", "expected_format"),
    [
        (ProviderImitation(), set(), "json_schema"),
        (DeepSeekImitation(refuses_seed=True, refuses_logprobs=True), {"seed", "logprobs"}, "json_object"),
        (GeminiImitation(), {"seed", "logprobs"}, "json_schema"),
        (AzureImitation(), set(), "json_schema"),
        (OpenAIReasoningImitation(), {"temperature", "top_p", "logprobs"}, "json_schema"),
        (OpenRouterImitation(), set(), "json_schema"),
        (MistralImitation(), {"seed", "logprobs"}, "json_schema"),
        (DeepInfraImitation(), set(), "json_schema"),
        (OllamaImitation(), set(), "json_schema"),
        (LMStudioImitation(), set(), "json_schema"),
        (NoSystemRoleImitation(), set(), "json_schema"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_no_request_of_a_session_is_refused_and_each_omission_is_named(imitation, expected_unapplied, expected_format):
    provider_run, records = run_session_on(imitation)
    assert [record.status for record in records] == [200] * (1 + 4 + 2 + 2)
    assert (len(provider_run.session.turns), provider_run.session.rejections) == (4, ())
    assert set(provider_run.capabilities.unapplied_settings) == expected_unapplied
    assert provider_run.capabilities.form_format == expected_format
    assert {"temperature", "top_p", "seed"} - expected_unapplied <= set(records[1].body)
    assert (provider_run.session.expected_label is None) == ("logprobs" in expected_unapplied)
    assert provider_run.spent.calls == imitation.completion_count


def test_temperature_is_kept_where_it_conflicts_with_top_p():
    provider_run, records = run_session_on(AnthropicImitation(), api="openai")
    assert (records[1].body["temperature"], "top_p" in records[1].body) == (0.6, False)
    assert provider_run.capabilities.unapplied_settings["top_p"] == "the server refuses it"


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.sets(st.sampled_from(["temperature", "top_p", "seed", "logprobs", "response_format", "service_tier"])))
def test_exactly_the_refused_fields_are_left_out_even_if_the_error_names_none(refused_fields):
    class SilentImitation(ProviderImitation):
        def check_body(self, body):
            if refused_fields & body.keys():
                raise self.build_error(400, "Bad request.")

    provider_run, records = run_session_on(SilentImitation(), service_tier="flex")
    assert {record.status for record in records} == {200}
    sent_fields = set().union(*(record.body for record in records))
    assert {
        "temperature",
        "top_p",
        "seed",
        "logprobs",
        "response_format",
        "service_tier",
    } - sent_fields == refused_fields
    assert set(provider_run.capabilities.unapplied_settings) == refused_fields - {"response_format"}


def test_a_single_question_gets_no_json_mode_since_its_prompt_asks_for_a_letter():
    provider_run, records = run_session_on(DeepSeekImitation(), questions_per_call=1)
    assert {record.status for record in records} == {200}
    assert len(provider_run.session.self_reports[0].scores) == 8


@pytest.mark.parametrize(
    ("imitation", "rewrite_url"),
    [
        (OllamaImitation(), lambda url: url.removesuffix("/v1")),
        (LMStudioImitation(), lambda url: url.removesuffix("/v1") + "/"),
        (ProviderImitation(), lambda url: f"{url}/chat/completions"),
        (AzureImitation(), lambda url: url.replace("?", "/chat/completions?")),
        (AnthropicImitation(), lambda url: url.removesuffix("/v1")),
    ],
)
def test_a_url_works_in_the_forms_that_users_paste(imitation, rewrite_url):
    with serve_provider(imitation) as server:
        assert len(run_on_provider(server, urls=[rewrite_url(server.url)]).session.turns) == 4


@pytest.mark.parametrize(
    "imitation",
    [
        ProviderImitation(),
        GeminiImitation(),
        AzureImitation(),
        DeepSeekImitation(),
        MistralImitation(),
        AnthropicImitation(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_wrong_key_is_named_as_the_cause_and_never_repeated(imitation):
    with pytest.raises(RunError, match="refused the key") as error:
        run_session_on(imitation, api_key="sk-wrong-secret")
    assert "wrong-secret" not in str(error.value)


@pytest.mark.parametrize("imitation", [ProviderImitation(), OllamaImitation(), AnthropicImitation()])
def test_a_wrong_name_is_named_as_the_cause(imitation):
    with pytest.raises(RunError, match=r"Check model\.name") as error:
        run_session_on(imitation, name="other")
    assert "max-model-len" not in str(error.value)


@pytest.mark.parametrize("location", ["body", "choice"])
@pytest.mark.parametrize(("code", "expected_message"), [(402, "quota is exhausted"), (400, "whatever the prompt")])
def test_a_lasting_error_inside_a_successful_response_stops_at_once(location, code, expected_message):
    imitation = OpenRouterImitation(embedded_error_location=location)

    def send_failing_turn(model):
        imitation.embedded_error_code, imitation.embedded_error_requests = code, None
        return model(TURN_REQUEST)

    with serve_provider(imitation) as server, pytest.raises(RunError, match=expected_message):
        run_on_provider(server, send_failing_turn)
    assert sum("error" in str(record.response) for record in server.requests if record.status == 200) <= 2


def test_a_transient_error_inside_a_successful_response_is_retried():
    imitation = OpenRouterImitation(embedded_error_code=502, embedded_error_requests=2)
    provider_run, _ = run_session_on(imitation)
    assert (provider_run.session.rejections, provider_run.capabilities.unapplied_settings) == ((), {})


def test_content_parts_give_the_text_without_the_reasoning():
    provider_run, (record,) = run_session_on(MistralImitation(), lambda model: model(TURN_REQUEST))
    thinking_part, text_part = record.response["choices"][0]["message"]["content"]
    assert (thinking_part["type"], provider_run.result.text) == ("thinking", text_part["text"])
    assert provider_run.result.usage.tokens_thinking > 0


def test_the_finish_reason_model_length_is_a_short_context_and_no_complete_reply():
    imitation = MistralImitation(length_finish_reason="model_length")

    def send_truncated_turn(model):
        imitation.truncated_requests = 1
        return model(TURN_REQUEST)

    with pytest.raises(RunError, match="context is too short"):
        run_session_on(imitation, send_truncated_turn)


@pytest.mark.parametrize(
    ("null_logprobs", "has_expected_score"), [("last_alternative", True), ("all", False), ("top_logprobs", False)]
)
def test_null_log_probabilities_cost_at_most_the_expected_scores(null_logprobs, has_expected_score):
    def ask_questions(model):
        return QuestionnaireReader(8).ask_questions(model, [], PHQ8, instruction="", request_id="form", seed=0)

    provider_run, records = run_session_on(DeepInfraImitation(null_logprobs=null_logprobs), ask_questions)
    assert (len(provider_run.result), len(records)) == (8, 1)
    assert {answer.expected is not None for answer in provider_run.result.values()} == {has_expected_score}
    assert ("logprobs" in provider_run.capabilities.unapplied_settings) != has_expected_score


@pytest.mark.parametrize("display", ["reasoning_content", "inline", "hidden"])
def test_a_model_that_always_thinks_has_room_to_answer_every_form(display):
    provider_run, records = run_session_on(AlwaysThinkingImitation(display=display), thinking_budget=0)
    assert (len(records), provider_run.session.rejections) == (9, ())
    assert not any("think>" in turn.text for turn in provider_run.session.turns)
    assert provider_run.capabilities.always_thinks
    assert list(provider_run.capabilities.unapplied_settings) == ["thinking_budget"]
    assert provider_run.session.usage.tokens_thinking == pytest.approx(9 * 300, rel=0.25)


def test_thinking_that_the_probe_does_not_see_raises_the_limit_and_is_counted():
    imitation = AlwaysThinkingImitation(display="hidden", thinks_above_prompt_tokens=300, thinking_tokens=6000)
    provider_run, _ = run_session_on(imitation)
    assert (len(provider_run.session.self_reports), provider_run.session.rejections) == (2, ())
    assert provider_run.capabilities.greedy.thinking_tokens > 6000
    assert provider_run.spent.calls == imitation.completion_count


def test_the_room_for_thinking_stays_within_the_servers_output_limit():
    provider_run, records = run_session_on(DeepSeekImitation(max_output_tokens=2048))
    assert ({record.status for record in records}, provider_run.session.rejections) == ({200}, ())


@pytest.mark.parametrize("imitation", [OllamaImitation(), LMStudioImitation(), DeepSeekImitation()])
@pytest.mark.parametrize("setting", [{"reasoning_effort": "none"}, {"thinking_budget": 0}])
def test_thinking_is_switched_off_by_either_key_and_temperature_is_still_sent(imitation, setting):
    provider_run, records = run_session_on(imitation, **setting)
    assert provider_run.session.usage.tokens_thinking == 0
    assert (records[1].body["temperature"], provider_run.capabilities.unapplied_settings) == (0.6, {})


def test_settings_that_a_server_accepts_and_ignores_are_named():
    provider_run, _ = run_session_on(OllamaImitation(), top_k=20, thinking_budget=100)
    assert provider_run.capabilities.unapplied_settings == dict.fromkeys(
        ["top_k", "thinking_budget"], "the server ignores it"
    )
    assert provider_run.session.rejections == ()


def test_a_retry_stays_within_the_highest_temperature_that_the_server_takes():
    _, (record,) = run_session_on(AnthropicImitation(), lambda model: model(replace(TURN_REQUEST, rejection_count=7)))
    assert (record.status, record.body["temperature"]) == (200, 1)


def test_extra_body_and_headers_reach_every_request(monkeypatch):
    monkeypatch.setenv("GATEWAY_TOKEN", "gateway-secret")
    provider_run, records = run_session_on(
        ProviderImitation(),
        extra_body={"top_p": None, "provider": {"sort": "price"}},
        headers={"X-Gateway-Token": "Bearer $GATEWAY_TOKEN", "X-Title": "Study"},
    )
    for record in records:
        assert (record.body["provider"], "top_p" in record.body) == ({"sort": "price"}, False)
        assert (record.headers["x-gateway-token"], record.headers["x-title"]) == ("Bearer gateway-secret", "Study")
    assert provider_run.capabilities.unapplied_settings == {"top_p": "extra_body removes it"}


def test_a_refused_extra_body_is_never_dropped():
    with pytest.raises(RunError, match=r"min_p.*model\.extra_body"):
        run_session_on(GeminiImitation(), extra_body={"min_p": 0.1})


def test_a_merge_changes_neither_the_patch_nor_a_shared_object():
    shared = {"enable_thinking": False, "other": 1}
    body = {"chat_template_kwargs": shared}
    patch = {"chat_template_kwargs": {"other": None, "added": {"key": 2}}}
    merge_fields(body, patch)
    assert body == {"chat_template_kwargs": {"enable_thinking": False, "added": {"key": 2}}}
    assert (len(shared), patch["chat_template_kwargs"]["other"]) == (2, None)

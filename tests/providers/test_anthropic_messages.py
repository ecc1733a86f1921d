"""Anthropic's Messages API: when it is chosen, its types, its cache and its prices."""

import typing

import pytest
from aiohttp import web
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

from longcounsel.config import PriceSettings
from longcounsel.llm.protocol import Usage
from tests.providers.test_compatibility import TURN_REQUEST, run_session_on
from tests.support.providers import AnthropicImitation, ProviderImitation

PRICES = PriceSettings(input=1, cached=0.1, output=5)
SAMPLING_FIELDS = {"temperature", "top_p", "top_k"}
"""The SDK no longer has them, since the newest models refuse them. Older models take them."""


@pytest.mark.parametrize(
    ("model", "model_settings", "expected_unapplied"),
    [
        ("claude-sonnet-4-6", {}, {"top_p"}),
        ("claude-sonnet-4-6", {"thinking_budget": 2048}, {"temperature"}),
        (
            "claude-sonnet-5",
            {"reasoning_effort": "low", "service_tier": "flex"},
            {"temperature", "top_p", "service_tier"},
        ),
        ("claude-sonnet-5-5", {"thinking_budget": 0}, {"temperature", "top_p"}),
        ("claude-opus-5-5", {"thinking_budget": 0}, {"temperature", "top_p", "thinking_budget"}),
    ],
)
def test_requests_fit_the_official_sdks_types(model, model_settings, expected_unapplied):
    """The imitation validates each body against those types, and answers 400 if it does not fit."""
    provider_run, records = run_session_on(AnthropicImitation(model=model), **model_settings)
    preparation_count = int(bool(model_settings.get("thinking_budget")))
    assert [(record.path, record.status) for record in records] == [("/v1/messages", 200)] * (9 + preparation_count)
    assert sum(record.body.get("thinking", {}).get("type") == "enabled" for record in records) == 2 * preparation_count
    for record in records:
        assert set(record.body) - SAMPLING_FIELDS <= set(typing.get_type_hints(MessageCreateParamsNonStreaming))
    assert set(provider_run.capabilities.unapplied_settings) == {"seed", "logprobs", *expected_unapplied}
    assert provider_run.session.rejections == ()


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-sonnet-5"])
def test_a_full_session_reads_its_context_from_the_cache_up_to_the_last_form(model):
    provider_run, records = run_session_on(AnthropicImitation(model=model, thinking_tokens=0), exchanges=20)
    usage = provider_run.session.usage
    uncached_usage = run_session_on(AnthropicImitation(), exchanges=20, api="openai")[0].session.usage
    assert usage.tokens_cached > 0.75 * usage.tokens_in
    assert usage.tokens_cache_write == sum(
        record.response["usage"]["cache_creation_input_tokens"] for record in records
    )
    assert all(record.response["usage"]["cache_read_input_tokens"] for record in records[-4:])
    assert (uncached_usage.tokens_cached, PRICES.compute_cost(usage) < PRICES.compute_cost(uncached_usage) / 2) == (
        0,
        True,
    )


def test_the_chat_api_is_kept_where_the_messages_api_writes_no_cache():
    class DualApiImitation(ProviderImitation):
        async def handle_request(self, request):
            if not request.path.endswith("/messages"):
                return await super().handle_request(request)
            usage = {"input_tokens": 9, "output_tokens": 2, "cache_creation_input_tokens": 0}
            return web.json_response({"content": [{"type": "text", "text": "Hello."}], "usage": usage})

    provider_run, records = run_session_on(DualApiImitation())
    assert (provider_run.capabilities.api, {record.path for record in records}) == ("openai", {"/v1/chat/completions"})


def test_the_chat_api_is_kept_where_it_shares_the_cache_of_the_messages_api():
    class SharedCacheImitation(ProviderImitation):
        async def handle_request(self, request):
            if request.path.endswith("/messages"):
                usage = {"input_tokens": 9, "output_tokens": 2, "cache_creation_input_tokens": 5000}
                return web.json_response({"content": [{"type": "text", "text": "Hello."}], "usage": usage})
            if "long enough to cache" not in str(request.body):
                return await super().handle_request(request)
            usage = {"prompt_tokens": 5009, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 5000}}
            choice = {"message": {"content": "Hello."}, "finish_reason": "stop"}
            return web.json_response({"choices": [choice], "usage": usage})

    assert run_session_on(SharedCacheImitation())[0].capabilities.api == "openai"


def test_a_cache_test_that_faults_prevent_is_reported_and_repeated(monkeypatch):
    class FaultyMessagesImitation(ProviderImitation):
        async def handle_request(self, request):
            is_messages_route = request.path.endswith("/messages")
            return web.Response(status=503) if is_messages_route else await super().handle_request(request)

    monkeypatch.setattr("longcounsel.infra.engines.probing.routes.generate_doubling_delays", lambda *_: iter([0]))
    capabilities = run_session_on(FaultyMessagesImitation())[0].capabilities
    assert (capabilities.api, capabilities.is_stale) == ("openai", True)
    assert "prompt_caching" in capabilities.unapplied_settings


def test_an_overloaded_server_does_not_cost_the_cache():
    assert run_session_on(AnthropicImitation(overloaded_requests=2))[0].capabilities.api == "anthropic"


def test_a_refusal_is_a_failed_reply():
    imitation = AnthropicImitation()

    def send_refused_turn(model):
        imitation.stop_reason = "refusal"
        return model(TURN_REQUEST)

    reply = run_session_on(imitation, send_refused_turn)[0].result
    assert (reply.text, reply.failure) == ("", "the server filtered the reply")


def test_cache_writes_have_their_own_price():
    usage = Usage(1, 1_000_000, 600_000, 0, tokens_cache_write=300_000)
    assert PRICES.compute_cost(usage) == pytest.approx(0.1 + 0.06 + 0.3 * 1.25)
    assert PRICES.model_copy(update={"cache_write": 2}).compute_cost(usage) == pytest.approx(0.1 + 0.06 + 0.6)

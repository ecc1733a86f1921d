"""The HTTP engine against the formats of OpenAI and vLLM."""

import asyncio
import math
import typing

import orjson
import pytest
from aiohttp import web
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from benchmarks.simulator.replies import flatten_message
from benchmarks.simulator.server import run_simulated_server
from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.errors import RunError
from longcounsel.infra.engines.apis.errors import classify_error, find_error
from longcounsel.infra.engines.apis.openai_chat import build_cache_options, parse_reply
from longcounsel.infra.engines.apis.request_bodies import build_request_body
from longcounsel.infra.engines.base import CacheSize
from longcounsel.infra.engines.failures import ReplicaUnavailableError, TransientRequestError
from longcounsel.llm.protocol import Request
from tests.dialogue.test_session import ScriptedSessionModel, run_session
from tests.support.provider_session import (
    build_permissive_capabilities,
    list_session_requests,
    open_probed_model,
    run_on_provider,
)
from tests.support.providers import OpenAIReasoningImitation, ProviderImitation, serve_provider

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello there. " * 40}]
TURN_REQUEST = Request("client/t1/a0", "client", MESSAGES, 7, 512, sample=True)
FORM_REQUEST = Request("client/report0", "client", MESSAGES, 7, 64, form={"q1": ("A", "B"), "q2": ("A", "B")})


@pytest.mark.parametrize(
    ("imitation", "settings"),
    [
        (ProviderImitation(), {}),
        (OpenAIReasoningImitation(), {}),
        (OpenAIReasoningImitation(), {"reasoning_effort": "low", "service_tier": "flex"}),
    ],
)
def test_requests_fit_the_official_sdks_types(imitation, settings):
    adapter = TypeAdapter(CompletionCreateParamsNonStreaming)
    with serve_provider(imitation) as server:
        records = list_session_requests(server, run_on_provider(server, **settings))
    assert len(records) == 9
    for record in records:
        assert len(list(adapter.validate_python(record.body)["messages"])) == len(record.body["messages"])
        assert set(record.body) <= set(typing.get_type_hints(CompletionCreateParamsNonStreaming))
        assert record.body.items() >= settings.items()
        if isinstance(imitation, OpenAIReasoningImitation):
            assert not {"temperature", "top_p", "max_tokens", "logprobs"} & set(record.body)
            assert (record.body["max_completion_tokens"] > 4096, bool(record.body["prompt_cache_key"])) == (True, True)


def test_each_request_of_a_session_has_a_breakpoint_that_an_earlier_one_wrote():
    """From gpt-5.6 on, a prefix is reused only where both requests mark its end."""
    model = ScriptedSessionModel()
    cached_prefixes = set()
    adapter = TypeAdapter(CompletionCreateParamsNonStreaming)
    run_session(model)
    for request_index, request in enumerate(model.requests):
        body = {"model": "any"} | build_cache_options(request)["cache_breakpoints"]
        validated_body = adapter.validate_python(body)
        assert validated_body["prompt_cache_options"] == {"mode": "explicit"}
        plain_messages = [flatten_message(message) for message in body["messages"]]
        assert "\n\n".join(message["content"] for message in plain_messages) == "\n\n".join(
            message["content"] for message in request.messages
        )
        breakpoints = [
            index + 1
            for index, message in enumerate(validated_body["messages"])
            if not isinstance(message["content"], str) and list(message["content"])[-1]["prompt_cache_breakpoint"]
        ]
        reused_count = max((end for end in breakpoints if str(plain_messages[:end]) in cached_prefixes), default=0)
        assert request_index < 2 or len(plain_messages) - reused_count <= 3, (
            "only the last exchange and the suffix may be uncached"
        )
        assert (len(plain_messages) in breakpoints) == (request.suffix is None)
        cached_prefixes |= {str(plain_messages[:end]) for end in breakpoints}


@pytest.mark.parametrize("accepts_cache_options", [True, False])
def test_breakpoints_are_left_out_only_for_a_model_that_refuses_them(accepts_cache_options):
    with serve_provider(OpenAIReasoningImitation(accepts_cache_options=accepts_cache_options)) as server:
        provider_run = run_on_provider(server, reasoning_effort="low")
    records = list_session_requests(server, provider_run)
    assert {("prompt_cache_options" in record.body, record.status) for record in records} == {
        (accepts_cache_options, 200)
    }
    assert provider_run.session.usage.tokens_cached > 0


def test_turns_think_within_their_budget_and_forms_are_greedy():
    model = load_config("lc8-qwen").model
    capabilities = build_permissive_capabilities()
    turn_body = build_request_body(TURN_REQUEST, model, capabilities, capabilities.sampled, 4608)
    form_body = build_request_body(FORM_REQUEST, model, capabilities, capabilities.greedy, 64)
    assert (
        turn_body["max_tokens"],
        turn_body["thinking_token_budget"],
        turn_body["top_k"],
        turn_body["temperature"],
    ) == (
        4608,
        4096,
        20,
        0.6,
    )
    assert (form_body["temperature"], form_body["chat_template_kwargs"]) == (0, {"enable_thinking": False})


def test_probabilities_are_found_however_the_answer_is_tokenised():
    def build_token(text, **probabilities):
        top_logprobs = [
            {"token": text.replace("A", letter), "logprob": math.log(probability)}
            for letter, probability in probabilities.items()
        ]
        return {"token": text, "top_logprobs": top_logprobs}

    tokens = [
        build_token('{"q'),
        build_token('1":'),
        build_token(' "'),
        build_token("A", A=0.6, B=0.3),
        build_token('","q2'),
        build_token('":"A', A=0.5, B=0.5),
    ]
    reply = parse_reply({"choices": [{"message": {"content": "x"}, "logprobs": {"content": tokens}}]}, FORM_REQUEST)
    assert reply.probabilities == {"q1": pytest.approx({"A": 0.6, "B": 0.3}), "q2": pytest.approx({"A": 0.5, "B": 0.5})}


@pytest.mark.parametrize("data", [b"", b"<html>", b"[]", b'{"choices": []}', b'{"choices": [{"message": null}]}'])
def test_a_malformed_reply_is_a_fault(data):
    class MalformedImitation(ProviderImitation):
        async def create_response(self, body):
            return web.Response(body=data)

    with (
        serve_provider(MalformedImitation(api_key=None)) as server,
        pytest.raises(ReplicaUnavailableError, match="malformed"),
    ):
        send_requests(server, outage_timeout=0.01, name=server.model)


@pytest.mark.parametrize(
    ("headers", "expected_retry_after"), [({"retry-after-ms": "250"}, 0.25), ({"retry-after": "3"}, 3), ({}, None)]
)
def test_a_rate_limit_carries_its_retry_delay(headers, expected_retry_after):
    with pytest.raises(TransientRequestError) as error:
        classify_error(find_error(429, None, "slow down"), headers, "slow down", str)
    assert (error.value.retry_after, error.value.is_throttled) == (expected_retry_after, True)


def send_requests(server, request_count=1, api_key=None, outage_timeout=60, **model_settings):
    settings = {"engine": "endpoint", "name": "simulated", "urls": [server.url]} | model_settings
    config = Config.model_validate(
        {"model": settings, "run": {"request_timeout": 0.5, "outage_timeout": outage_timeout}}
    )

    async def send_concurrently():
        async with open_probed_model(config, build_permissive_capabilities(), api_key) as (engine, model):
            return await engine.start(), await asyncio.gather(*(model(TURN_REQUEST) for _ in range(request_count)))

    return asyncio.run(send_concurrently())


def test_every_transient_fault_is_retried_with_the_same_request():
    with run_simulated_server(fault_rate=0.4, hang_seconds=5, cache_tokens=32_000, record=True) as server:
        cache_size, replies = send_requests(server, request_count=40)
        assert server.get_stats()["received"] > 50
        assert len({orjson.dumps(body) for body in server.get_requests()}) == 1
    assert cache_size == CacheSize(32_000, 64)
    assert len({reply.text for reply in replies}) == 1


@pytest.mark.parametrize(
    ("server_options", "client_options", "expected_message"),
    [
        ({"api_key": "right"}, {"api_key": "sk-wrong"}, "refused the key"),
        ({}, {"name": "other"}, "does not know this model"),
        ({"fail": "insufficient_quota"}, {}, "quota is exhausted"),
        ({"max_model_len": 64}, {}, "context is too short"),
        ({"max_model_len": 150}, {}, "context is too short"),
    ],
)
def test_a_lasting_refusal_stops_at_once_with_its_cause(server_options, client_options, expected_message):
    with run_simulated_server(**server_options) as server:
        with pytest.raises(RunError, match=expected_message) as error:
            send_requests(server, **client_options)
        assert server.get_stats()["received"] <= 1
    assert "sk-wrong" not in str(error.value)


def test_continuous_faults_are_an_outage():
    with run_simulated_server(fail="unavailable") as server, pytest.raises(ReplicaUnavailableError, match="HTTP 503"):
        send_requests(server, outage_timeout=0.5)


@pytest.mark.parametrize(("stored_version", "is_probed"), [("OpenAI-compatible endpoint", False), ("vLLM 0.1", True)])
def test_stored_capabilities_are_reused_only_for_the_same_server_version(stored_version, is_probed):
    capabilities = build_permissive_capabilities().model_copy(update={"engine_version": stored_version})

    async def open_model(server):
        config = Config.model_validate({"model": {"engine": "endpoint", "name": imitation.model, "urls": [server.url]}})
        async with open_probed_model(config, capabilities):
            return any(record.path.endswith("/chat/completions") for record in server.requests)

    imitation = ProviderImitation(api_key=None)
    with serve_provider(imitation) as server:
        assert asyncio.run(open_model(server)) == is_probed

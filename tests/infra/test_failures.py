"""The attribution of a failure to the request, the replica or the run."""

import asyncio
import random
from dataclasses import replace
from types import SimpleNamespace

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulator.server import run_simulated_server
from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config, RunSettings
from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.errors import RunError
from longcounsel.infra import backoff
from longcounsel.infra.engines import retries
from longcounsel.infra.engines.apis.openai_chat import parse_reply
from longcounsel.infra.engines.failures import ReplicaUnavailableError, TransientRequestError
from longcounsel.infra.engines.retries import RetryingModel
from longcounsel.infra.engines.truncation import TruncationDetector
from longcounsel.infra.storage.journal import open_journal
from longcounsel.llm.protocol import Reply, Request, Usage
from longcounsel.store import DirectoryStore
from tests.support.provider_session import build_permissive_capabilities, open_probed_model

TURN_REQUEST = Request(
    "client/t1/a0", "client", [{"role": "user", "content": "How was your week?"}], 7, 64, sample=True
)
POISONED_REQUEST = replace(TURN_REQUEST, messages=[{"role": "user", "content": "This holds POISON."}])


@pytest.fixture(scope="module")
def shared_server():
    with run_simulated_server(poison="POISON") as server:
        yield server


def send_over_http(server, *requests):
    config = Config.model_validate({"model": {"engine": "endpoint", "name": "simulated", "urls": [server.url]}})

    async def send_sequentially():
        async with open_probed_model(config, build_permissive_capabilities()) as (_, model):
            return [await model(request) for request in requests]

    return asyncio.run(send_sequentially())


@pytest.fixture
def send_in_virtual_time(monkeypatch):
    """A function that sends requests sequentially. The engine raises `get_fault(request, elapsed_seconds)`, if any."""
    for module in (retries, backoff):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: asyncio.get_running_loop().time() + 1))

    def send_requests(get_fault, request_count=1):
        async def send_sequentially():
            loop = asyncio.get_running_loop()
            start_time = loop.time()

            async def call_engine(request):
                await asyncio.sleep(0.1)
                if fault := get_fault(request, loop.time() - start_time):
                    raise fault
                return Reply("Fine.")

            model = RetryingModel(call_engine, RunSettings(), lambda: None)
            return [await model(TURN_REQUEST) for _ in range(request_count)]

        return run_in_virtual_time(send_sequentially())

    return send_requests


@pytest.mark.parametrize(
    "fault_kind", ["bad_request", "forbidden", "server_error", "malformed", "filtered", "surrogate"]
)
def test_a_prompt_that_always_fails_is_a_rejected_reply_even_with_no_other_traffic(
    shared_server, monkeypatch, fault_kind
):
    monkeypatch.setattr(backoff, "_FIRST_BACKOFF_SECONDS", 0.001)
    shared_server.configure_faults(poison_kind=fault_kind, fail=None)
    failed_reply, successful_reply = send_over_http(shared_server, POISONED_REQUEST, TURN_REQUEST)
    with pytest.raises(RejectedReplyError):
        ReplyGuard("Client", "", (), ()).validate_turn(failed_reply, repetition_detector=RepetitionDetector())
    assert bool(failed_reply.failure) == (fault_kind != "surrogate")
    assert orjson.loads(orjson.dumps(failed_reply))["text"] == failed_reply.text
    assert successful_reply.text


@pytest.mark.parametrize(
    ("fault_kind", "expected_message"), [("bad_request", "whatever the prompt"), ("forbidden", "refused the key")]
)
def test_a_refusal_of_every_prompt_stops_the_run_after_one_control(shared_server, fault_kind, expected_message):
    shared_server.configure_faults(fail=fault_kind)
    initial_count = shared_server.get_stats()["received"]
    with pytest.raises(RunError, match=expected_message):
        send_over_http(shared_server, TURN_REQUEST)
    assert shared_server.get_stats()["received"] == initial_count + 2


def test_a_long_rate_limit_does_not_start_the_outage_clock(send_in_virtual_time):
    later_faults = [TransientRequestError("HTTP 502")]

    def get_fault(_, elapsed_seconds):
        return (
            TransientRequestError("HTTP 429", is_throttled=True)
            if elapsed_seconds < 65
            else later_faults and later_faults.pop()
        )

    assert send_in_virtual_time(get_fault) == [Reply("Fine.")]


@pytest.mark.parametrize(("is_throttled", "timeout"), [(False, 60), (True, 900)])
def test_each_clock_ends_at_its_own_timeout(send_in_virtual_time, is_throttled, timeout):
    assert send_in_virtual_time(
        lambda _, elapsed_seconds: elapsed_seconds < timeout - 1 and TransientRequestError("HTTP", None, is_throttled)
    )[0].text
    with pytest.raises(ReplicaUnavailableError, match=f"for {timeout} s"):
        send_in_virtual_time(
            lambda _, elapsed_seconds: (
                elapsed_seconds < timeout + 20 and TransientRequestError("HTTP", None, is_throttled)
            )
        )


@pytest.mark.parametrize("seed", range(3))
def test_random_faults_are_not_attributed_to_a_request(send_in_virtual_time, seed):
    rng = random.Random(seed)
    replies = send_in_virtual_time(
        lambda *_: rng.random() < 0.2 and TransientRequestError("HTTP 500"), request_count=2000
    )
    assert set(map(bool, (reply.text for reply in replies))) == {True}


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}, Usage(1, 10, 0, 505, tokens_thinking=500)),
        ({"total_tokens": 515}, Usage(1, 9, 0, 506, tokens_thinking=337)),
        (None, Usage(1, 9, 0, 305, tokens_thinking=203)),
    ],
)
def test_usage_counts_hidden_reasoning_and_is_estimated_when_absent(usage, expected):
    body = {"choices": [{"message": {"content": "word" * 100, "reasoning": "idea" * 200}}], "usage": usage}
    assert parse_reply(body, TURN_REQUEST).usage == expected


def send_growing_context(count_tokens, seed=0, turn_count=40):
    """Send a growing context, reported as `count_tokens(true_count)` tokens, and return the last true count."""
    rng = random.Random(seed)
    messages = [{"role": "system", "content": "word " * 900}]
    true_counts = [1200]

    async def send_turns():
        model = TruncationDetector(lambda _: asyncio.sleep(0, Reply("", usage=Usage(1, count_tokens(true_count)))))
        nonlocal true_count
        for _ in range(turn_count):
            word_count = rng.randint(1, 120)
            card_word_count = rng.randint(20, 90)
            messages.append({"role": "user", "content": "word " * word_count})
            true_counts.append(true_counts[-1] + round(word_count * rng.uniform(1, 1.8)))
            true_count = true_counts[-1] + round(card_word_count * rng.uniform(1.1, 1.6))
            await model(
                replace(TURN_REQUEST, messages=[*messages, {"role": "user", "content": "card " * card_word_count}])
            )

    true_count = 0
    asyncio.run(send_turns())
    return true_count


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10_000))
def test_truncation_is_detected_and_full_placeholder_or_uncached_counts_are_not(seed):
    for count_tokens in (lambda count: min(count, 2048), lambda count: count if count <= 2048 else 1026):
        with pytest.raises(RunError, match="truncates prompts"):
            send_growing_context(count_tokens, seed)
    for count_tokens in (lambda count: count, lambda _: 100, lambda count: count if count < 1600 else 300):
        assert send_growing_context(count_tokens, seed) > 2048


def test_a_resumed_session_is_compared_with_its_journaled_requests(tmp_path):
    def build_request(word_count):
        messages = [{"role": "system", "content": "word " * 1500}, {"role": "user", "content": "word " * word_count}]
        return replace(TURN_REQUEST, request_id=f"client/{word_count}", messages=messages)

    async def send_turns(*word_counts):
        detector = TruncationDetector(lambda _: asyncio.sleep(0, Reply("Fine.", usage=Usage(1, 2048))))
        async with open_journal(detector, DirectoryStore(tmp_path), "session", "model") as journal:
            journal.on_replay = detector.record_size
            for word_count in word_counts:
                await journal(build_request(word_count))

    asyncio.run(send_turns(10))
    with pytest.raises(RunError, match="truncates prompts"):
        asyncio.run(send_turns(10, 300))

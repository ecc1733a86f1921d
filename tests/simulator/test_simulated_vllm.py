import json
import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace
from http.client import HTTPConnection
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.simulator import server as simulated_vllm
from benchmarks.simulator.cache import CHARACTERS_PER_TOKEN, hash_blocks
from benchmarks.simulator.faults import TRANSIENT_FAULT_KINDS, FaultSettings
from benchmarks.simulator.hardware import H200_HYBRID, HardwareSettings
from benchmarks.simulator.scheduler import SimulatedRequest, SimulatedScheduler
from benchmarks.simulator.server import run_simulated_server
from benchmarks.simulator.text import generate_text
from longcounsel.infra.engines.base import CacheSize
from longcounsel.infra.engines.probing.server_info import parse_cache_labels

LETTER_SCHEMA = {"type": "string", "enum": ["A", "B", "C", "D"]}
FORM_RESPONSE_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "form", "schema": {"properties": {"A": LETTER_SCHEMA, "q2": LETTER_SCHEMA}}},
}


def send_request(port, path, body=None, api_key=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def post_chat_request(port, text="Hello.", api_key=None, **fields):
    body = {"model": "simulated", "messages": [{"role": "user", "content": text}]} | fields
    return send_request(port, "/v1/chat/completions", body, api_key)


def fetch_reply(server, text="Hello.", **fields):
    reply = json.loads(post_chat_request(server.port, text, **fields)[1])
    return reply["choices"][0] | reply["choices"][0]["message"] | reply["usage"]


def build_request(letter, prompt_tokens, output_tokens, block_size=16):
    """Requests with the same letter share a prefix."""
    return SimulatedRequest(
        hash_blocks(letter * CHARACTERS_PER_TOKEN * (prompt_tokens + output_tokens), block_size),
        prompt_tokens,
        prompt_tokens + output_tokens,
    )


def run_requests(scheduler, *requests):
    for request in requests:
        scheduler.add_request(request, 0)
    scheduler.advance_clock(math.inf)
    return [request.cached_tokens for request in requests]


@pytest.fixture(scope="module")
def shared_server():
    with run_simulated_server(record=True, max_model_len=2000, thinking_tokens=100) as server:
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.configure_faults(**asdict(FaultSettings()))
    return shared_server


def test_a_single_request_costs_its_prefill_chunks_and_decode_steps():
    scheduler = SimulatedScheduler(HardwareSettings(block_size=16, time_scale=0.5, slowdown=3))
    run_requests(scheduler, build_request("a", 3000, 11))
    expected = 12 * 9.6e-3 + 3010 * 70e-6 + sum(range(3001, 3011)) * 0.087e-6
    assert scheduler.clock == scheduler.busy_seconds == pytest.approx(1.5 * expected)


def test_the_tail_of_the_oldest_request_is_evicted_first():
    scheduler = SimulatedScheduler(HardwareSettings(block_size=16, cache_tokens=160))
    for letter in "abc":
        run_requests(scheduler, build_request(letter, 64, 1))
    assert [run_requests(scheduler, build_request(letter, 64, 1)) for letter in "ba"] == [[48], [32]]


@pytest.mark.parametrize(("dialogue_count", "expected_cached_tokens"), [(4, 160), (6, 0)])
def test_interleaved_dialogues_get_no_cache_hits_once_they_exceed_the_cache_size(
    dialogue_count, expected_cached_tokens
):
    scheduler = SimulatedScheduler(HardwareSettings(block_size=16, cache_tokens=800))
    for prompt_tokens in (160, 170):
        hits = [
            run_requests(scheduler, build_request(letter, prompt_tokens, 1))[0] for letter in "abcdef"[:dialogue_count]
        ]
    assert hits == [expected_cached_tokens] * dialogue_count


def test_the_newest_request_is_preempted_when_decoding_exceeds_the_cache():
    scheduler = SimulatedScheduler(HardwareSettings(block_size=16, cache_tokens=160, time_scale=1))
    older = build_request("a", 64, 60)
    newer = build_request("b", 64, 60)
    assert run_requests(scheduler, older, newer) == [0, 0]
    assert scheduler.preemption_count == 1
    assert older.finished_at < newer.finished_at


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from([4, 16, 100]),
    st.sampled_from([600, 900, 10**6]),
    st.integers(2, 20),
    st.sampled_from([{}, {"state_blocks": 2}, {"state_blocks": 1, "prefix_match_unit": 2, "sparse_checkpoints": True}]),
)
def test_the_outcome_does_not_depend_on_the_advance_interval(seed, block_size, cache_tokens, max_num_seqs, options):
    hardware = HardwareSettings(cache_tokens, block_size, max_num_seqs, 128, time_scale=1, **options)
    outcomes = []
    for advance_count in (1, 5):
        scheduler = SimulatedScheduler(hardware)
        rng = Random(seed)
        now = 0.0
        requests = []
        for _ in range(20):
            interval = rng.expovariate(8)
            for advance_index in range(1, advance_count + 1):
                next_event_time = scheduler.get_next_event_time() or 0
                finished = scheduler.advance_clock(now + interval * advance_index / advance_count)
                assert all(request.finished_at >= next_event_time - 1e-9 for request in finished)
            now += interval
            requests.append(
                build_request(rng.choice("abcd"), rng.randint(1, 300), rng.randint(1, 90), hardware.match_tokens)
            )
            scheduler.add_request(requests[-1], now)
            assert len(scheduler.pool.pinned) + len(scheduler.pool.idle) <= scheduler.pool.capacity
        scheduler.advance_clock(math.inf)
        assert not scheduler.pool.pinned
        outcomes.append(
            [
                scheduler.preemption_count,
                *(value for request in requests for value in (request.finished_at, request.cached_tokens)),
            ]
        )
    assert outcomes[1] == pytest.approx(outcomes[0])


@pytest.mark.parametrize(("match_unit", "expected"), [(None, [0, 0, 100, 200]), (20, [0, 0, 100, 240])])
def test_a_hybrid_model_resumes_only_where_an_earlier_request_left_a_checkpoint(match_unit, expected):
    hardware = HardwareSettings(block_size=100, state_blocks=3, prefix_match_unit=match_unit)
    scheduler = SimulatedScheduler(hardware)
    requests = [build_request("a", length, 1, hardware.match_tokens) for length in (250, 110, 115, 290)]
    assert [run_requests(scheduler, request)[0] for request in requests] == expected


@pytest.mark.parametrize("match_unit", [None, 32])
def test_a_hybrid_cache_is_reported_as_vllm_does_and_read_back_with_its_state_size(match_unit):
    labels = replace(H200_HYBRID, prefix_match_unit=match_unit).build_cache_labels(32_768)
    assert labels["kv_cache_size_tokens"] == "2599019"  # what vLLM 0.26.0 reported
    expected = CacheSize(3014 * 1056, 1056, 3 * 1056, match_unit)
    assert parse_cache_labels(labels) == parse_cache_labels(labels | {"num_gpu_blocks": "6028"}, 2) == expected


@settings(derandomize=True)
@given(st.binary(), st.integers(1, 200))
def test_text_is_plain_and_has_the_requested_length(key, word_count):
    text = generate_text(key, word_count)
    assert len(text.split()) == word_count
    assert re.fullmatch(r"[A-Z][A-Za-z .?]*[.?]", text)


def test_turns_rarely_share_six_words():
    turns = [generate_text(str(turn).encode(), 20 + turn % 51).lower().split() for turn in range(2000)]
    ngrams = [tuple(words[start : start + 6]) for words in turns for start in range(len(words) - 5)]
    assert len(ngrams) - len(set(ngrams)) < 20


def test_a_reply_depends_on_the_messages_and_seed_alone(server):
    text = "Not about 90 words, but about 12 words."
    first = fetch_reply(server, text, seed=1)["content"]
    assert len(first.split()) == 12
    server.restart()
    assert (
        fetch_reply(server, text, seed=2)["content"]
        != first
        == fetch_reply(server, text, seed=1, temperature=0)["content"]
    )


def test_a_form_returns_each_letter_as_a_token_with_its_alternatives(server):
    reply = fetch_reply(server, response_format=FORM_RESPONSE_FORMAT, logprobs=True, top_logprobs=5)
    tokens = reply["logprobs"]["content"]
    assert "".join(token["token"] for token in tokens) == reply["content"]
    letter_tokens = [token for token in tokens if len(token["top_logprobs"]) == 4]
    assert dict(zip(["A", "q2"], [token["token"] for token in letter_tokens], strict=True)) == json.loads(
        reply["content"]
    )
    assert sum(math.exp(alternative["logprob"]) for alternative in letter_tokens[0]["top_logprobs"]) == pytest.approx(1)
    assert reply["reasoning"] is None


def test_thinking_is_counted_and_can_exhaust_the_token_limit(server):
    assert fetch_reply(server)["completion_tokens"] == fetch_reply(server, temperature=0)["completion_tokens"] + 100
    for limit_field in ("max_tokens", "max_completion_tokens"):
        reply = fetch_reply(server, **{limit_field: 50})
        assert (reply["content"], reply["finish_reason"], reply["completion_tokens"]) == (None, "length", 50)


@pytest.mark.parametrize(("temperature", "is_reused"), [(0, True), (0.6, False)])
def test_a_reply_is_cached_for_the_next_turn_unless_thinking_came_before_it(server, temperature, is_reused):
    text = f"At {temperature}, say about 100 words."
    first = fetch_reply(server, text, temperature=temperature)
    turns = [("user", text), ("assistant", first["content"]), ("user", "Go on.")]
    second = fetch_reply(server, messages=[{"role": role, "content": content} for role, content in turns])
    assert (second["prompt_tokens_details"]["cached_tokens"] > first["prompt_tokens"]) == is_reused


def test_bad_requests_are_refused_as_vllm_refuses_them(server):
    status, body, _ = post_chat_request(server.port, model="other")
    assert (status, json.loads(body)["error"]["type"]) == (404, "NotFoundError")
    status, body, _ = post_chat_request(server.port, "x" * 8000)
    assert status == 400 and "maximum context length is 2000" in body
    assert fetch_reply(server, "x" * 7900, max_tokens=500)["total_tokens"] == 2000
    assert post_chat_request(server.port, messages=None)[0] == 400


def test_retrying_recovers_from_every_transient_fault(server):
    server.restart()
    expected = fetch_reply(server)["content"]
    server.configure_faults(fault_rate=0.5, hang_seconds=0.01)
    contents = []
    for _ in range(100):
        try:
            contents.append(fetch_reply(server)["content"])
        except (ConnectionError, KeyError, json.JSONDecodeError):
            continue
    stats = server.get_stats()
    assert set(contents) == {expected}
    assert set(stats["faults"]) == set(TRANSIENT_FAULT_KINDS)
    assert stats["repeated"] == len(contents) == 100 - sum(stats["faults"].values())
    assert len(server.get_requests()) == stats["received"] == 101


def test_a_configured_fault_persists_across_a_restart(server):
    server.configure_faults(fail="insufficient_quota")
    server.kill()
    with pytest.raises(ConnectionRefusedError):
        post_chat_request(server.port)
    server.restart()
    status, body, _ = post_chat_request(server.port)
    assert (status, json.loads(body)["error"]["code"]) == (429, "insufficient_quota")


def test_spoiled_replies_are_the_same_ones_each_time(server):
    unspoiled_contents = [fetch_reply(server, seed=seed)["content"] for seed in range(100)]
    server.configure_faults(spoil="marker", spoil_rate=0.3)
    first, second = ([fetch_reply(server, seed=seed)["content"] for seed in range(100)] for _ in range(2))
    assert first == second
    assert 15 < sum(before != after for before, after in zip(unspoiled_contents, first, strict=True)) < 45
    server.configure_faults(spoil_rate=0)
    assert fetch_reply(server, "With a marker.")["content"] is None


def test_requests_beyond_max_concurrent_are_refused_until_a_client_disconnects():
    with run_simulated_server(max_concurrent=1, time_scale=1000, metrics=False) as server:
        with closing(HTTPConnection("127.0.0.1", server.port)) as slow_connection:
            slow_connection.request(
                "POST", "/v1/chat/completions", json.dumps({"messages": [{"role": "user", "content": "Hi"}]})
            )
            while not server.get_stats()["in_flight"]:
                pass
            status, _, headers = post_chat_request(server.port)
            assert (status, headers["retry-after-ms"]) == (429, "50")
        while server.get_stats()["in_flight"]:
            pass
        assert server.get_stats()["calls"] == 0
        assert send_request(server.port, "/metrics")[0] == 404


def test_a_small_cache_shows_in_stats_and_metrics():
    with run_simulated_server(cache_tokens=1600, block_size=16, time_scale=0.01, cached_tokens=False) as server:
        for _ in range(2):
            with ThreadPoolExecutor(8) as executor:
                replies = list(executor.map(lambda letter: fetch_reply(server, letter * 2000), "abcdefgh"))
        assert [reply["prompt_tokens_details"] for reply in replies] == [None] * 8
        stats = server.get_stats()
        families = text_string_to_metric_families(send_request(server.port, "/metrics")[1])
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["vllm:cache_config_info"].labels["kv_cache_size_tokens"] == "1600"
    assert samples["vllm:prefix_cache_queries_total"].value == stats["prompt_tokens"]
    assert samples["vllm:prefix_cache_hits_total"].value == stats["cached_tokens"]
    assert stats["cached_tokens"] < stats["infinite_cached_tokens"] == 8 * 496


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="cache-size"), run_simulated_server(cache_size=5):
        pass


def test_the_server_accepts_the_vllm_command_line(tmp_path):
    flags = "--port 0 --served-model-name alias --tensor-parallel-size 2 --enable-prefix-caching --stats-dir stats"
    command = [sys.executable, simulated_vllm.__file__, "serve", "org/model", *flags.split(), "--exit-with-stdin"]
    environment = os.environ | {"VLLM_API_KEY": "key", "CUDA_VISIBLE_DEVICES": "2,3"}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout
        port = int(child.stdout.readline().split()[-1])
        assert send_request(port, "/health")[0] == 200
        assert post_chat_request(port, model="alias", api_key="wrong")[0] == 401
        assert post_chat_request(port, model="alias", api_key="key")[0] == 200
        assert [card["id"] for card in json.loads(send_request(port, "/v1/models", api_key="key")[1])["data"]] == [
            "alias"
        ]
        stats = json.loads((tmp_path / "stats" / f"{child.pid}.json").read_text())
    assert (stats["calls"], stats["cuda_visible_devices"]) == (1, "2,3")

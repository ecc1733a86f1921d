"""Slow servers, rate limits, daily quotas and the default spending cap."""

import asyncio
import re
import time
from dataclasses import replace
from datetime import datetime
from functools import partial

import pytest

from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config
from longcounsel.edition.accounting.ledger import Ledger, LedgerEntry
from longcounsel.errors import LimitReachedError
from longcounsel.infra.admission.queue_limit import QueueLimit
from longcounsel.infra.admission.spending import Allowance, SpendingCap
from longcounsel.infra.engines.apis.rate_limits import classify_rate_limit, parse_retry_delay
from longcounsel.infra.engines.failures import RequestTimeoutError
from longcounsel.infra.serving.model_service import ModelService, ReplicaSettings
from longcounsel.llm.protocol import Reply, Usage
from longcounsel.store import DirectoryStore
from tests.providers.test_compatibility import TURN_REQUEST, run_session_on
from tests.support.provider_session import build_model_section, run_on_provider
from tests.support.providers import (
    GeminiImitation,
    OpenAIReasoningImitation,
    OpenRouterImitation,
    SerialImitation,
    serve_provider,
)


def run_admitted_sessions(imitation, store, request_timeout, session_count=32, call_count=4):
    """Return the replies of concurrent sessions on `imitation`, and the final limit on requests."""

    async def run_sessions(server):
        config = Config.model_validate(
            {"model": build_model_section(server), "run": {"request_timeout": request_timeout}}
        )
        service = ModelService(ReplicaSettings(*config.list_model_setups(), server.url), store)

        async def run_session():
            async with service.open_guest_session("client", call_count) as model:
                replies = []
                for _ in range(call_count):
                    service.renew_limits(Allowance(), server.model)
                    replies.append(await model(TURN_REQUEST))
                return replies

        await service.start_engine(config, has_hung=False)
        try:
            sessions = await asyncio.gather(*(run_session() for _ in range(session_count)))
        finally:
            await service.stop_engine()
        return [reply for replies in sessions for reply in replies], service.admission.queue_limit.max_requests

    with serve_provider(imitation) as server:
        return asyncio.run(run_sessions(server))


def test_a_queue_that_outlasts_the_timeout_lowers_concurrency_and_wastes_no_request(tmp_path):
    imitation = SerialImitation(seconds_per_request=0.05)
    replies, max_requests = run_admitted_sessions(imitation, DirectoryStore(tmp_path), 0.5, session_count=16)
    assert sum(bool(reply.text) for reply in replies) == 64
    assert imitation.received_count == imitation.finished_count == 64 + 4
    assert max_requests <= 6


def test_gateway_timeouts_lower_concurrency_until_requests_succeed(tmp_path):
    imitation = SerialImitation(seconds_per_request=0.02, gateway_timeout_seconds=0.15)
    replies, max_requests = run_admitted_sessions(imitation, DirectoryStore(tmp_path), 600, session_count=16)
    assert sum(bool(reply.text) for reply in replies) == 64
    assert (imitation.received_count < 2 * 64, max_requests <= 8) == (True, True)


def test_the_limit_recovers_from_one_early_gateway_timeout():
    async def measure_limit():
        limit = QueueLimit(16, request_timeout=600)

        async def fail_early(_):
            await asyncio.sleep(0.1)
            raise RequestTimeoutError("HTTP 504")

        with pytest.raises(RequestTimeoutError):
            await limit.call_model(fail_early, TURN_REQUEST)
        await asyncio.sleep(1)
        for _ in range(300):
            await limit.call_model(lambda _: asyncio.sleep(5, Reply("Fine.")), TURN_REQUEST)
        return limit.max_requests

    assert run_in_virtual_time(measure_limit()) == 16


def test_the_limit_follows_the_latency_down_and_back_up_and_ignores_one_slow_reply():
    async def measure_limits():
        limit = QueueLimit(64, request_timeout=600)
        lock = asyncio.Lock()

        async def answer_serially(seconds, _):
            async with lock:
                return await asyncio.sleep(seconds, Reply("Fine."))

        async def run_phase(model, call_count):
            async def send_requests():
                for _ in range(call_count):
                    await limit.call_model(model, TURN_REQUEST)

            await asyncio.gather(*(send_requests() for _ in range(64)))
            return limit.max_requests

        delays = iter([500])
        return [
            await run_phase(lambda _: asyncio.sleep(next(delays, 10), Reply("Fine.")), 60),
            await run_phase(partial(answer_serially, 30), 5),
            await run_phase(partial(answer_serially, 0.1), 20),
        ]

    with_outlier, while_slow, once_fast = run_in_virtual_time(measure_limits())
    assert (with_outlier, 3 <= while_slow <= 10, once_fast) == (64, True, 64)


@pytest.mark.parametrize("imitation_class", [GeminiImitation, OpenAIReasoningImitation, OpenRouterImitation])
def test_a_daily_quota_stops_at_the_first_refusal_and_says_when_to_resume(imitation_class):
    imitation = imitation_class()

    def send_past_quota(model):
        imitation.daily_request_limit = 0
        return model(TURN_REQUEST)

    with serve_provider(imitation) as server, pytest.raises(LimitReachedError, match="daily quota") as error:
        run_on_provider(server, send_past_quota)
    assert [record.status for record in server.requests].count(429) == 1
    resume_time = datetime.fromisoformat(re.search(r"resume .*(\d{4}-\d\d-\d\d \d\d:\d\d)", str(error.value))[1])
    assert 0 < (resume_time - datetime.now()).total_seconds() <= 24 * 3600 + 60


def test_a_limit_per_minute_is_waited_out_for_the_delay_in_the_error_list():
    imitation = GeminiImitation(retry_delay_seconds=1)

    async def send_throttled_turn(model):
        imitation.rate_limited_requests = 1
        start_time = time.monotonic()
        return await model(TURN_REQUEST), time.monotonic() - start_time

    provider_run, records = run_session_on(imitation, send_throttled_turn)
    reply, seconds = provider_run.result
    assert ([record.status for record in records], bool(reply.text), seconds >= 1) == ([429, 200], True, True)


@pytest.mark.parametrize(
    ("text", "expected_delay"),
    [
        ("Please try again in 7m12.5s.", 432.5),
        ("Please try again in 20ms.", 0.02),
        ("Please retry after 86400 seconds.", 86400),
        ('{"retryDelay": "34s"}', 34),
        ("Try again later.", None),
    ],
)
def test_a_delay_in_the_body_is_read_and_a_long_one_stops_the_run(text, expected_delay):
    assert parse_retry_delay({}, text) == expected_delay
    assert isinstance(classify_rate_limit("HTTP 429", {}, text), LimitReachedError) == (expected_delay == 86400)


ESTIMATE = Usage(calls=100, tokens_in=9000, tokens_out=1000)


def create_cap(*entries, **run_settings):
    return SpendingCap(Config.model_validate({"run": run_settings}), Ledger([*entries], Usage()), {"model": ESTIMATE})


def test_with_no_cap_a_run_stops_at_three_times_its_estimate_and_stays_stopped():
    cap = create_cap()
    cap.record_usage("model", Usage(100, 29_000, 0, 999))
    cap.check_limits()
    assert cap.compute_allowance("model", 1).tokens == 1
    spent = LedgerEntry(usage=Usage(100, 29_000, 0, 1000), counts_toward_default_cap=True)
    with pytest.raises(LimitReachedError, match=r"3 times the estimate of 10,000.*set run\.max_total_tokens"):
        create_cap(spent).check_limits()
    create_cap(spent, max_total_tokens=30_001).check_limits()
    create_cap(spent.model_copy(update={"counts_toward_default_cap": False})).check_limits()


def test_the_default_cap_allows_for_measured_thinking_in_place_of_the_assumed():
    cap = create_cap()
    cap.record_usage("model", Usage(10, 900, 0, 20_100, tokens_thinking=20_000))
    assert cap.compute_allowance("model", 1).tokens == 3 * (10_000 + 100 * 2000) - 21_000
    assumed = replace(ESTIMATE, tokens_out=51_000, tokens_thinking=50_000)
    cap = SpendingCap(Config(), Ledger([], Usage()), {"model": assumed})
    cap.record_usage("model", Usage(10, 900, 0, 100))
    assert cap.compute_allowance("model", 1).tokens == 3 * 10_000 - 1000

"""The cost model, and the decisions that admission derives from it."""

import asyncio
from dataclasses import replace
from statistics import fmean

import pytest

from benchmarks.admission.policies import ReplayEngine, run_at_fixed_concurrency, run_with_admission
from benchmarks.admission.workloads import build_baseline_traces
from benchmarks.simulator.hardware import H200_HYBRID
from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config
from longcounsel.infra.admission.cache_usage import CacheOccupancy, SessionFootprint
from longcounsel.infra.admission.cost_model import CostModel
from longcounsel.infra.admission.last_waves import count_extra_sessions
from longcounsel.llm.protocol import Reply, Request, Usage

SMALL_HYBRID = replace(H200_HYBRID, cache_tokens=300 * 1056, block_size=1056, prefix_match_unit=96, step_ms=2.5)


@pytest.mark.parametrize("step_cost", [60, 250, 1000])
def test_the_cost_of_a_step_is_learned_from_rounds_that_differ(step_cost):
    async def measure_step_cost():
        model = CostModel()
        for concurrency, prompt_tokens in [(4, 100), (64, 100), (16, 2000)] * 4:
            seconds = 1e-5 * (40 * (step_cost + 4 * concurrency) + concurrency * prompt_tokens)
            reply = Reply("", usage=Usage(1, prompt_tokens, 0, 40))

            def answer_request(_, seconds=seconds, reply=reply):
                return asyncio.sleep(seconds, reply)

            await asyncio.gather(*(model.call_model(answer_request, None) for _ in range(concurrency)))
            model.end_round(is_measurable=True)
        return model.estimate_step_cost(cache_tokens=400_000)

    assert run_in_virtual_time(measure_step_cost()) == pytest.approx(step_cost, rel=0.35)


@pytest.mark.parametrize(
    ("thinking_budget", "min_speedup", "in_flight_range"), [(0, 1.15, (6, 20)), (500, 0.98, (35, 80))]
)
def test_a_hybrid_model_keeps_its_cache_unless_thinking_dominates(thinking_budget, min_speedup, in_flight_range):
    dataset = {"trajectories": 50, "sessions": 1, "exchanges": 10}
    config = Config.model_validate({"dataset": dataset, "model": {"thinking_budget": thinking_budget}})
    traces = build_baseline_traces(config)
    admitted, unlimited = ReplayEngine(SMALL_HYBRID, traces), ReplayEngine(SMALL_HYBRID, traces)
    run_in_virtual_time(run_with_admission([admitted], traces, config))
    run_in_virtual_time(run_at_fixed_concurrency([unlimited], traces, None))
    assert unlimited.samples[-1].seconds > min_speedup * admitted.samples[-1].seconds
    assert in_flight_range[0] < fmean(sample.in_flight for sample in admitted.samples) < in_flight_range[1]


@pytest.mark.parametrize(
    ("queued_count", "reuse_value", "expected"), [(5, 20, 5), (70, 20, 0), (120, 1, 10), (120, 50, 0), (1005, 1, 0)]
)
def test_a_small_last_wave_is_merged_if_its_steps_cost_more_than_the_misses(queued_count, reuse_value, expected):
    assert count_extra_sessions([1.0] * 100, queued_count, 1 / 100, reuse_value) == expected


def test_a_context_that_is_used_once_stops_counting():
    occupancy = CacheOccupancy(None)
    occupancy.add_session(session := SessionFootprint(expected_calls=10))
    for context, prompt_tokens in [("writer", 5000), *[("counselor", 400), ("client", 600)] * 2]:
        request = Request("", context, [{"role": "user", "content": context}], 0, 1)
        occupancy.record_reply(session, request, Usage(1, prompt_tokens))
    assert occupancy.estimate_current_tokens() == pytest.approx(1000, abs=16)

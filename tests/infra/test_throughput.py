"""Workers, admission and dispatch against the simulated scheduler, in virtual time."""

import asyncio
from collections import Counter
from dataclasses import replace
from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.admission.virtual_cluster import dispatch_batches
from benchmarks.simulator.hardware import HardwareSettings
from benchmarks.simulator.replica import SimulatedReplica
from benchmarks.simulator.replies import render_prompt
from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config
from longcounsel.infra.engines.base import CacheSize
from longcounsel.infra.engines.failures import TransientRequestError
from longcounsel.infra.workers.dispatcher import Dispatcher
from longcounsel.infra.workers.messages import WorkerReport
from longcounsel.llm.protocol import Job, Reply, Request, Usage
from longcounsel.llm.questionnaire import append_user_text

SMALL_HARDWARE = HardwareSettings(cache_tokens=48_000, block_size=64, step_ms=1.2, time_scale=1)
CALLS_PER_SESSION = 24


class SimulatedEngine:
    """An engine on a simulated replica. Each reply is as long as the request's `max_tokens`.

    It reports `reported_cache_ratio` times its true cache size, or no size if that is None. With probability
    `false_miss_rate`, a reply reports no cached tokens.
    """

    version = "simulated"
    context_length = None

    def __init__(
        self,
        hardware=SMALL_HARDWARE,
        reported_cache_ratio=1.0,
        reports_cached_tokens=True,
        thinking_tokens=0,
        should_refuse=None,
        false_miss_rate=0.0,
    ):
        self.replica = SimulatedReplica(hardware)
        self.thinking_tokens = thinking_tokens
        self.reports_cached_tokens = reports_cached_tokens
        self.cache_size = (
            CacheSize(int(reported_cache_ratio * hardware.cache_tokens), hardware.block_size)
            if reported_cache_ratio
            else None
        )
        self.should_refuse = should_refuse or (lambda engine: False)
        self.false_miss_rate = false_miss_rate
        self.rng = Random(0)
        self.in_flight_count = 0
        self.refused_count = 0
        self.batch_sizes = []

    async def start(self):
        return self.cache_size

    async def open_model(self, settings, hooks):
        return self

    async def __call__(self, request):
        if self.should_refuse(self):
            self.refused_count += 1
            raise TransientRequestError("HTTP 429", is_throttled=True)
        self.in_flight_count += 1
        self.batch_sizes.append(self.in_flight_count)
        text = generate_text(request.seed, request.max_tokens)
        tokens_in, tokens_cached, tokens_out = await self.replica.simulate_request(
            render_prompt(request.messages), generate_text(1, self.thinking_tokens) + text
        )
        self.in_flight_count -= 1
        return Reply(
            text,
            usage=Usage(
                1, tokens_in, tokens_cached * self.reports_cached_tokens * self.should_report_cache_hit(), tokens_out
            ),
        )

    def should_report_cache_hit(self):
        return self.rng.random() >= self.false_miss_rate

    @property
    def avoidable_miss_rate(self):
        totals = self.replica.totals
        return (totals.infinite_cached_tokens - totals.cached_tokens) / totals.prompt_tokens

    @property
    def mean_batch_size(self):
        return sum(self.batch_sizes) / len(self.batch_sizes)


def generate_text(seed, token_count):
    return Random(seed).randbytes(2 * token_count).hex()


async def run_dialogue(model, seed, call_count=CALLS_PER_SESSION, shared_tokens=100, private_tokens=900):
    rng = Random(seed)
    contexts = {
        speaker: [
            {
                "role": "system",
                "content": generate_text(speaker, shared_tokens) + generate_text(f"{seed}{speaker}", private_tokens),
            }
        ]
        for speaker in "ab"
    }
    for turn_index in range(call_count):
        speaker = "ab"[turn_index % 2]
        messages = append_user_text(contexts[speaker], generate_text(rng.random(), 20))
        reply = await model(Request(f"t{turn_index}", speaker, messages, rng.getrandbits(31), rng.randint(5, 90)))
        for context_speaker, context in contexts.items():
            context.append({"role": "assistant" if context_speaker == speaker else "user", "content": reply.text})


def build_trajectory_jobs(job_count, session_count=3, **dialogue_options):
    """Return `job_count` jobs that resume after their last completed session, as real ones do from checkpoints."""
    completed_counts = Counter()
    call_count = dialogue_options.get("call_count", CALLS_PER_SESSION)

    async def run_trajectory(job_index, job_context):
        while completed_counts[job_index] < session_count:
            if job_context.should_migrate():
                job_context.migrate_job()
            async with job_context.open_session(
                "", call_count, call_count * (session_count - completed_counts[job_index] - 1)
            ) as model:
                await run_dialogue(model, f"{job_index}/{completed_counts[job_index]}", **dialogue_options)
            completed_counts[job_index] += 1
        return completed_counts[job_index]

    return [Job("", partial(run_trajectory, job_index), call_count * session_count) for job_index in range(job_count)]


def run_batches(engines, *batches, **config_sections):
    return run_in_virtual_time(dispatch_batches(Config.model_validate(config_sections), engines, *batches))


def run_at_fixed_concurrency(concurrency, job_count, session_count=3, **engine_options):
    async def run_trajectories():
        engine = SimulatedEngine(**engine_options)
        semaphore = asyncio.Semaphore(concurrency)

        async def run_trajectory(job_index):
            async with semaphore:
                for session_index in range(session_count):
                    await run_dialogue(engine, f"{job_index}/{session_index}")

        await asyncio.gather(*map(run_trajectory, range(job_count)))
        return asyncio.get_running_loop().time()

    return run_in_virtual_time(run_trajectories())


@pytest.fixture(scope="module")
def best_fixed_seconds():
    return min(run_at_fixed_concurrency(concurrency, 40) for concurrency in (8, 10, 12))


def test_admission_matches_the_best_fixed_concurrency_and_outperforms_no_limit(best_fixed_seconds):
    seconds = run_batches([engine := SimulatedEngine()], build_trajectory_jobs(40))
    assert engine.avoidable_miss_rate < 0.02
    assert seconds < 1.03 * best_fixed_seconds
    assert seconds < run_at_fixed_concurrency(40, 40) / 2.5


@pytest.mark.parametrize(
    "options",
    [
        {"reported_cache_ratio": None},
        {"reported_cache_ratio": 2.5},
        {"reported_cache_ratio": 0.6},
        {"reports_cached_tokens": False},
    ],
    ids=str,
)
def test_admission_converges_with_missing_or_misleading_information(options, best_fixed_seconds):
    engine = SimulatedEngine(**options)
    assert (
        run_batches([engine], build_trajectory_jobs(30), build_trajectory_jobs(40, private_tokens=901))
        < 1.07 * best_fixed_seconds
    )


def test_large_blocks_and_long_thinking_need_no_tuning():
    options = {"hardware": replace(SMALL_HARDWARE, block_size=1056, cache_tokens=64_000), "thinking_tokens": 500}
    seconds = run_batches([SimulatedEngine(**options)], build_trajectory_jobs(40))
    assert seconds < 1.03 * min(run_at_fixed_concurrency(concurrency, 40, **options) for concurrency in (10, 12))


def test_a_prefix_that_all_share_counts_once():
    run_batches(
        [engine := SimulatedEngine()],
        build_trajectory_jobs(60, session_count=1, shared_tokens=4000, private_tokens=100),
    )
    assert engine.mean_batch_size > 2 * SMALL_HARDWARE.cache_tokens / 8200
    assert engine.avoidable_miss_rate < 0.02


def test_unequal_replicas_end_together():
    engines = [SimulatedEngine(replace(SMALL_HARDWARE, slowdown=slowdown)) for slowdown in (1, 1, 3)]
    seconds = run_batches(engines, build_trajectory_jobs(66, session_count=5))
    assert min(engine.replica.scheduler.busy_seconds for engine in engines) > 0.95 * seconds
    assert sum(engine.replica.totals.calls for engine in engines) == 66 * 5 * CALLS_PER_SESSION


def test_short_jobs_are_not_limited_by_the_size_of_earlier_sessions():
    engine = SimulatedEngine()
    start_indexes = []

    async def run_short_job(job_index, job_context):
        start_indexes.append(len(engine.batch_sizes))
        async with job_context.open_session("", 1) as model:
            await model(Request("q", "q", [{"role": "user", "content": generate_text(job_index, 200)}], 0, 100))

    run_batches(
        [engine],
        build_trajectory_jobs(12, session_count=1),
        [Job("", partial(run_short_job, job_index), 1) for job_index in range(600)],
    )
    assert max(engine.batch_sizes[start_indexes[0] :]) > 80


HOSTED_OPTIONS = {"hardware": HardwareSettings(step_ms=50, block_size=128, time_scale=1), "reported_cache_ratio": None}


def test_concurrency_converges_on_a_rate_limit():
    run_batches(
        [engine := SimulatedEngine(**HOSTED_OPTIONS, should_refuse=lambda engine: engine.in_flight_count >= 20)],
        build_trajectory_jobs(100, session_count=1),
    )
    assert engine.mean_batch_size > 15
    assert engine.refused_count < 0.2 * len(engine.batch_sizes)


@pytest.mark.parametrize(
    "options",
    [{"should_refuse": lambda engine: engine.rng.random() < 0.1}, {"false_miss_rate": 0.2}],
    ids=["429s", "misses"],
)
def test_load_independent_throttling_and_cache_misses_keep_concurrency_high(options):
    run_batches(
        [engine := SimulatedEngine(**HOSTED_OPTIONS, **options)],
        build_trajectory_jobs(150, session_count=1),
        run={"max_in_flight": 64},
    )
    assert engine.mean_batch_size > 40
    assert max(engine.batch_sizes) <= 64


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    job_shapes=st.lists(st.tuples(st.integers(1, 6), st.integers(1, 3), st.integers(1, 9), st.integers(1, 3000))),
    reported_cache_ratios=st.lists(st.sampled_from([None, 0.01, 1, 10]), min_size=1, max_size=3),
    max_in_flight=st.integers(1, 20),
)
def test_every_job_ends_whatever_its_size(job_shapes, reported_cache_ratios, max_in_flight):
    jobs = [
        job
        for job_count, session_count, call_count, private_tokens in job_shapes
        for job in build_trajectory_jobs(job_count, session_count, call_count=call_count, private_tokens=private_tokens)
    ]
    engines = [
        SimulatedEngine(replace(SMALL_HARDWARE, cache_tokens=8000, slowdown=slowdown), ratio)
        for slowdown, ratio in enumerate(reported_cache_ratios, 1)
    ]
    run_batches(engines, jobs, run={"max_in_flight": max_in_flight})
    assert sum(engine.replica.totals.calls for engine in engines) == sum(job.calls for job in jobs)


def assign_initial_jobs(affinities, replica_count):
    dispatcher = Dispatcher([Job("", None, 100, affinity) for affinity in affinities])
    for replica in range(replica_count):
        dispatcher.add_replica(replica)
    return dispatcher, [
        [job_index for job_index, _ in dispatcher.assign_jobs(replica).jobs] for replica in range(replica_count)
    ]


@pytest.mark.parametrize("job_count", [8, 11, 16, 100])
def test_a_small_run_spreads_evenly_even_with_one_affinity(job_count):
    assignment_sizes = list(map(len, assign_initial_jobs(["same"] * job_count, 8)[1]))
    assert sum(assignment_sizes) == job_count
    assert max(assignment_sizes) - min(assignment_sizes) <= 1


def test_jobs_of_one_affinity_stay_together():
    _, assignments = assign_initial_jobs([str(job_index % 200) for job_index in range(1000)], 4)
    assert all(
        assignment and set(Counter(job_index % 200 for job_index in assignment).values()) == {5}
        for assignment in assignments
    )


def test_the_jobs_of_a_lost_replica_go_to_the_others():
    dispatcher, (surviving_indexes, lost_indexes) = assign_initial_jobs([""] * 6, 2)
    dispatcher.remove_replica(1)
    dispatcher.record_report(0, WorkerReport(finished=[(job_index, None) for job_index in surviving_indexes]))
    assert not dispatcher.is_done
    assert [job_index for job_index, _ in dispatcher.assign_jobs(0).jobs] == lost_indexes

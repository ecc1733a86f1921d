"""Replays traces on simulated replicas, under longcounsel's admission or at a fixed concurrency."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from benchmarks.admission.virtual_cluster import dispatch_batches
from benchmarks.admission.workloads import SessionTrace, TrajectoryTrace, count_calls
from benchmarks.simulator.hardware import HardwareSettings
from benchmarks.simulator.replica import SimulatedReplica
from benchmarks.simulator.replies import render_prompt
from longcounsel.config import Config
from longcounsel.infra.engines.probing.server_info import parse_cache_labels  # pyright: ignore[reportMissingImports]
from longcounsel.llm.protocol import Job, Model, Reply, Request, Usage

DEFAULT_PEER_CONCURRENCY = 500
"""datatrove's default limit on requests."""
_MAX_MODEL_LENGTH = 32_768
_ROUND_TRIP_SECONDS = 0.02
"""An assumed time for HTTP, tokenization and the client's work between two calls."""
_PREFECT_TASK_SECONDS = 0.007
"""The CPU time of a Prefect task. A worker runs one for each trajectory and each session."""


class CounterSample(NamedTuple):
    """The cumulative counters of a replica at `seconds`, and the requests then in flight."""

    seconds: float
    in_flight: int
    calls: int
    prompt_tokens: int
    cached_tokens: int
    output_tokens: int


class ReplayEngine:
    """An engine on a simulated replica, which generates each request's output in `traces`.

    The chat template ends a prompt with `reply_prefix`, and omits that from earlier replies.
    """

    version = "simulated"
    context_length = None

    def __init__(self, hardware: HardwareSettings, traces: Sequence[TrajectoryTrace], reply_prefix: str = "") -> None:
        self._reply_prefix = reply_prefix
        self.replica = SimulatedReplica(hardware)
        self.samples = [CounterSample(0, 0, 0, 0, 0, 0)]
        """One for each reply."""
        self.task_lock = asyncio.Lock()
        self._in_flight_count = 0
        stages = (stage for trace in traces for session in trace.sessions for stage in session)
        self._outputs = {id(call.request): call.output for stage in stages for call in stage}

    async def start(self) -> Any:
        """Return the cache size that a worker would read from the replica's metrics."""
        return parse_cache_labels(self.replica.hardware.build_cache_labels(_MAX_MODEL_LENGTH))

    async def open_model(self, *_: Any) -> Model:
        """Return this engine."""
        return self

    async def __call__(self, request: Request, /) -> Reply:
        self._in_flight_count += 1
        await asyncio.sleep(_ROUND_TRIP_SECONDS)
        prompt = render_prompt(request.messages) + self._reply_prefix
        counts = await self.replica.simulate_request(prompt, self._outputs[id(request)])
        totals = self.replica.totals
        self.samples.append(
            CounterSample(
                asyncio.get_running_loop().time(),
                self._in_flight_count,
                totals.calls,
                totals.prompt_tokens,
                totals.cached_tokens,
                self.replica.scheduler.generated_tokens,
            )
        )
        self._in_flight_count -= 1
        return Reply("", usage=Usage(1, *counts))


async def run_with_admission(
    engines: Sequence[ReplayEngine], traces: Sequence[TrajectoryTrace], config: Config
) -> None:
    """Replay `traces` on `engines` through longcounsel's dispatcher and workers, which have `config`."""

    async def run_trajectory(sessions: deque[SessionTrace], job_context: Any) -> None:
        async def start_prefect_task() -> None:
            async with engines[0].task_lock:
                await asyncio.sleep(_PREFECT_TASK_SECONDS / len(engines))

        await start_prefect_task()
        while sessions:
            if job_context.should_migrate():
                job_context.migrate_job()
            await start_prefect_task()
            session = sessions.popleft()
            async with job_context.open_session("", count_calls([session]), count_calls([*sessions])) as model:
                await _replay_session(session, model)

    jobs = [
        Job("", partial(run_trajectory, deque(trace.sessions)), count_calls(trace.sessions), trace.affinity)
        for trace in traces
    ]
    await dispatch_batches(config, engines, jobs)


async def run_at_fixed_concurrency(
    engines: Sequence[ReplayEngine], traces: Sequence[TrajectoryTrace], concurrency: int | None
) -> None:
    """Replay equal shares of `traces` on `engines`, with `concurrency` trajectories in flight on each.

    If `concurrency` is None, both trajectories and requests are limited to `DEFAULT_PEER_CONCURRENCY`.
    """

    async def run_share(engine: ReplayEngine, queue: deque[TrajectoryTrace]) -> None:
        request_limit = contextlib.nullcontext() if concurrency else asyncio.Semaphore(DEFAULT_PEER_CONCURRENCY)

        async def call_engine(request: Request) -> Reply:
            async with request_limit:
                return await engine(request)

        async def drain_queue() -> None:
            while queue:
                for session in queue.popleft().sessions:
                    await _replay_session(session, call_engine)

        await asyncio.gather(*(drain_queue() for _ in range(concurrency or DEFAULT_PEER_CONCURRENCY)))

    shares = (deque(traces[index :: len(engines)]) for index in range(len(engines)))
    await asyncio.gather(*map(run_share, engines, shares))


async def _replay_session(session: SessionTrace, model: Model) -> None:
    for stage in session:
        await (model(stage[0].request) if len(stage) == 1 else asyncio.gather(*(model(call.request) for call in stage)))

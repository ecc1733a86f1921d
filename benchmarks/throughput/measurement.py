"""Measures a benchmark target externally, from the servers' counters and the CPU time of its processes."""

import contextlib
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.simulator.server import SimulatedServer
from benchmarks.throughput.targets import BenchmarkTarget
from longcounsel.config import Config

_POLL_SECONDS = 0.25
_UNPROXIED_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_COUNTER_BY_METRIC = {
    "vllm:request_success_total": "calls",
    "vllm:prompt_tokens_total": "prompt_tokens",
    "vllm:prefix_cache_hits_total": "cached_tokens",
    "vllm:generation_tokens_total": "output_tokens",
    "vllm:num_requests_running": "in_flight",
    "vllm:num_requests_waiting": "in_flight",
    "proxy:spoken_words_total": "spoken_words",
    "proxy:computed_tokens_total": "computed_tokens",
}
_COUNTER_NAMES = {*_COUNTER_BY_METRIC.values(), "infinite_cached_tokens", "busy_seconds"}


@dataclass(frozen=True)
class ThroughputResult:
    name: str
    session_count: int
    seconds: float
    """The time from the first request at any server to the last reply."""
    startup_seconds: float
    shutdown_seconds: float
    counts: Counter[str]
    worker_cpu_seconds: float
    other_cpu_seconds: float
    """The CPU time of the target's other processes over the same interval."""
    max_worker_cpu_share: float
    """The fraction of a core that the busiest worker used. Near 1, the bottleneck is the client, not the servers."""

    @property
    def sessions_per_hour(self) -> float:
        return 3600 * self.session_count / self.seconds


def measure_throughput(
    target: BenchmarkTarget, config: Config, simulated_servers: Sequence[SimulatedServer]
) -> ThroughputResult:
    """Run `target` with `config`, and return its throughput.

    Counters come from `simulated_servers`, or from /metrics at the model URLs of `config` if there are none.
    """

    def read_counters() -> Counter[str]:
        counts: Counter[str] = Counter()
        for server in simulated_servers:
            counts.update({name: value for name, value in server.get_stats().items() if name in _COUNTER_NAMES})
        return counts if simulated_servers else sum(map(_fetch_metrics, config.model.urls), counts)

    initial_counts = latest_counts = read_counters()
    launch_time = first_request_time = last_reply_time = time.time()
    cpu_sampler: _CpuTimeSampler | None = None
    with tempfile.TemporaryDirectory() as directory, target.run_processes(config, Path(directory)):
        has_ended = False
        while not has_ended:
            time.sleep(_POLL_SECONDS)
            has_ended = target.has_ended()
            if (counts := read_counters()) != latest_counts:
                latest_counts = counts
                last_reply_time = time.time()
                if cpu_sampler is None:
                    first_request_time = last_reply_time
                    cpu_sampler = _CpuTimeSampler(target)
                cpu_sampler.sample_cpu_times()
        end_time = time.time()
        session_count = target.count_sessions(Path(directory))
    if cpu_sampler is None:
        raise SystemExit(f"the servers counted no request from {target.name}: check that they serve /metrics")
    # Simulated servers report exact times, which replace the polled ones.
    if server_stats := [stats for server in simulated_servers if (stats := server.get_stats())["calls"]]:
        first_request_time = min(stats["first_request_time"] for stats in server_stats)
        last_reply_time = max(stats["last_reply_time"] for stats in server_stats)
    worker_cpu_seconds = cpu_sampler.get_cpu_seconds(is_worker=True)
    other_cpu_seconds = cpu_sampler.get_cpu_seconds(is_worker=False)
    seconds = last_reply_time - first_request_time
    return ThroughputResult(
        name=target.name,
        session_count=session_count,
        seconds=seconds,
        startup_seconds=first_request_time - launch_time,
        shutdown_seconds=end_time - last_reply_time,
        counts=latest_counts - initial_counts,
        worker_cpu_seconds=sum(worker_cpu_seconds),
        other_cpu_seconds=sum(other_cpu_seconds),
        max_worker_cpu_share=max(worker_cpu_seconds) / seconds,
    )


def _fetch_metrics(url: str) -> Counter[str]:
    with _UNPROXIED_OPENER.open(url.removesuffix("v1") + "metrics", timeout=60) as response:
        lines = [line for line in response.read().decode().splitlines() if line.startswith(tuple(_COUNTER_BY_METRIC))]
    counts: Counter[str] = Counter()
    for family in text_string_to_metric_families("\n".join(lines)):
        counts.update(
            {
                _COUNTER_BY_METRIC[sample.name]: int(sample.value)
                for sample in family.samples
                if sample.name in _COUNTER_BY_METRIC
            }
        )
    return counts


class _CpuTimeSampler:
    """Tracks the CPU time, since construction, of the processes that `target` has at construction."""

    def __init__(self, target: BenchmarkTarget) -> None:
        self._is_worker: dict[psutil.Process, bool] = {}
        self._latest_seconds: dict[psutil.Process, float] = {}
        for root in (psutil.Process(popen.pid) for popen in target.processes if popen.returncode is None):
            for process in (root, *root.children(recursive=True)):
                with contextlib.suppress(psutil.Error, IndexError):
                    self._is_worker[process] = target.is_worker(process)
        self.sample_cpu_times()
        self._initial_seconds = dict(self._latest_seconds)

    def sample_cpu_times(self) -> None:
        for process in self._is_worker:
            with contextlib.suppress(psutil.Error):
                self._latest_seconds[process] = sum(process.cpu_times()[:2])

    def get_cpu_seconds(self, is_worker: bool) -> list[float]:
        return [
            self._latest_seconds[process] - initial_seconds
            for process, initial_seconds in self._initial_seconds.items()
            if self._is_worker[process] == is_worker
        ]

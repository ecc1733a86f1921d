"""Compares longcounsel's admission with fixed concurrency, on simulated GPUs in virtual time.

`python -m benchmarks.admission hybrid --set model.thinking_budget=4096 --set dataset.thinking=turn`
"""

import argparse
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import yaml

from benchmarks.admission.policies import ReplayEngine, run_at_fixed_concurrency, run_with_admission
from benchmarks.admission.workloads import TrajectoryTrace, build_baseline_traces, record_traces
from benchmarks.simulator.hardware import H200_DENSE, H200_HYBRID, HardwareSettings
from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config.loader import load_config

HARDWARE = {"dense": H200_DENSE, "hybrid": H200_HYBRID}
SWEEPS = {"dense": (60, 70, 80, 90, 100, 110, 120, 140), "hybrid": (100, 150, 200, 250, 300, 400, 500, 1000)}
REPLY_PREFIXES = {"qwen3": "<think>\n\n</think>\n\n", "plain": ""}
"""By chat template. Qwen3's omits the prefix from earlier replies, so a speaker's own turn misses the cache."""
Policy = Callable[[Sequence[ReplayEngine], Sequence[TrajectoryTrace]], Awaitable[None]]


def build_parser() -> argparse.ArgumentParser:
    """Return the parser for the benchmark's command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_argument = parser.add_argument
    add_argument("model", choices=HARDWARE)
    add_argument("--prompts", choices=["built-in", "14377c0"], default="built-in")
    add_argument("--template", choices=REPLY_PREFIXES, default="qwen3")
    add_argument("--trajectories", type=int, default=300)
    add_argument("--sessions", type=int, default=1)
    add_argument("--seed", type=int, default=41)
    add_argument("--replicas", type=int, default=1)
    add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `longcounsel run`")
    add_argument("--sweep", nargs="*", type=int, help="the peer's trajectories in flight on each replica")
    server_option: dict[str, Any] = {"nargs": "+", "default": [], "type": _parse_assignment, "metavar": "FIELD=VALUE"}
    add_argument("--server", **server_option, help="fields of `HardwareSettings`, for both sides")
    add_argument("--our-server", **server_option, help="the same, for longcounsel's side only")
    return parser


def measure_policy(
    name: str, policy: Policy, replicas: Sequence[HardwareSettings], traces: Sequence[TrajectoryTrace], template: str
) -> float:
    """Replay `traces` on `replicas` with `template` under `policy`. Print the figures of `name`, and return seconds."""
    engines = [ReplayEngine(hardware, traces, REPLY_PREFIXES[template]) for hardware in replicas]

    async def run_policy() -> None:
        await policy(engines, traces)

    run_in_virtual_time(run_policy())
    totals = [engine.samples[-1] for engine in engines]
    seconds = max(total.seconds for total in totals)
    session_count = sum(len(trace.sessions) for trace in traces)
    prompt_tokens = sum(total.prompt_tokens for total in totals)
    cached_tokens = sum(total.cached_tokens for total in totals)
    mean_in_flight = fmean(sample.in_flight for engine in engines for sample in engine.samples)
    print(
        f"{name}: {seconds:.1f} s, {3600 * session_count / seconds:,.0f} sessions an hour, "
        f"{mean_in_flight:.0f} requests in flight, {cached_tokens / prompt_tokens:.1%} cached, "
        f"{(prompt_tokens - cached_tokens) / session_count:,.0f} prompt tokens computed a session",
        flush=True,
    )
    return seconds


def main() -> None:
    """Measure each policy, and print longcounsel's speed relative to the peer's default and best."""
    options = build_parser().parse_args()
    overrides = [f"dataset.{name}={getattr(options, name)}" for name in ("trajectories", "sessions", "seed")]
    with tempfile.NamedTemporaryFile(suffix=".yaml") as empty_config:
        config = load_config(empty_config.name, [*overrides, "model.engine=vllm", *options.set])
    traces = record_traces(config) if options.prompts == "built-in" else build_baseline_traces(config)
    hardware = replace(HARDWARE[options.model], **dict(options.server))
    our_replicas = [replace(hardware, **dict(options.our_server))] * options.replicas
    seconds = measure_policy(
        "longcounsel", partial(run_with_admission, config=config), our_replicas, traces, options.template
    )
    peer_seconds = {
        concurrency: measure_policy(
            f"fixed, {concurrency or 'default'}",
            partial(run_at_fixed_concurrency, concurrency=concurrency),
            [hardware] * options.replicas,
            traces,
            options.template,
        )
        for concurrency in (None, *(SWEEPS[options.model] if options.sweep is None else options.sweep))
    }
    best_concurrency = min(peer_seconds, key=peer_seconds.__getitem__)
    print(f"{peer_seconds[None] / seconds:.3f}x the default")
    print(f"{peer_seconds[best_concurrency] / seconds:.3f}x the best ({best_concurrency or 'default'})")


def _parse_assignment(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    return name, yaml.safe_load(value)


if __name__ == "__main__":
    main()

"""Measures the sessions per hour of `longcounsel run`, and of datatrove sending the same prompts to the same servers.

`python -m benchmarks.throughput equal` simulates its servers.
`python -m benchmarks.throughput real --urls http://127.0.0.1:8000/v1 --model NAME --sweep 50 60 70` uses yours.
"""

import argparse
import contextlib
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.simulator.server import MODEL, run_simulated_server
from benchmarks.throughput.measurement import ThroughputResult, measure_throughput
from benchmarks.throughput.targets import BenchmarkTarget, DatatroveTarget, LongcounselTarget
from longcounsel.config import Config
from longcounsel.config.loader import load_config

A100_CACHE_TOKENS = 365_000
A100_STEP_MS = 9.6


@dataclass(frozen=True)
class ThroughputScenario:
    """A set of simulated servers, and the concurrency levels at which datatrove runs on them."""

    time_scale: float
    concurrency_levels: tuple[int, ...]
    """The default for `--sweep`, tuned for the default `--shrink`."""
    slowdowns: tuple[float, ...] = (1, 1, 1, 1)
    """The `--slowdown` of each replica."""
    options: dict[str, Any] = field(default_factory=dict)
    """Additional options for `run_simulated_server`."""


SCENARIOS = {
    "equal": ThroughputScenario(0.6, (8, 9, 10, 11)),
    "unequal": ThroughputScenario(0.4, (6, 7, 8, 9), (1, 1, 1.5, 2), {"length_spread": 3}),
    "thinking": ThroughputScenario(0.08, (7, 8, 10), options={"block_size": 1056, "thinking_tokens": 500}),
    "instant": ThroughputScenario(0, (32,), (1,)),
}


def build_parser() -> argparse.ArgumentParser:
    """Return the parser for the benchmark's command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_argument = parser.add_argument
    add_argument("case", choices=[*SCENARIOS, "real"])
    add_argument("--urls", nargs="+", default=[], help="for `real`: vLLM servers on this machine that need no key")
    add_argument("--model", default=MODEL, help="for `real`: the name that they serve")
    add_argument("--trajectories", type=int, default=112)
    add_argument("--seed", type=int, default=41)
    add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `longcounsel run`")
    add_argument(
        "--sweep", nargs="*", type=int, help="datatrove's concurrent trajectories per replica; one run for each"
    )
    add_argument("--skip", nargs="+", default=[], choices=["longcounsel", "default"], help="`default` is datatrove's")
    add_argument(
        "--shrink", type=float, default=7, help="divides a simulated A100's cache and the fixed cost of its step"
    )
    add_argument("--baseline", type=Path, help="the longcounsel command of another version, to compare with as well")
    add_argument("--datatrove-python", type=Path, help="a Python that has datatrove; by default one is installed")
    add_argument("--screen", action="store_true", help="have datatrove screen too, if the model passes the controls")
    add_argument("--time-scale", type=float, help="wall-clock seconds per simulated second")
    add_argument("--at-once", type=int, default=1, help="concurrent runs, each on separate simulated servers")
    return parser


def build_config(options: argparse.Namespace, urls: list[str]) -> Config:
    """Return the config for the command-line `options` and the servers at `urls`, with model-based audits off."""
    overrides = [f"dataset.trajectories={options.trajectories}", f"dataset.seed={options.seed}"]
    overrides += ["model.engine=endpoint", f"model.name={options.model}", f"model.urls={urls}"]
    overrides += [
        "audit.reader_sessions=0",
        "audit.labelled_turns=0",
        "audit.early_check=false",
        "filter.max_dropped=1",
    ]
    overrides += ["model.thinking_budget=4096"] * (options.case == "thinking")
    with tempfile.NamedTemporaryFile(suffix=".yaml") as empty_config:
        return load_config(empty_config.name, overrides + options.set)


def run_target(options: argparse.Namespace, target: BenchmarkTarget) -> ThroughputResult:
    """Measure `target` on the servers that `options` selects, and print and return the result."""
    with contextlib.ExitStack() as stack:
        servers = []
        if scenario := SCENARIOS.get(options.case):
            server_options: dict[str, Any] = scenario.options | {
                "time_scale": options.time_scale or scenario.time_scale
            }
            if scenario.time_scale:
                server_options["cache_tokens"] = round(A100_CACHE_TOKENS / options.shrink)
                server_options["step_ms"] = A100_STEP_MS / options.shrink
            servers = [
                stack.enter_context(run_simulated_server(slowdown=slowdown, **server_options))
                for slowdown in scenario.slowdowns
            ]
        result = measure_throughput(
            target, build_config(options, [server.url for server in servers] or options.urls), servers
        )
    print(format_result(result, len(servers)), flush=True)
    return result


def format_result(result: ThroughputResult, simulated_replica_count: int) -> str:
    """Return a summary of `result`. `simulated_replica_count` is 0 for real servers."""
    counts = result.counts
    call_count = max(counts["calls"], 1)
    prompt_tokens = counts["prompt_tokens"]
    cache_summary = f"{counts['cached_tokens'] / prompt_tokens:.1%} cached"
    computed_tokens = counts["computed_tokens"] or prompt_tokens - counts["cached_tokens"]
    session_summary = f"{computed_tokens / result.session_count:,.0f} prompt tokens computed"
    if counts["spoken_words"]:
        session_summary += f", {counts['spoken_words'] / result.session_count:,.0f} words spoken"
    if simulated_replica_count:
        cache_summary += f" (an infinite cache: {counts['infinite_cached_tokens'] / prompt_tokens:.1%})"
        cache_summary += f", replicas {counts['busy_seconds'] / simulated_replica_count / result.seconds:.1%} busy"
    return (
        f"{result.name}: {result.sessions_per_hour:,.0f} sessions an hour\n"
        f"  {result.session_count} sessions in {result.seconds:.1f} s, "
        f"with {result.startup_seconds:.0f} s before the first request "
        f"and {result.shutdown_seconds:.0f} s after the last\n"
        f"  {call_count:,} calls, {prompt_tokens:,} tokens in, {counts['output_tokens']:,} out, {cache_summary}\n"
        f"  A session: {session_summary}\n"
        f"  CPU a call: {1000 * result.worker_cpu_seconds / call_count:.2f} ms in workers, "
        f"{1000 * result.other_cpu_seconds / call_count:.2f} ms elsewhere; "
        f"the busiest worker took {result.max_worker_cpu_share:.0%} of a core; load {os.getloadavg()[0]:.1f}"
    )


def main() -> None:
    """Measure each target, and print the ratio of longcounsel's throughput to that of each other target."""
    parser = build_parser()
    options = parser.parse_args()
    if (options.case == "real") != bool(options.urls) or (options.urls and options.at_once > 1):
        parser.error("`real` needs --urls and runs one at a time; the other cases take no --urls")
    if any(urlsplit(url).hostname not in ("127.0.0.1", "localhost") for url in options.urls):
        parser.error("datatrove sends vLLM's own fields only to localhost: run this beside the servers, or tunnel")
    scenario = SCENARIOS.get(options.case)
    concurrency_levels = options.sweep if options.sweep is not None else scenario.concurrency_levels if scenario else ()
    create_peer = partial(DatatroveTarget, python_path=options.datatrove_python, screens=options.screen)
    targets: list[BenchmarkTarget] = [] if "longcounsel" in options.skip else [LongcounselTarget()]
    targets += [LongcounselTarget(options.baseline)] if options.baseline else []
    targets += map(create_peer, concurrency_levels)
    targets += [] if "default" in options.skip else [create_peer(None)]
    with ThreadPoolExecutor(options.at_once) as executor:
        results = {result.name: result for result in executor.map(partial(run_target, options), targets)}
    if longcounsel_result := results.pop(LongcounselTarget.name, None):
        for name, other_result in results.items():
            print(f"{longcounsel_result.sessions_per_hour / other_result.sessions_per_hour:.2f}x {name}")


if __name__ == "__main__":
    main()

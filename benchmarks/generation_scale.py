"""Measures the time and memory of generation: `python -m benchmarks.generation_scale DIRECTORY [TRAJECTORIES]`.

It generates an edition with one exchange per session on eight simulated servers with no latency.
"""

import contextlib
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.simulator.server import run_simulated_server
from benchmarks.synthetic_edition import NO_MODEL_AUDITS
from longcounsel.edition.accounting.progress import read_progress
from longcounsel.store import DirectoryStore


def measure_memory(driver: psutil.Process) -> Counter[str]:
    """Return the memory of `driver` and its descendants in GiB, by process role. Shared pages are counted once."""
    memory_gib: Counter[str] = Counter()
    with contextlib.suppress(psutil.Error):
        for process in [driver, *driver.children(recursive=True)]:
            command = " ".join(process.cmdline())
            role = "workers" if "ray::Worker" in command else "Prefect" if "prefect.server" in command else "Ray"
            gib = process.memory_full_info().pss / 2**30  # type: ignore
            memory_gib["driver" if process == driver else role] += gib
    return memory_gib


def monitor_run(config_path: Path, output_directory: Path) -> None:
    """Run `config_path` into `output_directory`. Print the memory after each 10% of the sessions, and its peak."""
    start_time = time.monotonic()
    decile = 0
    peak_gib = 0.0
    driver = psutil.Popen(
        [Path(sys.executable).with_name("longcounsel"), "run", config_path, "--out", output_directory],
        stdout=subprocess.DEVNULL,
    )
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if driver.wait(timeout=2):
                sys.exit(f"`longcounsel run {config_path}` failed")
            break
        memory_gib = measure_memory(psutil.Process(driver.pid))
        progress = read_progress(DirectoryStore(output_directory))
        peak_gib = max(peak_gib, sum(memory_gib.values()))
        if progress and progress.seconds_left and 10 * progress.sessions_done // progress.sessions_planned > decile:
            decile = 10 * progress.sessions_done // progress.sessions_planned
            summary = ", ".join(f"{role} {gib:.2f}" for role, gib in sorted(memory_gib.items()))
            print(f"  {decile}0%: {summary}", flush=True)
    print(
        f"The whole run: {time.monotonic() - start_time:.1f} s" + (f", {peak_gib:.2f} GiB at most" if peak_gib else ""),
        flush=True,
    )


def generate_edition(directory: Path, trajectory_count: int) -> None:
    """Generate and monitor an edition of `trajectory_count` trajectories under `directory`."""
    with contextlib.ExitStack() as stack:
        urls = [stack.enter_context(run_simulated_server(block_size=1024)).url for _ in range(8)]
        config = {
            "dataset": {"trajectories": trajectory_count, "exchanges": 1, "self_reports": 1},
            "model": {"engine": "endpoint", "name": "simulated", "urls": urls},
            "audit": NO_MODEL_AUDITS,
        }
        (directory / "generate.yaml").write_text(json.dumps(config))
        monitor_run(directory / "generate.yaml", directory / "short")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    generate_edition(Path(sys.argv[1]), int((*sys.argv[2:], 7749)[0]))

"""Times every command and library entry point on synthetic editions of several sizes.

`python -m benchmarks.scale DIRECTORY --trajectories 10 7749 77490 --exchanges 2`. The editions remain in DIRECTORY.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.synthetic_edition import NO_MODEL_AUDITS, copy_in_authors_layout, write_edition
from longcounsel import load_release

COMMAND = Path(sys.executable).with_name("longcounsel")


def prepare_edition(directory: Path, dataset: dict[str, int]) -> str:
    """Write an edition with the settings `dataset` to `directory`, unless it exists. Return one of its run ids."""
    predictions_path = directory / "predictions.csv"
    if not predictions_path.exists():
        shutil.rmtree(directory, ignore_errors=True)
        write_edition(directory / "out", dataset)
        copy_in_authors_layout(directory / "out/release", directory / "authors")
        config = {"dataset": dataset, "model": {"name": "random-words"}, "audit": NO_MODEL_AUDITS}
        (directory / "config.yaml").write_text(json.dumps(config))
        sessions = load_release(directory / "out").sessions
        sessions.select("run_id", "session_id", prediction=pl.col("state_total") / 2).write_csv(predictions_path)
    return pl.read_csv(predictions_path, n_rows=1)["run_id"].item()


def build_commands(run_id: str) -> dict[str, list[Any]]:
    """Return the command line of each measurement, by name. The `show` commands display `run_id`."""

    def build_library_command(call: str) -> list[str]:
        return [sys.executable, "-c", f"import longcounsel; longcounsel.{call}"]

    run_command = [COMMAND, "run", "config.yaml", "--out", "out"]
    return {
        "plan": [COMMAND, "plan", "config.yaml"],
        "run": run_command,
        "rerun": run_command,
        "status": [COMMAND, "status", "out"],
        "verify": [COMMAND, "verify", "out"],
        "show": [COMMAND, "show", "out", run_id],
        "score": [COMMAND, "score", "out", "predictions.csv"],
        "report": [COMMAND, "report", "out"],
        "evaluate": [COMMAND, "evaluate", "out"],
        "predict": ["sh", "-c", 'exec "$0" predict out/evaluation/trackers/tfidf-*/history-all-seed-0 out', COMMAND],
        "show-authors": [COMMAND, "show", "authors", run_id],
        "verify-authors": [COMMAND, "verify", "authors"],
        "load_release": build_library_command("load_release('out')"),
        "load_release.turns": build_library_command("load_release('out').turns"),
        "verify_release": build_library_command("verify_release('out')"),
        "score()": build_library_command("score('out', 'predictions.csv')"),
    }


def measure_command(name: str, command: list[Any], directory: Path) -> str:
    """Run `command` in `directory`, and return a line with `name`, the wall time, the CPU time and the peak memory."""
    if previous_output := {"run": "out/release", "evaluate": "out/evaluation"}.get(name):
        shutil.rmtree(directory / previous_output, ignore_errors=True)
    with (directory / "log").open("wb") as log_file:
        start_time = time.monotonic()
        process = subprocess.Popen(command, cwd=directory, stdout=log_file, stderr=log_file)
        _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        sys.exit(f"{name} failed:\n{(directory / 'log').read_text()[-2000:]}")
    seconds = time.monotonic() - start_time
    cpu_seconds = usage.ru_utime + usage.ru_stime
    peak_gib = usage.ru_maxrss / 2**20
    return f"{name:20}{seconds:7.1f} s{cpu_seconds:7.1f} CPU s{peak_gib:7.2f} GiB in its largest process"


def main() -> None:
    """Print the measurements for each edition size on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--trajectories", type=int, nargs="+", default=[10, 7749])
    parser.add_argument("--exchanges", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=list(build_commands("")))
    options = parser.parse_args()
    for trajectory_count in options.trajectories:
        edition_directory = options.directory.absolute() / f"{trajectory_count}x{options.exchanges}"
        dataset = {"trajectories": trajectory_count, "exchanges": options.exchanges}
        # Use a separate process, because a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as executor:
            run_id = executor.submit(prepare_edition, edition_directory, dataset).result()
        print(f"{trajectory_count:,} trajectories, {options.exchanges} exchanges a session", flush=True)
        for name, command in build_commands(run_id).items():
            if name in (options.only or [name]):
                print(f"  {measure_command(name, command, edition_directory)}", flush=True)


if __name__ == "__main__":
    main()

"""Compares trackers on planted data: `python -m benchmarks.planted OUTPUT_DIRECTORY`. See docs/trackers.md."""

import argparse
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson
import polars as pl

from benchmarks.planted.dataset import PAPER_TRAJECTORY_COUNT, generate_planted_rows
from benchmarks.planted.fit import FitTask
from benchmarks.planted.summary import format_summary, summarize_results
from longcounsel.hashing import compute_digest
from longcounsel.release.tables import build_session_table

TUNING_SEED = 0
REPORTING_SEED = 1
_TRACKERS = ("changetrack@all", "changetrack-words@all")
SUITES = {
    "cpu": (
        *_TRACKERS,
        "changetrack,words=false@all",
        "changetrack,words=false,compare=false@all",
        "changetrack,balance=0,worsening_weight=1@all",
        *(f"{name}@{window}" for name in ("aida", "tfidf-ridge") for window in ("0", "1", "2", "all")),
        *(f"lmiq,trees=[100],depths=[10]@{window}" for window in ("0", "all")),
    ),
    # Batches and learning rates are larger than the published ones, so that minutes of training reach many epochs.
    "neural": (
        "lau,encoder={encoder},prefix_encoder={encoder},batch=96,learning_rate=0.001@0",
        "milintsevich,encoder={encoder},learning_rate=0.0003@0",
        "ensembert,encoder={encoder},batch=512@0",
        "lau-light,encoder={encoder},batch=128,learning_rate=0.001@0",
        "lau-light,encoder={encoder},batch=128,learning_rate=0.001@all",
        "emotrack,encoder={encoder},batch=256,epochs=24,learning_rate=0.002@1",
        *_TRACKERS,
    ),
    "none": (),
}


def parse_arguments() -> argparse.Namespace:
    """Return the command-line arguments."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path, help="Results of earlier runs in it join the summary.")
    parser.add_argument("--suite", choices=SUITES, default="cpu")
    parser.add_argument("--method", action="append", metavar="SPEC@WINDOW", help="Replaces the suite. Repeatable.")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--trajectories", type=int, default=PAPER_TRAJECTORY_COUNT)
    parser.add_argument("--seed", type=int, default=REPORTING_SEED, help=f"Seed {TUNING_SEED} is for tuning.")
    parser.add_argument("--shuffle-labels", action="store_true", help="Permute the self-reports within each split.")
    parser.add_argument("--jobs", type=int, default=1, help="The number of concurrent fits.")
    parser.add_argument("--training-deadline", type=float, help="Seconds from the start until neural training stops.")
    parser.add_argument("--timeout", type=float, help="Seconds from the start until unfinished fits are killed.")
    return parser.parse_args()


def run_task(task: FitTask, deadline: float | None) -> None:
    """Run `task` in a child process, which is killed at the Unix time `deadline`."""
    for suffix in ("json", "csv"):
        (task.output_directory / f"{task.name}.{suffix}").unlink(missing_ok=True)
    task.update_result(status="starting", method=task.method_spec, history=task.window, content_id=task.content_id)
    start_time = time.time()
    with (task.output_directory / f"{task.name}.log").open("w") as log_file:
        process = subprocess.Popen(task.build_command(), stdout=log_file, stderr=log_file)
    try:
        process.wait(deadline and max(0, deadline - time.time()))
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    task.update_result(exit_status=process.returncode, seconds=time.time() - start_time)
    print(f"{task.name}: exit status {process.returncode} after {time.time() - start_time:.0f} s", flush=True)


def run_benchmark(arguments: argparse.Namespace, working_directory: Path) -> None:
    """Run the fits that `arguments` select, with temporary files in `working_directory`, and print the summary."""
    start_time = time.time()
    output_directory = arguments.output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    table = build_session_table(generate_planted_rows(arguments.trajectories, arguments.seed))
    if arguments.shuffle_labels:
        table = table.with_columns(pl.col("^self_report_.*$").shuffle(seed=0).over("split"))
    table.write_parquet(table_path := working_directory / "sessions.parquet")
    sessions = table.drop("turns")
    labels = sessions.select("run_id", "state_total", pl.col("self_report_total").round(3))
    content_id = compute_digest(labels.rows())[:16]
    tasks = []
    for entry in arguments.method or SUITES[arguments.suite]:
        template, _, window = entry.rpartition("@")
        name = template.partition(",")[0] if "{encoder}" in template and not arguments.method else template
        name = re.sub(r"[^\w.=,-]", "", name) + f"@{window}"
        tasks.append(
            FitTask(
                name=name,
                method_spec=template.replace("{encoder}", arguments.encoder),
                window=window,
                table_path=table_path,
                content_id=content_id,
                working_directory=working_directory / str(len(tasks)),
                output_directory=output_directory,
                training_deadline=arguments.training_deadline and start_time + arguments.training_deadline,
            )
        )
    deadline = arguments.timeout and start_time + arguments.timeout
    with ThreadPoolExecutor(arguments.jobs) as executor:
        list(executor.map(lambda task: run_task(task, deadline), tasks))
    summary = summarize_results(output_directory, sessions, content_id)
    (output_directory / "summary.json").write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2))
    print(format_summary(summary))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(parse_arguments(), Path(temporary_directory))

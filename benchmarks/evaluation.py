"""Measures the prefill that `evaluate` causes on the simulated server: `python -m benchmarks.evaluation`."""

import hashlib
import io
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.simulator.cache import count_tokens
from benchmarks.simulator.server import SimulatedServer, run_simulated_server
from benchmarks.simulator.text import generate_text
from longcounsel.edition.split import SPLITS, split_cases
from longcounsel.phq8 import ITEMS, classify_trajectory, get_severity_band
from longcounsel.release.format import MANIFEST_FILE, Manifest
from longcounsel.release.read import load_release
from longcounsel.release.tables import build_score_columns, build_session_table
from longcounsel.store import DirectoryStore

COMMAND = Path(sys.executable).with_name("longcounsel")


def generate_synthetic_sessions(trajectory_count: int, case_count: int) -> Iterator[dict[str, Any]]:
    """Yield five random session rows for each of `trajectory_count` trajectories, spread over `case_count` cases."""
    rng = random.Random(0)
    splits = split_cases([str(index) for index in range(case_count)], 0)
    for trajectory_index in range(trajectory_count):
        case_id = str(trajectory_index % case_count)
        states = [[rng.randrange(4) for _ in ITEMS] for _ in range(5)]
        for session_id, state in enumerate(states, 1):
            turns = [
                {"turn_id": turn_id, "speaker": speaker, "text": generate_text(rng.randbytes(8), rng.randint(10, 60))}
                for turn_id in range(1, 21)
                for speaker in ("Counselor", "Client")
            ]
            row = {
                "run_id": f"{trajectory_index}_{case_id}",
                "session_id": session_id,
                "profile_id": case_id,
                "case_id": case_id,
            }
            row |= {
                "trend_name": str(trajectory_index),
                "split": splits[case_id],
                "severity_band": get_severity_band(sum(state)),
            }
            row |= {"trajectory_type": classify_trajectory([sum(scores) for scores in states]), "turns": turns}
            yield row | build_score_columns("state", state) | build_score_columns("self_report", state)


def write_synthetic_release(directory: Path, trajectory_count: int, case_count: int) -> None:
    """Write a release of `trajectory_count` trajectories and `case_count` cases to `directory`.

    It has only the files that `score` and `evaluate` read.
    """
    store = DirectoryStore(directory)
    table = build_session_table(generate_synthetic_sessions(trajectory_count, case_count))
    checksums = {}
    for split in SPLITS:
        table.filter(split=split).write_parquet(buffer := io.BytesIO())
        store.put(f"{split}.parquet", buffer.getvalue())
        checksums[f"{split}.parquet"] = hashlib.sha256(buffer.getvalue()).hexdigest()
    empty_fields = {name: {} for name in ("recipe", "versions", "counts", "dropped", "quality")}
    manifest = empty_fields | {
        "content_id": "made-up",
        "sources": [],
        "licence": "",
        "gpus": [],
        "checksums": checksums,
    }
    store.put(MANIFEST_FILE, Manifest.model_validate(manifest).model_dump_json().encode())


def compute_prefills_per_transcript(server: SimulatedServer, release_directory: Path) -> float:
    """Return how many times `server` prefilled each transcript of the release in `release_directory`, on average.

    This is an upper bound: every uncached prompt token outside the questions counts as a transcript token.
    """
    prompts = [request["messages"][-1]["content"] for request in server.get_requests()]
    question_tokens = sum(count_tokens(prompt[prompt.rindex("\nq1: ") :]) for prompt in prompts if "\nq1: " in prompt)
    turns = load_release(release_directory).turns.select("speaker", "text").iter_rows()
    stats = server.get_stats()
    computed_tokens = stats["prompt_tokens"] - stats["cached_tokens"] - question_tokens
    return computed_tokens / count_tokens("".join(f"{speaker}: {text}\n" for speaker, text in turns))


def measure_prefill(directory: Path) -> None:
    """Print a JSON line of prefill statistics for each trial. `directory` receives the release and the results."""
    write_synthetic_release(directory / "release", 40, 40)
    trials = [("aida", "0"), ("lmiq", "0"), ("aida lmiq", "0"), ("aida lmiq", "0,1,2,all")]
    for trial_index, (methods, history) in enumerate(trials):
        # A quarter of an A100's cache, which holds a sixth of these transcripts.
        with run_simulated_server(record=True, cache_tokens=91_000, block_size=16, time_scale=0.05) as server:
            arguments = [f"--method={name}" for name in methods.split()]
            arguments += [f"--history={history}", "--seeds=1", f"--out={directory / str(trial_index)}"]
            arguments += ["--set=model.engine=endpoint", f"--set=model.name={server.model}"]
            arguments += [f"--set=model.urls=[{server.url}]"]
            subprocess.run(
                [COMMAND, "evaluate", directory / "release", *arguments], check=True, stdout=subprocess.DEVNULL
            )
            stats = server.get_stats()
            result = {"methods": methods, "history": history, "calls": stats["calls"]}
            result["prefills"] = round(compute_prefills_per_transcript(server, directory / "release"), 3)
            result["cached"] = round(stats["cached_tokens"] / stats["prompt_tokens"], 3)
            result["cached_without_eviction"] = round(stats["infinite_cached_tokens"] / stats["prompt_tokens"], 3)
            print(orjson.dumps(result).decode(), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        measure_prefill(Path(temporary_directory))

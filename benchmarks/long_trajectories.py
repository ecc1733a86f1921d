"""Measures how the time and prompt size of one weekly trajectory grow with its visits, without a model.

Run `python -m benchmarks.long_trajectories`. Each reply is random words, at the length that its prompt asks for.
"""

import asyncio
import re
import time
from dataclasses import replace
from random import Random

import orjson

from longcounsel.config import Config
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.planning import Trajectory, plan_trajectories
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.llm.protocol import Reply, Request, estimate_tokens
from longcounsel.sources.load import load_sources

VISIT_COUNTS = (5, 13, 26, 52)
REPEAT_COUNT = 3


async def measure_trajectory(resources: SessionResources, trajectory: Trajectory) -> tuple[float, list[int]]:
    """Generate `trajectory` with `resources`, and return the CPU seconds and the estimated tokens of each prompt."""
    token_counts = []

    async def generate_reply(request: Request) -> Reply:
        token_counts.append(sum(estimate_tokens(message["content"]) for message in request.messages))
        if request.form:
            return Reply(orjson.dumps(dict.fromkeys(request.form, "A")).decode())
        rng = Random(request.seed)
        word_count = int(re.findall(r"(?:under|about) (\d+) words", request.messages[-1]["content"])[-1])
        return Reply(" ".join(f"w{rng.randrange(1000, 10_000)}" for _ in range(word_count)) + ".")

    start_time = time.process_time()
    record = TrajectoryRecord(trajectory, ())
    while not record.is_complete:
        session = await generate_session(resources, record, generate_reply)
        record = TrajectoryRecord(trajectory, (*record.sessions, session))
    return time.process_time() - start_time, token_counts


def print_measurements() -> None:
    """Print a Markdown table row for each of `VISIT_COUNTS`."""
    config = Config.model_validate({"dataset": {"interval_days": 7}, "model": {"engine": "vllm"}})
    sources = load_sources(config.sources)
    resources = SessionResources(config, sources)
    planned = plan_trajectories(config.dataset.model_copy(update={"sessions": 1}), sources)[0]
    for visit_count in VISIT_COUNTS:
        trajectory = replace(planned, states=((1, 2) * 4,) * visit_count, visits=())
        seconds, token_counts = min(asyncio.run(measure_trajectory(resources, trajectory)) for _ in range(REPEAT_COUNT))
        cells = (visit_count, len(token_counts), max(token_counts), sum(token_counts))
        print(f"| {' | '.join(f'{cell:,}' for cell in cells)} | {seconds:.2f} |")


if __name__ == "__main__":
    print_measurements()

"""Counts the guards' outcomes on labelled lines, with the patterns alone and with the judge's screen.

python -m benchmarks.guards [CONFIG]

The lines in `guard_lines.jsonl` are model-written and model-labelled, without access to the patterns or the screen.
Do not tune either on them.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

import orjson

from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.infra.direct_model import open_model  # pyright: ignore[reportMissingImports]
from longcounsel.judge.screen import screen_turns
from longcounsel.llm.protocol import Reply
from longcounsel.sources.types import Speaker

BATCH_SIZE = 20
"""The number of lines that the judge reads as one transcript."""


def load_lines() -> list[dict]:
    """Return `speaker`, `text` and `kind` for each line. The kind `ordinary` must be kept, and the others refused."""
    return [orjson.loads(line) for line in Path(__file__).with_name("guard_lines.jsonl").read_bytes().splitlines()]


def apply_patterns(speaker: Speaker, text: str) -> str:
    """Return what the pattern guards do with `text` from `speaker`: `kept`, `altered` or `refused`."""
    try:
        return (
            "kept"
            if ReplyGuard(speaker, "Dorota", (), ()).validate_turn(Reply(text), RepetitionDetector()) == text
            else "altered"
        )
    except RejectedReplyError:
        return "refused"


async def apply_screen(lines: list[dict], outcomes: list[str], config: Config) -> list[str]:
    """Return `outcomes` with `refused` for each of `lines` that the judge of `config` flags."""
    indices = [index for index, outcome in enumerate(outcomes) if outcome != "refused"]
    batches = [indices[start : start + BATCH_SIZE] for start in range(0, len(indices), BATCH_SIZE)]
    transcripts = [[(lines[index]["speaker"], lines[index]["text"]) for index in batch] for batch in batches]
    async with open_model(config, ["judge"]) as model:
        results = await asyncio.gather(*(screen_turns(model, turns, "screen") for turns in transcripts))
    flagged_indices = {batch[offset] for batch, flags in zip(batches, results, strict=True) for offset in flags}
    return ["refused" if index in flagged_indices else outcome for index, outcome in enumerate(outcomes)]


def print_counts(title: str, lines: list[dict], outcomes: list[str]) -> None:
    """Print `title`, and the counts of `outcomes` for each label in `lines`."""
    print(title)
    for label in sorted({line["kind"] for line in lines}):
        counts = Counter(outcome for line, outcome in zip(lines, outcomes, strict=True) if line["kind"] == label)
        print(f"  {label:14}{counts['refused']:4} refused{counts['altered']:4} altered, of {counts.total()}")


def main() -> None:
    """Print the counts for the patterns, and for the judge too if the command line names a config."""
    lines = load_lines()
    outcomes = [apply_patterns(line["speaker"], line["text"]) for line in lines]
    print_counts("Patterns alone", lines, outcomes)
    if sys.argv[1:]:
        print_counts("With the judge", lines, asyncio.run(apply_screen(lines, outcomes, load_config(sys.argv[1]))))


if __name__ == "__main__":
    main()

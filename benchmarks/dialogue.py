"""Runs a blind pairwise comparison: a model chooses the more believable of two versions of each session.

python -m benchmarks.dialogue RELEASE OTHER_RELEASE CONFIG

Only sessions that both releases have are compared, so generate both with the same seed and sources.
"""

import asyncio
import sys

from scipy.stats import binomtest

from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.hashing import derive_random
from longcounsel.infra.direct_model import open_model  # pyright: ignore[reportMissingImports]
from longcounsel.llm.protocol import Model
from longcounsel.llm.questionnaire import Question, QuestionnaireReader
from longcounsel.release.read import load_release
from longcounsel.release.tables import SESSION_KEY_COLUMNS

QUESTION = Question(
    "choice",
    "Which would an experienced clinician more readily believe to be a transcript of a real counseling session?",
    ("The first", "The second"),
)


def read_transcripts(location: str) -> dict[tuple[str, int], str]:
    """Return the text of each session of the release at `location`, by run id and session id."""
    sessions = (
        load_release(location).turns.select(*SESSION_KEY_COLUMNS, "speaker", "text").rows_by_key(SESSION_KEY_COLUMNS)
    )
    return {key: "\n".join(f"{speaker}: {text}" for speaker, text in turns) for key, turns in sessions.items()}


async def compare_pair(texts: list[str], position: int, model: Model) -> bool:
    """Return True if `model` prefers `texts[0]`, which it is shown at `position` (0 or 1)."""
    prompt = "Below are two transcripts of the same client's counseling session.\n\n"
    prompt += f"<first>\n{texts[position]}\n</first>\n\n<second>\n{texts[1 - position]}\n</second>"
    answers = await QuestionnaireReader(1).ask_questions(
        model, [{"role": "user", "content": prompt}], [QUESTION], instruction="Judge both.", request_id="pair", seed=0
    )
    return answers[QUESTION.key].score == position


async def compare_releases(location: str, other_location: str, config: Config) -> list[bool]:
    """Return, for each shared session, whether the model of `config` prefers `location` to `other_location`.

    Each release is shown first in half of the pairs.
    """
    transcripts = read_transcripts(location)
    other_transcripts = read_transcripts(other_location)
    shared_keys = sorted(transcripts.keys() & other_transcripts.keys())
    if not shared_keys:
        raise SystemExit(f"{location} and {other_location} share no session: generate both with the same dataset.seed")
    positions = [index % 2 for index in range(len(shared_keys))]
    derive_random("positions").shuffle(positions)
    async with open_model(config) as model:
        pairs = zip(shared_keys, positions, strict=True)
        return await asyncio.gather(
            *(compare_pair([transcripts[key], other_transcripts[key]], position, model) for key, position in pairs)
        )


if __name__ == "__main__":
    preferences = asyncio.run(compare_releases(sys.argv[1], sys.argv[2], load_config(sys.argv[3])))
    low, high = binomtest(sum(preferences), len(preferences)).proportion_ci()
    print(
        f"The first release was preferred in {sum(preferences)} of {len(preferences)} pairs "
        f"(95% interval {low:.0%} to {high:.0%})."
    )

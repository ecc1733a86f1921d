"""An edition of random words, written without a model, for measuring and testing the audits."""

import random
import shutil
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from longcounsel.config import Config
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.planning import Trajectory, split_plan
from longcounsel.edition.records import SelfReport, Session, TrajectoryRecord, Turn, TurnCard
from longcounsel.edition.snapshot import save_snapshot, start_edition
from longcounsel.llm.protocol import Usage
from longcounsel.publishing.card import build_manifest
from longcounsel.release.format import MANIFEST_FILE, SPLIT_FILE
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_rows, build_session_table
from longcounsel.release.write import write_release
from longcounsel.store import DirectoryStore

NO_MODEL_AUDITS = {"reader_sessions": 0, "labelled_turns": 0, "early_check": False}
_SYLLABLES = [onset + vowel for onset in "bdfgklmnprst" for vowel in "aeiou"]
_WORDS = [first + second + suffix for suffix in ("", "n", "’s") for first in _SYLLABLES for second in _SYLLABLES]
_ZIPF_CUMULATIVE_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def generate_random_text(rng: random.Random, word_count: int) -> str:
    """Return a sentence of `word_count` nonsense words, drawn by `rng` from a Zipf distribution."""
    return " ".join(rng.choices(_WORDS, cum_weights=_ZIPF_CUMULATIVE_WEIGHTS, k=word_count)).capitalize() + rng.choice(
        "..?"
    )


def _get_unchanged_session(_edition: Edition, _trajectory: Trajectory, session: Session) -> Session:
    return session


def write_edition(
    output_directory: Path,
    dataset: dict,
    mean_word_count: int = 40,
    transform_session: Callable[[Edition, Trajectory, Session], Session] = _get_unchanged_session,
    sources: dict | None = None,
) -> Edition:
    """Write the checkpoints and the release of an edition to `output_directory`, and return the edition.

    Turns match their turn cards, and self-reports rarely differ from the state.

    Args:
        dataset: The `dataset` section of the config.
        mean_word_count: The mean length of a turn.
        transform_session: Applied to each session before it is saved.
        sources: The `sources` section of the config.
    """
    config = Config.model_validate({"dataset": dataset, "sources": sources or {}, "model": {"name": "random-words"}})
    edition, snapshot = start_edition(config, DirectoryStore(output_directory))
    save_snapshot(edition, snapshot)
    rng = random.Random(0)
    for trajectory in edition.plan:
        record = TrajectoryRecord(trajectory, ())
        for session_number, state in enumerate(trajectory.states, 1):
            turns = []
            for speaker in ("Counselor", "Client") * edition.config.dataset.exchanges:
                text = generate_random_text(rng, word_count := rng.randint(1, 2 * mean_word_count - 1))
                turns.append(Turn(speaker, text, TurnCard(1, word_count, "?" in text)))
            cue_ids = tuple(cue.id for cue in edition.sources.cues.draw_cues(state, trajectory.directions, 5, rng))
            self_report = SelfReport(tuple(rng.randrange(4) if rng.random() < 0.03 else score for score in state), None)
            session = transform_session(
                edition, trajectory, Session(session_number, tuple(turns), cue_ids, "", "", (self_report,), (), Usage())
            )
            edition.save_session(record, session)
            record = TrajectoryRecord(trajectory, (*record.sessions, session))
    splits = split_plan(edition.plan, edition.assignment, config.split)
    table = build_session_table(
        row
        for record in edition.read_records(edition.plan)
        for row in build_session_rows(record, splits[record.trajectory.run_id])
    )
    manifest = build_manifest(edition, Release.from_table(table, content_id="made-up"), {}, {}, [])
    write_release(edition.store, table, edition.read_records(edition.plan), manifest, "")
    return edition


def copy_in_authors_layout(release_directory: Path, target_directory: Path) -> None:
    """Copy `release_directory` to `target_directory` in the authors' layout, with no manifest or Parquet files."""
    shutil.copytree(release_directory, target_directory, ignore=shutil.ignore_patterns(MANIFEST_FILE, "*.parquet"))
    split_path = target_directory / SPLIT_FILE
    split_path.write_text(split_path.read_text().replace('"longcounsel"', "null"))

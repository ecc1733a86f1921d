"""Samples the sessions of a rating sheet, and gives each an id that reveals nothing about it."""

from collections import defaultdict
from itertools import chain, islice, zip_longest

import polars as pl

from longcounsel.hashing import compute_digest
from longcounsel.phq8 import BANDS, ITEMS
from longcounsel.release.tables import SESSION_KEY_COLUMNS, SessionRow


def compute_opaque_id(row: SessionRow) -> str:
    """Return the id on a rating sheet of the session in `row`, which has its turns.

    It hashes only that session's content, so it survives changes to other trajectories, and a regenerated session has
    another. The prefix stops a spreadsheet from converting it to a number.
    """
    state = [row[f"state_{item}"] for item in ITEMS]
    return "S-" + compute_digest([row["run_id"], row["session_id"], state, row["text"]])[:12].upper()


def sample_sessions(sessions: pl.DataFrame, sample_size: int, seed: int) -> pl.DataFrame:
    """Return up to `sample_size` rows of `sessions`, drawn and shuffled with `seed`.

    Each severity band gets an equal share, and the others make up for a band that has too few sessions.
    """
    keys = sessions.select(SESSION_KEY_COLUMNS).rows()
    bands = sessions["severity_band"].to_list()
    indices_by_band = defaultdict(list)
    for index in sorted(range(len(keys)), key=lambda index: compute_digest([seed, "sample", keys[index]])):
        indices_by_band[bands[index]].append(index)
    interleaved_indices = chain.from_iterable(zip_longest(*(indices_by_band[band] for band in BANDS)))
    indices = islice((index for index in interleaved_indices if index is not None), sample_size)
    return sessions[sorted(indices, key=lambda index: compute_digest([seed, "order", keys[index]]))]

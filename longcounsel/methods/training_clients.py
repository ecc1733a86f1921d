"""Recognizes, in any release, the clients on which a tracker was trained or validated.

A client is a case. Case ids alone are not enough: a case is named after its first profile, so its id can differ between
editions, and the authors' releases have only profile ids. A copy with new ids is recognized by its transcripts.
"""

from collections.abc import Collection

import polars as pl

from longcounsel.hashing import compute_digest
from longcounsel.methods.examples import ExampleBuilder

_KEY_LENGTH = 16


def list_training_keys(builder: ExampleBuilder) -> list[str]:
    """Return the keys of every case that has a training or validation session in the release of `builder`."""
    runs = builder.release.runs
    training_case_ids = set(runs.filter(pl.col("split") != "test")["case_id"])
    keys_by_case = _build_case_keys(builder)
    return sorted(set().union(*(keys_by_case[case_id] for case_id in training_case_ids)))


def find_training_cases(builder: ExampleBuilder, training_keys: Collection[str]) -> list[str]:
    """Return the ids of the cases in the release of `builder` that have one of `training_keys`."""
    known_keys = set(training_keys)
    return [case_id for case_id, keys in _build_case_keys(builder).items() if not keys.isdisjoint(known_keys)]


def _build_case_keys(builder: ExampleBuilder) -> dict[str, set[str]]:
    """Return digests of each case's id, profile ids and first transcripts. Saved trackers store these keys."""
    # A real person is never a synthetic client, even if both are numbered 1.
    namespace = "real" if builder.release.is_real else "synthetic"
    first_sessions = builder.release.sessions.unique("run_id", keep="first", maintain_order=True)
    keys_by_case: dict[str, set[str]] = {}
    for case_id, profile_id, *session_key in first_sessions.select(
        "case_id", "profile_id", "run_id", "session_id"
    ).iter_rows():
        digests = [compute_digest([namespace, identifier.casefold()]) for identifier in (case_id, profile_id)]
        digests.append(builder.transcript_digests[tuple(session_key)])
        keys_by_case.setdefault(case_id, set()).update(digest[:_KEY_LENGTH] for digest in digests)
    return keys_by_case

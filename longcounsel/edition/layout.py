"""Every key under `OUT` and under a schedule's root. These are a stored format.

The files inside a release are in `release.format`, since a release is also read on its own.
"""

import re

# The inputs of an edition.
SNAPSHOT_KEY = "edition.json"
LAST_CONFIG_KEY = "config.json"
OVERRIDES_KEY = "overridden_keys.json"
PROBED_BANK_KEY = "cues/in_use.json"

# Generation.
SESSIONS_DIRECTORY = "sessions"
DROPS_DIRECTORY = "dropped"
JOURNAL_DIRECTORY = "journal"
SESSION_JOURNAL_DIRECTORY = f"{JOURNAL_DIRECTORY}/{SESSIONS_DIRECTORY}"

# Regeneration on request.
REGENERATIONS_KEY = "regenerations.json"
REPLACED_DIRECTORY = "replaced"

# Reviewers' flags.
FLAGS_DIRECTORY = "flags"
FLAG_KEY_PATTERN = re.compile(rf"{FLAGS_DIRECTORY}/(?P<number>\d+)-[0-9a-f]+\.json")

# Coordination and accounting.
LOCK_KEY = "lock"
PROGRESS_KEY = "progress.json"
LEDGER_DIRECTORY = "ledger"
LEDGER_KEY_PATTERN = re.compile(rf"{LEDGER_DIRECTORY}/(?P<writer>[\w-]+)\.\d+\.json")

# Results. A stem names a cue bank and its evidence; see `get_bank_key` and `get_pruning_key`.
PROBE_STEM = "cues/probe"
EVIDENCE_STEM = "cues/evidence"
AUDIT_KEY = "audit.json"
REPORT_DIRECTORY = "report"
PUBLISHED_STAMP_KEY = "published"

# The release, and its replacement by a newer one.
RELEASE_DIRECTORY = "release"
STAGED_RELEASE_DIRECTORY = "release.staged"
ORIGINALS_DIRECTORY = "release.originals"
SWITCH_MARKER_KEY = "release.switching"
"""Present beside a complete staged release while that is copied over the old one."""

# Inside `REPORT_DIRECTORY`, or the `--out` of `longcounsel report`.
REPORT_PAGE_KEY = "report.html"
REPORT_DATA_KEY = "report.json"

# `EVALUATION_DIRECTORY` or the `--out` of `longcounsel evaluate`, and the keys inside it.
EVALUATION_DIRECTORY = "evaluation"
LEADERBOARD_KEY = "leaderboard.json"
PREDICTIONS_DIRECTORY = "predictions"
FEATURES_DIRECTORY = "features"
EMBEDDINGS_DIRECTORY = "embeddings"
TRACKERS_DIRECTORY = "trackers"
TRANSFER_KEY = "transfer.json"
TABLES_DIRECTORY = "tables"
TRAINING_RELEASES_DIRECTORY = "releases"
"""Holds an evaluation directory, without caches, for each training release after the first."""

# Inside the directory of one saved tracker.
TRACKER_KEY = "tracker.json"
TRACKER_WEIGHTS_KEY = "weights.npz"

# Inside the `--out` of `longcounsel cues`.
PRUNED_STEM = "pruned"
PROPOSED_STEM = "proposed"

# Inside any directory whose generated files a user may edit.
CHECKSUMS_KEY = ".checksums.json"
BACKUPS_DIRECTORY = "backups"

# A schedule's root, which also holds an `OUT` for each dated edition.
LATEST_POINTER_KEY = "latest.json"
ROOT_ASSIGNMENT_KEY = "split.json"
FROZEN_BANK_KEY = "cues.yaml"
EDITION_NAME_FORMAT = "%Y-%m-%dT%H%M%SZ"
EDITION_NAME_PATTERN = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z")

RESERVED_KEYS = (
    LAST_CONFIG_KEY,
    PROGRESS_KEY,
    PROBED_BANK_KEY,
    AUDIT_KEY,
    OVERRIDES_KEY,
    PUBLISHED_STAMP_KEY,
    REGENERATIONS_KEY,
)
"""A new edition refuses a directory that has one of these, or anything in `RESERVED_DIRECTORIES`."""
RESERVED_DIRECTORIES = (
    SESSIONS_DIRECTORY,
    DROPS_DIRECTORY,
    REPLACED_DIRECTORY,
    RELEASE_DIRECTORY,
    STAGED_RELEASE_DIRECTORY,
    ORIGINALS_DIRECTORY,
)


def get_session_name(run_id: str, session_number: int) -> str:
    """Return the name that the checkpoint and the journal of session `session_number` of `run_id` share."""
    return f"{SESSIONS_DIRECTORY}/{run_id}.s{session_number}"


def get_session_key(run_id: str, session_number: int) -> str:
    """Return the key of the checkpoint of session `session_number` of `run_id`."""
    return f"{get_session_name(run_id, session_number)}.jsonl"


def parse_session_run_id(key: str) -> str:
    """Return the run id in `key`, a result of `get_session_key`."""
    return key.removeprefix(f"{SESSIONS_DIRECTORY}/").rpartition(".s")[0]


def get_replaced_directory(run_id: str) -> str:
    """Return the directory that has a subdirectory, numbered from 1, for each replaced version of `run_id`."""
    return f"{REPLACED_DIRECTORY}/{run_id}"


def get_drop_key(run_id: str) -> str:
    """Return the key of the record of why `run_id` was dropped."""
    return f"{DROPS_DIRECTORY}/{run_id}.jsonl"


def get_flag_key(sequence_number: int, token: str) -> str:
    """Return the key of the flag event `sequence_number`. The hexadecimal `token` separates concurrent writers."""
    return f"{FLAGS_DIRECTORY}/{sequence_number:06}-{token}.json"


def get_journal_key(name: str) -> str:
    """Return the key of the journal called `name`: a job's key, or the result of `get_session_name`."""
    return f"{JOURNAL_DIRECTORY}/{name}.log"


def get_ledger_key(writer: str, slot: int = 0) -> str:
    """Return the key of the total of `writer` in `slot`. Of a writer's slots, the one with the most calls counts."""
    return f"{LEDGER_DIRECTORY}/{writer}.{slot}.json"


def get_pin_key(model_digest: str) -> str:
    """Return the key of the pin of the model whose name and revision have `model_digest`."""
    return f"pins/{model_digest[:16]}.json"


def get_capabilities_directory(identity_digest: str) -> str:
    """Return the directory of what servers accept of the model settings with `identity_digest`."""
    return f"servers/{identity_digest[:16]}"


def get_capabilities_key(identity_digest: str, server_digest: str) -> str:
    """Return the key of what the server with `server_digest` accepts of the model settings with `identity_digest`."""
    return f"{get_capabilities_directory(identity_digest)}/{server_digest[:16]}.json"


def get_worker_token_key(token: str) -> str:
    """Return the key that a driver writes for `token`, so that its workers can check that they share its store."""
    return f"workers/{token}"


def get_bank_key(stem: str) -> str:
    """Return the key of the cue bank called `stem`."""
    return f"{stem}.yaml"


def get_pruning_key(stem: str) -> str:
    """Return the key of the evidence behind the cue bank called `stem`."""
    return f"{stem}.json"


def get_table_key(name: str, extension: str) -> str:
    """Return the key, in an evaluation directory, of the table called `name` in the format `extension`."""
    return f"{TABLES_DIRECTORY}/{name}.{extension}"


def get_backup_key(key: str, checksum: str) -> str:
    """Return the key for a backup of `key`, whose content has `checksum`."""
    return f"{BACKUPS_DIRECTORY}/{checksum[:8]}/{key}"

"""Replaces generated files without destroying what a user wrote or edited."""

from collections.abc import Mapping

from pydantic import BaseModel

from longcounsel.edition.layout import CHECKSUMS_KEY, get_backup_key
from longcounsel.hashing import compute_checksum
from longcounsel.logs import get_logger
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store

logger = get_logger(__name__)


class _Checksums(BaseModel):
    format: int = 1
    by_key: dict[str, str] = {}
    """The SHA-256 of each file as it was last generated."""


def write_generated_files(store: Store, files: Mapping[str, bytes]) -> None:
    """Write `files`, a mapping from key to content, to `store`. Back up any existing file that a user changed."""
    checksums = _read_checksums(store)
    for key, data in files.items():
        current_data = store.get(key)
        if current_data not in (None, data) and compute_checksum(current_data) != checksums.by_key.get(key):
            back_up_file(store, key, current_data)
        store.put(key, data)
        checksums.by_key[key] = compute_checksum(data)
    store.put(CHECKSUMS_KEY, checksums.model_dump_json().encode())


def read_unedited_file(store: Store, key: str) -> bytes | None:
    """Return the content of `key` in `store`, or None if it is missing or changed since `write_generated_files`."""
    data = store.get(key)
    if data is not None and _read_checksums(store).by_key.get(key) not in (None, compute_checksum(data)):
        logger.warning("%s/%s is edited or damaged, so it is not used", store, key)
        return None
    return data


def _read_checksums(store: Store) -> _Checksums:
    return read_versioned(store, CHECKSUMS_KEY, _Checksums, "delete it", is_derived=True) or _Checksums()


def back_up_file(store: Store, key: str, data: bytes) -> None:
    """Save `data`, the content of `key` in `store`, under `backups/` by its checksum, and log a warning."""
    backup_key = get_backup_key(key, compute_checksum(data))
    if store.get(backup_key) == data:
        return
    store.put(backup_key, data)
    logger.warning("%s/%s may hold your edits, so a copy is in %s/%s", store, key, store, backup_key)

"""The storage for features and embeddings: arrays keyed by a digest of their inputs."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.logs import get_logger
from longcounsel.store import Store, map_concurrently

VECTORS_FORMAT = 1
"""Part of each cache's directory name: incrementing it without a migration repeats every model call."""
_FILE_NAME_PATTERN = re.compile(r"[0-9a-f]{16}\.npz")
logger = get_logger(__name__)


class VectorCache:
    """An append-only cache of arrays. Files are never modified, so an interrupted run retains its finished rows."""

    def __init__(self, store: Store, cache_key: Any, row_shape: tuple[int, ...] | None = None) -> None:
        """Load the cached rows from `store`. They must have `row_shape`, if it is set.

        `cache_key` holds every input that determines the rows, apart from each row's key.
        """
        self._store = store.get_child(compute_digest([VECTORS_FORMAT, cache_key])[:16])
        self.rows: dict[str, np.ndarray] = {}
        file_names = sorted(file_name for file_name in self._store.list() if _FILE_NAME_PATTERN.fullmatch(file_name))
        for file_name, data in zip(file_names, map_concurrently(self._store, self._store.get, file_names), strict=True):
            self.rows.update(_parse_rows(data or b"", f"{self._store}/{file_name}", row_shape))

    def add_rows(self, keys: Sequence[str], rows: np.ndarray) -> None:
        """Store `rows`, one for each of `keys`, in a new file."""
        if keys:
            buffer = io.BytesIO()
            np.savez(buffer, keys=np.array(keys, dtype=bytes), rows=rows)
            self._store.put(f"{compute_digest(keys)[:16]}.npz", buffer.getvalue())
            self.rows.update(zip(keys, rows, strict=True))


def _parse_rows(data: bytes, location: str, row_shape: tuple[int, ...] | None) -> dict[str, np.ndarray]:
    """Return the rows in `data`, or {} if it is corrupt. Raise `InputError` if it is intact but of unknown layout."""
    try:
        with np.load(io.BytesIO(data)) as arrays:
            keys = arrays["keys"].astype(str).tolist()
            rows = arrays["rows"]
        if row_shape not in (None, rows.shape[1:]):
            raise ValueError(f"rows have the shape {rows.shape[1:]}, expected {row_shape}")
        return dict(zip(keys, rows, strict=True))
    except (zipfile.BadZipFile, ValueError, EOFError, KeyError) as error:
        if _is_intact_archive(data):
            remedy = "upgrade longcounsel, or delete the file to compute its rows again"
            raise InputError(f"{location} is intact but not understood ({error}): {remedy}") from None
    logger.warning("%s is damaged: its rows are computed again", location)
    return {}


def _is_intact_archive(data: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, ValueError, EOFError):
        return False

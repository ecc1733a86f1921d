"""The interface to everything under `OUT`, and its implementation for a local directory."""

import contextlib
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from longcounsel.errors import InputError, RunError

T = TypeVar("T")
R = TypeVar("R")
_PARTIAL_NAME_PATTERN = re.compile(r"[0-9a-f]{32}\.partial")
"""The name of the temporary file that `put` leaves if its process is killed."""


class Store(Protocol):
    """A key-value store whose keys are relative paths with `/`. It is cheap to pickle, and `str` gives its location."""

    parallelism: int
    """The number of operations that are worth running concurrently."""

    def get(self, key: str) -> bytes | None:
        """Return the data under `key`, or None if `key` does not exist."""
        ...

    def put(self, key: str, data: bytes) -> None:
        """Write `data` under `key` atomically: a reader never sees part of it."""

    def list(self, directory: str = "") -> list[str]:
        """Return every key below `directory`, at any depth."""
        ...

    def delete(self, key: str) -> None:
        """Delete `key`. A missing key is not an error."""

    def get_child(self, directory: str) -> "Store":
        """Return the store whose root is `directory`, which need not exist."""
        ...

    def get_parent(self) -> "Store":
        """Return the store one level up. The top level is its own parent."""
        ...

    def list_directories(self) -> Sequence[str]:
        """Return the names of the directories one level down, without reading below them."""
        ...


def validate_key(key: str) -> str:
    """Return `key`, or raise `InputError` if it is absolute or has a backslash or a `..` component."""
    if key.startswith("/") or "\\" in key or ".." in key.split("/"):
        raise InputError(f"{key!r} points outside its directory: use a plain relative name")
    return key


def map_concurrently(store: Store, operation: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield the result of `operation` for each of `items`, in order, on `store.parallelism` threads.

    Items are submitted in batches, so that memory use is bounded.
    """
    if store.parallelism == 1:
        yield from map(operation, items)
        return
    remaining_items = iter(items)
    with ThreadPoolExecutor(store.parallelism) as executor:
        while batch := list(islice(remaining_items, 8 * store.parallelism)):
            yield from executor.map(operation, batch)


class DirectoryStore:
    """A `Store` in the local directory `root`, with one file for each key."""

    parallelism = 1

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()

    def __str__(self) -> str:
        return str(self.root)

    def get_path(self, key: str) -> Path:
        """Return the absolute path of `key`. Raise `InputError` if `key` points outside the root."""
        return self.root / validate_key(key)

    def get(self, key: str) -> bytes | None:
        """Return the data under `key`, or None if `key` does not exist."""
        try:
            return self.get_path(key).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def put(self, key: str, data: bytes) -> None:
        """Write `data` to a temporary file, then rename it to `key`. Raise `RunError` if either step fails."""
        path = self.get_path(key)
        partial_path = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial_path.write_bytes(data)
            partial_path.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                partial_path.unlink()
            raise build_write_error(path, error) from None

    def list(self, directory: str = "") -> list[str]:
        """Return every key below `directory`, at any depth, except the temporary files of `put`."""
        prefix_length = len(str(self.root)) + 1
        return [
            f"{parent}/{name}"[prefix_length:]
            for parent, _, file_names in os.walk(self.get_path(directory))
            for name in file_names
            if not is_partial_file(name)
        ]

    def delete(self, key: str) -> None:
        """Delete `key`. A missing key is not an error."""
        self.get_path(key).unlink(missing_ok=True)

    def get_child(self, directory: str) -> "DirectoryStore":
        """Return the store whose root is `directory`, which need not exist."""
        return DirectoryStore(self.get_path(directory))

    def get_parent(self) -> "DirectoryStore":
        """Return the store one level up. The file system's root is its own parent."""
        return DirectoryStore(self.root.parent)

    def list_directories(self) -> Sequence[str]:
        """Return the names of the root's immediate subdirectories, or none if the root does not exist."""
        return next(os.walk(self.root), ("", [], []))[1]


def is_partial_file(name: str) -> bool:
    """Return True if `name` is that of a temporary file of `DirectoryStore.put`."""
    return _PARTIAL_NAME_PATTERN.fullmatch(name) is not None


def build_write_error(path: Path | str, error: OSError) -> RunError:
    """Return the `RunError` to raise when writing `path` fails with `error`."""
    return RunError(
        f"cannot write {path}: {error.strerror}. Free disk space or fix permissions, then run again to resume"
    )

"""Locks an `OUT` against concurrent runs. The lock of a dead run does not block the next."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

from filelock import FileLock, Timeout

from longcounsel.edition.layout import LOCK_KEY
from longcounsel.errors import LockLostError, RunError, StoreLockedError
from longcounsel.store import DirectoryStore, Store, build_write_error

if TYPE_CHECKING:
    from .lease import Lease
    from .s3 import S3Store


@contextlib.contextmanager
def lock_store(store: Store) -> Iterator[Callable[[], None]]:
    """Lock `store` until exit, or raise `StoreLockedError` if another run holds the lock.

    Yield a function that raises `LockLostError` if another run has taken over. Call it before each phase that writes.
    """
    if not isinstance(store, DirectoryStore):
        with _create_lease(store) as lease:
            yield lease.check_ownership
        return
    lock = _FileLock(store)
    lock.acquire(on_conflict=StoreLockedError)
    try:
        yield lock.check_ownership
    finally:
        lock.release()


class _FileLock:
    """The lock of a directory store. It belongs to the inode, so deleting the file lets a second run acquire it."""

    def __init__(self, store: DirectoryStore) -> None:
        self._store = store
        self._path = store.get_path(LOCK_KEY)
        self._lock = FileLock(self._path, timeout=1)  # `is_store_locked` holds it briefly

    def acquire(self, on_conflict: Callable[[Store], RunError]) -> None:
        try:
            self._lock.acquire()
            self._file_stat = self._path.stat()
        except Timeout:
            raise on_conflict(self._store) from None
        except OSError as error:
            raise build_write_error(self._store.root, error) from None

    def check_ownership(self) -> None:
        """Lock the file again if it was deleted. Raise `LockLostError` if another run has locked the new file."""
        with contextlib.suppress(OSError):
            if os.path.samestat(self._file_stat, self._path.stat()):
                return
        self.release()
        self.acquire(on_conflict=LockLostError)

    def release(self) -> None:
        self._lock.release()


def is_store_locked(store: Store) -> bool:
    """Return True if a run holds the lock of `store`."""
    if not isinstance(store, DirectoryStore):
        return _create_lease(store).is_held()
    try:
        with FileLock(store.get_path(LOCK_KEY), timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def _create_lease(store: Store) -> "Lease":
    from .lease import Lease

    return Lease(cast("S3Store", store))

"""Checks that a run could use a store, and leaves the store unchanged."""

import contextlib
import os
import tempfile
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from longcounsel.edition.layout import LOCK_KEY
from longcounsel.errors import InputError, RunError
from longcounsel.store import DirectoryStore, Store

from ..hardware.assessment import Assessment
from ..hardware.disk import DiskRequirement, assess_disk_space, find_existing_ancestor
from ..storage.lock import lock_store
from .result import CheckResult

if TYPE_CHECKING:
    from ..storage.s3 import S3Store

_TIMEOUT_SECONDS = 10
_OUTAGE_TIMEOUT_SECONDS = 1
_PROBE_KEY = "probe"
_PROBE_DATA = bytes(4096)
_DIRECTORY_REMEDY = "fix the directory's permissions or free some space, or choose another --out"
_S3_REMEDY = (
    "check AWS_ENDPOINT_URL, the bucket and the credentials, which need s3:ListBucket, s3:GetObject, s3:PutObject "
    "and s3:DeleteObject"
)


def check_store(store: Store, expected_bytes: int) -> list[CheckResult]:
    """Check that a run can write, read, list, delete and lock in `store`, and that a directory has `expected_bytes`."""
    future: Future[list[CheckResult]] = Future()

    def run_checks() -> None:
        try:
            if isinstance(store, DirectoryStore):
                future.set_result(_check_directory(store, expected_bytes))
            else:
                future.set_result([_check_bucket(store)])
        except Exception as error:
            future.set_exception(error)

    # A daemon thread, because a call to an unresponsive endpoint or network mount cannot be cancelled.
    threading.Thread(target=run_checks, daemon=True).start()
    try:
        return future.result(_TIMEOUT_SECONDS)
    except TimeoutError:
        remedy = "check the mount" if isinstance(store, DirectoryStore) else "check AWS_ENDPOINT_URL and the proxy"
        return [CheckResult("Store", "failed", f"{store} did not respond within {_TIMEOUT_SECONDS} s", remedy)]


def _check_directory(store: DirectoryStore, expected_bytes: int) -> list[CheckResult]:
    directory = find_existing_ancestor(store.root)
    try:
        if directory == store.root:
            os.scandir(directory).close()
            with contextlib.suppress(FileNotFoundError):
                store.get_path(LOCK_KEY).open("r+b").close()  # another user's run may have left it
        with tempfile.TemporaryDirectory(prefix=".check-", dir=directory) as probe_directory:
            result = _check_operations(store, DirectoryStore(probe_directory), _DIRECTORY_REMEDY)
    except OSError as error:
        result = CheckResult("Store", "failed", f"cannot use {directory}: {error.strerror}", _DIRECTORY_REMEDY)
    return [result, *(CheckResult("Store space", *entry) for entry in assess_store_space(store, expected_bytes))]


def assess_store_space(store: DirectoryStore, expected_bytes: int) -> list[Assessment]:
    """Compare the free space of `store` with an estimate of `expected_bytes`. Under half of that is a failure."""
    return assess_disk_space([DiskRequirement("the edition", store.root, "--out", expected_bytes // 2, expected_bytes)])


def _check_bucket(store: Store) -> CheckResult:
    s3_store = cast("S3Store", store)
    # The prefix does not end in `/`, because some S3-compatible stores keep a directory after its last object is gone.
    prefix = f"{s3_store.prefix}.check-{uuid.uuid4().hex}-"
    probe_store = replace(s3_store, prefix=prefix, outage_timeout=_OUTAGE_TIMEOUT_SECONDS)
    return _check_operations(store, probe_store, _S3_REMEDY)


def _check_operations(store: Store, probe_store: Store, remedy: str) -> CheckResult:
    """Try each operation in `probe_store`, an empty store inside `store`. A failure gets `remedy`."""
    cleanup = contextlib.ExitStack()

    def write_probe() -> None:
        cleanup.callback(probe_store.delete, _PROBE_KEY)
        probe_store.put(_PROBE_KEY, _PROBE_DATA)

    def read_probe() -> None:
        if probe_store.get(_PROBE_KEY) != _PROBE_DATA or _PROBE_KEY not in probe_store.list():
            raise RunError("an object that was just written is missing or has changed")

    operations: dict[str, Callable[[], object]] = {
        "list": probe_store.list,
        "delete from": lambda: probe_store.delete(_PROBE_KEY),  # before any write, which could not be undone otherwise
        "write to": write_probe,
        "read from": read_probe,
        "lock": lambda: cleanup.enter_context(lock_store(probe_store)),
    }
    try:
        for description, operation in operations.items():
            try:
                operation()
            except (InputError, RunError, OSError, ValueError) as error:
                cause = str(error).replace(str(probe_store), str(store))
                return CheckResult("Store", "failed", f"cannot {description} {store}: {cause}", remedy)
    finally:
        with contextlib.suppress(InputError, RunError, OSError):
            cleanup.close()
    return CheckResult("Store", "ok", f"{store} allows writing, reading, listing, deleting and locking")

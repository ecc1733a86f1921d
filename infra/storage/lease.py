"""The store lock on S3, implemented as a lease that expires unless it is renewed."""

import contextlib
import threading
import time
import uuid
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from longcounsel.edition.layout import LOCK_KEY
from longcounsel.errors import LockLostError, RunError, StoreLockedError

from .s3 import S3Store, get_http_status, get_s3_client

_RENEW_SECONDS = 4
_LEASE_SECONDS = 40


class _LeaseObject(NamedTuple):
    text: str
    etag: str
    age_seconds: float


class Lease:
    """An S3 object that its holder rewrites every few seconds. Its age is measured by the store's clock."""

    def __init__(self, store: S3Store) -> None:
        self._store = store
        self._token = uuid.uuid4().hex
        self._object_location: dict[str, Any] = {"Bucket": store.bucket, "Key": store.prefix + LOCK_KEY}
        self._stop_event = threading.Event()
        self._renewal_thread = threading.Thread(target=self._renew_periodically, daemon=True)
        self._renewal_lock = threading.Lock()

    def __enter__(self) -> "Lease":
        initial_lease = lease = self.read_lease()
        while lease and initial_lease and lease.age_seconds < _LEASE_SECONDS:
            if lease.text != initial_lease.text:
                raise StoreLockedError(self._store)
            time.sleep(1)
            lease = self.read_lease()
        self._write_lease(lease)
        # Some stores ignore the condition, and a retried write can conflict with its own first attempt.
        # Reading the lease back after a delay handles both cases.
        time.sleep(0.5)
        if not self._is_owned(self.read_lease()):
            raise StoreLockedError(self._store)
        self._renewal_thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._renewal_thread.join()
        with contextlib.suppress(RunError):
            if self._is_owned(self.read_lease()):
                self._store.delete(LOCK_KEY)

    def is_held(self) -> bool:
        """Return True if any run holds an unexpired lease."""
        lease = self.read_lease()
        return lease is not None and lease.age_seconds < _LEASE_SECONDS

    def check_ownership(self) -> None:
        """Raise `LockLostError` if another run has taken the lease. Renew one that only expired or was deleted."""
        with self._renewal_lock:
            lease = self.read_lease()
            if lease is None or (self._is_owned(lease) and lease.age_seconds > _LEASE_SECONDS / 2):
                self._write_lease(lease)
                lease = self.read_lease()
            if not self._is_owned(lease):
                raise LockLostError(self._store)

    def read_lease(self) -> _LeaseObject | None:
        """Return the stored lease, or None if there is none."""
        return self._store.run_operation(self._read_object)

    def _read_object(self) -> _LeaseObject | None:
        try:
            response = get_s3_client().get_object(**self._object_location)
        except get_s3_client().exceptions.NoSuchKey:
            return None
        server_time = parsedate_to_datetime(response["ResponseMetadata"]["HTTPHeaders"]["date"])
        return _LeaseObject(
            response["Body"].read().decode(), response["ETag"], (server_time - response["LastModified"]).total_seconds()
        )

    def _is_owned(self, lease: _LeaseObject | None) -> bool:
        return lease is not None and lease.text.startswith(self._token)

    def _write_lease(self, lease: _LeaseObject | None) -> None:
        condition: dict[str, Any] = {"IfMatch": lease.etag} if lease else {"IfNoneMatch": "*"}
        put_object = partial(
            get_s3_client().put_object, **self._object_location, Body=f"{self._token} {uuid.uuid4()}".encode()
        )

        def put_conditionally() -> None:
            try:
                put_object(**condition)
            except ClientError as error:
                if get_http_status(error) == 501:
                    put_object()
                elif get_http_status(error) not in (404, 409, 412):
                    raise

        self._store.run_operation(put_conditionally)

    def _renew_periodically(self) -> None:
        while not self._stop_event.wait(_RENEW_SECONDS):
            with contextlib.suppress(RunError), self._renewal_lock:
                if self._is_owned(lease := self.read_lease()):
                    self._write_lease(lease)

"""The store on S3 or an S3-compatible service. The endpoint and credentials come from the standard AWS settings."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError, IncompleteReadError, NoCredentialsError
from botocore.exceptions import ConnectionError as ConnectionFailure

from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger
from longcounsel.parsing.urls import is_loopback_url
from longcounsel.store import validate_key

from ..backoff import FailureClock, call_with_retries, generate_delays, is_transient_status
from ..environment import disable_telemetry

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")
_MAX_DELAY_SECONDS = 4
"""Short, so that a lease is renewed soon after an outage."""
logger = get_logger(__name__)


@cache
def get_s3_client() -> "S3Client":
    """Return this process's S3 client, which is created on first use."""
    disable_telemetry()
    config = Config(
        # The default checksums break some compatible stores.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        retries={"mode": "standard", "total_max_attempts": 1},  # `run_operation` retries
        read_timeout=20,
        connect_timeout=10,
        max_pool_connections=64,
    )
    session = boto3.Session()
    client = session.client("s3", config=config)
    if is_loopback_url(client.meta.endpoint_url):  # `no_proxy` cannot name all loopback addresses for botocore
        return session.client("s3", config=config.merge(Config(proxies={})))
    return client


@dataclass
class S3Store:
    """A `Store` of the objects under `prefix` in `bucket`."""

    bucket: str
    prefix: str
    """Empty, or ending in `/`."""
    outage_timeout: float
    """Seconds for which an operation is retried while the store is unavailable."""
    parallelism: int = 32

    @classmethod
    def from_url(cls, url: str, outage_timeout: float) -> "S3Store":
        """Return the store at `url`, an `s3://bucket/prefix`, which retries for `outage_timeout` seconds."""
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        if not bucket:
            raise InputError(f"{url} names no bucket: write s3://bucket/prefix")
        return cls(bucket, "", outage_timeout).get_child(prefix.strip("/"))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}".rstrip("/")

    def get(self, key: str) -> bytes | None:
        """Return the content of `key`, or None if it does not exist."""

        def read_object() -> bytes | None:
            try:
                return (
                    get_s3_client().get_object(Bucket=self.bucket, Key=self.prefix + validate_key(key))["Body"].read()
                )
            except get_s3_client().exceptions.NoSuchKey:
                return None

        return self.run_operation(read_object)

    def put(self, key: str, data: bytes) -> None:
        """Write `data` to `key` atomically."""
        self.run_operation(
            lambda: get_s3_client().put_object(Bucket=self.bucket, Key=self.prefix + validate_key(key), Body=data)
        )

    def list(self, directory: str = "") -> list[str]:
        """Return all keys under `directory`, at any depth, relative to this store."""
        keys = self._search_pages("Contents[].Key", Prefix=self.get_child(directory).prefix)
        return [key.removeprefix(self.prefix) for key in keys if not key.endswith("/")]

    def list_directories(self) -> Sequence[str]:
        """Return the names of the directories directly under this store."""
        prefixes = self._search_pages("CommonPrefixes[].Prefix", Prefix=self.prefix, Delimiter="/")
        return [prefix.removeprefix(self.prefix).rstrip("/") for prefix in prefixes]

    def delete(self, key: str) -> None:
        """Delete `key` if it exists."""
        self.run_operation(
            lambda: get_s3_client().delete_object(Bucket=self.bucket, Key=self.prefix + validate_key(key))
        )

    def get_child(self, directory: str) -> "S3Store":
        """Return the store for `directory` within this one, or this store if `directory` is empty."""
        return replace(self, prefix=f"{self.prefix}{validate_key(directory)}/") if directory else self

    def get_parent(self) -> "S3Store":
        """Return the store one directory above this one. The root of a bucket is its own parent."""
        return replace(self, prefix="").get_child(self.prefix.rstrip("/").rpartition("/")[0])

    def run_operation(self, operation: Callable[[], T]) -> T:
        """Return the result of `operation`, retrying transient failures for `outage_timeout` seconds."""
        shared_clock = _get_outage_clock(self.bucket, self.outage_timeout)
        operation_clock = FailureClock(self.outage_timeout)
        start_time = 0.0

        def run_attempt() -> T:
            nonlocal start_time
            start_time = time.monotonic()
            return operation()

        def should_retry(error: BaseException) -> bool:
            if not (isinstance(error, BotoCoreError | ClientError) and _is_transient(error)):
                return False
            if not shared_clock.is_running:
                logger.warning("%s is unavailable. Retrying for %g s.", self, self.outage_timeout)
            for clock in (operation_clock, shared_clock):
                clock.record_failure(start_time)
            return not (operation_clock.is_expired or shared_clock.is_expired)

        delays = (min(delay, _MAX_DELAY_SECONDS) for delay in generate_delays())
        try:
            result = call_with_retries(run_attempt, delays, should_retry)
        except (BotoCoreError, ClientError) as error:
            raise self._describe_error(error) from None
        shared_clock.reset()
        return result

    def _search_pages(self, expression: str, **arguments: Any) -> Sequence[str]:
        pages = get_s3_client().get_paginator("list_objects_v2").paginate(Bucket=self.bucket, **arguments)
        return self.run_operation(lambda: [match for match in pages.search(expression) if match])

    def _describe_error(self, error: BotoCoreError | ClientError) -> Exception:
        if isinstance(error, NoCredentialsError):
            return InputError(
                f"no credentials for {self}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, "
                "or AWS_EC2_METADATA_DISABLED=false to use an instance's role"
            )
        if isinstance(error, ClientError):
            # Some stores quote the access key in their message, so only the code is shown.
            error_code = error.response.get("Error", {}).get("Code")
            error_class = InputError if error_code == "NoSuchBucket" else RunError
            return error_class(
                f"{self} answered {error_code}: check the bucket, its space and your access, then run again"
            )
        return RunError(f"cannot use {self}: {error}. Check AWS_ENDPOINT_URL, then run again")


@cache
def _get_outage_clock(bucket: str, timeout: float) -> FailureClock:
    """Return the process-wide clock for `bucket`, so that cleanup after an outage does not time out repeatedly."""
    return FailureClock(timeout)


def get_http_status(error: ClientError) -> int:
    """Return the HTTP status of `error`, or 0 if it has none."""
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)


def _is_transient(error: BotoCoreError | ClientError) -> bool:
    if isinstance(error, ClientError):
        return (
            is_transient_status(get_http_status(error))
            or error.response.get("Error", {}).get("Code") == "RequestTimeout"
        )
    return isinstance(error, ConnectionFailure | HTTPClientError | IncompleteReadError)

"""Chooses the store for a location."""

from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.store import DirectoryStore, Store


def open_store(location: str | Path, outage_timeout: float = 60) -> Store:
    """Return the store at `location`. On S3, failed operations are retried for `outage_timeout` seconds."""
    location_text = str(location)
    if location_text.startswith("s3://"):
        from .storage.s3 import S3Store  # boto3 takes a quarter of a second to import

        return S3Store.from_url(location_text, outage_timeout)
    if "://" in location_text or not location_text:
        raise InputError(f"{location_text!r} is not a valid location: give a directory or s3://bucket/prefix")
    store = DirectoryStore(location_text)
    if store.root.is_file():
        raise InputError(f"{location_text} is a file: give a directory")
    return store

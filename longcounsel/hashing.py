"""Digests, checksums and seeds. Each depends only on its arguments, never on the order of execution."""

import hashlib
import random

import orjson

from longcounsel.serialization import serialize_record

_CANONICAL_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS


def compute_checksum(data: bytes) -> str:
    """Return the SHA-256 of `data` in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def compute_digest(value: object) -> str:
    """Return the SHA-256 of the JSON form of `value`, whatever the order of its dictionaries' keys.

    A dataclass in `value` must be decorated with `serialization.stored_as`.
    """
    return compute_checksum(dump_canonical_json(value))


def derive_seed(*labels: str | int) -> int:
    """Return the seed for `labels`. It has 31 bits, which every server accepts."""
    return int(compute_digest(labels)[:8], 16) >> 1


def derive_random(*labels: str | int) -> random.Random:
    """Return a random number generator that is seeded by `labels`."""
    return random.Random(int(compute_digest(labels)[:16], 16))


def dump_canonical_json(value: object) -> bytes:
    """Return the JSON form of `value` that `compute_digest` hashes."""
    return orjson.dumps(value, default=_dump_record, option=_CANONICAL_OPTIONS)


def _dump_record(record: object) -> orjson.Fragment:
    """Return the dataclass `record` as JSON. To match stored digests, only its nested keys are sorted."""
    fields = {
        key: value if isinstance(value, str | int) else orjson.Fragment(dump_canonical_json(value))
        for key, value in serialize_record(record).items()
    }
    return orjson.Fragment(orjson.dumps(fields))

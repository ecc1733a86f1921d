"""Explicit serializers for stored and hashed records, so that a Python name is never a format."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from pydantic import ConfigDict

T = TypeVar("T")
_STORED_KEYS: dict[type, dict[str, str]] = {}
"""For each class that `stored_as` decorates, the stored key of each field, in stored order."""
_OMITTED_KEYS: dict[type, list[str]] = {}
"""For each such class, the stored keys of its fields that have the metadata `OMITTED_IF_ZERO`."""
OMITTED_IF_ZERO = {"omitted_if_zero": True}
"""The metadata of a field that is stored only if it is set, so that adding it changes no other record's bytes."""


def define_stored_keys(**keys: str) -> ConfigDict:
    """Return the `model_config` that fixes the keys under which a pydantic model is stored.

    Args:
        **keys: The stored key of each field. A field that is added or renamed without an entry here raises
            `TypeError` at import.
    """

    def get_stored_key(field_name: str) -> str:
        if field_name not in keys:
            raise TypeError(f"the field {field_name} has no stored key: add it to define_stored_keys")
        return keys[field_name]

    return ConfigDict(alias_generator=get_stored_key, validate_by_name=True, serialize_by_alias=True)


def stored_as(**keys: str) -> Callable[[type[T]], type[T]]:
    """Return a decorator that fixes the keys under which a dataclass is stored and hashed.

    Args:
        **keys: The stored key of each field, in stored order. A field that is added or renamed without an entry
            here raises `TypeError` at import.
    """

    def register_class(record_class: Any) -> Any:
        field_names = {field.name for field in dataclasses.fields(record_class)}
        if mismatches := field_names ^ keys.keys():
            raise TypeError(f"stored_as does not match the fields of {record_class.__name__}: {sorted(mismatches)}")
        _STORED_KEYS[record_class] = keys
        _OMITTED_KEYS[record_class] = [
            keys[field.name] for field in dataclasses.fields(record_class) if field.metadata == OMITTED_IF_ZERO
        ]
        record_class.__pydantic_config__ = define_stored_keys(**keys)
        return record_class

    return register_class


def serialize_record(record: object) -> dict[str, Any]:
    """Return the fields of `record` by stored key. Raise `TypeError` if `stored_as` does not decorate its class."""
    if (keys := _STORED_KEYS.get(type(record))) is None:
        raise TypeError(f"{type(record).__name__} has no stored keys: decorate it with stored_as")
    fields = {key: getattr(record, name) for name, key in keys.items()}
    for key in _OMITTED_KEYS[type(record)]:
        if not fields[key]:
            del fields[key]
    return fields


def dump_json(value: object) -> bytes:
    """Return `value` as JSON, with each dataclass in it under its stored keys."""
    return orjson.dumps(value, default=serialize_record, option=orjson.OPT_PASSTHROUGH_DATACLASS)

"""Reads every versioned JSON file. An intact file that fails validation is an error, and never counts as missing."""

from typing import TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from longcounsel.errors import InputError
from longcounsel.parsing.validation import format_validation_error
from longcounsel.store import Store

M = TypeVar("M", bound=BaseModel)


class DamagedFileError(InputError):
    """A stored file is not valid JSON, as after a partial copy or a power cut."""


def read_versioned(store: Store, key: str, schema: type[M], remedy: str, *, is_derived: bool = False) -> M | None:
    """Return the content of `key` in `store` as `schema`, or None if `key` is missing.

    `remedy` ends the error message for a file that is damaged or does not match `schema`. With `is_derived`, for a file
    that can be rebuilt without a model call, a damaged file counts as missing.
    """
    data = store.get(key)
    try:
        return None if data is None else parse_versioned(data, schema, f"{store}/{key}", remedy)
    except DamagedFileError:
        if is_derived:
            return None
        raise


def parse_versioned(data: bytes, schema: type[M], location: str, remedy: str) -> M:
    """Return `data` as `schema`. An error message starts with `location`, and `remedy` is its advice for invalid data.

    The newest supported format is `schema.newest_format`, or else the default of its `format` field, or else 1.
    """
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError:
        raise DamagedFileError(f"{location} is damaged (not valid JSON): {remedy}") from None
    format_field = schema.model_fields.get("format")
    check_format(
        document.get("format") if isinstance(document, dict) else None,
        getattr(schema, "newest_format", format_field.default if format_field else 1),
        location,
    )
    try:
        return schema.model_validate_json(data)
    except ValidationError as error:
        raise build_mismatch_error(error, schema, location, remedy) from None


def check_format(stored_format: object, newest_format: int, location: str) -> None:
    """Raise an `InputError` that names `location` if `stored_format` is a number above `newest_format`."""
    if isinstance(stored_format, int) and stored_format > newest_format:
        raise InputError(f"{location} has format {stored_format}, from a newer longcounsel: upgrade to read it")


def build_mismatch_error(error: ValidationError, schema: type, location: str, remedy: str) -> InputError:
    """Return the `InputError` for an intact file at `location` that does not match `schema`.

    Its message has the first problem in `error`, followed by `remedy`.
    """
    first_problem = format_validation_error(error, schema).partition("\n")[0]
    return InputError(f"{location} is damaged or not understood ({first_problem}): {remedy}")

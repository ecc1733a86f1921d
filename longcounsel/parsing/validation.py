"""Error messages for input that fails validation. They quote nothing that may be a credential."""

import re
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, get_args

if TYPE_CHECKING:  # the command line imports this module at startup
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

HIDDEN = "<hidden>"
_WORD_PATTERN = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
_PLAIN_NUMBER_PATTERN = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?(?:e[+-]?\d{1,3})?")
_PLAIN_NAME_PATTERN = re.compile(rf"{_WORD_PATTERN}(?:_{_WORD_PATTERN}){{0,4}}")
_TYPE_NAMES = {bool: "true or false", int: "a number", float: "a number", list: "a list", dict: "a mapping"}


def format_key(key: object) -> str:
    """Return `key` for an error if it is a plain name. Anything else may be a misplaced URL or credential."""
    return str(key) if _PLAIN_NAME_PATTERN.fullmatch(str(key)) else HIDDEN


def format_validation_error(error: "ValidationError", schema: type) -> str:
    """Return a line for each problem in `error`, with its key in `schema` and the fix. No credential is quoted."""
    lines = []
    for problem in error.errors():
        key_path = problem["loc"]
        key = _format_location(problem)
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known_keys = _list_keys(schema, key_path[:-1])
            close_matches = get_close_matches(str(key_path[-1]), known_keys, n=1)
            hint = f"did you mean {close_matches[0]}?" if close_matches else f"use {', '.join(known_keys)}"
            message = f"unknown key; {hint}"
        elif problem["type"] == "missing":
            message = "is missing; add it"
        elif problem["type"] == "model_type":
            message = f"should hold the keys {', '.join(_list_keys(schema, key_path))}"
        elif problem["type"] != "value_error":
            message += f", but is {_describe_input(problem)}"
        lines.append(f"{key}: {message}" if key else message)
    return "\n".join(lines)


def _format_location(problem: "ErrorDetails") -> str:
    key_parts = list(map(str, problem["loc"]))
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        key_parts[-1] = format_key(key_parts[-1])
    elif key_parts[-1:] == ["[key]"]:
        key_parts[-2] = format_key(key_parts[-2])
    return ".".join(key_parts)


def _describe_input(problem: "ErrorDetails") -> str:
    """Return the input of `problem` if it is a number or plain name, outside free-text fields, or else its type."""
    value = problem["input"]
    if value is None:
        return "null"
    accepts_text = problem["type"].startswith(("string_", "tuple_", "list_", "invalid_key"))
    is_scalar = isinstance(value, str | int | float)
    if (
        is_scalar
        and not accepts_text
        and (_PLAIN_NUMBER_PATTERN.fullmatch(str(value)) or _PLAIN_NAME_PATTERN.fullmatch(str(value)))
    ):
        return repr(value)
    if isinstance(value, str):
        return HIDDEN if value else "empty"
    return _TYPE_NAMES.get(type(value), f"a {type(value).__name__}")


def _list_keys(schema: Any, key_path: tuple[int | str, ...]) -> list[str]:
    for key in key_path:
        if key in getattr(schema, "model_fields", {}):
            schema = schema.model_fields[key].annotation
            while get_args(schema):
                schema = get_args(schema)[0]
    return list(getattr(schema, "model_fields", ()))

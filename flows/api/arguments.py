"""Converts the arguments that the public functions share."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from longcounsel.errors import InputError

if TYPE_CHECKING:
    from longcounsel.config import Config

ConfigSource: TypeAlias = "str | Path | Mapping[str, Any] | Config"
"""A YAML file, the name of a preset, or the sections of a config."""
Overrides: TypeAlias = Mapping[str, Any] | Sequence[str] | None
"""Values by dotted key, or `KEY=VALUE` strings as for `--set`."""


def format_overrides(overrides: Overrides) -> list[str]:
    """Return `overrides` as `KEY=VALUE` strings, whose values are YAML."""
    if not isinstance(overrides, Mapping):
        return list_strings(overrides)
    import yaml

    return [
        f"{key}={yaml.safe_dump(_convert_to_json(value, key), default_flow_style=True, width=math.inf)}"
        for key, value in overrides.items()
    ]


def list_strings(values: "str | Path | Sequence[str | Path] | None") -> list[str]:
    """Return `values`, which may be a single one, as a list of strings."""
    return [str(values)] if isinstance(values, str | Path) else list(map(str, values or ()))


def resolve_config(source: ConfigSource, overrides: Overrides) -> "Config":
    """Return the config of `source` with `overrides`. Outside a file, paths are relative to the working directory."""
    from longcounsel.config import Config
    from longcounsel.config.loader import build_config, load_config

    if isinstance(source, str | Path):
        return load_config(str(source), format_overrides(overrides))
    values = source.model_dump(mode="json", exclude_unset=True) if isinstance(source, Config) else dict(source)
    return build_config(_convert_to_json(values, "config"), format_overrides(overrides), "config")


def resolve_edition_location(source: ConfigSource, out: str | Path | None) -> str:
    """Return `out`, or else the default `OUT` for the config file or preset `source`."""
    if not (out or isinstance(source, str | Path)):
        raise InputError("a config that is not a file or preset has no default output location: give out")
    return str(out or f"out/{Path(str(source)).stem}")


def _convert_to_json(value: Any, key: str) -> Any:
    """Return `value` in JSON's types. It may hold paths, tuples, NumPy's types and the columns of a data frame."""
    import numpy as np
    from pydantic_core import PydanticSerializationError, to_jsonable_python

    try:
        return to_jsonable_python(value, fallback=lambda array: np.asarray(array).tolist())
    except (PydanticSerializationError, ValueError):
        raise InputError(f"{key} holds a value that a config cannot: give text, numbers, lists or mappings") from None

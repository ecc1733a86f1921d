"""Reads a config from a file or preset, with `--set` overrides."""

import re
import shlex
import sys
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from longcounsel.config import Config
from longcounsel.config.quickstart import GENERAL_VALUES, is_quickstart, uses_model
from longcounsel.config.source_settings import BUILTIN_SOURCE_PREFIX, PUBLIC_SOURCE_PREFIX, SOURCE_ROLES
from longcounsel.errors import InputError
from longcounsel.parsing.urls import check_not_url, format_path
from longcounsel.parsing.validation import format_key, format_validation_error
from longcounsel.parsing.yaml_loader import MAX_YAML_DEPTH, load_yaml
from longcounsel.paths import get_builtin_path

MAX_CONFIG_BYTES = 1_000_000
_RUN_IDS_KEY_PARTS = ["filter", "exclude"]


def list_presets() -> dict[str, Path]:
    """Return the path of each built-in preset by name, in alphabetical order."""
    return {path.stem: path for path in sorted(get_builtin_path("presets").glob("*.yaml"))}


def load_config(
    name: str = "quickstart", overrides: Sequence[str] | None = None, *, is_general: bool = False
) -> Config:
    """Return the config in the file or preset `name`, with the `KEY=VALUE` entries of `overrides` applied.

    Source paths in a file are relative to that file, and those in an override to the working directory. The
    `quickstart` preset takes `GENERAL_VALUES` if `overrides` change a speaker's model, or if `is_general` is True.
    """
    path = Path(name).expanduser()
    if not path.is_file():
        if name not in list_presets():
            raise InputError(f"{format_path(name)} is neither a file nor a preset ({', '.join(list_presets())})")
        path = list_presets()[name]
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{name} is over {MAX_CONFIG_BYTES:,} bytes, too large for a config: check the path")
    values = _load_values(path.read_bytes(), name, []) or {}
    if not isinstance(values, dict):
        raise InputError(f"{name} should hold sections such as `dataset:`; `longcounsel init` writes an example")
    values = {section: keys for section, keys in values.items() if keys is not None}
    _resolve_source_paths(values, path.parent)
    if is_quickstart(name):
        general_values = deepcopy(values)
        for (section, field_name), value in GENERAL_VALUES.items():
            general_values[section][field_name] = value
        general_config = build_config(general_values, overrides, name)
        if is_general or not uses_model(general_config, values["model"]):
            return general_config
    return build_config(values, overrides, name)


def build_config(values: dict[str, Any], overrides: Sequence[str] | None, name: str) -> Config:
    """Apply `overrides` to `values` in place, and return the validated config. Errors cite `name` as the origin."""
    for override_number, override in enumerate(overrides or (), 1):
        _apply_override(values, override, override_number)
    _resolve_source_paths(values, Path.cwd())
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{name}: {format_validation_error(error, Config)}") from None


def format_path_override(key: str, path: Path) -> str:
    """Return the `--set` option that gives `key` the absolute `path`, quoted for YAML and then for a POSIX shell."""
    value = str(path)
    if not re.fullmatch(r"/[\w./-]*", value):
        value = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).strip()
    return f"--set {shlex.quote(f'{key}={value}')}"


def _apply_override(values: dict[str, Any], override: str, override_number: int) -> None:
    key, separator, value_text = override.partition("=")
    key_parts = key.strip().split(".")
    # Text that is not a dotted name may be a misplaced URL or credential.
    is_dotted_name = all(format_key(step) == step for step in key_parts)
    location = f"--set {key}" if is_dotted_name else f"--set number {override_number}"
    if not separator or not key or len(key_parts) > MAX_YAML_DEPTH:
        raise InputError(f"--set number {override_number}: write KEY=VALUE, such as dataset.trajectories=100")
    target = values
    for section in key_parts[:-1]:
        if target.get(section) is None:
            target[section] = {}
        target = target[section]
        if not isinstance(target, dict):
            raise InputError(f"{location}: {format_key(section)} is a value, not a section with keys")
    target[key_parts[-1]] = _load_values(value_text, location, key_parts)


def _load_values(text: str | bytes, location: str, key_parts: list[str]) -> Any:
    """Return the YAML `text` of the key `key_parts`, with run ids as written: YAML reads `12_3` as the number 123."""

    def restore_run_ids(value: Any, value_as_text: Any, remaining_parts: list[str]) -> Any:
        if not remaining_parts:
            return value_as_text
        if isinstance(value, dict) and (key := remaining_parts[0]) in value:
            return value | {key: restore_run_ids(value[key], value_as_text[key], remaining_parts[1:])}
        return value

    value = load_yaml(text, location)
    if key_parts != _RUN_IDS_KEY_PARTS[: len(key_parts)]:
        return value
    return restore_run_ids(value, load_yaml(text, location, scalars_as_text=True), _RUN_IDS_KEY_PARTS[len(key_parts) :])


def _resolve_source_paths(values: dict[str, Any], base_directory: Path) -> None:
    def resolve_paths(value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [resolve_paths(entry, key) for entry in value]
        if isinstance(value, str) and value and not value.startswith((PUBLIC_SOURCE_PREFIX, BUILTIN_SOURCE_PREFIX)):
            check_not_url(value, key)
            try:
                return str((base_directory / Path(value).expanduser()).resolve())
            except (RuntimeError, ValueError):
                raise InputError(f"{key} names an unknown user, a symlink loop or a NUL: check the path") from None
        return value

    for section, keys in (("sources", SOURCE_ROLES), ("audit", ("reference", "corpora"))):
        if isinstance(settings := values.get(section), dict):
            settings.update({key: resolve_paths(settings[key], f"{section}.{key}") for key in keys if key in settings})

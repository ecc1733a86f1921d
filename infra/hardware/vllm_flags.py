"""Reads the options in `vllm.flags` as the argument parser of `vllm serve` does."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

_MIN_ABBREVIATION_LENGTH = len("--quant")
_MULTIPLIERS = {"k": 10**3, "m": 10**6, "g": 10**9, "K": 2**10, "M": 2**20, "G": 2**30, "": 1}


def get_flag_value(flags: Sequence[str], *names: str) -> str | None:
    """Return the last value in `flags` of an option in `names`: empty if it has no value, and None if it is absent.

    An option may have underscores or `=`, be abbreviated, or be in the YAML file of `--config`.
    """
    value = None
    arguments = [*_read_config_file(flags), *flags]
    for argument, next_argument in zip(arguments, [*arguments[1:], ""], strict=False):
        option, separator, inline_value = argument.partition("=")
        option = option.partition(".")[0].replace("_", "-")  # `--option.key` sets a key of a JSON value
        is_abbreviation = len(option) >= _MIN_ABBREVIATION_LENGTH and any(name.startswith(option) for name in names)
        if option in names or is_abbreviation:
            value = inline_value if separator else "" if next_argument.startswith("--") else next_argument
    return value


def parse_count(text: str) -> int | None:
    """Return the number in `text`, where `16k` is 16,000 and `16K` is 16,384, or None for `auto` or invalid text."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([kmgKMG]?)", text.strip())
    return int(float(match[1]) * _MULTIPLIERS[match[2]]) if match else None


def _read_config_file(flags: Sequence[str]) -> list[str]:
    """Return the options in the file that follows `--config` in `flags`. vLLM itself reports an invalid file."""
    with contextlib.suppress(ValueError, IndexError, OSError, yaml.YAMLError):
        options = yaml.safe_load(Path(flags[flags.index("--config") + 1]).read_text())
        if isinstance(options, dict):
            return [f"--{name}={value}" for name, value in options.items()]
    return []

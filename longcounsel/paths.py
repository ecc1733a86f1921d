"""Locations of the package's built-in data, and of the user's cache and data directories."""

import os
from importlib.resources import files
from pathlib import Path

import platformdirs


def get_builtin_path(name: str) -> Path:
    """Return the path of the file or directory `name` in the package's `configs/`."""
    return Path(str(files("longcounsel.configs"))) / name


def get_cache_directory(name: str) -> Path:
    """Return the cache subdirectory `name`, for what can be recreated: downloads, converted models, environments."""
    return Path(os.environ.get("LONGCOUNSEL_CACHE") or platformdirs.user_cache_dir("longcounsel")) / name


def get_data_directory(name: str) -> Path:
    """Return the data subdirectory `name`, for the history and logs of local runs."""
    return Path(os.environ.get("LONGCOUNSEL_HOME") or platformdirs.user_data_dir("longcounsel")) / name

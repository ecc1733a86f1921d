"""Compares the free space of each file system with what is to be written to it."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .assessment import Assessment, format_bytes


@dataclass(frozen=True)
class DiskRequirement:
    """The space that `description` will take in `directory`."""

    description: str
    directory: Path
    setting: str
    """The variable or option that moves `directory`."""
    minimum_bytes: int
    typical_bytes: int


def find_existing_ancestor(path: Path) -> Path:
    """Return `path` if it exists, or else its nearest ancestor that does."""
    path = path.absolute()
    return next(filter(os.path.exists, (path, *path.parents)))  # `Path.exists` raises if a parent is unreadable


def assess_disk_space(requirements: Iterable[DiskRequirement]) -> list[Assessment]:
    """Return an assessment for each file system of `requirements`. Those for the same directory count once."""
    by_device = defaultdict(list)
    for requirement in {requirement.directory: requirement for requirement in requirements}.values():
        by_device[find_existing_ancestor(requirement.directory).stat().st_dev].append(requirement)
    return [_assess_file_system(group) for group in by_device.values()]


def _assess_file_system(requirements: list[DiskRequirement]) -> Assessment:
    directory = find_existing_ancestor(requirements[0].directory)
    free_bytes = shutil.disk_usage(directory).free
    minimum_bytes = sum(requirement.minimum_bytes for requirement in requirements)
    typical_bytes = sum(requirement.typical_bytes for requirement in requirements)
    descriptions = ", ".join(requirement.description for requirement in requirements)
    detail = f"the file system of {directory} has {format_bytes(free_bytes)} free"
    settings = " or ".join(dict.fromkeys(requirement.setting for requirement in requirements))
    remedy = f"free some space, or set {settings} to a directory on a larger disk"
    if free_bytes < minimum_bytes:
        detail += f", and needs at least {format_bytes(minimum_bytes)} for {descriptions}"
        return Assessment("failed", detail, remedy)
    detail += f", and needs about {format_bytes(typical_bytes)} for {descriptions}"
    return Assessment("warning", detail, remedy) if free_bytes < typical_bytes else Assessment("ok", detail)

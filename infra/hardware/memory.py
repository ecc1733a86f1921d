"""Reads how much memory this process can use."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CPU_CACHE_BYTES = 3 * 2**30
"""The size of the KV cache of the `cpu` engine."""


class SystemMemory(NamedTuple):
    total_bytes: int
    available_bytes: int


def read_system_memory(root: Path = Path("/")) -> SystemMemory:
    """Return the machine's memory, capped by the limits of this process's cgroups. `root` holds `proc` and `sys`."""
    kibibytes = dict(re.findall(r"(\w+):\s+(\d+) kB", (root / "proc/meminfo").read_text()))
    total_bytes = min([int(kibibytes["MemTotal"]) * 1024, *_read_cgroup_limits(root)])
    return SystemMemory(total_bytes, min(total_bytes, int(kibibytes["MemAvailable"]) * 1024))


def _read_cgroup_limits(root: Path) -> Iterator[int]:
    """Yield the memory limits of this process's cgroup and its ancestors, as a container or Slurm sets them."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            file_name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)  # versions 2 and 1
            cgroup = Path(name.lstrip("/"))
            for directory in (cgroup, *cgroup.parents) if file_name else ():
                with contextlib.suppress(OSError, ValueError):  # an unlimited cgroup has `max`
                    yield int((root / "sys/fs/cgroup" / controller / directory / str(file_name)).read_text())

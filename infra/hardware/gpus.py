"""Lists the NVIDIA GPUs that CUDA would give this process."""

import contextlib
import os
import re
import subprocess
from dataclasses import dataclass, replace

from longcounsel.config import Config

_TIMEOUT_SECONDS = 15
_QUERY_FIELDS = "index,uuid,driver_version,memory.total,memory.free,compute_cap,name"


class GpuQueryError(Exception):
    """`nvidia-smi` is missing, or it failed."""


@dataclass(frozen=True)
class Gpu:
    """One GPU. Its memory is None where it is unknown, as for a MIG instance or unified memory."""

    index: str
    uuid: str
    driver_version: str
    total_bytes: int | None
    free_bytes: int | None
    name: str
    compute_capability: float | None = None
    node_gpu_count: int = 1
    """The number of GPUs in this machine, visible or not."""


def list_visible_gpus() -> list[Gpu]:
    """Return the GPUs that `CUDA_VISIBLE_DEVICES` selects, or all of them. Raise `GpuQueryError` if that fails."""
    gpus = _query_gpus()
    selection = os.environ.get("CUDA_VISIBLE_DEVICES")
    if selection is None or not gpus:
        return gpus
    # nvidia-smi numbers GPUs by bus. By default CUDA numbers them by speed, which differs if their models do.
    has_same_indexes = len({gpu.name for gpu in gpus}) == 1 or os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    visible_gpus = []
    for identifier in dict.fromkeys(map(str.strip, selection.split(","))):
        if identifier.startswith("MIG-"):
            visible_gpus.append(Gpu(identifier, identifier, gpus[0].driver_version, None, None, "MIG instance"))
            continue
        is_uuid = identifier.startswith("GPU-")
        matches = [gpu for gpu in gpus if (gpu.uuid.startswith(identifier) if is_uuid else gpu.index == identifier)]
        if len(matches) != 1:
            break  # CUDA ignores everything from the first invalid identifier on
        is_identified = is_uuid or has_same_indexes
        visible_gpus.append(matches[0] if is_identified else replace(matches[0], total_bytes=None, free_bytes=None))
    return visible_gpus


def list_idle_gpus(config: Config) -> list[Gpu]:
    """Return the visible GPUs with all their memory free, or none if `config` uses none or they cannot be listed.

    Only the capacity counts for a replica: memory that is in use may be that of its previous server.
    """
    with contextlib.suppress(GpuQueryError):  # CUDA can work without nvidia-smi
        if count_replica_gpus(config):
            return [replace(gpu, free_bytes=gpu.total_bytes) for gpu in list_visible_gpus()]
    return []


def _query_gpus() -> list[Gpu]:
    command = ["nvidia-smi", f"--query-gpu={_QUERY_FIELDS}", "--format=csv,noheader,nounits"]
    try:
        process = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS)
    except FileNotFoundError:
        raise GpuQueryError("nvidia-smi is not on the PATH") from None
    except subprocess.TimeoutExpired:
        raise GpuQueryError(f"nvidia-smi did not exit within {_TIMEOUT_SECONDS} s") from None
    except OSError as error:
        raise GpuQueryError(f"nvidia-smi cannot be run ({error.strerror})") from None
    if process.returncode:
        first_line = (process.stdout + process.stderr).strip().partition("\n")[0]
        raise GpuQueryError(f"nvidia-smi exited with status {process.returncode} ({first_line})")
    rows = [[cell.strip() for cell in line.split(",", 6)] for line in process.stdout.splitlines()]
    rows = [row for row in rows if len(row) == 7 and row[0].isdecimal()]
    return [
        Gpu(
            index,
            uuid,
            driver,
            _parse_mebibytes(total),
            _parse_mebibytes(free),
            name,
            _parse_capability(capability),
            len(rows),
        )
        for index, uuid, driver, total, free, capability, name in rows
    ]


def _parse_capability(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"\d+\.\d", cell) else None


def _parse_mebibytes(cell: str) -> int | None:
    return int(cell) * 2**20 if cell.isdecimal() else None


def count_replica_gpus(config: Config) -> int:
    """Return the number of GPUs that one replica of the model of `config` takes."""
    return config.vllm.tensor_parallel if config.model.engine == "vllm" and config.vllm.use_gpus else 0

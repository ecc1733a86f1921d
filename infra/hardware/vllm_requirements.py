"""What the pinned vLLM needs of a machine, and the checks that a worker makes before it starts a server."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from longcounsel.config import Config

from .assessment import Assessment
from .disk import assess_disk_space
from .gpu_memory import assess_gpu_memory
from .gpus import list_idle_gpus
from .installation import list_vllm_disk_requirements
from .model_metadata import read_model_metadata
from .vllm_flags import get_flag_value

MIN_DRIVER_VERSION = 580
"""The first NVIDIA driver for CUDA 13, for which the pinned vLLM and its torch are built."""
_MAX_PYTHON_VERSION = (3, 14)
"""From the pinned wheel's `Requires-Python`. Its lower bound is the same as this package's."""


def assess_driver(driver_version: str) -> Assessment:
    """Compare `driver_version`, such as `580.65.06`, with what the pinned vLLM needs."""
    major_version = driver_version.partition(".")[0]
    if not major_version.isdecimal():
        return Assessment("skipped", f"nvidia-smi reports the driver version as {driver_version}")
    detail = f"the NVIDIA driver is {driver_version}, and the pinned vLLM needs {MIN_DRIVER_VERSION} or later (CUDA 13)"
    if int(major_version) >= MIN_DRIVER_VERSION:
        return Assessment("ok", detail)
    remedy = "upgrade the driver, or set vllm.command to a vLLM that is built for this driver's CUDA version"
    # NVIDIA's forward compatibility libraries run CUDA 13 on the older drivers of data center GPUs.
    is_compatibility_enabled = os.environ.get("VLLM_ENABLE_CUDA_COMPATIBILITY", "").lower() in ("1", "true")
    has_compatibility_libraries = is_compatibility_enabled or "compat" in os.environ.get("LD_LIBRARY_PATH", "")
    return Assessment("warning" if has_compatibility_libraries else "failed", detail, remedy)


def assess_python(version: tuple[int, int] = sys.version_info[:2]) -> Assessment:
    """Compare `version`, that of the Python from which the environment is created, with what the pinned vLLM needs."""
    newest_version = "{}.{}".format(*_MAX_PYTHON_VERSION)
    detail = f"Python is {version[0]}.{version[1]}, and the pinned vLLM supports up to {newest_version}"
    if version <= _MAX_PYTHON_VERSION:
        return Assessment("ok", detail)
    return Assessment("failed", detail, f"install longcounsel on Python {newest_version}, or set vllm.command")


def assess_compiler() -> Assessment:
    """Look for the C compiler and the Python headers with which Triton builds its launchers when vLLM starts."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    if not compiler:
        detail = "vLLM compiles kernels when it starts, and neither gcc nor clang is on the PATH"
        return Assessment("failed", detail, "install one (on Debian or Ubuntu, build-essential), or set CC")
    header_path = Path(sysconfig.get_path("include")) / "Python.h"
    if not header_path.exists():
        detail = f"vLLM compiles kernels when it starts, and {header_path} is missing"
        return Assessment("warning", detail, "install Python's headers (on Debian or Ubuntu, python3-dev)")
    return Assessment("ok", f"the C compiler is {compiler}")


def assess_model_access(config: Config) -> Assessment:
    """Return whether vLLM can read the model of `config`."""
    access = read_model_metadata(config.model).access
    has_own_source = (
        config.vllm.command
        or get_flag_value(config.vllm.flags, "--hf-token", "--download-dir") is not None
        or "VLLM_USE_MODELSCOPE" in os.environ
    )
    return access._replace(status="warning") if has_own_source and access.status == "failed" else access


def assess_worker_node(config: Config) -> Iterator[Assessment]:
    """Yield the assessments of this node for one replica of `config`, those that need no request first."""
    gpus = list_idle_gpus(config)
    if not config.vllm.command:
        yield from (assess_driver(gpu.driver_version) for gpu in gpus[:1])
        yield assess_python()
        yield assess_compiler()
        yield assess_model_access(config)
        yield from assess_disk_space(list_vllm_disk_requirements(config))
    yield assess_gpu_memory(config, gpus, config.vllm.tensor_parallel)

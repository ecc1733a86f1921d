"""Checks this machine's GPUs, memory and disk against a config, without installing or downloading weights."""

import os
from collections import Counter
from collections.abc import Iterable

from longcounsel.config import Config

from ..hardware.assessment import format_bytes
from ..hardware.disk import assess_disk_space
from ..hardware.gpu_memory import assess_gpu_memory, read_vllm_context_length
from ..hardware.gpus import Gpu, GpuQueryError, list_visible_gpus
from ..hardware.installation import (
    estimate_converted_bytes,
    find_converted_model,
    list_cpu_disk_requirements,
    list_vllm_disk_requirements,
    read_cpu_model_metadata,
)
from ..hardware.memory import CPU_CACHE_BYTES, read_system_memory
from ..hardware.vllm_requirements import (
    MIN_DRIVER_VERSION,
    assess_compiler,
    assess_driver,
    assess_model_access,
    assess_python,
)
from .result import CheckResult

_PROCESS_OVERHEAD_BYTES = 3 * 2**29
"""An estimate for the driver, the worker, and the Ray and Prefect servers."""
_EXTERNAL_CLUSTER_DETAIL = "the run uses an external Ray cluster, whose workers check their own nodes"


def check_gpus(config: Config, reserved_gpu_count: int = 0) -> list[CheckResult]:
    """Check that this machine can run the `vllm` engine of `config`. Another engine has no results.

    `reserved_gpu_count` is the number of GPUs that the run's other models take.
    """
    if config.model.engine != "vllm":
        return []
    if not config.vllm.use_gpus:
        return [CheckResult("GPUs", "skipped", "vllm.use_gpus is false")]
    if _uses_external_cluster(config):
        return [CheckResult("GPUs", "skipped", _EXTERNAL_CLUSTER_DETAIL)]
    try:
        gpus = list_visible_gpus()
    except GpuQueryError as error:
        remedy = (
            f"install NVIDIA driver {MIN_DRIVER_VERSION} or later (in Docker, pass --gpus all), "
            "set run.ray_address to a cluster with GPUs, or choose another model.engine"
        )
        # The user's own vLLM may be built for the GPUs of another vendor.
        results = [CheckResult("GPUs", "warning" if config.vllm.command else "failed", str(error), remedy)]
    else:
        results = _check_visible_gpus(config, gpus, reserved_gpu_count)
    if not config.vllm.command:
        results += [CheckResult("Python", *assess_python()), CheckResult("C compiler", *assess_compiler())]
    return [*results, CheckResult("Model files", *assess_model_access(config))]


def _check_visible_gpus(config: Config, gpus: list[Gpu], reserved_gpu_count: int) -> list[CheckResult]:
    settings = config.vllm
    selection = os.environ.get("CUDA_VISIBLE_DEVICES")
    counts = Counter(gpu.name for gpu in gpus)
    detail = "found " + (", ".join(f"{count} x {name}" for name, count in counts.items()) or "no GPU")
    detail += "" if selection is None else f" with CUDA_VISIBLE_DEVICES={selection!r}"
    required_count = (settings.replicas or 1) * settings.tensor_parallel
    if len(gpus) >= required_count + reserved_gpu_count:
        results = [CheckResult("GPUs", "ok", detail)]
    else:
        detail += f", and vllm.replicas x vllm.tensor_parallel is {required_count}"
        detail += f", besides {reserved_gpu_count} for other models" if reserved_gpu_count else ""
        remedies = ["change CUDA_VISIBLE_DEVICES"] if selection is not None else []
        remedies += ["lower vllm.replicas or vllm.tensor_parallel"] if gpus and required_count > 1 else []
        remedies += ["set run.ray_address to a cluster with more GPUs", "or choose another model.engine"]
        results = [CheckResult("GPUs", "failed", detail, ", ".join(remedies))]
    if gpus and not settings.command:
        results.append(CheckResult("NVIDIA driver", *assess_driver(gpus[0].driver_version)))
    if gpus:
        results.append(CheckResult("GPU memory", *assess_gpu_memory(config, gpus, required_count)))
    return results


def check_memory(config: Config) -> list[CheckResult]:
    """Check that the `cpu` engine can read the model of `config` and hold it in RAM. Another engine has no results."""
    if config.model.engine != "cpu":
        return []
    if _uses_external_cluster(config):
        return [CheckResult("Memory", "skipped", "the run uses an external Ray cluster")]
    metadata = read_cpu_model_metadata(config.model)
    access_result = CheckResult("Model files", *metadata.access)
    weight_bytes = estimate_converted_bytes(metadata)
    if not weight_bytes:
        return [access_result, CheckResult("Memory", "skipped", f"the size of {config.model.name} is unknown")]
    memory = read_system_memory()
    typical_bytes = weight_bytes + CPU_CACHE_BYTES + _PROCESS_OVERHEAD_BYTES
    detail = (
        f"{config.model.name} needs about {format_bytes(typical_bytes)}, with {format_bytes(weight_bytes)} of weights "
        f"and a KV cache of {format_bytes(CPU_CACHE_BYTES)}, and {format_bytes(memory.available_bytes)} of "
        f"{format_bytes(memory.total_bytes)} is available"
    )
    if memory.available_bytes >= typical_bytes:
        return [access_result, CheckResult("Memory", "ok", detail)]
    status = "failed" if memory.total_bytes < weight_bytes + CPU_CACHE_BYTES else "warning"
    remedy = "choose a smaller model.name, close other programs, or use a machine or container with more memory"
    return [access_result, CheckResult("Memory", status, detail, remedy)]


def check_disk(configs: Iterable[Config]) -> list[CheckResult]:
    """Check each file system's free space against what the engines of `configs` have yet to install or download."""
    requirements = []
    results = []
    for config in configs:
        if config.model.engine != "endpoint" and _uses_external_cluster(config):
            results = [CheckResult("Disk", "skipped", _EXTERNAL_CLUSTER_DETAIL)]
        elif config.model.engine == "vllm":
            requirements += list_vllm_disk_requirements(config)
        elif config.model.engine == "cpu":
            requirements += list_cpu_disk_requirements(config.model)
    results += [CheckResult("Disk", *assessment) for assessment in assess_disk_space(requirements)]
    return results or [CheckResult("Disk", "ok", "no installation or download is known to be pending")]


def read_context_length(config: Config) -> int | None:
    """Return the context length in tokens of the `vllm` or `cpu` engine of `config`, or None if it is unknown."""
    if config.model.engine == "vllm":
        return read_vllm_context_length(config)
    return read_cpu_model_metadata(config.model).context_length if config.model.engine == "cpu" else None


def is_engine_installed(config: Config) -> bool:
    """Return True if `config` has the `cpu` engine, and that could start with no download or conversion."""
    return config.model.engine == "cpu" and find_converted_model(config.model) is not None


def _uses_external_cluster(config: Config) -> bool:
    return bool(config.run.ray_address or os.environ.get("RAY_ADDRESS"))

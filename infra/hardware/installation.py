"""Finds what an engine has yet to install, download or convert, and the disk space that it takes."""

import contextlib
from pathlib import Path

from longcounsel.config import Config, ModelSettings
from longcounsel.hashing import compute_digest
from longcounsel.paths import get_cache_directory

from ..processes.virtual_environments import (
    CONVERTER_ENVIRONMENT,
    VLLM_ENVIRONMENT,
    LockedEnvironment,
    is_directory_built,
)
from .disk import DiskRequirement
from .model_metadata import ModelMetadata, get_repository_cache, read_model_metadata
from .vllm_flags import get_flag_value

OPENVINO_MODEL_FILE_NAME = "openvino_model.xml"


def get_converted_model_directory(model: ModelSettings) -> Path:
    """Return the cache directory for `model` in OpenVINO's format, which need not exist."""
    return get_cache_directory("models") / f"{Path(model.name).name}-{compute_digest([model.name, model.revision])[:8]}"


def find_converted_model(model: ModelSettings) -> Path | None:
    """Return the directory that already holds `model` in OpenVINO's format, or None."""
    if (Path(model.name) / OPENVINO_MODEL_FILE_NAME).exists():
        return Path(model.name)
    directory = get_converted_model_directory(model)
    return directory if is_directory_built(directory) else None


def read_cpu_model_metadata(model: ModelSettings) -> ModelMetadata:
    """Return the metadata of the converted copy of `model` if there is one, or else that of `model`."""
    directory = find_converted_model(model)
    return read_model_metadata(model.model_copy(update={"name": str(directory)}) if directory else model)


def estimate_converted_bytes(metadata: ModelMetadata) -> int:
    """Return the size of the weights of `metadata` as the `cpu` engine loads them, or 0 if it is unknown."""
    is_converted = OPENVINO_MODEL_FILE_NAME in metadata.file_sizes
    return metadata.weight_file_bytes if is_converted else metadata.half_precision_bytes // 2


def list_cpu_disk_requirements(model: ModelSettings) -> list[DiskRequirement]:
    """Return what the `cpu` engine has yet to write to disk for `model`."""
    if find_converted_model(model):
        return []
    metadata = read_model_metadata(model)
    requirements = _list_weight_requirements(model, metadata)
    if OPENVINO_MODEL_FILE_NAME not in metadata.file_sizes:
        requirements += _list_environment_requirements(CONVERTER_ENVIRONMENT)
    size = estimate_converted_bytes(metadata)
    directory = get_converted_model_directory(model)
    return [*requirements, DiskRequirement(f"the converted {model.name}", directory, "LONGCOUNSEL_CACHE", size, size)]


def list_vllm_disk_requirements(config: Config) -> list[DiskRequirement]:
    """Return what the `vllm` engine has yet to write to disk for `config`."""
    requirements = [] if config.vllm.command else _list_environment_requirements(VLLM_ENVIRONMENT)
    if get_flag_value(config.vllm.flags, "--download-dir", "--load-format") is not None:
        return requirements  # the weights do not go to the Hugging Face cache
    # The user's own command may be a wrapper that has another cache, so it gets only a warning.
    metadata = read_model_metadata(config.model)
    return requirements + _list_weight_requirements(config.model, metadata, is_certain=not config.vllm.command)


def _list_weight_requirements(
    model: ModelSettings, metadata: ModelMetadata, is_certain: bool = True
) -> list[DiskRequirement]:
    if not (size := metadata.download_bytes):
        return []
    directory = get_repository_cache(model)
    return [DiskRequirement(f"the weights of {model.name}", directory, "HF_HOME", size if is_certain else 0, size)]


def _list_environment_requirements(environment: LockedEnvironment) -> list[DiskRequirement]:
    directory = environment.directory
    if is_directory_built(directory):
        return []
    # Another worker may be installing it, and what an interrupted installation has left is deleted first.
    written_bytes = 0
    with contextlib.suppress(OSError):
        written_bytes = sum(path.lstat().st_size for path in directory.rglob("*"))
    sizes = (max(size - written_bytes, 0) for size in (environment.minimum_bytes, environment.typical_bytes))
    return [DiskRequirement(f"the {environment.name} environment", directory, "LONGCOUNSEL_CACHE", *sizes)]

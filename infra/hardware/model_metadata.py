"""Reads a model's `config.json` and file sizes from a directory, the Hugging Face cache or the Hub."""

import json
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from longcounsel.config import ModelSettings

from ..environment import configure_proxies, disable_telemetry
from .assessment import Assessment

_TIMEOUT_SECONDS = 5
_WEIGHT_PATTERNS = ("openvino_model.bin", "model*.safetensors", "*.safetensors", "pytorch_model*.bin")
"""A repository may hold its weights in several formats. The first pattern that matches is the one that counts."""
_CONTEXT_LENGTH_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "max_sequence_length")


@dataclass(frozen=True)
class ModelMetadata:
    """What is known about a model without its weights. The fields are empty if `access` is not `ok`."""

    access: Assessment
    """Whether the model exists and can be read."""
    config: dict[str, Any] = field(default_factory=dict)
    """The content of `config.json`."""
    file_sizes: dict[str, int] = field(default_factory=dict)
    """The bytes of each file at the top level."""
    download_bytes: int = 0
    """The bytes of weights that are not yet on this machine."""

    @property
    def text_config(self) -> dict[str, Any]:
        """`config`, with the settings of a multimodal model's language model at the top level."""
        return self.config | (self.config.get("text_config") or {})

    @property
    def weight_file_bytes(self) -> int:
        """The size of the weight files, or 0 if it is unknown."""
        return sum(_select_weight_files(self.file_sizes).values())

    @property
    def half_precision_bytes(self) -> int:
        """The size of the weights once any of 32 bits are converted to 16."""
        is_float32 = (self.text_config.get("dtype") or self.text_config.get("torch_dtype")) == "float32"
        return self.weight_file_bytes // (2 if is_float32 else 1)

    @property
    def context_length(self) -> int | None:
        """The context length that `config` states, before any RoPE scaling."""
        lengths = (self.text_config.get(key) for key in _CONTEXT_LENGTH_KEYS)
        return min((length for length in lengths if isinstance(length, int)), default=None)


def read_model_metadata(model: ModelSettings) -> ModelMetadata:
    """Return the metadata of `model`. Only a model that is not on this machine takes requests, two small ones."""
    directory = Path(model.name)
    if directory.is_dir():
        return _read_directory(directory)
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model.name):
        # The Hub still resolves some names without an owner, such as `gpt2`.
        status = "failed" if "/" in model.name and "://" not in model.name else "warning"
        detail = f"model.name ({model.name}) is neither a directory nor of the form OWNER/NAME"
        return ModelMetadata(Assessment(status, detail, "correct model.name"))
    disable_telemetry()
    configure_proxies()
    cached = _read_cache(model)
    if cached and cached.config and _has_all_shards(cached.file_sizes):
        return cached
    remote = _fetch_metadata(model.name, model.revision)
    cached_names = cached.file_sizes if cached else {}
    missing_sizes = (size for name, size in _select_weight_files(remote.file_sizes).items() if name not in cached_names)
    partial_bytes = sum(_read_file_sizes(get_repository_cache(model) / "blobs", "*.incomplete").values())
    return replace(remote, download_bytes=max(sum(missing_sizes) - partial_bytes, 0))


def get_repository_cache(model: ModelSettings) -> Path:
    """Return the directory of `model` in the Hugging Face cache, which need not exist."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{model.name.replace('/', '--')}"


def _select_weight_files(file_sizes: dict[str, int]) -> dict[str, int]:
    for pattern in _WEIGHT_PATTERNS:
        if matches := {name: size for name, size in file_sizes.items() if fnmatch(name, pattern)}:
            return matches
    return {}


def _has_all_shards(file_sizes: dict[str, int]) -> bool:
    names = list(_select_weight_files(file_sizes))
    match = re.search(r"-of-(\d+)\.", names[0]) if names else None
    return len(names) >= (int(match[1]) if match else 1)


def _read_file_sizes(directory: Path, pattern: str = "*") -> dict[str, int]:
    sizes = {}
    for path in directory.glob(pattern):
        try:
            sizes[path.name] = path.stat().st_size
        except OSError:  # a broken link, or a file that a concurrent download has renamed
            continue
    return sizes


def _parse_config(content: bytes) -> dict[str, Any]:
    config = json.loads(content)  # unlike orjson, this accepts the `Infinity` that some configs contain
    if not isinstance(config, dict):
        raise ValueError("config.json is not a JSON object")
    return config


def _read_directory(directory: Path) -> ModelMetadata:
    try:
        config = _parse_config((directory / "config.json").read_bytes())
    except (OSError, ValueError):
        remedy = "set model.name to a directory with config.json and the weights"
        return ModelMetadata(Assessment("warning", f"{directory} has no valid config.json", remedy))
    return ModelMetadata(Assessment("ok", f"the model is in {directory}"), config, _read_file_sizes(directory))


def _read_cache(model: ModelSettings) -> ModelMetadata | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config_path = try_to_load_from_cache(model.name, "config.json", revision=model.revision)
    except (OSError, ValueError):
        return None
    return _read_directory(Path(config_path).parent) if isinstance(config_path, str) else None


@cache
def _fetch_metadata(repository: str, revision: str | None) -> ModelMetadata:
    from huggingface_hub import errors, get_session, hf_hub_url, model_info
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # pyright: ignore[reportPrivateImportUsage]

    try:
        files = model_info(repository, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS).siblings or []
        # Anyone can list a gated repository, so this request is the test of access. It writes nothing to the cache.
        response = get_session().get(
            hf_hub_url(repository, "config.json", revision=revision),
            headers=build_hf_headers(),
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=True,
        )
        hf_raise_for_status(response)
        config = _parse_config(response.content)
    except errors.GatedRepoError:
        remedy = "request access on its Hugging Face page, and set HF_TOKEN to a token of that account"
        return ModelMetadata(Assessment("failed", f"{repository} is gated", remedy))
    except errors.RepositoryNotFoundError:
        detail = f"{repository} is neither a directory nor a repository that you can read"
        return ModelMetadata(Assessment("failed", detail, "correct model.name, or set HF_TOKEN if it is private"))
    except errors.RevisionNotFoundError:
        return ModelMetadata(Assessment("failed", f"{repository} has no revision {revision}", "correct model.revision"))
    except Exception as error:  # the Hub's client raises the exceptions of several libraries
        detail = f"the metadata of {repository} could not be read from Hugging Face ({type(error).__name__})"
        remedy = "check the network, the proxy and HF_HUB_OFFLINE, or set model.name to a local directory"
        return ModelMetadata(Assessment("warning", detail, remedy))
    file_sizes = {file.rfilename: file.size or 0 for file in files if "/" not in file.rfilename}
    return ModelMetadata(Assessment("ok", f"{repository} can be downloaded"), config, file_sizes)

"""Estimates the GPU memory that vLLM needs for a model, and compares it with the GPUs."""

import math
from collections.abc import Sequence

from longcounsel.config import Config

from .assessment import Assessment, format_bytes
from .gpus import Gpu
from .model_metadata import ModelMetadata, read_model_metadata
from .vllm_flags import get_flag_value, parse_count

_OVERHEAD_BYTES = 3 * 2**29
"""An estimate for the CUDA context, activations and CUDA graphs."""
_DEFAULT_CONTEXT_LENGTH = 8192
_DEFAULT_UTILIZATION = 0.92
_SESSION_TOKENS = 5500
"""The mean size of a session's two contexts together, without the prefixes that sessions share."""
_STATES_PER_SESSION = 7
"""A hybrid model's recurrent states that the cache holds for a session, including superseded checkpoints."""
FP8_FLAG = "--quantization=fp8_per_tensor"
WEIGHT_CHANGING_FLAGS = (
    *("--quantization", "-q", "--quantization-config", "--load-format", "--hf-overrides", "--hf-config-path"),
    *("--cpu-offload-gb", "--offload-backend", "--offload-group-size"),
    *("--tensor-parallel-size", "-tp", "--pipeline-parallel-size", "-pp", "--data-parallel-size", "-dp"),
)
"""With one of these, the size of the weight files does not tell what each GPU holds."""
_SCALING_ROPE_TYPES = ("linear", "dynamic")
"""vLLM multiplies the context length in `config.json` by the factor of these types."""


def read_vllm_context_length(config: Config) -> int | None:
    """Return the context length of `vllm serve` for `config`, or None if only the running server can tell."""
    if (value := get_flag_value(config.vllm.flags, "--max-model-len")) is not None:
        return parse_count(value)
    if get_flag_value(config.vllm.flags, "--hf-overrides", "--hf-config-path") is not None:
        return None
    metadata = read_model_metadata(config.model)
    settings = metadata.text_config
    rope = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    rope_type = rope.get("rope_type") or rope.get("type")
    if rope_type == "longrope":
        return settings.get("original_max_position_embeddings") or metadata.context_length
    if metadata.context_length and rope_type in _SCALING_ROPE_TYPES and "gemma3" not in settings.get("model_type", ""):
        return int(metadata.context_length * (rope.get("factor") or 1))
    return metadata.context_length


def assess_gpu_memory(config: Config, gpus: Sequence[Gpu], required_count: int) -> Assessment:
    """Compare the free memory of `gpus` with the model of `config`, which must fit `required_count` of them.

    It fails only if the weights alone do not fit. The size of the KV cache is an estimate, and gives a warning.
    """
    free_sizes = [gpu.free_bytes for gpu in gpus if gpu.free_bytes is not None]
    if not gpus or len(free_sizes) < len(gpus):
        return Assessment("skipped", "the memory of the visible GPUs is unknown")
    metadata = read_model_metadata(config.model)
    if not metadata.weight_file_bytes:
        return Assessment("skipped", f"the size of the weights of {config.model.name} is unknown")
    flags = config.vllm.flags
    utilization = _parse_utilization(get_flag_value(flags, "--gpu-memory-utilization"))
    budgets = sorted(min(gpu.free_bytes or 0, utilization * (gpu.total_bytes or 0)) for gpu in gpus)
    context_length = read_vllm_context_length(config) or _DEFAULT_CONTEXT_LENGTH
    weight_bytes = metadata.half_precision_bytes / config.vllm.tensor_parallel
    cache_bytes = _estimate_cache_bytes(config, metadata) * context_length
    # vLLM may skip part of a checkpoint: draft layers, duplicates of tied weights, and the vision encoder.
    minimum_bytes = weight_bytes * (0.75 if "vision_config" in metadata.config else 0.95)
    decisive_budget = budgets[-min(required_count, len(budgets))]
    is_certain = get_flag_value(flags, *WEIGHT_CHANGING_FLAGS) is None
    remedy = "raise vllm.tensor_parallel, or choose a smaller or quantized model"
    if any((gpu.free_bytes or 0) < 0.9 * (gpu.total_bytes or 0) for gpu in gpus):
        remedy = f"stop the other processes on the GPUs or set CUDA_VISIBLE_DEVICES to idle ones, {remedy}"
    if utilization < 0.9:
        remedy = f"raise --gpu-memory-utilization in vllm.flags, {remedy}"
    detail = f"{config.model.name} needs {format_bytes(weight_bytes)} on each GPU for its weights"
    if is_certain and decisive_budget < minimum_bytes:
        return Assessment("failed", f"{detail}, but vLLM can use only {format_bytes(decisive_budget)}", remedy)
    detail += (
        f" and about {format_bytes(cache_bytes + _OVERHEAD_BYTES)} for a KV cache of {context_length:,} tokens and "
        f"overhead, and vLLM can use {format_bytes(budgets[0])}"
    )
    if budgets[0] >= weight_bytes + cache_bytes + _OVERHEAD_BYTES:
        return Assessment("ok", detail)
    detail += "" if is_certain else " (vllm.flags may reduce the weights)"
    return Assessment("warning", detail, f"lower --max-model-len in vllm.flags, {remedy}")


def estimate_session_capacity(config: Config, gpus: Sequence[Gpu]) -> int | None:
    """Return about how many sessions fit in the KV cache of a replica of `config` on `gpus`, or None if unknown."""
    metadata = read_model_metadata(config.model)
    other_flags = [flag for flag in config.vllm.flags if flag != FP8_FLAG]
    total_bytes = min(gpu.total_bytes or 0 for gpu in gpus)
    token_bytes = _estimate_cache_bytes(config, metadata)
    is_size_changed = get_flag_value(other_flags, *WEIGHT_CHANGING_FLAGS, "--kv-cache-memory-bytes") is not None
    if is_size_changed or not (total_bytes and token_bytes and metadata.weight_file_bytes):
        return None
    # Embeddings and norms keep 16 bits under FP8.
    weight_bytes = metadata.half_precision_bytes * (0.58 if FP8_FLAG in config.vllm.flags else 1)
    utilization = _parse_utilization(get_flag_value(other_flags, "--gpu-memory-utilization"), _DEFAULT_UTILIZATION)
    free_bytes = utilization * total_bytes - weight_bytes / config.vllm.tensor_parallel - _OVERHEAD_BYTES
    state_bytes = _estimate_state_bytes(metadata) / config.vllm.tensor_parallel
    return max(0, int(free_bytes / (_SESSION_TOKENS * token_bytes + _STATES_PER_SESSION * state_bytes)))


def _list_layer_types(metadata: ModelMetadata) -> list[str]:
    """Return the type of each layer. Raise `KeyError` or `TypeError` if the model's config does not tell."""
    settings = metadata.text_config
    interval = settings.get("full_attention_interval") or 1
    return settings.get("layer_types") or [
        "linear_attention" if number % interval else "full_attention"
        for number in range(1, settings["num_hidden_layers"] + 1)
    ]


def _estimate_state_bytes(metadata: ModelMetadata) -> int:
    """Return the bytes of one sequence's 32-bit recurrent state in linear attention layers, or 0 if there are none."""
    size_keys = ("linear_num_value_heads", "linear_key_head_dim", "linear_value_head_dim")
    layer_bytes = 4 * math.prod(metadata.text_config.get(key) or 0 for key in size_keys)
    return layer_bytes * _list_layer_types(metadata).count("linear_attention")


def _parse_utilization(value: str | None, default: float = 1) -> float:
    try:
        return float(value or default)
    except ValueError:  # vLLM itself reports an invalid value
        return default


def _estimate_cache_bytes(config: Config, metadata: ModelMetadata) -> int:
    """Return the KV cache bytes for one token on one GPU, or 0 if unknown. Only full-attention layers count."""
    settings = metadata.text_config
    element_bytes = 1 if (get_flag_value(config.vllm.flags, "--kv-cache-dtype") or "").startswith("fp8") else 2
    try:
        layer_count = _list_layer_types(metadata).count("full_attention")
        if latent_size := settings.get("kv_lora_rank"):
            return layer_count * (latent_size + settings["qk_rope_head_dim"]) * element_bytes
        head_count = settings["num_attention_heads"]
        head_dimension = settings.get("head_dim") or settings["hidden_size"] // head_count
        heads_per_gpu = max((settings.get("num_key_value_heads") or head_count) // config.vllm.tensor_parallel, 1)
        return int(2 * layer_count * heads_per_gpu * head_dimension * element_bytes)
    except (KeyError, TypeError, ZeroDivisionError):
        return 0

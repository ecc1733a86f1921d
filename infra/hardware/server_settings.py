"""Chooses the options of `vllm serve` from the GPU and the model's `config.json`."""

import os
from collections.abc import Sequence

from longcounsel.config import Config

from .gpu_memory import WEIGHT_CHANGING_FLAGS, assess_gpu_memory, estimate_session_capacity
from .gpus import Gpu
from .model_metadata import ModelMetadata, read_model_metadata
from .vllm_flags import get_flag_value

MIN_HALF_PRECISION_SESSIONS = 16
"""If fewer sessions fit in the KV cache, a step mostly reads weights, and halving them about doubles the speed."""
_MIN_FP8_COMPUTE_CAPABILITY = 7.5
_BLACKWELL_COMPUTE_CAPABILITY = 10
_DELTA_NET_MODEL_TYPES = ("qwen3_next", "qwen3_5")
"""The prefixes of the hybrid model types whose cache layout allows `--prefix-match-unit`."""
_MATCH_UNIT_TOKENS = 64
_CACHE_LAYOUT_FLAGS = (
    *("--block-size", "--prefix-match-unit", "--mamba-block-size", "--mamba-cache-mode", "--no-enable-prefix-caching"),
    *("--kv-cache-dtype", "--attention-backend", "--attention-config", "--speculative-config", "--kv-transfer-config"),
    *("--decode-context-parallel-size", "-dcp", "--hf-overrides", "--hf-config-path"),
)
"""With one of these, vLLM may refuse the block size or the match unit that would be chosen."""
_BATCH_FLAGS = ("--max-num-seqs", "--max-num-batched-tokens", "--performance-mode", "--no-enable-chunked-prefill")
_FRONTEND_FLAGS = ("--api-server-count", "-asc", "--data-parallel-size", "-dp", "--headless")
_SEQUENCES_PER_SESSION = 5
"""With long reasoning, admission gives up cached contexts, and more sessions run than the cache would retain."""
_MIN_SEQUENCES = 32
_LARGE_CACHE_SESSIONS = 48
"""From this many sessions on, a step of 2,048 tokens and one API server process become limits."""
_LARGE_BATCH_TOKENS = 8192
_CORES_PER_API_SERVER = 4
_MAX_API_SERVERS = 4


def choose_server_flags(config: Config, gpus: Sequence[Gpu]) -> list[str]:
    """Return the options that speed up one replica of `config` on `gpus`. None of them changes the model's precision.

    An option is left out if `vllm.flags` has it, or one that may conflict with it.
    """
    if not gpus:
        return []

    def is_unset(names: Sequence[str]) -> bool:
        return get_flag_value(config.vllm.flags, *names) is None

    metadata = read_model_metadata(config.model)
    flags = _choose_cache_flags(metadata, gpus[0]) if is_unset(_CACHE_LAYOUT_FLAGS) else []
    session_count = estimate_session_capacity(config, gpus)
    if session_count is None:
        return flags
    is_cache_large = session_count >= _LARGE_CACHE_SESSIONS
    if is_unset(_BATCH_FLAGS):
        # Each sequence reserves sampler memory and CUDA graphs. A hybrid model fails to start with too many.
        sequence_count = min(_SEQUENCES_PER_SESSION * session_count, config.run.max_in_flight, _LARGE_BATCH_TOKENS // 4)
        flags += ["--max-num-seqs", str(max(sequence_count, _MIN_SEQUENCES))]
        flags += ["--max-num-batched-tokens", str(_LARGE_BATCH_TOKENS)] * is_cache_large
    replica_count = config.vllm.replicas or max(gpus[0].node_gpu_count // config.vllm.tensor_parallel, 1)
    api_server_count = min(len(os.sched_getaffinity(0)) // (_CORES_PER_API_SERVER * replica_count), _MAX_API_SERVERS)
    if is_cache_large and api_server_count > 1 and is_unset(_FRONTEND_FLAGS):
        flags += ["--api-server-count", str(api_server_count)]
    return flags


def should_use_fp8(config: Config, gpus: Sequence[Gpu]) -> bool:
    """Return True if the 16-bit weights of the model of `config` fit on `gpus`, but leave little room for sessions."""
    if not gpus or get_flag_value(config.vllm.flags, "--dtype", *WEIGHT_CHANGING_FLAGS) is not None:
        return False
    session_count = estimate_session_capacity(config, gpus)
    return (
        session_count is not None
        and session_count < MIN_HALF_PRECISION_SESSIONS
        and "quantization_config" not in read_model_metadata(config.model).text_config
        and all((gpu.compute_capability or 0) >= _MIN_FP8_COMPUTE_CAPABILITY for gpu in gpus)
        and assess_gpu_memory(config, gpus, config.vllm.tensor_parallel).status != "failed"
    )


def _choose_cache_flags(metadata: ModelMetadata, gpu: Gpu) -> list[str]:
    """Return the options that make a cache hit end near the end of the previous request."""
    settings = metadata.text_config
    if str(settings.get("model_type")).startswith(_DELTA_NET_MODEL_TYPES):
        # vLLM raises the block size to the multiple of this value that holds one state, so the unit divides it.
        return ["--block-size", str(_MATCH_UNIT_TOKENS), "--prefix-match-unit", str(_MATCH_UNIT_TOKENS)]
    has_plain_attention = "num_key_value_heads" in settings and not any(
        word in key for key in settings for word in ("lora_rank", "mamba", "linear_", "index", "sparse_attention")
    )
    if (
        has_plain_attention
        and (gpu.compute_capability or _BLACKWELL_COMPUTE_CAPABILITY) < _BLACKWELL_COMPUTE_CAPABILITY
    ):
        # Each request computes its predecessor's last, partial block again, and the default block has 64 tokens.
        return ["--block-size", "16"]
    return []

"""The capacity and step costs of a simulated replica."""

from dataclasses import dataclass

UNLIMITED_TOKENS = 2**30


@dataclass(frozen=True)
class HardwareSettings:
    """`server.build_parser` documents each field as a command-line option.

    The default costs are calculated from a roofline model, not measured, for Qwen3-8B on an A100-80GB.
    """

    cache_tokens: int = UNLIMITED_TOKENS
    block_size: int = 64
    max_num_seqs: int = 256
    max_num_batched_tokens: int = 2048
    state_blocks: int = 0
    prefix_match_unit: int | None = None
    sparse_checkpoints: bool = False
    step_ms: float = 9.6
    prefill_us: float = 70.0
    decode_us: float = 70.0
    context_ns: float = 87.0
    slowdown: float = 1.0
    time_scale: float = 0.0

    def __post_init__(self) -> None:
        if self.block_size % self.match_tokens:
            raise ValueError(f"prefix_match_unit {self.match_tokens} does not divide block_size {self.block_size}")

    @property
    def block_count(self) -> int:
        return self.cache_tokens // self.block_size

    @property
    def match_tokens(self) -> int:
        """The granularity of cache hits. vLLM applies `prefix_match_unit` only to a model with state blocks."""
        return (self.state_blocks and self.prefix_match_unit) or self.block_size

    def count_blocks(self, token_count: int) -> int:
        """Return the attention blocks that hold `token_count` tokens."""
        return -(-token_count // self.block_size)

    def compute_step_seconds(self, prefill_tokens: int, decoding_count: int, context_tokens: int) -> float:
        """Return the duration of a step with `prefill_tokens`, and `decoding_count` requests of `context_tokens`."""
        seconds = (
            self.step_ms * 1e-3
            + (prefill_tokens * self.prefill_us + decoding_count * self.decode_us) * 1e-6
            + context_tokens * self.context_ns * 1e-9
        )
        return seconds * self.slowdown * self.time_scale

    def build_cache_labels(self, max_model_len: int) -> dict[str, str]:
        """Return the labels of `vllm:cache_config_info` for a server with the context length `max_model_len`.

        vLLM reports the tokens of as many requests of `max_model_len` as fit, each with two sets of state blocks.
        """
        max_concurrency = self.block_count / (self.count_blocks(max_model_len) + 2 * self.state_blocks)
        labels = {
            "block_size": self.block_size,
            "num_gpu_blocks": self.block_count,
            "kv_cache_size_tokens": int(max_concurrency * max_model_len),
            "kv_cache_max_concurrency": max_concurrency,
            "mamba_block_size": self.block_size if self.state_blocks else None,
            "prefix_match_unit": self.prefix_match_unit,
        }
        return {name: str(value) for name, value in labels.items()}


H200_DENSE = HardwareSettings(
    cache_tokens=407_184,
    block_size=16,
    max_num_batched_tokens=8192,
    step_ms=6.8,
    prefill_us=22.7,
    decode_us=30.0,
    context_ns=35.0,
    time_scale=1,
)
"""Qwen3-8B's dimensions on an H200 under vLLM 0.26.0, with the cache of an 80 GB card. The costs are fitted."""

H200_HYBRID = HardwareSettings(
    cache_tokens=3014 * 1056,
    block_size=1056,
    max_num_seqs=512,
    max_num_batched_tokens=8192,
    state_blocks=3,
    step_ms=18.5,
    prefill_us=15.0,
    decode_us=138.0,
    context_ns=0.0,
    time_scale=1,
)
"""Qwen3.5-35B-A3B's dimensions on an H200 under vLLM 0.26.0. The costs are fitted."""

"""What this machine has (GPUs, memory and disk), against what an engine needs. Nothing here installs or downloads."""

__all__ = [
    "assessment",
    "disk",
    "gpu_memory",
    "gpus",
    "installation",
    "memory",
    "precision_pinning",
    "server_settings",
    "vllm_requirements",
]

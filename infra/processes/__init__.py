"""Child processes, their logs, virtual environments and private directories, and periodic background threads."""

__all__ = ["child_process", "listeners", "periodic", "private_directories", "virtual_environments", "vllm_logs"]

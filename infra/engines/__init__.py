"""The model engines (`vllm`, `endpoint` and `cpu`) behind `base.Engine`, and the handling of their failures."""

__all__ = ["apis", "base", "commit_pinning", "credentials", "factory", "failures", "retries", "truncation"]

"""Prefect tasks, one module for each step of a flow. A task takes what it needs and returns what it produces."""

__all__ = ["audit", "evaluate", "filter", "generate", "plan", "probe_cues", "prune_cues", "publish", "split"]

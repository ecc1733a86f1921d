"""Decides how much work a replica takes: by its throughput, its rate limit, its latency and the spending caps."""

__all__ = ["controller", "spending"]

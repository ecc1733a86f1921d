"""Serves one model inside a worker, to its own jobs and to the jobs of other models' workers."""

__all__ = ["guest_sessions", "model_service", "peer_models", "usage_meter"]

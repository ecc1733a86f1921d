"""The Prefect server, and the upkeep of its history of flow runs."""

__all__ = ["flow_run_states", "health", "liveness", "server"]

"""Scheduled editions: the runner of their deployment, and the series of editions under one root."""

__all__ = ["deployment_runner", "edition_runner", "edition_series"]

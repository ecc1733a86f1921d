"""Prefect flows, and the command line that starts them.

Start at `generate`, which is the DAG of an edition. `schedule.scheduled_edition` is the entry point for deployments.
"""

__all__ = ["api", "cli", "schedule"]

"""The commands that generate and watch editions, a module for each."""

__all__ = ["doctor", "plan", "preview", "run", "schedule", "status", "ui", "view"]

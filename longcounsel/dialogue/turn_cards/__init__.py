"""Decides what each turn is asked to do: its move, its length and what it may disclose."""

__all__ = ["directions", "move_schedule", "sampler"]

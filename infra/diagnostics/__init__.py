"""Checks that report what would make a run fail, each with its remedy, before the run installs or pays for anything."""

__all__ = ["doctor", "preflight", "result"]

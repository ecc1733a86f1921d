"""The `longcounsel` command. Heavy imports stay inside the commands' functions, so that `--help` is instant."""

from .application import app, main

__all__ = ["app", "main"]

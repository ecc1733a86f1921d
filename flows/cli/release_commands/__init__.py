"""The commands that read a release, a module for each."""

__all__ = ["evaluate", "export", "predict", "push", "ratings", "report", "score", "show", "verify"]

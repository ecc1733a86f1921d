"""The commands that prepare an edition's inputs, a module for each."""

__all__ = ["cues", "importing", "init", "sources"]

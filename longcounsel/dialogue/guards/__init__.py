"""Decides whether a reply may be saved, after removing what is not speech."""

__all__ = ["repair", "validation"]

"""Converts real interviews, and the authors' archives, into releases."""

__all__ = ["authors_archives", "interviews", "records", "write"]

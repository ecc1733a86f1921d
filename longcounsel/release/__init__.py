"""The published form of an edition: its schema (`format`), writer, reader and verifier."""

__all__ = ["draft", "format", "read", "real_data", "split_inheritance", "tables", "verify", "write"]

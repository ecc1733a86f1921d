"""Parses files as users save them (tables, YAML, JSON) and versioned JSON, with errors that name the cause."""

__all__ = ["files", "tabular", "urls", "validation", "versioned", "workbooks", "yaml_loader"]

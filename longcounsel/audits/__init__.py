"""Audits of an edition, and the gates that decide whether it passes. Start at `runner`."""

__all__ = ["base", "corpora", "early_check", "gates", "labels", "measures", "realism", "result", "runner"]

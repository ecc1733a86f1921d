"""Audits that compare the dialogue with real counseling, and with itself across sessions and clients."""

__all__ = ["behaviour", "comparison", "consistency", "discrimination", "diversity", "equivalence"]

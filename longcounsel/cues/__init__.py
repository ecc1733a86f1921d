"""Prunes cues that mislead, by a probe or by a run's evidence, and proposes new ones."""

__all__ = ["evidence", "probe", "propose", "result"]

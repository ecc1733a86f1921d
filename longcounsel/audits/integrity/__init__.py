"""Audits of what must not be in a release: overlap between splits, questionnaire wording and recited cues."""

__all__ = ["attributes", "checks", "generation", "language"]

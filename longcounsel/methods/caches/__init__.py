"""Caches of what trackers compute from transcripts: embeddings and questionnaire answers."""

__all__ = ["embeddings", "features", "transcripts"]

"""The model as a judge of transcripts. It cites turns, and counts only after it passes planted controls."""

__all__ = ["annotations", "annotator", "controls", "screen"]

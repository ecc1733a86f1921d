"""Trackers that follow a client across sessions: EmoTrack, and ChangeTrack with its components."""

__all__ = ["changetrack", "emotrack"]

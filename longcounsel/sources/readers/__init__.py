"""A reader for each kind of source file."""

__all__ = ["attributes", "corpus", "courses", "profiles", "prompts", "psycheval", "symptoms", "turn_forms"]

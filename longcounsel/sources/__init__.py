"""Grounding sources: profiles, courses, symptom vectors, turn forms, cue banks and prompts. Start at `load`."""

__all__ = [
    "builtin_tables",
    "course_simulator",
    "course_usage",
    "cue_bank",
    "cue_bank_file",
    "design",
    "load",
    "provenance",
    "public",
    "readers",
    "therapy_simulator",
    "types",
]

"""Presets, prompt templates and the built-in profiles, cue bank and statistics."""

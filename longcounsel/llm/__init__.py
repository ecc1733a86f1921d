"""The interface to a language model: requests, replies and jobs, prompt templates, and questionnaires."""

__all__ = ["attempts", "protocol", "questionnaire", "templates"]

"""The built-in trackers. `methods.registry` finds them by name."""

__all__ = ["ensembert", "lau", "milintsevich", "questionnaire_methods", "tfidf", "training", "transcript_controls"]

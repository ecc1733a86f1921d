"""Generates one counseling session from a plan entry and a model. Start at `session`."""

__all__ = ["estimate", "language", "preview", "requester", "resources", "session", "template_check"]

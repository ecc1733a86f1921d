"""A publisher's changes to single trajectories: flags, exclusion and regeneration."""

__all__ = ["flags", "regeneration", "run_ids"]

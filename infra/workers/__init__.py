"""The pool of Ray workers that runs all model jobs. Start at `pool`, the driver's side, and `worker`, the actor."""

__all__ = ["cluster", "job_context", "messages", "pool", "progress_tracker"]

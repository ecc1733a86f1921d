"""What surrounds a flow run: its setup, cancellation, log, progress display, artifacts and notifications."""

__all__ = [
    "artifacts",
    "cancellation",
    "command_line_flow",
    "log_handlers",
    "notifications",
    "parent_flow",
    "progress_display",
    "run_setup",
]

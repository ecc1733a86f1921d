"""Depression trackers, and the benchmark that fits them on a release. `method` defines what a tracker is."""

__all__ = [
    "baselines",
    "benchmark",
    "method",
    "prediction",
    "prediction_files",
    "registry",
    "saved_tracker",
    "transfer",
]

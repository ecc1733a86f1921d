"""Sessions an hour against datatrove: `python -m benchmarks.throughput`."""

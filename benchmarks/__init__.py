"""Benchmarks, each run as `python -m benchmarks.NAME`, and the simulated server that they share with the tests."""

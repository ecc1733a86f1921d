"""Admission and dispatch on simulated GPUs, in virtual time: `python -m benchmarks.admission`."""

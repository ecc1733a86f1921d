"""Tests of the Python API and the tutorials."""

"""Tests of a researcher's own courses, clients and matched sets."""

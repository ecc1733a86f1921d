"""Tests of configs and the handling of bad input."""

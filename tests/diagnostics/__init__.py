"""Tests of the diagnostic checks, and of what the engines check and report when they start."""

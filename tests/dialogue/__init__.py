"""Tests of the generation of a session."""

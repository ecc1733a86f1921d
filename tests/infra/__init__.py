"""Tests of engines, workers and storage."""

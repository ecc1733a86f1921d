"""Tests of metrics, intervals and findings."""

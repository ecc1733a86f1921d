"""Tests of whole runs and schedules, on real Prefect and Ray."""

"""Tests of planning, splits, reruns and publishing."""

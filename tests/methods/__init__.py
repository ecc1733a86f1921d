"""Tests of the trackers and their benchmark."""

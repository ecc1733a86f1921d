"""Tests of cue pruning."""

"""Tests of stored formats, against what version 0.1.0 wrote."""

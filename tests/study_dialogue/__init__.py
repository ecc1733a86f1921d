"""Tests of dialogue with other visit counts, intervals and languages."""

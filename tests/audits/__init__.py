"""Tests of audits, gates and the report."""

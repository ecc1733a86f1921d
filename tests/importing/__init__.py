"""Tests of `longcounsel import`, and of the commands that read its releases."""

"""Tests of the page, of `longcounsel view` and of flags."""

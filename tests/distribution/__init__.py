"""Tests of what is shipped: the wheel, the Docker files and the structure of the code."""

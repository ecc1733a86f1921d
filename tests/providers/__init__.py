"""Tests of the model client against imitations of real providers."""

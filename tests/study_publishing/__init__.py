"""Tests of the dataset card, the Croissant metadata and `longcounsel push`."""

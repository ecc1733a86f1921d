"""Servers, synthetic data and scripted models that the tests share."""

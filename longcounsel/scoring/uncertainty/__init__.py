"""The clustered bootstrap over tables of sessions, and confidence intervals from it."""

__all__ = ["intervals", "resampling"]

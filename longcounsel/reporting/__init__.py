"""The page of `longcounsel report` and `longcounsel view`. Start at `page`."""

__all__ = ["browsing", "comparison", "figures", "page", "summary"]

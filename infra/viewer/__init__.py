"""The loopback server of `longcounsel view`."""

__all__ = ["server", "state"]

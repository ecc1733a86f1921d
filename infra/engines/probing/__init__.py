"""Finds out what one server accepts, from a few test requests and from what it publishes."""

__all__ = ["probe", "server_info"]

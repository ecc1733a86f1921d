"""The data of the page's session browser: a sample for the offline file, and a catalog of a store for the viewer."""

__all__ = ["catalog", "sample", "search"]

"""Groups sessions by the clients' attributes, and measures bias in matched sets."""

__all__ = ["attributes", "matched_sets"]

"""The metadata of a release (manifest, dataset card, licence and Croissant file), and its layout on the Hub."""

__all__ = ["card", "croissant", "hub_layout", "licences", "model_entries"]

"""What the runs on an `OUT` have done: their progress, their usage and the model that they used."""

__all__ = ["capabilities", "ledger", "model_pins", "progress"]

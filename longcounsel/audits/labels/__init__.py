"""Audits of the labels: their fidelity, whether the dialogue carries them, and whether it gives them away."""

__all__ = ["blind_reader", "controls", "fidelity", "leakage"]

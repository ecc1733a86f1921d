"""Summaries of an evaluation for publication: the paper's tables and plots, and the matrix of releases."""

__all__ = ["paper_plots", "paper_tables", "transfer_matrix"]

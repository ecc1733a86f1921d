"""Converts a release for fine-tuning, spreadsheets and raters, and reads their ratings back."""

__all__ = ["agreement", "chat", "filled_sheets", "flat_csv", "output_file", "rating_sheet", "sessions"]

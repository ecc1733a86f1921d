"""Writes a blind rating sheet: an Excel workbook with a sample of transcripts, and cells for their ratings."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from longcounsel.exports.rating_sample import compute_opaque_id, sample_sessions
from longcounsel.exports.sessions import iter_sessions_with_turns
from longcounsel.phq8 import ITEMS, OPTIONS, SCORES, WORDING
from longcounsel.release.read import Release
from longcounsel.release.real_data import REAL_DATA_NOTICE
from longcounsel.release.tables import SessionRow
from longcounsel.text import strip_control_characters

ID_COLUMN = "id"
SCORE_RANGES: dict[str, range] = {
    **dict.fromkeys(ITEMS, SCORES),
    "total": range(len(ITEMS) * SCORES[-1] + 1),
    "believability": range(1, 6),
}
"""The values that each rating column accepts."""
MAX_SAMPLE_SIZE = 2000
"""At the limit of 200 turns a session, the transcripts then take less than half of Excel's 1,048,576 rows."""

_SCALE = ", ".join(f"{score} = {option.lower()}" for score, option in zip(SCORES, OPTIONS, strict=True))
_COLUMN_PROMPTS = {
    **{item: f"{WORDING[item]}." for item in ITEMS},
    "total": "The PHQ-8 total, from 0 to 24. Enter it only if you do not rate all eight items.",
    "believability": "How believable is this person as a real client? From 1 = not at all to 5 = entirely.",
}
_PROCEDURE = "They are in random order. Rate each by itself, without consulting other raters."
_INSTRUCTIONS = {
    "Purpose": f"Each transcript is one simulated counseling session. {_PROCEDURE}",
    "1. Read": "On the Ratings sheet, click Read to open a row's transcript on the Transcripts sheet.",
    "2. Rate": "Return to the row with the same id. For each PHQ-8 item, estimate how often the problem has bothered "
    f"the client over the last two weeks: {_SCALE}. If a problem is not discussed, give your best estimate.",
    "3. Save": "Save the workbook under your own name, such as rivera.xlsx. You may sort the rows of the Ratings sheet "
    "and leave some empty. Do not change the ids or the headers.",
    **_COLUMN_PROMPTS,
    "comments": "Anything that you noticed. This is optional.",
}
_REAL_DATA_INSTRUCTIONS = {
    "Confidential": REAL_DATA_NOTICE,
    **_INSTRUCTIONS,
    "Purpose": f"Each transcript is one interview with a real person. {_PROCEDURE}",
}
_TEXT_COLUMN_WIDTH = 100
_MAX_ROW_CHARACTERS = 1000
"""A longer turn continues in the next row: Excel shows at most 409 points of a row, and stores 32,767 characters."""
_MAX_ROW_POINTS = 409
_LINE_POINTS = 15
_CREATION_TIME = datetime(2000, 1, 1)
"""It is fixed so that the same sample gives the same bytes."""


def write_rating_sheet(release: Release, sessions: pl.DataFrame, path: Path, sample_size: int, seed: int) -> int:
    """Write `sample_size` of the `sessions` of `release`, drawn with `seed`, to `path`, and return their number."""
    rows = list(iter_sessions_with_turns(release, sample_sessions(sessions, sample_size, seed)))
    try:
        with Workbook(path, {"in_memory": True}) as workbook:
            workbook.set_properties({"created": _CREATION_TIME})
            # The ratings are first, since a reader of tables starts at the first worksheet.
            ratings, transcripts, instructions = map(workbook.add_worksheet, ("Ratings", "Transcripts", "Instructions"))
            _write_ratings(workbook, ratings, _write_transcripts(workbook, transcripts, rows))
            _write_instructions(workbook, instructions, _REAL_DATA_INSTRUCTIONS if release.is_real else _INSTRUCTIONS)
            instructions.activate()
    except FileCreateError as error:
        raise error.args[0] from None  # the `OSError` that it wraps
    return len(rows)


def _write_transcripts(workbook: Workbook, sheet: Worksheet, rows: Sequence[SessionRow]) -> dict[str, int]:
    """Write the turns of `rows` to `sheet`, and return the row index of each transcript's heading by opaque id."""
    heading_format = workbook.add_format({"bold": True, "bg_color": "#D9E1F2"})
    text_format = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
    id_format = workbook.add_format({"valign": "top", "font_color": "#808080"})
    for column_index, width in enumerate((18, 12, _TEXT_COLUMN_WIDTH)):
        sheet.set_column(column_index, column_index, width)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    heading_indices = {}
    row_index = 0
    for row in rows:
        opaque_id = compute_opaque_id(row)
        heading_indices[opaque_id] = row_index
        sheet.write_row(row_index, 0, (opaque_id, "Speaker", "Text"), heading_format)
        row_index += 1
        for speaker, text in zip(row["speaker"], row["text"], strict=True):
            for part in _split_text(strip_control_characters(text)):
                sheet.set_row(row_index, _estimate_row_height(part))
                sheet.write_string(row_index, 0, opaque_id, id_format)
                sheet.write_string(row_index, 1, speaker, text_format)
                sheet.write_string(row_index, 2, _escape_rich_text(part), text_format)
                row_index += 1
        row_index += 1
    return heading_indices


def _split_text(text: str) -> list[str]:
    """Return `text` in parts that each fit a row."""
    if len(text) <= _MAX_ROW_CHARACTERS and _estimate_row_height(text) < _MAX_ROW_POINTS:
        return [text]
    return textwrap.wrap(text, _MAX_ROW_CHARACTERS)


def _escape_rich_text(text: str) -> str:
    """Return `text` with a trailing space if it is enclosed in `<r>` tags, which XlsxWriter would write as raw XML."""
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _estimate_row_height(text: str) -> int:
    """Return the height in points that shows all of `text`. Some viewers do not fit rows to wrapped text."""

    def measure_width(line: str) -> int:
        return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in line)

    line_count = sum(math.ceil((measure_width(line) + 1) / (0.9 * _TEXT_COLUMN_WIDTH)) for line in text.split("\n"))
    return min(line_count * _LINE_POINTS + 3, _MAX_ROW_POINTS)


def _write_ratings(workbook: Workbook, sheet: Worksheet, heading_indices: dict[str, int]) -> None:
    header = [ID_COLUMN, "transcript", *SCORE_RANGES, "comments"]
    last_column_index = len(header) - 1
    sheet.write_row(0, 0, header, workbook.add_format({"bold": True, "bg_color": "#D9E1F2"}))
    sheet.set_column(0, last_column_index - 1, 18)
    sheet.set_column(
        last_column_index, last_column_index, 60, workbook.add_format({"text_wrap": True, "num_format": "@"})
    )
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(heading_indices), last_column_index)
    for row_index, (opaque_id, heading_index) in enumerate(heading_indices.items(), 1):
        sheet.write_string(row_index, 0, opaque_id)
        sheet.write_url(row_index, 1, f"internal:Transcripts!A{heading_index + 1}", string="Read")
    for column, scores in SCORE_RANGES.items():
        validation = {
            "validate": "integer",
            "criteria": "between",
            "minimum": scores[0],
            "maximum": scores[-1],
            "input_title": f"{column} ({scores[0]} to {scores[-1]})",
            "input_message": _COLUMN_PROMPTS[column],
            "error_message": f"Enter a whole number from {scores[0]} to {scores[-1]}, or leave the cell empty.",
        }
        sheet.data_validation(1, header.index(column), len(heading_indices), header.index(column), validation)


def _write_instructions(workbook: Workbook, sheet: Worksheet, instructions: dict[str, str]) -> None:
    sheet.set_column(0, 0, 18, workbook.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, _TEXT_COLUMN_WIDTH, workbook.add_format({"text_wrap": True, "valign": "top"}))
    for row_index, (title, text) in enumerate(instructions.items()):
        sheet.set_row(row_index, _estimate_row_height(text))
        sheet.write_row(row_index, 0, (title, text))

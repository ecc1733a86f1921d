"""Reads PHQ-9 answer vectors: NHANES files as published, CSV copies of them, or a table of the user's."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from longcounsel.errors import InputError
from longcounsel.parsing.files import read_bytes
from longcounsel.parsing.tabular import parse_nonnegative_integer, read_table
from longcounsel.phq8 import ITEMS, SCORES
from longcounsel.sources.course_simulator import MAX_PHQ9_TOTAL
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport
from longcounsel.sources.public import NHANES_CREDIT
from longcounsel.sources.readers.table_files import find_tables

SYMPTOM_COLUMNS = (*ITEMS, "item_9")
_NUMBERED_COLUMNS = tuple(f"item_{item_number}" for item_number in range(1, 10))
_DPQ_COLUMNS = tuple(f"DPQ0{item_number}0" for item_number in range(1, 10))
_COLUMN_LAYOUTS = (SYMPTOM_COLUMNS, _NUMBERED_COLUMNS, _DPQ_COLUMNS)
_UNANSWERED_VALUES = {"", "na", "nan", "."}
_REFUSED_OR_UNSURE_CODES = (7, 9)
# Ranges of respondent ids (SEQN). The pre-pandemic file P_DPQ repeats the respondents of cycle J under new ids.
_CYCLE_J_IDS = range(93_703, 102_957)
_PRE_PANDEMIC_IDS = range(109_263, 124_823)
_SymptomRow = dict[str, Any]


def read_symptoms(paths: Sequence[str], load_report: SourceLoadReport) -> dict[str, int]:
    """Return the respondent count for each nine-digit answer vector at `paths`, and populate `load_report`."""
    vector_counts: Counter[str] = Counter()
    respondents: dict[int, tuple[str, str | None]] = {}
    for path in paths:
        files = find_tables(path, (".xpt", ".csv", ".tsv", ".jsonl", ".parquet"), _COLUMN_LAYOUTS, load_report)
        credit = SourceCredit(Path(path).name)
        for file in files:
            for row in _read_symptom_rows(file):
                location = f"{file}, row {row['row']}"
                if _DPQ_COLUMNS[0] not in row:
                    vector_counts[_parse_answer_vector(row, location)] += _parse_respondent_count(row, location)
                    continue
                credit = replace(NHANES_CREDIT, name=f"{NHANES_CREDIT.name} ({Path(path).name})")
                respondent_id = parse_nonnegative_integer(row.get("SEQN", "")) or -len(respondents)
                if respondent_id in respondents:
                    first_location = respondents[respondent_id][0]
                    raise InputError(f"{location}: SEQN {respondent_id} is a duplicate of {first_location}; remove one")
                respondents[respondent_id] = location, _parse_nhanes_vector(row, location)
        load_report.record_provenance(credit, files)
    has_cycle_j = any(respondent_id in _CYCLE_J_IDS for respondent_id in respondents)
    for respondent_id, (_, vector) in respondents.items():
        if has_cycle_j and respondent_id in _PRE_PANDEMIC_IDS:
            load_report.excluded_counts["in P_DPQ, which repeats the respondents of cycle J"] += 1
        elif vector is None:
            load_report.excluded_counts["did not answer all nine items"] += 1
        else:
            vector_counts[vector] += 1
    load_report.used_count = vector_counts.total()
    load_report.check_not_empty()
    return _add_extreme_vectors(+vector_counts, load_report)


def _add_extreme_vectors(vector_counts: Counter[str], load_report: SourceLoadReport) -> dict[str, int]:
    """Add the vectors for totals of 0 and 27. Each has only one possible vector, so it needs no respondent."""
    extended_counts = {"0" * 9: 1, "3" * 9: 1} | vector_counts
    totals = {sum(map(int, vector)) for vector in extended_counts}
    if missing_totals := [str(total) for total in range(MAX_PHQ9_TOTAL) if total not in totals]:
        load_report.remarks.append(
            f"nobody has a total of {', '.join(missing_totals)}, so no course of PHQ-9 totals may have one"
        )
    return dict(sorted(extended_counts.items()))


def _read_symptom_rows(file: Path) -> list[_SymptomRow]:
    content = read_bytes(file)
    if not content.startswith(b"HEADER RECORD") and file.suffix.lower() != ".xpt":
        return read_table(file, *_COLUMN_LAYOUTS, optional_columns=("count", "SEQN")).to_dicts()
    import pandas as pd  # Slow to import, and needed only for the SAS transport format.

    try:
        table = pd.DataFrame(pd.read_sas(io.BytesIO(content), format="xport"))[["SEQN", *_DPQ_COLUMNS]]
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(f"{file} is not an NHANES DPQ file ({error}): download it again") from None
    return [
        {"row": row_number} | dict(zip(("SEQN", *_DPQ_COLUMNS), map(str, values), strict=True))
        for row_number, values in enumerate(table.to_numpy().round().tolist(), 1)
    ]


def _parse_answer(row: _SymptomRow, column: str, location: str) -> str:
    if (answer := parse_nonnegative_integer(row[column])) not in SCORES:
        raise InputError(f"{location}: {column} is {row[column][:40] or 'empty'}, but an answer is 0, 1, 2 or 3")
    return str(answer)


def _parse_answer_vector(row: _SymptomRow, location: str) -> str:
    return "".join(
        _parse_answer(row, column, location)
        for column in (SYMPTOM_COLUMNS if SYMPTOM_COLUMNS[0] in row else _NUMBERED_COLUMNS)
    )


def _parse_nhanes_vector(row: _SymptomRow, location: str) -> str | None:
    if any(
        row[column].lower() in _UNANSWERED_VALUES or parse_nonnegative_integer(row[column]) in _REFUSED_OR_UNSURE_CODES
        for column in _DPQ_COLUMNS
    ):
        return None
    return "".join(_parse_answer(row, column, location) for column in _DPQ_COLUMNS)


def _parse_respondent_count(row: _SymptomRow, location: str) -> int:
    if (count := parse_nonnegative_integer(row.get("count", "1"))) is None:
        raise InputError(f"{location}: count is {row['count'][:40] or 'empty'}; write an integer, in digits only")
    return count

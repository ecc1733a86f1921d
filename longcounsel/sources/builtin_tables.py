"""The built-in tables in `configs/tables`: counts and simulated courses, with no text of any source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson

from longcounsel.parsing.files import DOCUMENT_FORMAT, read_document
from longcounsel.paths import get_builtin_path
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport, build_builtin_credit
from longcounsel.sources.public import NHANES_CREDIT
from longcounsel.sources.types import TurnForm

_TURN_FORM_FIELDS = tuple(TurnForm.model_fields)
BUILTIN_TABLE_CREDITS = {
    "courses": build_builtin_credit(
        "courses", "simulated, not observed: fitted to summary figures reported for PSYCHE-D"
    ),
    "symptoms": replace(
        NHANES_CREDIT,
        name="built-in NHANES counts",
        note=f"pooled answer vectors; {NHANES_CREDIT.note}",
        is_builtin=True,
    ),
    "turn_forms": SourceCredit(
        "built-in AnnoMI counts",
        "not stated; counts only, with none of its text",
        "turn shapes in AnnoMI (Wu, Balloccu, Kumar, Helaoui, Reforgiato Recupero and Riboni, 2022)",
        is_builtin=True,
        origin="annomi",
    ),
}


def parse_turn_form(row: Sequence[Any]) -> TurnForm:
    """Return the turn form whose field values `row` lists in declaration order."""
    return TurnForm.model_validate(dict(zip(_TURN_FORM_FIELDS, row, strict=True)))


def dump_table(content: Any, load_report: SourceLoadReport) -> bytes:
    """Serialize `content` as the built-in table of `load_report.role`, with the counts in `load_report`.

    The JSON has one row per line, so that a rebuild gives a readable diff.
    """
    role = load_report.role
    rows = [list(form.model_dump().values()) for form in content] if role == "turn_forms" else content.items()
    credit = BUILTIN_TABLE_CREDITS[role]
    header = {
        "format": DOCUMENT_FORMAT,
        "name": credit.name,
        "licence": credit.licence,
        "note": credit.note,
        "built_from": sorted(source.sha256 for source in load_report.provenance),
        "used": load_report.used_count,
        "left_out": dict(sorted(load_report.excluded_counts.items())),
    }
    return b'%s,"rows":[\n%s\n]}\n' % (orjson.dumps(header)[:-1], b",\n".join(map(orjson.dumps, rows)))


def read_builtin_table(load_report: SourceLoadReport) -> Any:
    """Return the built-in table of `load_report.role`, and record its provenance and counts in `load_report`."""
    path = get_builtin_path(f"tables/{load_report.role}.json")
    table = read_document(path)
    load_report.record_provenance(BUILTIN_TABLE_CREDITS[load_report.role], [path])
    load_report.used_count = table["used"]
    load_report.excluded_counts.update(table["left_out"])
    if load_report.role == "turn_forms":
        return tuple(map(parse_turn_form, table["rows"]))
    return dict(table["rows"])

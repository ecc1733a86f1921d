"""Collects the audits' breakdowns by attribute that have no table of their own in the page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from longcounsel.audits.base import format_estimate
from longcounsel.bootstrap import Estimate

_AUDITS_WITH_OWN_TABLE = ("fidelity", "blind_reader")
_TITLES = {
    "giveaways": "How the state comes out",
    "generation": "Rejections and drops",
    "near_duplicates": "Sessions nearly repeated in another split",
    "questionnaire_talk": "Sessions with questionnaire wording",
    "recited_cues": "Sessions that paraphrase a cue",
    "contradictions": "Later sessions that contradict an earlier one",
}


@dataclass(frozen=True)
class BreakdownTable:
    title: str
    rows: dict[tuple[str, str], dict[str, str]]
    """The formatted figures by name, for each attribute name and group label."""


def iter_breakdown_tables(result: BaseModel) -> Iterator[BreakdownTable]:
    """Yield a table for each non-empty `by_attribute` field at any depth below the audit `result`."""
    for name, child in result:
        if not isinstance(child, BaseModel) or name in _AUDITS_WITH_OWN_TABLE:
            continue
        rows = {
            (attribute, label): _format_figures(figures)
            for attribute, groups in getattr(child, "by_attribute", {}).items()
            for label, figures in groups.items()
        }
        if rows:
            yield BreakdownTable(_TITLES.get(name, name), rows)
        yield from iter_breakdown_tables(child)


def _format_figures(figures: BaseModel | float | None) -> dict[str, str]:
    """Return the text of each scalar field of `figures` by name. A bare number is a share."""
    fields = dict(figures) if isinstance(figures, BaseModel) else {"share": figures}
    return {name: _format_figure(name, value) for name, value in fields.items() if not isinstance(value, Mapping)}


def _format_figure(name: str, value: Estimate | float | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, Estimate):
        return f"{format_estimate(value)} n={value.rows:,}"
    return format(value, ".1%" if name == "share" else "," if isinstance(value, int) else ".2f")

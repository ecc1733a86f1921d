"""Divides sessions into a bounded number of groups for each attribute."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from longcounsel.release.tables import get_attribute_column, list_attribute_names

ResultT = TypeVar("ResultT")

MAX_GROUPED_ATTRIBUTE_COUNT = 20
MAX_GROUP_COUNT = 8
"""The limit for one attribute, not counting `MISSING_GROUP`."""
QUANTILES = (0.25, 0.5, 0.75)
MISSING_GROUP = "(missing)"


@dataclass(frozen=True)
class AttributeGroups:
    predicates: dict[str, dict[str, pl.Expr]]
    """The filter that selects a group's rows, by attribute name and group label."""
    notes: list[str]
    """A sentence for each attribute that is binned or partly omitted."""

    def measure_groups(self, measure: Callable[[pl.Expr], ResultT]) -> dict[str, dict[str, ResultT]]:
        """Return the result of `measure` for each group's predicate, by attribute name and group label."""
        return {
            name: {label: measure(predicate) for label, predicate in groups.items()}
            for name, groups in self.predicates.items()
        }


def group_by_attributes(sessions: pl.DataFrame, names: Iterable[str] | None = None) -> AttributeGroups:
    """Return the groups of `sessions` for the attributes `names`, by default all that have a value in it.

    With over `MAX_GROUP_COUNT` values, a numeric attribute is binned at its quartiles over trajectories, and any other
    keeps its most frequent values.
    """
    runs = sessions.unique("run_id")
    names = list_attribute_names(sessions.columns) if names is None else names
    present_names = [name for name in names if runs[get_attribute_column(name)].count()]
    predicates = {}
    notes = []
    for name in present_names[:MAX_GROUPED_ATTRIBUTE_COUNT]:
        values = runs[get_attribute_column(name)]
        column = pl.col(values.name)
        values_by_label, note = _group_values(values.drop_nulls().rename("value"))
        predicates[name] = {label: column.is_in(members) for label, members in values_by_label.items()}
        if values.has_nulls():
            is_literal_value = column == MISSING_GROUP
            predicates[name][MISSING_GROUP] = column.is_null() | is_literal_value
        if note:
            notes.append(f"{name}: {note}")
    if omitted_names := present_names[MAX_GROUPED_ATTRIBUTE_COUNT:]:
        notes.append(
            f"Attributes after the first {MAX_GROUPED_ATTRIBUTE_COUNT} are omitted: {', '.join(omitted_names)}."
        )
    return AttributeGroups(predicates, notes)


def _group_values(values: pl.Series) -> tuple[dict[str, list[str]], str]:
    """Return the distinct `values` in each group by label, in display order, and a note if they are not one each."""
    table = values.to_frame().with_columns(number=pl.col("value").cast(pl.Float64, strict=False))
    is_numeric = table["number"].is_finite().fill_null(False).all()
    counts = table.group_by("value", "number").len().sort("number" if is_numeric else "value", "value")
    if counts.height <= MAX_GROUP_COUNT:
        return {value: [value] for value in counts["value"]}, ""
    if is_numeric:
        edges = pl.Series([table["number"].quantile(quantile, "lower") for quantile in QUANTILES])
        bins = counts.with_columns(bin=edges.search_sorted(counts["number"], "left")).partition_by("bin")
        members_by_bin = [rows["value"].to_list() for rows in bins]
        groups = {" to ".join(dict.fromkeys((members[0], members[-1]))): members for members in members_by_bin}
        return groups, f"its {counts.height:,} values are binned at their quartiles."
    by_frequency = counts.sort("len", descending=True, maintain_order=True)
    omitted = by_frequency.slice(MAX_GROUP_COUNT)
    return (
        {value: [value] for value in by_frequency["value"].head(MAX_GROUP_COUNT).sort()},
        f"only the {MAX_GROUP_COUNT} most frequent values are shown; "
        f"{omitted.height:,} more, of {omitted['len'].sum():,} trajectories, are omitted.",
    )

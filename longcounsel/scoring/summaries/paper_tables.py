"""The paper's tables for a leaderboard: the main results, by trajectory type and by history window."""

from collections.abc import Sequence
from dataclasses import dataclass

from longcounsel.phq8 import TRAJECTORY_TYPES
from longcounsel.scoring.export import (
    format_csv_rows,
    format_latex_blocks,
    list_csv_columns,
    list_csv_numbers,
    list_quality_cells,
    select_measured_metrics,
)
from longcounsel.scoring.leaderboard import HISTORY_WINDOWS, Leaderboard, LeaderboardEntry
from longcounsel.scoring.metrics import ALL_METRIC_TITLES, METRICS, MONITORING_METRICS, Metric
from longcounsel.scoring.quality import describe_failure
from longcounsel.scoring.scorecard import MetricEstimates


@dataclass(frozen=True)
class ResultTable:
    name: str
    """The stem of the table's files."""
    metrics: Sequence[Metric]
    group_column: str | None
    """The CSV column that holds the group, or None if each method has the single group ""."""
    estimates: dict[str, dict[str, MetricEstimates]]
    """By method label, and then by group."""
    groups: Sequence[str] = ("",)
    """All possible groups, in display order."""
    note: str = ""

    def list_groups(self) -> list[str]:
        """Return the `groups` that some method has."""
        return [group for group in self.groups if any(group in row for row in self.estimates.values())]

    def list_measured_metrics(self) -> list[Metric]:
        """Return the `metrics` that have a value in some cell."""
        return select_measured_metrics([cell for row in self.estimates.values() for cell in row.values()], self.metrics)

    def format_group(self, group: str) -> str:
        """Return the title of `group`."""
        return f"History {group}" if self.group_column == "history" else group.capitalize()


def build_paper_tables(leaderboard: Leaderboard) -> list[ResultTable]:
    """Return the tables for `leaderboard`. All but the one by history take each method at its shortest window."""
    method_entries = [entry for entry in leaderboard.entries if entry.history]
    method_entries.sort(key=lambda entry: HISTORY_WINDOWS.index(entry.history or "0"))
    shortest_entries: dict[str, LeaderboardEntry] = {}
    by_history: dict[str, dict[str, MetricEstimates]] = {}
    for entry in method_entries:
        shortest_entries.setdefault(entry.score.name, entry)
        by_history.setdefault(entry.score.name, {})[str(entry.history)] = entry.later_sessions or {}
    entries = [entry for entry in leaderboard.entries if shortest_entries.get(entry.score.name, entry) is entry]
    overall = {entry.label: {"": entry.score.overall} for entry in entries}
    by_type = {entry.label: entry.score.by_type for entry in entries}
    return [
        ResultTable("main", METRICS, None, overall),
        ResultTable("by_type", METRICS, "trajectory_type", by_type, TRAJECTORY_TYPES),
        ResultTable("by_history", METRICS, "history", by_history, HISTORY_WINDOWS, "From session 2 on."),
        ResultTable("monitoring", MONITORING_METRICS, None, overall),
    ]


def format_table_csv(table: ResultTable, leaderboard: Leaderboard) -> str:
    """Return `table` as CSV with a row for each method and group, and the release's details from `leaderboard`."""
    has_groups = table.group_column is not None
    header = ["method", *[table.group_column] * has_groups, *list_csv_columns(table.metrics)]
    release_cells = [leaderboard.content_id, *list_quality_cells(leaderboard.quality)]
    rows = [
        [label, *[group] * has_groups, *list_csv_numbers(estimates, table.metrics), *release_cells]
        for label, estimates_by_group in table.estimates.items()
        for group, estimates in estimates_by_group.items()
    ]
    return format_csv_rows([[*header, "content_id", "quality_passed", "quality_verdict"], *rows])


def format_table_latex(table: ResultTable, leaderboard: Leaderboard) -> str:
    """Return `table` as a booktabs table with the notes of `leaderboard`. With groups, each metric is one block."""
    metrics = table.list_measured_metrics()

    def format_block(heading: str, columns: dict[str, tuple[str, Metric]]) -> list[list[str]]:
        body = [
            [label, *(str(row.get(group, {}).get(metric, "-")) for group, metric in columns.values())]
            for label, row in table.estimates.items()
        ]
        return [[heading, *columns], *body]

    if table.group_column and metrics:
        groups = table.list_groups()
        blocks = [
            format_block(ALL_METRIC_TITLES[metric], {table.format_group(group): (group, metric) for group in groups})
            for metric in metrics
        ]
    else:
        blocks = [format_block("Method", {ALL_METRIC_TITLES[metric]: ("", metric) for metric in metrics})]
    notes = [table.note, describe_failure(leaderboard.quality), *leaderboard.notes]
    return format_latex_blocks(blocks, [leaderboard.content_id], notes)

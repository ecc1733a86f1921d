"""Plots the paper's tables, and writes the tables and plots of a leaderboard."""

import io
import textwrap
import warnings

import matplotlib
from matplotlib.figure import Figure

from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.layout import get_table_key
from longcounsel.scoring.leaderboard import Leaderboard
from longcounsel.scoring.metrics import ALL_METRIC_TITLES
from longcounsel.scoring.quality import describe_failure
from longcounsel.scoring.summaries.paper_tables import (
    ResultTable,
    build_paper_tables,
    format_table_csv,
    format_table_latex,
)
from longcounsel.store import Store
from longcounsel.text import strip_control_characters

_MARKERS = "osD^"
_MAX_LABEL_LENGTH = 40


def write_paper_tables(evaluation_store: Store, leaderboard: Leaderboard) -> None:
    """Write each table of `leaderboard` to the evaluation directory `evaluation_store`, as CSV, LaTeX and a plot."""
    files = {}
    for table in build_paper_tables(leaderboard):
        files[get_table_key(table.name, "csv")] = format_table_csv(table, leaderboard).encode()
        files[get_table_key(table.name, "tex")] = format_table_latex(table, leaderboard).encode()
        if table.list_measured_metrics():
            files[get_table_key(table.name, "pdf")] = render_table_plot(table, describe_failure(leaderboard.quality))
        else:
            evaluation_store.delete(get_table_key(table.name, "pdf"))  # It would show an earlier leaderboard.
    write_generated_files(evaluation_store, files)


def render_table_plot(table: ResultTable, warning: str) -> bytes:
    """Return a PDF of `table`, with a panel for each metric and a row for each method, and `warning` as its title."""
    buffer = io.BytesIO()
    # Method names are user text: they must not be parsed as mathtext, and may have characters that the font lacks.
    with matplotlib.rc_context({"font.size": 8, "text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        _draw_table(table, warning).savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def _draw_table(table: ResultTable, warning: str) -> Figure:
    metrics = table.list_measured_metrics()
    groups = table.list_groups()
    row_count = len(table.estimates)
    figure = Figure((2 + 1.9 * len(metrics), 1.1 + row_count * (0.16 + 0.07 * len(groups))), layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    handles = {}
    for axes, metric in zip(panels, metrics, strict=True):
        for group_index, group in enumerate(groups):
            offset = 0.7 * (group_index - (len(groups) - 1) / 2) / len(groups)
            color = f"C{group_index}"
            points = [
                (row_index + offset, estimate)
                for row_index, row in enumerate(table.estimates.values())
                if (estimate := row.get(group, {}).get(metric)) and estimate.value is not None
            ]
            intervals = [(y, estimate.low, estimate.high) for y, estimate in points if estimate.low is not None]
            if intervals:
                axes.hlines(*zip(*intervals, strict=True), color=color, linewidth=1)
            values = [estimate.value for _, estimate in points]
            marker = _MARKERS[group_index % len(_MARKERS)]
            (handles[group],) = axes.plot(values, [y for y, _ in points], marker, color=color, markersize=3)
        axes.set_title(ALL_METRIC_TITLES[metric])
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(row_count), list(map(_shorten_label, table.estimates)))
    panels[0].set_ylim(row_count - 0.5, -0.5)
    if table.group_column:
        figure.legend(handles.values(), map(table.format_group, handles), loc="outside lower center", ncols=len(groups))
    if title := strip_control_characters(f"{table.note} {warning}").strip():
        figure.suptitle(textwrap.fill(title, 30 * len(metrics)))
    return figure


def _shorten_label(label: str) -> str:
    """Return `label` without its middle if it is too long, since both the method's name and its options matter."""
    label = strip_control_characters(label)
    half_length = _MAX_LABEL_LENGTH // 2
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[:half_length]}...{label[-half_length:]}"

"""The report's plots. Each function yields the axes of its panels."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from longcounsel.audits.labels.fidelity import FidelityAudit
from longcounsel.audits.measures import REALISM_MEASURES
from longcounsel.audits.realism.comparison import LENGTH_BIN_COUNT, LENGTH_BIN_WIDTH, CorpusComparison
from longcounsel.audits.realism.equivalence import EQUIVALENCE_MARGIN
from longcounsel.cues import result as cues
from longcounsel.phq8 import TRAJECTORY_TYPES
from longcounsel.reporting.drawing import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    GRID_COLOR,
    RED,
    TEXT_COLOR,
    create_axes,
    draw_interval,
    label_points,
    render_panels,
    set_row_labels,
)
from longcounsel.reporting.figures import ReleaseFigures, ThroughputSummary
from longcounsel.reporting.ranked_rows import RankedRow

WIDE_PANEL_INCHES = 4.7
"""At this width, text is about 10 px high in a window of 390 px."""
NARROW_PANEL_INCHES = 2.7
_MAX_LARGE_MARKER_COUNT = 12
_MAX_ROW_LABEL_LENGTH = 20
_MAX_PLOTTED_EFFECT = 3
"""Larger effect sizes are drawn at the edge of the plot, so that the equivalence margin stays visible."""


@render_panels
def plot_courses(figures: ReleaseFigures) -> Iterator[Any]:
    """Plot the mean and interquartile range of the state totals in `figures`, for each trajectory type."""
    last_visit = max(max(course.visits, default=len(course.mean)) for course in figures.courses.values())
    for trajectory_type, color in zip(TRAJECTORY_TYPES, (GREEN, RED, AMBER, BLUE), strict=True):
        course = figures.courses.get(trajectory_type)
        title = f"{trajectory_type.capitalize()} ({course.trajectories if course else 0:,})"
        axes = create_axes(NARROW_PANEL_INCHES, 2.2, title=title, xlabel="Visit", xlim=(0.7, last_visit + 0.3))
        axes.set(ylim=(0, 24), yticks=range(0, 25, 5), ylabel="PHQ-8 total" if figures.is_real else "Hidden total")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        if course:
            visits = course.visits or range(1, len(course.mean) + 1)
            axes.fill_between(visits, course.lower_quartile, course.upper_quartile, color=color, alpha=0.15, lw=0)
            marker_size = 4 if len(visits) <= _MAX_LARGE_MARKER_COUNT else 1.5
            axes.plot(visits, course.mean, "o-", color=color, markersize=marker_size, clip_on=False)
        yield axes


@render_panels
def plot_against_state(totals: Sequence[Sequence[float]], label: str, state_label: str) -> Iterator[Any]:
    """Plot `totals`, whose rows are a state total, another total and an optional count.

    `state_label` names the x axis, and `label` the y axis.
    """
    axes = create_axes(4.2, 3.4, xlim=(-1, 25), ylim=(-1, 25), xlabel=state_label, ylabel=label)
    columns = np.array(totals).T
    axes.plot([0, 24], [0, 24], color=GREY, linewidth=0.8, linestyle="--")
    if len(columns):
        marker_sizes = 8 + 110 * columns[2] / columns[2].max() if len(columns) > 2 else 18
        axes.scatter(columns[0], columns[1], marker_sizes, color=BLUE, alpha=0.55, linewidths=0)
    yield axes


@render_panels
def plot_errors(fidelity: FidelityAudit) -> Iterator[Any]:
    """Plot the MAE and bias in `fidelity`, by band and by item."""
    rows_by_title = {
        "Total, by band": {band: (agreement.total_mae, agreement.bias) for band, agreement in fidelity.by_band.items()},
        "By item": {item: (mae, fidelity.item_bias[item]) for item, mae in fidelity.item_mae.items()},
    }
    for title, rows in rows_by_title.items():
        axes = create_axes(3.4, 3.4, title=title)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for index, (label, offset, color) in enumerate((("MAE", -0.13, BLUE), ("Bias", 0.13, AMBER))):
            for row_index, estimates in enumerate(rows.values()):
                estimate = estimates[index]
                draw_interval(axes, row_index + offset, estimate.value, estimate.low, estimate.high, color=color)
            axes.plot([], [], "o", color=color, markersize=5, label=label)
        set_row_labels(axes, [textwrap.fill(name.replace("_", " "), 13) for name in rows])
        axes.locator_params("x", nbins=3)
        axes.figure.legend(loc="outside lower right", ncols=2)
        yield axes


@render_panels
def plot_turn_lengths(corpus: CorpusComparison, reference: CorpusComparison) -> Iterator[Any]:
    """Plot each speaker's histogram of turn lengths in `corpus` over that in `reference`."""
    bin_edges = np.arange(LENGTH_BIN_COUNT + 1) * LENGTH_BIN_WIDTH
    max_share = max(max(shares) for entry in (corpus, reference) for shares in entry.lengths.values())
    for speaker in corpus.lengths:
        axes = create_axes(WIDE_PANEL_INCHES, 2.3, title=speaker, xlim=(0, bin_edges[-1]))
        axes.set(xlabel=f"Words in a turn (the last bar is over {bin_edges[-2]})", ylim=(0, 1.05 * max_share or 1))
        axes.stairs(reference.lengths[speaker], bin_edges, fill=True, color="#c9d1db", label="Reference")
        axes.stairs(corpus.lengths[speaker], bin_edges, color=BLUE, linewidth=1.8, label="This corpus")
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.legend(loc="upper right")
        yield axes


@render_panels
def plot_effect_sizes(corpus: CorpusComparison) -> Iterator[Any]:
    """Plot Hedges' g and its interval for each measure, speaker and scope of `corpus`."""
    colors = {"equivalent": GREEN, "different": RED, "inconclusive": GREY}
    measure_names = list(REALISM_MEASURES)
    row_labels = [
        textwrap.fill(measure.title + "\N{NO-BREAK SPACE}†" * (measure.family == "turn shape"), _MAX_ROW_LABEL_LENGTH)
        for measure in REALISM_MEASURES.values()
    ]
    legend_entries = [(verdict, color, color) for verdict, color in colors.items()]
    legend_entries += [("whole dialogues", TEXT_COLOR, TEXT_COLOR), ("snippets", TEXT_COLOR, "white")]
    for speaker in corpus.lengths:
        axes = create_axes(WIDE_PANEL_INCHES, 6.2, title=speaker, xlabel="Hedges g, corpus minus reference")
        axes.set_xlim(-_MAX_PLOTTED_EFFECT - 0.15, _MAX_PLOTTED_EFFECT + 0.15)
        for row_index in range(0, len(measure_names), 2):
            axes.axhspan(row_index - 0.5, row_index + 0.5, color=GRID_COLOR, alpha=0.4, lw=0)
        axes.axvspan(-EQUIVALENCE_MARGIN, EQUIVALENCE_MARGIN, color=GREEN, alpha=0.12, lw=0)
        axes.axvline(0, color=GREY, linewidth=0.8)
        for outcome in (outcome for outcome in corpus.outcomes if outcome.speaker == speaker):
            effect = outcome.effect
            is_whole_dialogue = outcome.scope == "dialogues"
            g, low, high = (
                value and max(-_MAX_PLOTTED_EFFECT, min(value, _MAX_PLOTTED_EFFECT))
                for value in (effect.g, effect.low, effect.high)
            )
            marker = "<" if g == -_MAX_PLOTTED_EFFECT else ">" if g == _MAX_PLOTTED_EFFECT else "o"
            y_position = measure_names.index(outcome.measure) + (-0.17 if is_whole_dialogue else 0.17)
            color = colors[effect.verdict]
            draw_interval(
                axes, y_position, g, low, high, color=color, marker=marker, mfc=color if is_whole_dialogue else "white"
            )
        set_row_labels(axes, row_labels)
        for label, color, face_color in legend_entries:
            axes.plot([], [], "o", color=color, mfc=face_color, markersize=5, label=label)
        axes.figure.legend(loc="outside lower right", ncols=3)
        yield axes


@render_panels
def plot_pruning(comparison: cues.BankComparison) -> Iterator[Any]:
    """Plot each measure in `comparison` before and after cue pruning."""
    for measure, estimates in comparison.figures.items():
        axes = create_axes(NARROW_PANEL_INCHES, 1.25, title=cues.BANK_MEASURE_LABELS[measure])
        for row_index, (estimate, color) in enumerate(((estimates.before, GREY), (estimates.after, BLUE))):
            draw_interval(axes, row_index, estimate.value, estimate.low, estimate.high, color=color)
        axes.locator_params("x", nbins=3)
        set_row_labels(axes, ["Before", "After"])
        yield axes


@render_panels
def plot_throughput(summary: ThroughputSummary) -> Iterator[Any]:
    """Plot the cumulative session count in `summary` over time, and each replica's sessions per hour."""
    axes = create_axes(WIDE_PANEL_INCHES, 2.3, title="Sessions made", xlabel="Minutes")
    elapsed_seconds, session_counts = np.array([(0, 0), *summary.timeline]).T
    axes.fill_between(elapsed_seconds / 60, session_counts, color=GRID_COLOR)
    axes.plot(elapsed_seconds / 60, session_counts, color=BLUE)
    axes.set_ylim(0, None)
    yield axes

    replica_numbers = range(1, len(summary.replicas) + 1)
    axes = create_axes(WIDE_PANEL_INCHES, 2.3, title="Sessions an hour", xlabel="Replica")
    axes.bar(replica_numbers, [replica.sessions_per_hour for replica in summary.replicas], width=0.6, color=BLUE)
    axes.set(xlim=(0, len(replica_numbers) + 1), xticks=replica_numbers[:: len(replica_numbers) // 12 + 1])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="x", visible=False)
    yield axes


@render_panels
def plot_change_against_direction(rows: Sequence[RankedRow]) -> Iterator[Any]:
    """Plot the change MAE of `rows` against their direction accuracy, with intervals. Rows need both values."""
    axes = create_axes(WIDE_PANEL_INCHES, 3.9, xlabel="Direction (higher is better)")
    axes.set(ylabel="Change MAE (lower is better)", xlim=(-0.05, 1.15), xticks=np.linspace(0, 1, 6))
    axes.xaxis.set_major_formatter("{x:.0%}")
    points = []
    for row in rows:
        direction, change = (row.entry.score.overall[metric] for metric in ("direction_accuracy", "change_mae"))
        color, marker = (BLUE, "o") if row.entry.history else (GREY, "s")
        if row.has_intervals:
            interval_style = {"color": color, "linewidth": 1, "alpha": 0.35}
            axes.plot([direction.low, direction.high], [change.value] * 2, **interval_style)
            axes.plot([direction.value] * 2, [change.low, change.high], **interval_style)
        axes.plot(direction.value, change.value, marker, color=color, markersize=6)
        points.append((direction.value, change.value))
    axes.margins(y=0.12)
    label_points(axes, points, [row.marker for row in rows])
    axes.plot([], [], "o", color=BLUE, label="Method, by rank")
    axes.plot([], [], "s", color=GREY, label="Control")
    axes.figure.legend(loc="outside lower right", ncols=2)
    yield axes

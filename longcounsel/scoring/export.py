"""Formats scores as tables: text for the terminal and LaTeX, and numbers for CSV."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from longcounsel.bootstrap import Estimate
from longcounsel.scoring.metrics import ALL_METRIC_TITLES, METRICS, MONITORING_METRICS, Metric
from longcounsel.scoring.quality import QualityVerdict, describe_failure
from longcounsel.scoring.scorecard import Contrast, MethodScore, MetricEstimates
from longcounsel.scoring.uncertainty.intervals import CONFIDENCE
from longcounsel.text import strip_control_characters

ScoresByLabel = Mapping[str, MethodScore]
"""Maps the label of a table row to its score."""
_MATCHED_CSV_FIGURES = ("total_difference", "response_slope")
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}"}
)


def format_text_rows(
    heading: str, rows: Mapping[str, MetricEstimates], metrics: Sequence[Metric] = METRICS
) -> list[list[str]]:
    """Return table cells: a header of `heading` and `metrics`, then a row for each label in `rows`."""
    body = [[label, *(str(estimates[metric]) for metric in metrics)] for label, estimates in rows.items()]
    return [[heading, *(ALL_METRIC_TITLES[metric] for metric in metrics)], *body]


def format_monitoring_rows(heading: str, rows: Mapping[str, MetricEstimates]) -> list[list[str]]:
    """Return `format_text_rows` for `heading` and the monitoring metrics that have a value in `rows`, if any has."""
    metrics = select_measured_metrics(rows.values(), MONITORING_METRICS)
    return format_text_rows(heading, rows if metrics else {}, metrics)


def select_measured_metrics(rows: Collection[MetricEstimates], metrics: Sequence[Metric]) -> list[Metric]:
    """Return those of `metrics` that have a value in at least one of `rows`."""
    return [metric for metric in metrics if any(metric in row and row[metric].value is not None for row in rows)]


def get_group_estimates(score: MethodScore) -> dict[str, MetricEstimates]:
    """Return the estimates of `score` by group: "all", then each trajectory type, band and attribute group."""
    return {"all": score.overall} | score.by_type | score.by_band | get_attribute_estimates(score)


def get_attribute_estimates(score: MethodScore) -> dict[str, MetricEstimates]:
    """Return the estimates of `score` for each attribute group, by a label such as `gender=female`."""
    return {
        f"{name}={group}": estimates
        for name, groups in score.by_attribute.items()
        for group, estimates in groups.items()
    }


def collect_attribute_rows(scores: ScoresByLabel) -> dict[str, MetricEstimates]:
    """Return the estimates of every method in `scores` for each attribute group, by row label."""
    return {
        f"{label}, {group}": estimates
        for label, score in scores.items()
        for group, estimates in get_attribute_estimates(score).items()
    }


def format_matched_rows(scores: ScoresByLabel) -> list[list[str]]:
    """Return table cells: a header, then a row for each matched difference of each method in `scores`."""
    body = [
        [f"{label}, {difference.label}", str(difference.total), str(difference.error)]
        for label, score in scores.items()
        for difference in (score.matched_sets.differences if score.matched_sets else ())
    ]
    return [["Matched difference", "Predicted total", "Absolute error"], *body]


def format_slope_rows(scores: ScoresByLabel) -> list[list[str]]:
    """Return table cells: a header, then the response slope of each method in `scores` that has one."""
    body = [
        [label, str(score.matched_sets.response_slope)]
        for label, score in scores.items()
        if score.matched_sets and score.matched_sets.response_slope
    ]
    return [["One client under several courses", "Slope of predicted on true totals"], *body]


def list_group_notes(scores: ScoresByLabel) -> list[str]:
    """Return the distinct notes on what the attribute groups and matched sets of `scores` bin or omit."""
    notes = (
        note
        for score in scores.values()
        for note in (*score.attribute_notes, *(score.matched_sets.notes if score.matched_sets else ()))
    )
    return list(dict.fromkeys(notes))


def format_csv(
    scores: ScoresByLabel, contrasts: Sequence[Contrast], content_id: str, quality: QualityVerdict | None = None
) -> str:
    """Return CSV with a row for each group of each method in `scores`, and for each of `contrasts`.

    Every row includes the release's `content_id` and its `quality` verdict. Matched sets add rows, and the columns
    `total_difference` and `response_slope`.
    """
    matched_figures = _MATCHED_CSV_FIGURES if any(score.matched_sets for score in scores.values()) else ()
    release_columns = ["content_id", "confidence", "quality_passed", "quality_verdict"]
    extra_figures = (*matched_figures, *MONITORING_METRICS)
    header = ["method", "group", *list_csv_columns(METRICS), *release_columns, *list_csv_columns(extra_figures)]
    rows = [
        [
            label,
            group,
            *list_csv_numbers(estimates, METRICS),
            content_id,
            confidence,
            *list_quality_cells(quality),
            *list_csv_numbers(estimates, extra_figures),
        ]
        for label, group, estimates, confidence in _iter_csv_rows(scores, contrasts)
    ]
    return format_csv_rows([header, *rows])


def format_latex(scores: ScoresByLabel, content_id: str, quality: QualityVerdict | None = None) -> str:
    """Return a booktabs table of the overall `scores`, with the release's `content_id` in a comment.

    Attribute groups, matched differences and the monitoring metrics follow in further blocks. A failed `quality`
    verdict appears in the table itself rather than in a comment.
    """
    overall_rows = {label: score.overall for label, score in scores.items()}
    attribute_rows = collect_attribute_rows(scores)
    blocks = [
        format_text_rows("Method", overall_rows),
        format_text_rows("By attribute", attribute_rows),
        format_matched_rows(scores),
        format_monitoring_rows("Monitoring", overall_rows | attribute_rows),
    ]
    return format_latex_blocks(blocks, [content_id], [describe_failure(quality), *list_group_notes(scores)])


def format_latex_blocks(
    blocks: Sequence[Sequence[Sequence[str]]], content_ids: Sequence[str], notes: Sequence[str]
) -> str:
    """Return a booktabs table of `blocks`, each a header and rows of cells. Blocks without rows are omitted.

    `content_ids` identify the releases in a comment, and the non-empty `notes` follow the last rule.
    """
    lines = []
    for block in blocks:
        header, *body = (" & ".join(map(_escape_latex, row)) + r" \\" for row in block)
        if body:
            lines += [r"\midrule", header, r"\midrule", *body]
    column_count = max(len(block[0]) for block in blocks)
    preamble = [
        f"% Release {', '.join(map(repr, content_ids))}; 95% intervals",
        rf"\begin{{tabular}}{{l{'r' * (column_count - 1)}}}",
        r"\toprule",
    ]
    footer = [rf"\multicolumn{{{column_count}}}{{l}}{{{_escape_latex(note)}}} \\" for note in notes if note]
    return "\n".join([*preamble, *lines[1:], r"\bottomrule", *footer, r"\end{tabular}", ""])


def format_csv_rows(rows: Iterable[Sequence[object]]) -> str:
    """Return `rows` as CSV, in which a spreadsheet evaluates no string cell as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [escape_csv(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue()


def list_quality_cells(quality: QualityVerdict | None) -> list[str]:
    """Return the CSV cells of `quality`, for the columns `quality_passed` and `quality_verdict`."""
    return [str(quality.passed).lower(), quality.verdict] if quality else ["", ""]


def list_csv_columns(figures: Sequence[str]) -> list[str]:
    """Return the names of the CSV columns for the value, interval and row count of each of `figures`."""
    return [figure + suffix for figure in figures for suffix in ("", "_low", "_high", "_n")]


def list_csv_numbers(estimates: Mapping[Any, Estimate], figures: Sequence[str]) -> list[float | None]:
    """Return the cells under `list_csv_columns(figures)`. They are None for a figure that `estimates` lacks."""
    return [
        number
        for estimate in map(estimates.get, figures)
        for number in ((estimate.value, estimate.low, estimate.high, estimate.rows) if estimate else (None,) * 4)
    ]


def _iter_csv_rows(
    scores: ScoresByLabel, contrasts: Sequence[Contrast]
) -> Iterator[tuple[str, str, Mapping[Any, Estimate], float]]:
    for label, score in scores.items():
        for group, estimates in get_group_estimates(score).items():
            yield label, group, estimates, CONFIDENCE
        if effects := score.matched_sets:
            for difference in effects.differences:
                estimates = {"mae": difference.error, "total_difference": difference.total}
                yield label, f"matched {difference.label}", estimates, CONFIDENCE
            if effects.response_slope:
                yield label, "within client", {"response_slope": effects.response_slope}, CONFIDENCE
    for contrast in contrasts:
        yield contrast.label, "difference", contrast.differences, contrast.confidence


def _flatten_cell(cell: str) -> str:
    """Return `cell` on one line, without control characters."""
    return " ".join(strip_control_characters(cell).split())


def escape_csv(cell: str) -> str:
    """Flatten `cell`, and prefix an apostrophe if a spreadsheet would evaluate it as a formula."""
    cell = _flatten_cell(cell)
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _escape_latex(cell: str) -> str:
    """Escape `cell`. An empty group keeps a leading bracket from being parsed as the previous row's option."""
    cell = _flatten_cell(cell)
    return "{}" * cell.startswith("[") + cell.translate(_LATEX_ESCAPES)

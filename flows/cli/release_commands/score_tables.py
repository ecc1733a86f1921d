"""The tables of scores that `score` and `evaluate` show and export."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from longcounsel.text import strip_control_characters

from ..output import create_console, print_text

if TYPE_CHECKING:
    from longcounsel.scoring.export import ScoresByLabel
    from longcounsel.scoring.quality import QualityVerdict
    from longcounsel.scoring.scorecard import Contrast, MetricEstimates

UnitOption = Annotated[
    Literal["case", "trajectory"],
    typer.Option("--resample", help="The unit that the bootstrap resamples. The paper uses trajectories."),
]
CsvOption = Annotated[Path | None, typer.Option("--csv", dir_okay=False, help="Also write every metric to this file.")]
LatexOption = Annotated[Path | None, typer.Option("--latex", dir_okay=False, help="Also write the table to this file.")]


def print_table(heading: str, rows: "Mapping[str, MetricEstimates]") -> None:
    """Print `rows` as a table of metrics, with `heading` above the row labels. Print nothing if `rows` is empty."""
    from longcounsel.scoring.export import format_text_rows

    print_cells(format_text_rows(heading, rows))


def print_monitoring_table(heading: str, rows: "Mapping[str, MetricEstimates]") -> None:
    """Print the worsening and interval metrics that have a value in `rows`, with `heading` above the row labels."""
    from longcounsel.scoring.export import format_monitoring_rows

    print_cells(format_monitoring_rows(heading, rows))


def print_subgroups(rows: "ScoresByLabel") -> None:
    """Print the scores in `rows` by attribute, and their effects in matched sets. Print nothing if they have none."""
    from longcounsel.scoring import export

    print_table("By attribute", export.collect_attribute_rows(rows))
    print_monitoring_table("Monitoring by attribute", export.collect_attribute_rows(rows))
    print_cells(export.format_matched_rows(rows))
    print_cells(export.format_slope_rows(rows))
    for note in export.list_group_notes(rows):
        print_text(strip_control_characters(note))


def print_cells(cells: Sequence[Sequence[str]]) -> None:
    """Print `cells`, whose first row is the header, unless that is the only row."""
    from rich import box
    from rich.table import Column, Table

    header, *body = ([strip_control_characters(cell) for cell in row] for row in cells)
    if body:
        table = Table(*(Column(title, overflow="fold") for title in header), box=box.SIMPLE_HEAD, pad_edge=False)
        for row in body:
            table.add_row(*row)
        console = create_console()
        if not console.is_terminal:
            console.width = 200  # a row stays on one line for grep
        console.print(table, soft_wrap=False)


def print_notices(quality: "QualityVerdict | None", notes: Sequence[str]) -> None:
    """Print a warning if `quality` is a failed verdict, then `notes` and the rule for omitted intervals."""
    from longcounsel.scoring.quality import describe_failure
    from longcounsel.scoring.uncertainty.intervals import MIN_CLUSTER_COUNT

    if failure := describe_failure(quality):
        print_text(failure, style="red")
    for note in notes:
        print_text(note)
    print_text(
        f"n counts sessions or transitions. A figure from fewer than {MIN_CLUSTER_COUNT} clusters has no interval."
    )


def print_contrasts(heading: str, contrasts: "Sequence[Contrast]") -> None:
    """Print the differences in `contrasts` as a table, with `heading` above the row labels."""
    print_table(heading, {contrast.annotated_label: contrast.differences for contrast in contrasts})


def export_scores(
    rows: "ScoresByLabel",
    contrasts: "Sequence[Contrast]",
    content_id: str,
    quality: "QualityVerdict | None",
    csv: Path | None,
    latex: Path | None,
) -> None:
    """Write `rows` to the paths `csv` and `latex`, each if it is given. The CSV also has `contrasts`.

    Both files record the release's `content_id` and its `quality` verdict.
    """
    from longcounsel.scoring.export import format_csv, format_latex

    if csv:
        write_export(csv.expanduser(), format_csv(rows, contrasts, content_id, quality))
    if latex:
        write_export(latex.expanduser(), format_latex(rows, content_id, quality))


def write_export(path: Path, text: str) -> None:
    """Write `text` to `path` in place: a rename would replace a link at `path`, and leave its target unchanged."""
    from longcounsel.store import build_write_error

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise build_write_error(path, error) from None

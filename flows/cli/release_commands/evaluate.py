"""`longcounsel evaluate`."""

from shlex import quote
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..options import AllowRemoteModelOption, FeatureConfigOption, JsonOption, SetOption
from ..output import print_json, print_text
from .score_tables import (
    CsvOption,
    LatexOption,
    UnitOption,
    export_scores,
    print_cells,
    print_contrasts,
    print_monitoring_table,
    print_notices,
    print_subgroups,
    print_table,
    write_export,
)

if TYPE_CHECKING:
    from longcounsel.scoring.leaderboard import Leaderboard
    from longcounsel.scoring.summaries.transfer_matrix import TransferMatrix


def evaluate_methods(
    releases: Annotated[
        list[str],
        typer.Argument(
            metavar="RELEASE...",
            help="A release, or the OUT that contains it: a directory or s3://... With several, methods are fitted on "
            "each and tested on all.",
        ),
    ],
    test: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RELEASE",
            help="Also test on this release, without the clients that a fit was trained or validated on. Repeatable.",
        ),
    ] = None,
    test_split: Annotated[
        Literal["test", "all"], typer.Option(help="The sessions of each release that are scored across releases.")
    ] = "test",
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[,KEY=VALUE]...",
            help="Repeat for several: aida, lmiq, ensembert, lau, milintsevich, or paper for those five; lau-qwen3, "
            "lau-light, aida-expected, lmiq-expected; emotrack, changetrack, changetrack-words; tfidf-ridge, the "
            "default; or FILE.py:CLASS for your own.",
        ),
    ] = None,
    history: Annotated[str, typer.Option(help="The numbers of earlier sessions that a method reads.")] = "0,1,2,all",
    seeds: Annotated[
        int, typer.Option(min=1, max=100, help="The number of fits per history window, for stochastic methods.")
    ] = 5,
    config: FeatureConfigOption = None,
    overrides: SetOption = None,
    out: Annotated[
        str | None, typer.Option(help="The directory for results and caches. Default: OUT/evaluation.")
    ] = None,
    unit: UnitOption = "case",
    csv: CsvOption = None,
    latex: LatexOption = None,
    json: JsonOption = False,
    allow_remote_model: AllowRemoteModelOption = False,
) -> None:
    """Fit depression trackers on a release, save them, and rank them beside the controls. Run it again to resume."""
    from ...api.evaluation import evaluate

    result = evaluate(
        releases,
        test=test or (),
        test_split=test_split,
        methods=method or ["tfidf-ridge"],
        history=history,
        seeds=seeds,
        config=config,
        overrides=overrides,
        out=out,
        unit=unit,
        allow_remote_model=allow_remote_model,
    )
    leaderboard = result.leaderboard
    matrix = result.transfer
    if matrix:
        for path, format_matrix in ((csv, matrix.format_csv), (latex, matrix.format_latex)):
            if path:
                write_export(path.expanduser(), format_matrix())
    else:
        contrasts = [*leaderboard.comparisons, *leaderboard.transcript_comparisons]
        contrasts += [contrast for finding in leaderboard.findings for contrast in finding.contrasts]
        rows = {entry.label: entry.score for entry in leaderboard.entries}
        export_scores(rows, contrasts, leaderboard.content_id, leaderboard.quality, csv, latex)
    if json:
        print_json(leaderboard.model_dump() | ({"transfer": matrix.model_dump()} if matrix else {}))
        return
    _print_leaderboard(leaderboard)
    if matrix:
        _print_matrix(matrix)
    _print_locations(leaderboard, result.out)


def _print_leaderboard(leaderboard: "Leaderboard") -> None:
    print_text(
        f"Release {leaderboard.content_id}, test split: {leaderboard.sessions:,} sessions. Means over seeds, with 95% "
        f"intervals from {leaderboard.resamples:,} resamples by {leaderboard.unit} ({leaderboard.clusters:,} clusters)."
    )
    print_notices(leaderboard.quality, leaderboard.notes)
    print_table("Method", {entry.label: entry.score.overall for entry in leaderboard.entries})
    print_monitoring_table("Monitoring", {entry.label: entry.score.overall for entry in leaderboard.entries})
    print_subgroups({entry.label: entry.score for entry in leaderboard.entries if entry.history})
    for note in dict.fromkeys(f"{entry.score.name}: {entry.note}" for entry in leaderboard.entries if entry.note):
        print_text(note)
    print_contrasts("Difference from the best metadata control", leaderboard.comparisons)
    winning_labels = [entry.label for entry in leaderboard.entries if entry.beats_control]
    print_text(f"Methods that beat {leaderboard.control}: {'; '.join(winning_labels) or 'none'}.")
    if leaderboard.transcript_control:
        winning_labels = [entry.label for entry in leaderboard.entries if entry.beats_transcript_control]
        print_text(f"Methods that beat {leaderboard.transcript_control}: {'; '.join(winning_labels) or 'none'}.")
    for finding in leaderboard.findings:
        print_text(f"\n{finding.question} {finding.verdict.capitalize()}.\n{finding.answer}")
        print_contrasts("Paired difference", finding.contrasts)


def _print_matrix(matrix: "TransferMatrix") -> None:
    sessions = "all sessions" if matrix.split == "all" else "the test split"
    print_text(f"\nAcross releases: {sessions} of each, without the clients that the fit was trained or validated on.")
    for note in matrix.list_notes():
        print_text(note)
    for block in matrix.format_blocks():
        print_cells(block)


def _print_locations(leaderboard: "Leaderboard", location: str) -> None:
    from longcounsel.edition.layout import LEADERBOARD_KEY, TABLES_DIRECTORY

    print_text(f"\nBreakdowns, predictions and saved trackers are listed in {location}/{LEADERBOARD_KEY}")
    print_text(f"Tables and plots: {location}/{TABLES_DIRECTORY}")
    if entry := next((entry for entry in leaderboard.entries if entry.history and entry.trackers), None):
        print_text(f"To apply {entry.label}: longcounsel predict {quote(f'{location}/{entry.trackers[0]}')} RELEASE")

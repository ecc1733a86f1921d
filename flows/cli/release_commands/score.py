"""`longcounsel score`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from longcounsel.errors import InputError

from ..options import JsonOption, ReleaseArgument
from ..output import print_json, print_text
from .score_tables import (
    CsvOption,
    LatexOption,
    UnitOption,
    export_scores,
    print_contrasts,
    print_monitoring_table,
    print_notices,
    print_subgroups,
    print_table,
)

if TYPE_CHECKING:
    from longcounsel.scoring.export import ScoresByLabel
    from longcounsel.scoring.score import Scores


def score_files(
    release: ReleaseArgument,
    predictions: Annotated[
        list[str],
        typer.Argument(
            help="CSV, JSON Lines or Parquet with run_id, session_id and prediction, and optionally "
            "prediction_low, prediction_high and worsening_probability. Several files are compared in pairs. "
            "NAME=FILE names a method, and files with one name are its seeds."
        ),
    ],
    seeds: Annotated[bool, typer.Option("--seeds", help="The unnamed files are seeds of one method.")] = False,
    split: Annotated[Literal["train", "val", "test", "all"], typer.Option(help="The split to score.")] = "test",
    sessions: Annotated[str | None, typer.Option(help="The sessions to score, such as 2-5 or 1,3.")] = None,
    unit: UnitOption = "case",
    csv: CsvOption = None,
    latex: LatexOption = None,
    json: JsonOption = False,
) -> None:
    """Score predicted PHQ-8 totals against a release's hidden states."""
    from longcounsel.release.read import open_release
    from longcounsel.scoring.score import score as score_predictions

    from ....infra.stores import open_store

    methods = _parse_methods(predictions, seeds)
    input_paths = [path for paths in methods.values() for path in paths if path.exists()]
    for export_path in (path.expanduser() for path in (csv, latex) if path):
        if export_path.exists() and any(map(export_path.samefile, input_paths)):
            raise InputError(f"{export_path} contains predictions and would be overwritten: export under another name")
    session_numbers = None if sessions is None else _parse_session_numbers(sessions)
    scores = score_predictions(
        open_release(open_store(release)), methods, split=split, sessions=session_numbers, unit=unit
    )
    rows = {method.name: method for method in scores.methods} | {"(no change)": scores.no_change}
    export_scores(rows, scores.comparisons, scores.content_id, scores.quality, csv, latex)
    if json:
        print_json(scores)
    else:
        _print_scores(scores, rows)


def _parse_methods(arguments: Sequence[str], are_seeds: bool) -> dict[str, list[Path]]:
    stems = [Path(argument).stem for argument in arguments]
    methods: dict[str, list[Path]] = {}
    for argument, stem in zip(arguments, stems, strict=True):
        name, separator, path = argument.partition("=")
        # Sweeps write directories such as `lr=0.1`, so a file that exists is never split.
        if not separator or Path(argument).exists():
            name = "predictions" if are_seeds else stem if stems.count(stem) == 1 else argument
            path = argument
        methods.setdefault(name, []).append(Path(path).expanduser())
    return methods


def _parse_session_numbers(text: str) -> set[int]:
    range_matches = [re.fullmatch(r"\s*(\d{1,3})\s*(?:-\s*(\d{1,3})\s*)?", part) for part in text.split(",")]
    if not all(range_matches):
        raise InputError(f"--sessions {text}: write a range or a list, such as 2-5 or 1,3")
    return {
        number for match in range_matches if match for number in range(int(match[1]), int(match[2] or match[1]) + 1)
    }


def _print_scores(scores: "Scores", rows: "ScoresByLabel") -> None:
    from longcounsel.scoring.metrics import ALL_METRIC_TITLES

    overall = scores.methods[0].overall
    print_text(
        f"Release {scores.content_id}, {scores.split} split: {scores.sessions:,} sessions, "
        f"{overall['change_mae'].rows:,} transitions, {overall['tie_rate'].rows:,} of them by 5 points or more. "
        f"{scores.ignored_rows:,} rows for other splits or sessions ignored.\n"
        f"95% intervals from {scores.resamples:,} resamples by {scores.unit} ({scores.clusters:,} clusters)."
    )
    if scores.excluded_clients:
        print_text(f"{scores.excluded_clients:,} clients are left out, since a tracker was fitted on them.")
    print_notices(scores.quality, scores.notes)
    print_table("Method", {label: row.overall for label, row in rows.items()})
    print_monitoring_table("Monitoring", {label: row.overall for label, row in rows.items()})
    for method in scores.methods:
        print_table(method.name, method.by_type | method.by_band)
        if method.seed_sd:
            deviations = ", ".join(
                f"{ALL_METRIC_TITLES[metric]} {deviation:.3f}" for metric, deviation in method.seed_sd.items()
            )
            print_text(f"Means of {method.seeds} seeds. Standard deviation between them: {deviations}.")
    print_subgroups({method.name: method for method in scores.methods})
    print_contrasts("Paired difference", scores.comparisons)

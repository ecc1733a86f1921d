"""`longcounsel export`."""

from typing import Annotated, Literal

import typer

from longcounsel.errors import InputError

from ..options import ReleaseArgument
from ..output import print_text

_DEFAULT_SAMPLE_SIZE = 50
_SUFFIXES = {"chat": ".jsonl", "csv": ".csv", "ratings": ".xlsx"}


def export_release(
    release: ReleaseArgument,
    export_format: Annotated[
        Literal["chat", "csv", "ratings"],
        typer.Option("--format", help="Chat JSON Lines for fine-tuning, a flat table, or a blind rating sheet."),
    ],
    out: Annotated[str, typer.Option(metavar="PATH", help="A new .jsonl, .csv or .xlsx file, outside the release.")],
    split: Annotated[
        Literal["train", "val", "test", "all"] | None,
        typer.Option(help="The split to export. [default: train for chat, otherwise all]"),
    ] = None,
    role: Annotated[
        Literal["counselor", "client"] | None,
        typer.Option(help="For chat: the speaker that is the assistant. [default: counselor]"),
    ] = None,
    by: Annotated[
        Literal["turn", "session"] | None, typer.Option(help="For csv: what a row holds. [default: turn]")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help=f"For ratings: the number of sessions. [default: {_DEFAULT_SAMPLE_SIZE}]")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**63 - 1, help="For ratings: the seed of the sample. [default: 0]")
    ] = None,
) -> None:
    """Convert a release for fine-tuning, for a spreadsheet, or for blind rating."""
    from longcounsel.exports.chat import write_chat
    from longcounsel.exports.flat_csv import write_flat_csv
    from longcounsel.exports.output_file import create_output_file
    from longcounsel.exports.rating_sheet import MAX_SAMPLE_SIZE, write_rating_sheet
    from longcounsel.exports.sessions import ALL_SPLITS, select_sessions
    from longcounsel.release.read import load_release
    from longcounsel.release.real_data import REAL_DATA_NOTICE, restrict_new_files

    from ....infra.stores import open_store

    for option, value, option_format in (
        ("--role", role, "chat"),
        ("--by", by, "csv"),
        ("--sample", sample, "ratings"),
        ("--seed", seed, "ratings"),
    ):
        if value is not None and export_format != option_format:
            raise InputError(f"{option} applies only to --format {option_format}: remove it")
    if not out.lower().endswith(suffix := _SUFFIXES[export_format]):
        raise InputError(f"--format {export_format} writes a {suffix} file: give an --out that ends in {suffix}")
    if sample and sample > MAX_SAMPLE_SIZE:
        raise InputError(f"--sample is {sample:,}, over the limit of {MAX_SAMPLE_SIZE:,} sessions: lower it")

    loaded_release = load_release(open_store(release))
    selected_split = split or ("train" if export_format == "chat" else ALL_SPLITS)
    sessions = select_sessions(loaded_release, selected_split)
    with restrict_new_files([loaded_release]), create_output_file(out) as path:
        if export_format == "chat":
            role = role or "counselor"
            if not (conversation_count := write_chat(loaded_release, sessions, path, role)):
                raise InputError(f"the {role} has no turn in these sessions of {release}: give another --role")
            content = f"{conversation_count:,} conversations for the {role} role"
        elif export_format == "csv":
            by = by or "turn"
            content = f"{write_flat_csv(loaded_release, sessions, path, by):,} {by}s"
        else:
            session_count = write_rating_sheet(
                loaded_release, sessions, path, sample or _DEFAULT_SAMPLE_SIZE, seed or 0
            )
            content = f"{session_count:,} sessions to rate"
    origin = "all splits" if selected_split == ALL_SPLITS else f"the {selected_split} split"
    print_text(f"Wrote {content}, from {origin}, to {out}.")
    if loaded_release.is_real:
        print_text(REAL_DATA_NOTICE, style="bold")

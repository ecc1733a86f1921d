"""`longcounsel import`."""

from typing import Annotated, Literal

import typer

from ..output import print_text


def import_source(
    source: Annotated[
        str,
        typer.Argument(help="A directory with DAIC-WOZ or E-DAIC, a table of turns, or an archive of LongCounsel-8."),
    ],
    out: Annotated[str, typer.Option(metavar="RELEASE", help="A new local directory.")],
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="A label file or a directory of them. Repeatable. [default: those in SOURCE]"
        ),
    ] = None,
    speakers: Annotated[
        Literal["client", "both"] | None,
        typer.Option(help="Whose turns to keep. [default: client for DAIC-WOZ, both for a table]"),
    ] = None,
    split: Annotated[
        Literal["train", "val", "test"] | None,
        typer.Option(help="Put every person in this split. [default: the split in the labels, or else 7:1:2]"),
    ] = None,
    language: Annotated[str | None, typer.Option(help="The language of the dialogue. [default: en]")] = None,
) -> None:
    """Convert real interviews, or the authors' archives, into a release."""
    from longcounsel.release.real_data import REAL_DATA_NOTICE

    from ...api.importing import import_release

    result = import_release(source, out=out, labels=labels or (), speakers=speakers, split=split, language=language)
    print_text(f"Wrote release {result.content_id} to {out}.")
    for sentence in result.summary:
        print_text(f"  {sentence}")
    if result.is_real:
        print_text(REAL_DATA_NOTICE, style="bold")

"""`longcounsel report`."""

from typing import Annotated

import typer

from ..options import AllowRemoteModelOption, SetOption
from ..output import print_text

_MAX_SHOWN_CROSSINGS = 20


def create_report(
    locations: Annotated[
        list[str],
        typer.Argument(metavar="OUT|RELEASE...", help="Editions or releases. Several are shown side by side."),
    ],
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The output directory. Default: OUT/report for one OUT, or else ./report."),
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A corpus of real counseling to compare with, instead of AnnoMI."),
    ] = None,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Another corpus to compare with the reference.")
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            "--config", metavar="CONFIG|PRESET", help="The config for the judge model and the audit settings."
        ),
    ] = None,
    overrides: SetOption = None,
    allow_remote_model: AllowRemoteModelOption = False,
) -> None:
    """Audit releases, and write a report that works offline."""
    from ...api.reports import report

    result = report(
        *locations,
        out=out,
        reference=reference or (),
        corpora=corpus or (),
        config=config,
        overrides=overrides,
        allow_remote_model=allow_remote_model,
    )
    for name, audit in result.audits.items():
        print_text(f"{name}: {audit.format_summary()}", style="green" if audit.passed else "red")
    if len(result.audits) > 1:
        print_text(result.comparison.format_summary())
    if crossings := result.split_changes:
        shown_ids = ", ".join(list(crossings)[:_MAX_SHOWN_CROSSINGS])
        shown_ids += ", ..." * (len(crossings) > _MAX_SHOWN_CROSSINGS)
        print_text(f"{len(crossings):,} clients change split between these releases: {shown_ids}", style="red")
    print_text(f"Report: {result.page}")

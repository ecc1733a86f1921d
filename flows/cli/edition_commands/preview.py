"""`longcounsel preview`."""

from typing import Annotated

import typer

from longcounsel.errors import RunError

from ..options import ConfigArgument, SetOption


def preview_session(
    config: ConfigArgument = "quickstart",
    overrides: SetOption = None,
    client: Annotated[str | None, typer.Option(metavar="ID", help="A profile id. [default: the plan's first]")] = None,
    state: Annotated[
        str | None, typer.Option(metavar="TOTAL|SCORES", help="A PHQ-8 total, or eight item scores with commas.")
    ] = None,
    visit: Annotated[int, typer.Option(help="The number of the visit to show.")] = 1,
    history: Annotated[
        bool,
        typer.Option("--history", help="Generate the earlier visits too, so that both speakers have notes of them."),
    ] = False,
    compare: Annotated[
        str | None,
        typer.Option(metavar="PATH|built-in", help="Other prompt templates, to show the same session under both."),
    ] = None,
) -> None:
    """Print one session as the model generates it, then its state and self-report. Nothing is saved."""
    from ...api.previews import preview
    from .preview_output import PreviewPrinter

    try:
        preview(
            config,
            overrides=overrides,
            client=client,
            state=state,
            visit=visit,
            history=history,
            compare=compare,
            listener=PreviewPrinter(),
        )
    except KeyboardInterrupt:
        raise RunError("stopped") from None
